load("//tools/bazel:cc.bzl", "cc_binary")
load("//tools/sdk:version.bzl", "VERSION")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_binary(
    name = "kiln",
    data = ["//tools/sdk:libkiln-ascend-c.so"],  # For the programs of `kiln cc`.
    linkopts = [
        "-rdynamic",  # For plugins.
        "-Wl,--version-script=$(location //tools/sdk:exports.lds)",
        "-Wl,--disable-new-dtags,-rpath,$$ORIGIN/../lib",  # For the tarball.
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//tools/cli:main",
        "//tools/sdk:exports.lds",
    ],
)

filegroup(
    name = "rules",
    srcs = [
        "compiler.bzl",
        "kiln.bzl",
    ],
)

genrule(
    name = "sdk",
    srcs = [
        "//tools/sdk:tarball",
        "//tools/sdk:tarball.json",
    ],
    outs = ["kiln-sdk.tar.gz"],
    cmd = "/usr/bin/python3 $(location //tools/sdk:pack.py) $@ %s $(location //tools/sdk:tarball.json)" % VERSION,
    tools = ["//tools/sdk:pack.py"],
    visibility = ["//visibility:public"],
)

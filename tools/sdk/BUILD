load("@rules_cc//cc:defs.bzl", "cc_binary")
load(":contents.bzl", "contents")

package(default_visibility = [
    "//docs:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

exports_files([
    "exports.lds",
    "list_calls.py",
    "pack.py",
])

# Unlike a RUNPATH, an RPATH also serves the libraries that these need in turn.
[cc_binary(
    name = library,
    linkopts = [
        "-Wl,--disable-new-dtags,-rpath,$$ORIGIN,-soname," + library,
        "-Wl,--version-script=$(location exports.lds)",
    ],
    linkshared = True,
    deps = [
        "exports.lds",
        interface,
    ],
) for library, interface in [
    ("libkiln-ascend-c.so", "//api/ascend_c:program"),
    ("libkiln.so", "//api:compiler"),
    ("libkiln-runtime.so", "//api:runtime"),
]]

contents(
    name = "command",
    srcs = ["//tools:kiln"],
    folder = "bin/",
)

contents(
    name = "ascend_c_library",
    srcs = [":libkiln-ascend-c.so"],
    folder = "lib/",
)

contents(
    name = "ascend_c_headers",
    srcs = ["//simulator/ascend_c:headers"],
    below = "ascend_c/include/",
    folder = "include/kiln/ascend_c/",
)

contents(
    name = "plugin_headers",
    folder = "include/kiln/plugin/",
    headers_of = ["//api:plugin_headers"],
)

# Both the tarball and the wheel have these.
contents(
    name = "shared",
    deps = [
        ":ascend_c_headers",
        ":ascend_c_library",
        ":command",
        ":plugin_headers",
    ],
)

contents(
    name = "libraries",
    srcs = [
        ":libkiln.so",
        ":libkiln-runtime.so",
    ],
    folder = "lib/",
)

contents(
    name = "headers",
    srcs = ["//api:headers"],
    folder = "include/kiln/",
)

contents(
    name = "rules",
    srcs = ["//tools:rules"],
    folder = "tools/",
)

contents(
    name = "plugin_rule",
    srcs = ["//api:plugin.bzl"],
    folder = "api/",
)

contents(
    name = "tarball",
    srcs = glob(["root/**"]),
    below = "tools/sdk/root/",
    deps = [
        ":headers",
        ":libraries",
        ":plugin_rule",
        ":rules",
        ":shared",
    ],
)

# A strict stand-in for CANN, for tests only. Each folder is laid out as an installation.
load("//tools/bazel:cc.bzl", "cc_binary", "cc_library", "cc_test")

package(
    default_testonly = True,
    default_visibility = [
        "//api:__subpackages__",
        "//examples:__subpackages__",
        "//tests:__subpackages__",
    ],
)

cc_library(
    name = "headers",
    hdrs = [
        "arrays.h",
        "chips.h",
        "control.h",
        "cores.h",
        "phases.h",
        "world.h",
    ],
)

cc_binary(
    name = "libcann_stand_in.so",
    srcs = [
        "arrays.cc",
        "chips.cc",
        "kernels.cc",
        "phases.cc",
        "world.cc",
    ],
    linkopts = ["-ldl"],
    linkshared = True,
    deps = [
        ":headers",
        "@eigen",
    ],
)

# The one state, for the libraries below and for the tests that steer it.
cc_library(
    name = "control",
    srcs = [":libcann_stand_in.so"],
    deps = [":headers"],
)

[
    cc_library(
        name = part,
        srcs = [part + ".cc"],
        deps = [":control"],
        alwayslink = True,
    )
    for part in "binaries compiler custom descriptors elementwise movement products reductions runtime".split(" ")
]

LIBRARIES = {
    "custom/op_api/lib/libcust_opapi.so": [":custom"],
    "older/lib64/libascendcl.so": [":runtime"],
    "older/lib64/libnnopbase.so": [":descriptors"],
    "older/lib64/libopapi.so": [
        ":elementwise",
        ":movement",
        ":products",
        ":reductions",
    ],
    "split/lib64/libacl_rt.so": [
        ":binaries",
        ":runtime",
    ],
    "split/lib64/libacl_rtc.so": [":compiler"],
    "split/lib64/libnnopbase.so": [":descriptors"],
    "split/lib64/libopapi_math.so": [
        ":elementwise",
        ":movement",
    ],
    "split/lib64/libopapi_nn.so": [
        ":products",
        ":reductions",
    ],
}

[
    cc_binary(
        name = path,
        linkopts = ["-Wl,-rpath,$$ORIGIN" + "/.." * path.count("/")],
        linkshared = True,
        deps = parts,
    )
    for path, parts in LIBRARIES.items()
]

filegroup(
    name = "cann",
    srcs = LIBRARIES.keys() + ["older/bin/bisheng"],
    data = [
        ":libcann_cores.so",
        ":libcann_stand_in.so",
    ],
)

genrule(
    name = "bisheng",
    srcs = ["bisheng.sh"],
    outs = ["older/bin/bisheng"],
    cmd = "cp $< $@",
    executable = True,
)

cc_binary(
    name = "libcann_cores.so",
    srcs = ["cores.cc"],
    linkopts = ["-Wl,--version-script=$(location cores.lds)"],
    linkshared = True,
    deps = [
        "cores.lds",
        ":headers",
        "//ir/tile/emit",
        "//simulator",
        "//simulator/ascend_c:board",
        "//simulator/ascend_c/compile:module",
        "//third_party:absl",
    ],
)

cc_test(
    name = "board_rules_test",
    srcs = ["board_rules_test.cc"],
    deps = [
        ":control",
        "//base:file",
        "//base:status",
        "//base:status_matchers",
        "//tests/support:model_harness",
        "//tests/support:stand_in",
        "//third_party:absl",
    ],
)

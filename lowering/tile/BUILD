load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "kernel_compiler",
    srcs = ["kernel_compiler.cc"],
    hdrs = ["kernel_compiler.h"],
    deps = [
        ":passes",
        "//base:enum_names",
        "//base:status",
        "//ir:device_kind",
        "//ir:op_schema",
        "//ir/ops:core_types",
        "//ir/tile:chip",
        "//ir/tile:program",
        "//ir/tile:text",
        "//ir/tiling",
        "//ir/tiling:cache",
        "//ir/tiling:functions",
        "//kernels:generators",
        "//lowering:pass_log",
        "//lowering/custom:extensions",
        "//third_party:absl",
    ],
)

cc_library(
    name = "passes",
    srcs = ["passes.cc"],
    hdrs = ["passes.h"],
    deps = [
        "//base:status",
        "//ir/tile:chip",
        "//ir/tile:program",
        "//ir/tile:text",
        "//ir/tile:verifier",
        "//lowering:pass_log",
        "//lowering/tile/legalize",
        "//lowering/tile/schedule",
        "//lowering/tile/schedule:pipe_barriers",
        "//third_party:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_test(
    name = "few_channels_test",
    srcs = ["few_channels_test.cc"],
    deps = [
        "//kernels/testing:random_case",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_library(
    name = "generator",
    srcs = ["generator.cc"],
    deps = [
        ":tiling",
        "//base:status",
        "//kernels/parts:kernel_parts",
    ],
)

cc_library(
    name = "tiling",
    srcs = ["tiling.cc"],
    hdrs = ["tiling.h"],
    deps = [
        "//base:status",
        "//ir/ops:core_ops",
        "//ir/tile:isa",
        "//kernels:contract",
        "//kernels/parts:tile_sizes",
        "//kernels/walk:tiling",
    ],
)

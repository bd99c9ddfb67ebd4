load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "tiling",
    srcs = ["tiling.cc"],
    hdrs = ["tiling.h"],
    deps = [
        "//ir:formula",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/tile:cost",
        "//ir/tile:isa",
        "//ir/tile:recipe",
        "//kernels:contract",
        "//kernels/parts:formula_cost",
        "//kernels/parts:tile_sizes",
        "//kernels/walk:tiling",
    ],
)

cc_test(
    name = "elementwise_test",
    srcs = ["elementwise_test.cc"],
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
        "//ir/ops:core_ops",
        "//kernels/parts:kernel_parts",
        "//kernels/walk:walk_tile",
    ],
)

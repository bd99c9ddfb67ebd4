load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_test(
    name = "packed_matmul_test",
    srcs = ["packed_matmul_test.cc"],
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
        "//ir/ops:packed_matmul",
        "//kernels/cube:cube_kernel",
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
        "//ir/ops:packed_matmul",
        "//ir/tile:isa",
        "//kernels:contract",
        "//kernels/cube:cost",
        "//kernels/parts:formula_cost",
        "//kernels/parts:tile_sizes",
        "//kernels/walk:tiling",
    ],
)

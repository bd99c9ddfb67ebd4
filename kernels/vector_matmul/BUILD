load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "tiling",
    srcs = ["tiling.cc"],
    hdrs = ["tiling.h"],
    deps = [
        "//base:arithmetic",
        "//ir/ops:vector_matmul",
        "//ir/tile:isa",
        "//kernels:contract",
        "//kernels/matmul:tiling",
        "//kernels/parts:tile_sizes",
        "//kernels/walk:tiling",
        "//third_party:absl",
    ],
)

cc_library(
    name = "generator",
    srcs = ["generator.cc"],
    deps = [
        ":tiling",
        "//kernels/parts:kernel_parts",
    ],
)

cc_test(
    name = "vector_matmul_test",
    srcs = ["vector_matmul_test.cc"],
    deps = [
        "//ir/ops:vector_matmul",
        "//kernels/testing:random_case",
        "@com_google_googletest//:gtest_main",
    ],
)

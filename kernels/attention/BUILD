load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "tiling",
    srcs = ["tiling.cc"],
    hdrs = ["tiling.h"],
    deps = [
        "//base:status",
        "//ir/ops:fused_ops",
        "//ir/tile:isa",
        "//kernels:contract",
        "//kernels/cube:cost",
        "//kernels/parts:tile_sizes",
        "//third_party:absl",
    ],
)

cc_test(
    name = "attention_test",
    srcs = ["attention_test.cc"],
    deps = [
        "//ir/ops:fused_ops",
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
        "//ir/ops:fused_ops",
        "//kernels/cube:steps",
        "//third_party:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "kernel_parts",
    srcs = ["kernel_parts.cc"],
    hdrs = ["kernel_parts.h"],
    deps = [
        "//ir:formula_text",
        "//ir/tile:builder",
        "//ir/tiling:record",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tile_sizes",
    hdrs = ["tile_sizes.h"],
    deps = [
        "//base:arithmetic",
        "//ir:dtype",
        "//ir/tile:chip",
    ],
)

cc_library(
    name = "formula_cost",
    srcs = ["formula_cost.cc"],
    hdrs = ["formula_cost.h"],
    deps = [
        "//ir:formula",
        "//ir/tile:chip",
        "//ir/tile:cost",
        "//ir/tile:isa",
        "//ir/tile:recipe",
    ],
)

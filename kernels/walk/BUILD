load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "tiling",
    srcs = ["tiling.cc"],
    hdrs = ["tiling.h"],
    deps = [
        "//base:arithmetic",
        "//ir:storage",
        "//ir:tensor_type",
        "//ir/tile:chip",
        "//ir/tile:instruction",
        "//ir/tile:latency",
        "//kernels/parts:tile_sizes",
    ],
)

cc_library(
    name = "walk_tile",
    hdrs = ["walk_tile.h"],
    deps = [
        ":tiling",
        "//kernels/parts:kernel_parts",
        "//third_party:absl",
    ],
)

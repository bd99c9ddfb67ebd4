load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "sliding",
    hdrs = ["sliding.h"],
    deps = [
        ":tiling",
        "//ir/tile:builder",
        "//kernels/parts:kernel_parts",
    ],
)

cc_library(
    name = "tiling",
    srcs = ["tiling.cc"],
    hdrs = ["tiling.h"],
    deps = [
        "//ir:storage",
        "//ir/ops:geometry",
        "//ir/tile:isa",
        "//ir/tile:latency",
        "//kernels:contract",
        "//kernels/parts:formula_cost",
        "//kernels/parts:tile_sizes",
    ],
)

cc_library(
    name = "window_tile",
    hdrs = ["window_tile.h"],
    deps = [
        ":sliding",
        ":tiling",
        "//ir:storage",
        "//kernels/parts:kernel_parts",
        "//third_party:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "tiling",
    srcs = ["tiling.cc"],
    hdrs = ["tiling.h"],
    deps = [
        "//ir:storage",
        "//ir/tile:isa",
        "//ir/tile:latency",
        "//kernels:contract",
        "//kernels/parts:tile_sizes",
        "//kernels/walk:tiling",
        "//third_party:absl",
    ],
)

cc_library(
    name = "line_group",
    hdrs = ["line_group.h"],
    deps = [
        ":tiling",
        "//kernels/parts:kernel_parts",
        "//third_party:absl",
    ],
)

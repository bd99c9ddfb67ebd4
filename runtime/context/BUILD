load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//runtime:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "image_builder",
    srcs = ["image_builder.cc"],
    hdrs = ["image_builder.h"],
    deps = [
        "//base:status",
        "//ir:attribute_text",
        "//ir:attributes",
        "//ir:tensor",
        "//ir/tile:chip",
        "//ir/tiling:image",
        "//third_party:absl",
    ],
)

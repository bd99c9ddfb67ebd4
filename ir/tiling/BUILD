load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//hal:__subpackages__",
    "//kernels:__subpackages__",
    "//lowering:__subpackages__",
    "//runtime:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "cache",
    srcs = ["cache.cc"],
    hdrs = ["cache.h"],
    deps = [
        ":functions",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "functions",
    hdrs = ["functions.h"],
    deps = [
        ":tiling",
        "//third_party:absl",
    ],
)

cc_library(
    name = "image",
    srcs = ["image.cc"],
    hdrs = ["image.h"],
    deps = [
        "//ir:storage",
        "//ir:tensor_type",
    ],
)

cc_library(
    name = "image_reader",
    srcs = ["image_reader.cc"],
    hdrs = ["image_reader.h"],
    deps = [
        ":image",
        ":tiling",
        "//base:bytes",
        "//base:enum_names",
        "//base:status",
        "//ir:attribute_text",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_library(
    name = "record",
    hdrs = ["record.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "tiling",
    hdrs = ["tiling.h"],
    deps = [
        "//ir:op_schema",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

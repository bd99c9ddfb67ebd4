load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//hal:__subpackages__",
    "//kernels:__subpackages__",
    "//runtime:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "buffer",
    hdrs = ["buffer.h"],
)

cc_library(
    name = "cycle_limit",
    srcs = ["cycle_limit.cc"],
    hdrs = ["cycle_limit.h"],
    deps = [
        "//third_party:absl",
    ],
)

cc_library(
    name = "device",
    hdrs = ["device.h"],
    deps = [
        ":buffer",
        ":capabilities",
        ":launch",
        ":profile",
        ":stream",
        "//base:progress",
        "//ir:device_kind",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "launch",
    hdrs = ["launch.h"],
    deps = [
        ":buffer",
        ":profile",
        "//ir:op_schema",
        "//ir/tile:program",
        "//ir/tiling",
    ],
)

cc_library(
    name = "overflow",
    srcs = ["overflow.cc"],
    hdrs = ["overflow.h"],
    deps = [
        "//third_party:absl",
    ],
)

cc_library(
    name = "profile",
    srcs = ["profile.cc"],
    hdrs = ["profile.h"],
    deps = [
        ":trace",
        "//base:enum_names",
        "//ir:op_schema",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:packed_matmul",
        "//ir/ops:resize_taps",
        "//ir/ops:search_ops",
        "//ir/ops:sequential_ops",
        "//ir/ops:shape_ops",
        "//ir/tile:chip",
    ],
)

cc_library(
    name = "stream",
    hdrs = ["stream.h"],
    deps = [
        ":buffer",
        ":launch",
        "//third_party:absl",
    ],
)

cc_library(
    name = "trace",
    hdrs = ["trace.h"],
    deps = [
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "capabilities",
    hdrs = ["capabilities.h"],
    deps = ["//ir:device_kind"],
)

load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//simulator:__subpackages__"])

cc_library(
    name = "bound_launch",
    srcs = ["bound_launch.cc"],
    hdrs = ["bound_launch.h"],
    deps = [
        ":translators",
        "//base:status",
        "//hal:launch",
        "//ir:storage",
        "//ir/tile:chip",
        "//simulator/machine:job",
        "//simulator/machine:recording",
        "//third_party:absl",
    ],
)

cc_library(
    name = "command",
    hdrs = ["command.h"],
    deps = [
        ":bound_launch",
        "//simulator/machine:streams",
    ],
)

cc_library(
    name = "control_cpu",
    srcs = ["control_cpu.cc"],
    hdrs = ["control_cpu.h"],
    deps = [
        ":bound_launch",
        "//base:status",
        "//ir/ops:core_types",
        "//ir/ops:evaluate",
        "//third_party:absl",
    ],
)

cc_library(
    name = "device_tiling",
    srcs = ["device_tiling.cc"],
    hdrs = ["device_tiling.h"],
    deps = [
        ":bound_launch",
        "//base:status",
        "//ir/tiling:image_reader",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dispatcher",
    srcs = ["dispatcher.cc"],
    hdrs = ["dispatcher.h"],
    deps = [
        ":collectives",
        ":command",
        ":control_cpu",
        ":device_tiling",
        ":overflow",
        "//base:status",
        "//hal:cycle_limit",
        "//hal:device",
        "//hal:profile",
        "//ir/ops:collective_ops",
        "//ir/tile:latency",
        "//simulator:options",
        "//simulator/machine:core_pool",
        "//simulator/sanitizer:global_sanitizer",
        "//simulator/timing:chip_timeline",
        "//third_party:absl",
    ],
)

cc_test(
    name = "frontend_test",
    srcs = ["frontend_test.cc"],
    deps = [
        ":bound_launch",
        "//base:status_matchers",
        "//simulator",
        "//simulator/machine:core",
        "//third_party:absl",
    ],
)

cc_library(
    name = "overflow",
    srcs = ["overflow.cc"],
    hdrs = ["overflow.h"],
    deps = [
        ":bound_launch",
        "//hal:overflow",
        "//ir:storage",
        "//ir/ops:evaluate",
        "//simulator/machine:hazard",
    ],
)

cc_library(
    name = "translators",
    hdrs = ["translators.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//hal:launch",
        "//ir/tile:program",
        "//simulator/machine:job",
        "//third_party:absl",
    ],
)

cc_library(
    name = "links",
    srcs = ["links.cc"],
    hdrs = ["links.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//base:arithmetic",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "collectives",
    srcs = ["collectives.cc"],
    hdrs = ["collectives.h"],
    deps = [
        ":bound_launch",
        ":links",
        "//base:status",
        "//ir/ops:collective_ops",
        "//simulator:options",
        "//third_party:absl",
    ],
)

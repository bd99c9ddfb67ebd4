load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//simulator:__subpackages__"])

cc_library(
    name = "chip_timeline",
    srcs = ["chip_timeline.cc"],
    hdrs = ["chip_timeline.h"],
    deps = [
        ":core_timeline",
        "//simulator/machine:recording",
    ],
)

cc_library(
    name = "core_timeline",
    srcs = ["core_timeline.cc"],
    hdrs = ["core_timeline.h"],
    deps = [
        ":fifo",
        ":memory_system",
        ":tally",
        ":trace_recorder",
        "//ir/tile:latency",
        "//simulator/machine:cross_flags",
        "//simulator/machine:job",
        "//simulator/machine:signal_board",
        "//third_party:absl",
    ],
)

cc_library(
    name = "fifo",
    hdrs = ["fifo.h"],
)

cc_library(
    name = "memory_system",
    srcs = ["memory_system.cc"],
    hdrs = [
        "l2_cache.h",
        "memory_system.h",
    ],
    deps = [
        "//ir/tile:chip",
        "//ir/tile:footprint",
        "//ir/tile:latency",
        "//simulator/machine:device_memory",
        "//simulator/machine:lazy_array",
    ],
)

cc_library(
    name = "trace_recorder",
    srcs = ["trace_recorder.cc"],
    hdrs = ["trace_recorder.h"],
    deps = [
        "//hal:trace",
        "//ir/tile:chip",
    ],
)

cc_library(
    name = "tally",
    srcs = ["tally.cc"],
    hdrs = ["tally.h"],
    deps = [
        "//hal:profile",
        "//simulator/machine:job",
        "//third_party:absl",
    ],
)

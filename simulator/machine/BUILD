load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//simulator:__subpackages__",
])

cc_library(
    name = "byte_set",
    srcs = ["byte_set.cc"],
    hdrs = ["byte_set.h"],
    deps = [
        ":lazy_array",
        "//ir/tile:footprint",
    ],
)

cc_library(
    name = "checks",
    srcs = ["checks.cc"],
    hdrs = ["checks.h"],
    deps = [
        ":hazard",
        ":job",
        ":step",
        "//base:arithmetic",
        "//ir:storage",
        "//ir/tile:cost",
        "//third_party:absl",
    ],
)

cc_library(
    name = "core",
    srcs = ["core.cc"],
    hdrs = ["core.h"],
    deps = [
        ":checks",
        ":cross_flags",
        ":job",
        ":operation",
        ":recording",
        ":signal_board",
        ":step",
        "//hal:cycle_limit",
        "//ir:elements",
        "//simulator/sanitizer:core_sanitizer",
        "//simulator/values:execute",
        "//third_party:absl",
    ],
)

cc_library(
    name = "core_pool",
    srcs = ["core_pool.cc"],
    hdrs = ["core_pool.h"],
    deps = [
        ":core",
        ":hazard",
        ":job",
        "//base:fork",
        "//simulator/sanitizer:core_sanitizer",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cross_flags",
    hdrs = ["cross_flags.h"],
    deps = ["//ir/tile:instruction"],
)

cc_library(
    name = "device_memory",
    srcs = ["device_memory.cc"],
    hdrs = ["device_memory.h"],
    deps = [
        ":byte_set",
        ":hazard",
        "//base:arithmetic",
        "//base:fork",
        "//base:status",
        "//hal:buffer",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "hazard",
    hdrs = ["hazard.h"],
    deps = [
        ":step",
        "//base:enum_names",
    ],
)

cc_library(
    name = "job",
    srcs = ["job.cc"],
    hdrs = [
        "frontend.h",
        "job.h",
    ],
    deps = [
        ":device_memory",
        ":hazard",
        ":step",
        "//base:arithmetic",
        "//base:progress",
        "//hal:cycle_limit",
        "//ir:tensor_type",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lazy_array",
    hdrs = ["lazy_array.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "recording",
    srcs = ["recording.cc"],
    hdrs = ["recording.h"],
    deps = [
        ":job",
    ],
)

cc_library(
    name = "step",
    hdrs = ["step.h"],
    deps = [
        "//ir/tile:cost",
        "//ir/tile:issue",
        "//third_party:absl",
    ],
)

cc_library(
    name = "streams",
    hdrs = ["streams.h"],
    deps = [":device_memory"],
)

cc_library(
    name = "operation",
    hdrs = ["operation.h"],
    deps = [
        ":device_memory",
        ":step",
        "//ir/tile:footprint",
        "//third_party:absl",
    ],
)

cc_library(
    name = "signal_board",
    hdrs = ["signal_board.h"],
    deps = [":step"],
)

cc_library(
    name = "scalar_cache",
    hdrs = ["scalar_cache.h"],
    deps = [
        "//ir/tile:footprint",
        "//third_party:absl",
    ],
)

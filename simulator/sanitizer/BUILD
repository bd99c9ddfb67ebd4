load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//simulator:__subpackages__"])

cc_library(
    name = "core_sanitizer",
    srcs = ["core_sanitizer.cc"],
    hdrs = ["core_sanitizer.h"],
    deps = [
        ":findings",
        ":instruction_flow",
        ":overlap",
        ":undefined_data",
        "//simulator/machine:checks",
        "//simulator/machine:job",
        "//simulator/machine:operation",
        "//simulator/machine:step",
        "//simulator/values:execute",
    ],
)

cc_library(
    name = "global_sanitizer",
    srcs = ["global_sanitizer.cc"],
    hdrs = ["global_sanitizer.h"],
    deps = [
        ":core_races",
        ":findings",
        ":ownership",
        "//simulator/machine:streams",
        "//third_party:absl",
    ],
)

cc_library(
    name = "overlap",
    srcs = ["overlap.cc"],
    hdrs = ["overlap.h"],
    deps = [
        "//ir:storage",
        "//simulator/machine:job",
        "//simulator/machine:step",
    ],
)

cc_library(
    name = "scratchpad_shadow",
    srcs = ["scratchpad_shadow.cc"],
    hdrs = ["scratchpad_shadow.h"],
    deps = [
        "//base:arithmetic",
        "//simulator/machine:byte_set",
        "//simulator/machine:lazy_array",
        "//simulator/machine:operation",
        "//third_party:absl",
    ],
)

cc_library(
    name = "ownership",
    srcs = ["ownership.cc"],
    hdrs = ["ownership.h"],
    deps = ["//simulator/machine:device_memory"],
)

cc_library(
    name = "core_races",
    srcs = ["core_races.cc"],
    hdrs = ["core_races.h"],
    deps = [
        ":findings",
        "//third_party:absl",
    ],
)

cc_library(
    name = "findings",
    srcs = ["findings.cc"],
    hdrs = ["findings.h"],
    deps = [
        "//simulator/machine:hazard",
        "//simulator/machine:job",
        "//simulator/machine:signal_board",
        "//third_party:absl",
    ],
)

cc_library(
    name = "instruction_flow",
    srcs = ["instruction_flow.cc"],
    hdrs = ["instruction_flow.h"],
    deps = [
        "//ir:elements",
        "//ir:storage",
        "//simulator/machine:operation",
        "//simulator/machine:step",
    ],
)

cc_library(
    name = "undefined_data",
    srcs = ["undefined_data.cc"],
    hdrs = ["undefined_data.h"],
    deps = [
        ":scratchpad_shadow",
        "//simulator/machine:checks",
        "//simulator/machine:hazard",
        "//simulator/machine:job",
        "//simulator/machine:operation",
        "//third_party:absl",
    ],
)

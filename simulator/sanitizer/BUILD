load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//simulator:__subpackages__"])

cc_library(
    name = "core_sanitizer",
    srcs = ["core_sanitizer.cc"],
    hdrs = ["core_sanitizer.h"],
    deps = [
        ":overlap",
        ":scratchpad_shadow",
        "//simulator:checks",
        "//simulator:hazard",
        "//simulator:job",
        "//simulator:step",
    ],
)

cc_library(
    name = "global_sanitizer",
    srcs = ["global_sanitizer.cc"],
    hdrs = ["global_sanitizer.h"],
    deps = [
        ":core_sanitizer",
        ":tenancy",
        "//hal:profile",
        "//simulator:command",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "overlap",
    srcs = ["overlap.cc"],
    hdrs = ["overlap.h"],
    deps = [
        "//simulator:job",
        "//simulator:step",
    ],
)

cc_library(
    name = "scratchpad_shadow",
    srcs = ["scratchpad_shadow.cc"],
    hdrs = ["scratchpad_shadow.h"],
    deps = [
        "//base:arithmetic",
        "//ir/tile:program",
        "//simulator:byte_set",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "tenancy",
    srcs = ["tenancy.cc"],
    hdrs = ["tenancy.h"],
    deps = ["//simulator:device_memory"],
)

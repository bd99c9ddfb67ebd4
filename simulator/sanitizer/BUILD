load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//simulator:__subpackages__"])

cc_library(
    name = "core_sanitizer",
    srcs = ["core_sanitizer.cc"],
    hdrs = ["core_sanitizer.h"],
    deps = [
        "//simulator:byte_set",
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
    ],
)

cc_library(
    name = "tenancy",
    srcs = ["tenancy.cc"],
    hdrs = ["tenancy.h"],
    deps = ["//simulator:device_memory"],
)

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//benchmarks:__subpackages__",
    "//examples:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "demand",
    srcs = ["demand.cc"],
    hdrs = ["demand.h"],
    deps = [
        "//ir/exec:access_history",
        "//ir/exec:executable",
        "//ir/tile:program",
    ],
)

cc_library(
    name = "kernel_run",
    srcs = ["kernel_run.cc"],
    hdrs = ["kernel_run.h"],
    deps = [
        "//base:status",
        "//hal:device",
        "//ir:storage",
        "//ir:tensor",
        "//ir/tile:program",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = [
        "//base:status",
        "//hal:device",
        "//ir/exec:executable",
        "//ir/exec:footprint",
        "//ir/exec:gears",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "session",
    srcs = ["session.cc"],
    hdrs = ["session.h"],
    deps = [
        ":demand",
        ":model",
        "//base:enum_names",
        "//base:status",
        "//hal:device",
        "//ir:storage",
        "//ir:tensor",
        "@com_google_absl//:absl",
    ],
)

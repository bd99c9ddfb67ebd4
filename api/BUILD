load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "compiler_extensions",
    srcs = ["compiler_extensions.cc"],
    hdrs = ["compiler_extensions.h"],
    deps = [
        ":plugin_registry",
        "//base:status",
        "//lowering/custom:extensions",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "devices",
    srcs = ["devices.cc"],
    hdrs = ["devices.h"],
    deps = [
        "//base:status",
        "//hal:device",
        "//hal/ascend:board",
        "//hal/ascend:cann",
        "//hal/ascend:device",
        "//simulator",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "plugin",
    hdrs = ["plugin.h"],
    deps = [
        "//ir:op_schema",
        "//ir/tiling:functions",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "plugin_registry",
    srcs = ["plugin_registry.cc"],
    hdrs = ["plugin_registry.h"],
    deps = [
        ":plugin",
        "//base:status",
        "//ir/ops:registry",
        "@com_google_absl//:absl",
    ],
)

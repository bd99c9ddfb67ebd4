load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//benchmarks:__subpackages__",
    "//examples:__subpackages__",
    "//hal:__subpackages__",
    "//ir:__subpackages__",
    "//lowering:__subpackages__",
    "//runtime:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "core_ops",
    hdrs = ["core_ops.h"],
    deps = [
        "//ir:attributes",
        "//ir:op_schema",
    ],
)

# Lets :geometry see the attribute structs, although :core_ops uses :geometry.
cc_library(
    name = "declarations",
    hdrs = ["core_ops.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//ir:attributes",
        "//ir:op_schema",
    ],
)

cc_library(
    name = "evaluate",
    hdrs = ["evaluate.h"],
    deps = [
        "//ir:op_schema",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "geometry",
    hdrs = ["geometry.h"],
    deps = [
        ":declarations",
        "//ir:op_schema",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "registry",
    hdrs = ["registry.h"],
    deps = [
        "//ir:op_schema",
        "@com_google_absl//:absl",
    ],
)

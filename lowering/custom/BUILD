load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//lowering:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "blame",
    srcs = ["blame.cc"],
    hdrs = ["blame.h"],
    deps = [
        ":extensions",
        "//base:status",
        "//ir:graph",
        "//ir:verifier",
        "//ir/exec:executable",
        "//ir/exec:verifier",
        "//third_party:absl",
    ],
)

cc_library(
    name = "custom_operator",
    hdrs = ["custom_operator.h"],
    deps = [
        "//ir:attributes",
        "//ir:tensor_type",
        "//ir/tile:program",
        "//ir/tiling",
        "//third_party:absl",
    ],
)

cc_library(
    name = "extensions",
    srcs = ["extensions.cc"],
    hdrs = ["extensions.h"],
    deps = [
        ":custom_operator",
        ":optimizer",
        "//base:status",
        "//ir:op_schema",
        "//ir/tiling:functions",
        "//third_party:absl",
    ],
)

cc_library(
    name = "operator_checks",
    srcs = ["operator_checks.cc"],
    hdrs = ["operator_checks.h"],
    deps = [
        ":custom_operator",
        ":extensions",
        "//base:status",
        "//ir:graph",
        "//ir/tile:verifier",
        "//third_party:absl",
    ],
)

cc_library(
    name = "operator_compiler",
    srcs = ["operator_compiler.cc"],
    hdrs = ["operator_compiler.h"],
    deps = [
        ":extensions",
        ":optimizer",
        "//base:status",
        "//ir:device_kind",
        "//ir:storage",
    ],
)

cc_library(
    name = "optimizer",
    hdrs = ["optimizer.h"],
    deps = [
        "//ir:graph",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

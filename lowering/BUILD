load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//kernels:__subpackages__",
    "//lowering:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "overflow_cure",
    srcs = ["overflow_cure.cc"],
    hdrs = ["overflow_cure.h"],
    deps = [
        ":pipeline",
        "//base:status",
        "//ir:graph",
        "//ir:interpreter",
        "//ir/ops:core_ops",
        "//lowering/graph:conv_groups",
        "//lowering/graph:magnitudes",
        "//lowering/graph:precision_plan",
        "//lowering/graph:value_needs",
        "//third_party:absl",
    ],
)

cc_test(
    name = "overflow_cure_test",
    srcs = ["overflow_cure_test.cc"],
    deps = [
        ":overflow_cure",
        "//base:status_matchers",
        "//ir:text",
    ],
)

cc_library(
    name = "pipeline",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    deps = [
        ":pass_log",
        "//base:progress",
        "//base:status",
        "//ir:graph",
        "//ir:inference",
        "//ir:text",
        "//ir:verifier",
        "//ir/exec:executable",
        "//ir/exec:text",
        "//ir/tile:chip",
        "//ir/tile:isa",
        "//lowering/custom:blame",
        "//lowering/custom:extensions",
        "//lowering/custom:operator_checks",
        "//lowering/custom:operator_compiler",
        "//lowering/exec:lower",
        "//lowering/exec:passes",
        "//lowering/graph:options",
        "//lowering/graph:passes",
        "//lowering/graph:state",
        "//lowering/tile:kernel_compiler",
        "//third_party:absl",
    ],
)

cc_test(
    name = "pipeline_test",
    srcs = ["pipeline_test.cc"],
    deps = [
        ":pipeline",
        "//base:status_matchers",
        "//ir:text",
    ],
)

cc_library(
    name = "pass_log",
    srcs = ["pass_log.cc"],
    hdrs = ["pass_log.h"],
    deps = [
        "//base:file",
        "//base:stopwatch",
        "//third_party:absl",
    ],
)

cc_test(
    name = "pass_log_test",
    srcs = ["pass_log_test.cc"],
    deps = [
        ":pass_log",
        "//base:file",
        "//base:status_matchers",
        "//base:stopwatch",
        "@com_google_googletest//:gtest_main",
    ],
)

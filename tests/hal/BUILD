load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "conformance",
    testonly = True,
    srcs = ["conformance.cc"],
    hdrs = ["conformance.h"],
    deps = [
        "//api/compare",
        "//base:status_matchers",
        "//hal:device",
        "//ir:interpreter",
        "//ir:text",
        "//tests/support:model_harness",
        "//tests/support:random_flow",
        "//third_party:absl",
        "//tools/tensor_io:random_tensor",
    ],
    alwayslink = True,
)

cc_test(
    name = "ascend_conformance_test",
    srcs = ["ascend_conformance_test.cc"],
    deps = [
        ":conformance",
        "//base:status",
        "//hal/ascend:device",
        "//tests/support:stand_in",
        "//third_party:absl",
    ],
)

cc_test(
    name = "ascend_test",
    srcs = ["ascend_test.cc"],
    deps = [
        "//base:file",
        "//base:status_matchers",
        "//ir/exec:text",
        "//tests/cann:control",
        "//tests/support:model_harness",
        "//tests/support:random_graph",
        "//tests/support:stand_in",
        "//third_party:absl",
    ],
)

cc_test(
    name = "sim_conformance_test",
    srcs = ["sim_conformance_test.cc"],
    deps = [
        ":conformance",
        "//simulator",
    ],
)

cc_test(
    name = "allocation_failure_test",
    srcs = ["allocation_failure_test.cc"],
    deps = [
        "//base:status",
        "//base:status_matchers",
        "//simulator",
        "//tests/support:model_harness",
        "//tests/support:random_flow",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "board_kernels_test",
    srcs = ["board_kernels_test.cc"],
    deps = [
        "//base:code_cache",
        "//base:status_matchers",
        "//ir/tile:text",
        "//tests/cann:control",
        "//tests/support:model_harness",
        "//tests/support:stand_in",
        "//third_party:absl",
    ],
)

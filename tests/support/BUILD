load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "cli_fixture",
    testonly = True,
    hdrs = ["cli_fixture.h"],
    deps = [
        "//base:file",
        "//base:status_matchers",
        "//third_party:absl",
        "//tools/tensor_io:npy",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "kernel_harness",
    testonly = True,
    srcs = ["kernel_harness.cc"],
    hdrs = ["kernel_harness.h"],
    deps = [
        "//base:file",
        "//ir/tile:program",
        "//ir/tile:text",
        "//lowering/tile:passes",
        "//lowering/tile/schedule",
        "//runtime:kernel_run",
        "//simulator",
        "//simulator:options",
        "//third_party:absl",
        "//tools/tensor_io:random_tensor",
    ],
)

cc_library(
    name = "model_harness",
    testonly = True,
    srcs = ["model_harness.cc"],
    hdrs = ["model_harness.h"],
    deps = [
        "//api/compare",
        "//base:status",
        "//ir:interpreter",
        "//ir:text",
        "//ir/exec:gears",
        "//ir/exec:kiln_file",
        "//ir/ops:registry",
        "//lowering:pipeline",
        "//runtime:session",
        "//simulator",
        "//simulator:options",
        "//third_party:absl",
        "//tools/tensor_io:random_tensor",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_library(
    name = "random_flow",
    testonly = True,
    srcs = ["random_flow.cc"],
    hdrs = ["random_flow.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "random_graph",
    testonly = True,
    srcs = ["random_graph.cc"],
    hdrs = ["random_graph.h"],
    deps = [
        "//ir:tensor_type",
        "//third_party:absl",
    ],
)

cc_library(
    name = "stand_in",
    testonly = True,
    srcs = ["stand_in.cc"],
    hdrs = ["stand_in.h"],
    data = ["//tests/cann"],
    deps = [
        "//base:status",
        "//hal/ascend:device",
        "//third_party:absl",
    ],
)

cc_test(
    name = "stand_in_test",
    srcs = ["stand_in_test.cc"],
    deps = [
        ":stand_in",
        "//base:status_matchers",
        "//hal/ascend:board",
        "//hal/ascend:executor",
        "//hal/ascend:plan",
        "//tests/cann:control",
    ],
)

cc_library(
    name = "external_model",
    testonly = True,
    srcs = ["external_model.cc"],
    hdrs = ["external_model.h"],
    deps = [
        "//base:bytes",
        "//ir/onnx:test_model",
        "//third_party/onnx",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "random_case",
    testonly = True,
    srcs = ["random_case.cc"],
    hdrs = ["random_case.h"],
    deps = [
        "//api/compare",
        "//base:status",
        "//hal:device",
        "//ir:builder",
        "//ir:inference",
        "//ir:interpreter",
        "//ir/ops:core_ops",
        "//ir/ops:quantization_ops",
        "//ir/ops:shape_ops",
        "//lowering:pipeline",
        "//runtime:session",
        "//simulator",
        "//simulator/ascend_c:emitted_kernels",
        "//tests/support:model_harness",
        "//tests/support:stand_in",
        "//third_party:absl",
        "//tools/tensor_io:random_tensor",
        "@com_google_googletest//:gtest",
        "@highway//:hwy",
    ],
)

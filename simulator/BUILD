load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//kernels:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "options",
    hdrs = ["options.h"],
)

cc_library(
    name = "simulator",
    srcs = ["simulator.cc"],
    hdrs = ["simulator.h"],
    deps = [
        ":options",
        "//base:status",
        "//hal:device",
        "//ir/tile:chip",
        "//simulator/device:dispatcher",
        "//simulator/tile:frontend_cache",
        "//simulator/values:simd",
    ],
)

cc_test(
    name = "simulator_test",
    srcs = ["simulator_test.cc"],
    deps = [
        ":simulator",
        "//base:status_matchers",
        "//ir/ops:core_ops",
        "//ir/tile:text",
    ],
)

cc_test(
    name = "cycles_test",
    srcs = ["cycles_test.cc"],
    deps = [
        "//base:status_matchers",
        "//tests/support:kernel_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "hazard_test",
    srcs = ["hazard_test.cc"],
    data = ["//examples/kernels"],
    deps = [
        "//base:status_matchers",
        "//ir/tile:text",
        "//lowering/tile/schedule",
        "//tests/support:kernel_harness",
        "//third_party:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_test")

cc_test(
    name = "meaning_test",
    srcs = ["meaning_test.cc"],
    deps = [
        "//base:status_matchers",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "narrow_types_test",
    srcs = ["narrow_types_test.cc"],
    deps = [
        "//base:status_matchers",
        "//ir:interpreter",
        "//ir:text",
        "//ir/tile:chip",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "control_flow_test",
    srcs = ["control_flow_test.cc"],
    deps = [
        "//base:status_matchers",
        "//ir:text",
        "//ir/exec:text",
        "//tests/support:model_harness",
        "//tests/support:random_flow",
        "//third_party:absl",
    ],
)

cc_test(
    name = "device_tiling_test",
    srcs = ["device_tiling_test.cc"],
    deps = [
        "//api:compiler_extensions",
        "//base:status_matchers",
        "//ir:attribute_text",
        "//ir:storage",
        "//ir/tile:text",
        "//runtime/context:image_builder",
        "//simulator",
        "//tests/support:kernel_harness",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "dynamic_shape_test",
    srcs = ["dynamic_shape_test.cc"],
    deps = [
        "//base:status_matchers",
        "//ir/exec:text",
        "//simulator",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "memory_needs_test",
    srcs = ["memory_needs_test.cc"],
    deps = [
        "//base:status_matchers",
        "//ir:storage",
        "//ir:text",
        "//ir/ops:core_ops",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "model_test",
    srcs = ["model_test.cc"],
    deps = [
        "//base:status_matchers",
        "//ir:storage",
        "//ir:text",
        "//ir/exec:footprint",
        "//lowering:pipeline",
        "//runtime:demand",
        "//runtime:session",
        "//simulator",
        "//tests/support:model_harness",
        "//tests/support:random_graph",
        "//third_party:absl",
    ],
)

cc_test(
    name = "plugin_test",
    srcs = ["plugin_test.cc"],
    deps = [
        "//api:compiler_extensions",
        "//base:file",
        "//base:status",
        "//base:status_matchers",
        "//ir:text",
        "//ir/exec:kiln_file",
        "//ir/exec:text",
        "//ir/tile:text",
        "//tests/support:kernel_harness",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "transformer_test",
    srcs = ["transformer_test.cc"],
    deps = [
        "//api/compare",
        "//base:status_matchers",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "tuning_test",
    srcs = ["tuning_test.cc"],
    deps = [
        "//base:status_matchers",
        "//tests/support:kernel_harness",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "zero_copy_test",
    srcs = ["zero_copy_test.cc"],
    deps = [
        "//base:status_matchers",
        "//ir/exec:host_text",
        "//tests/support:model_harness",
    ],
)

cc_test(
    name = "load_test",
    srcs = ["load_test.cc"],
    deps = [
        "//base:status_matchers",
        "//tests/support:model_harness",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "roofline_test",
    srcs = ["roofline_test.cc"],
    deps = [
        "//base:status_matchers",
        "//ir/exec:roofline",
        "//ir/ops:core_ops",
        "//tests/support:model_harness",
        "//tests/support:random_flow",
        "//tests/support:random_graph",
        "//third_party:absl",
    ],
)

cc_test(
    name = "op_traits_test",
    srcs = ["op_traits_test.cc"],
    deps = [
        "//api:compiler_extensions",
        "//base:status_matchers",
        "//ir:storage",
        "//ir/tile:builder",
        "//tests/support:model_harness",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "fusion_test",
    srcs = ["fusion_test.cc"],
    deps = [
        "//base:status_matchers",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

cc_test(
    name = "short_cuts_test",
    srcs = ["short_cuts_test.cc"],
    deps = [
        "//base:status_matchers",
        "//tests/support:kernel_harness",
        "//tests/support:model_harness",
        "//third_party:absl",
    ],
)

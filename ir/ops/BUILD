load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//hal:__subpackages__",
    "//ir:__subpackages__",
    "//kernels:__subpackages__",
    "//lowering:__subpackages__",
    "//runtime:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "control_ops",
    srcs = ["control_ops.cc"],
    hdrs = ["control_ops.h"],
    deps = [
        ":definition",
        "//base:status",
        "//ir:attribute_text",
        "//ir:attributes",
        "//ir:op_schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "core_ops",
    srcs = [
        "contraction_ops.cc",
        "elementwise_ops.cc",
        "indexing_ops.cc",
        "movement_ops.cc",
        "reduction_ops.cc",
    ],
    hdrs = ["core_ops.h"],
    deps = [
        ":definition",
        ":epilogue",
        ":formula_evaluator",
        ":geometry",
        ":strided",
        "//base:arithmetic",
        "//base:status",
        "//ir:attributes",
        "//ir:elements",
        "//ir:op_schema",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_test(
    name = "core_ops_test",
    srcs = ["core_ops_test.cc"],
    deps = [
        "//base:status_matchers",
        "//ir:interpreter",
        "//ir:text",
        "//third_party:absl",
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
    name = "definition",
    srcs = ["definition.cc"],
    hdrs = ["definition.h"],
    deps = [
        "//base:status",
        "//ir:op_schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "evaluate",
    srcs = ["evaluate.cc"],
    hdrs = ["evaluate.h"],
    deps = [
        ":strided",
        "//base:status",
        "//ir:attribute_text",
        "//ir:op_schema",
        "//ir:stand_in",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_test(
    name = "evaluate_test",
    srcs = ["evaluate_test.cc"],
    deps = [
        ":evaluate",
        "//base:status_matchers",
        "//ir:storage",
    ],
)

cc_library(
    name = "core_types",
    srcs = ["core_types.cc"],
    hdrs = ["core_types.h"],
    deps = [
        "//ir:op_schema",
    ],
)

cc_library(
    name = "formula_evaluator",
    srcs = ["formula_evaluator.cc"],
    hdrs = ["formula_evaluator.h"],
    deps = [
        ":strided",
        "//ir:elements",
        "//ir:formula",
        "//ir:op_schema",
        "//ir:tensor",
    ],
)

cc_library(
    name = "fused_ops",
    srcs = [
        "fused_ops.cc",
        "rotary_op.cc",
    ],
    hdrs = ["fused_ops.h"],
    deps = [
        ":declarations",
        ":definition",
        ":strided",
        "//base:status",
        "//ir:attributes",
        "//ir:elements",
        "//ir:op_schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "geometry",
    srcs = ["geometry.cc"],
    hdrs = ["geometry.h"],
    deps = [
        ":declarations",
        ":definition",
        "//base:arithmetic",
        "//base:status",
        "//ir:op_schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "quantization_ops",
    srcs = ["quantization_ops.cc"],
    hdrs = ["quantization_ops.h"],
    deps = [
        ":core_ops",
        ":definition",
        ":evaluate",
        "//base:status",
        "//ir:formula",
        "//ir:formula_text",
        "//ir:op_schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "registry",
    srcs = ["registry.cc"],
    hdrs = ["registry.h"],
    deps = [
        ":collective_ops",
        ":control_ops",
        ":core_ops",
        ":fused_ops",
        ":packed_matmul",
        ":quantization_ops",
        ":random_key",
        ":resize_taps",
        ":search_ops",
        ":sequential_ops",
        ":shape_ops",
        ":vector_matmul",
        "//base:status",
        "//ir:op_schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "resize_taps",
    srcs = ["resize_taps.cc"],
    hdrs = ["resize_taps.h"],
    deps = [
        ":definition",
        "//ir:elements",
        "//ir:op_schema",
    ],
)

cc_library(
    name = "search_ops",
    srcs = ["search_ops.cc"],
    hdrs = ["search_ops.h"],
    deps = [
        ":core_ops",
        ":definition",
        ":geometry",
        "//base:status",
        "//ir:attributes",
        "//ir:elements",
        "//ir:op_schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "sequential_ops",
    srcs = ["sequential_ops.cc"],
    hdrs = ["sequential_ops.h"],
    deps = [
        ":definition",
        "//base:status",
        "//ir:attributes",
        "//ir:elements",
        "//ir:op_schema",
    ],
)

cc_library(
    name = "shape_ops",
    srcs = ["shape_ops.cc"],
    hdrs = ["shape_ops.h"],
    deps = [
        ":definition",
        "//ir:elements",
        "//ir:op_schema",
    ],
)

cc_library(
    name = "strided",
    srcs = ["strided.cc"],
    hdrs = ["strided.h"],
    deps = [
        "//ir:tensor_type",
        "//third_party:absl",
    ],
)

cc_library(
    name = "vector_matmul",
    srcs = ["vector_matmul.cc"],
    hdrs = ["vector_matmul.h"],
    deps = [
        ":core_ops",
        ":definition",
        ":strided",
        "//base:status",
        "//ir:elements",
        "//ir:op_schema",
    ],
)

cc_library(
    name = "random_key",
    srcs = ["random_key.cc"],
    hdrs = ["random_key.h"],
    deps = [
        ":definition",
        "//ir:op_schema",
    ],
)

cc_library(
    name = "epilogue",
    srcs = ["epilogue.cc"],
    hdrs = ["epilogue.h"],
    deps = [
        ":declarations",
        ":definition",
        ":formula_evaluator",
        "//base:status",
        "//ir:op_schema",
    ],
)

cc_library(
    name = "collective_ops",
    srcs = ["collective_ops.cc"],
    hdrs = ["collective_ops.h"],
    deps = [
        ":definition",
        "//base:status",
        "//ir:attributes",
        "//ir:op_schema",
    ],
)

cc_library(
    name = "packed_matmul",
    srcs = ["packed_matmul.cc"],
    hdrs = ["packed_matmul.h"],
    deps = [
        ":definition",
        "//base:status",
        "//ir:attributes",
        "//ir:op_schema",
        "//ir:stand_in",
    ],
)

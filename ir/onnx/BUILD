load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "batch_guard",
    srcs = ["batch_guard.cc"],
    hdrs = ["batch_guard.h"],
    deps = [
        ":node_importer",
        ":onnx_graph",
        ":sample_axes",
        "//base:arithmetic",
        "//base:status",
        "//ir/ops:control_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "every_operator_test",
    srcs = [
        "contrib_cases.cc",
        "every_operator_test.cc",
        "operator_cases.h",
        "rare_cases.cc",
    ],
    deps = [
        ":operator_testing",
        ":operators",
        ":test_model",
        "//base:status_matchers",
        "//ir:interpreter",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "functions",
    srcs = ["functions.cc"],
    hdrs = ["functions.h"],
    deps = [
        "//base:status",
        "//ir:graph",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "graph_importer",
    srcs = ["graph_importer.cc"],
    hdrs = ["graph_importer.h"],
    deps = [
        ":batch_guard",
        ":control_flow",
        ":node_importer",
        ":onnx_graph",
        ":operators",
        "//base:status",
        "//ir:graph",
        "//ir:scopes",
        "//ir/ops:control_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "graph_importer_test",
    srcs = ["graph_importer_test.cc"],
    deps = [
        ":test_model",
        "//base:status_matchers",
        "//ir:interpreter",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    visibility = [
        "//api:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":graph_importer",
        ":onnx_graph",
        ":operators",
        "//base:status",
        "//ir:graph",
        "//ir:tensor_type",
        "//ir/ops:registry",
        "//third_party:absl",
    ],
)

cc_test(
    name = "model_test",
    srcs = ["model_test.cc"],
    deps = [
        ":model",
        ":tensor_file",
        ":test_model",
        "//base:status_matchers",
        "//ir:interpreter",
        "//ir:text",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "node_importer",
    srcs = ["node_importer.cc"],
    hdrs = ["node_importer.h"],
    deps = [
        ":onnx_graph",
        "//base:enum_names",
        "//base:status",
        "//ir:builder",
        "//ir/ops:core_ops",
        "//ir/ops:definition",
        "//ir/ops:shape_ops",
        "//ir/ops:vector_matmul",
        "//third_party:absl",
    ],
)

cc_library(
    name = "onnx_graph",
    srcs = ["onnx_graph.cc"],
    hdrs = ["onnx_graph.h"],
    deps = [
        ":functions",
        ":proto_file",
        ":tensor_proto",
        "//base:status",
        "//ir:graph",
        "//ir:model_metadata",
        "//ir:tensor",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "operator_testing",
    testonly = True,
    srcs = ["operator_testing.cc"],
    hdrs = ["operator_testing.h"],
    deps = [
        ":onnx_graph",
        ":test_model",
        "//base:status_matchers",
        "//ir:interpreter",
        "//ir:tensor",
        "//ir:verifier",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "operators",
    srcs = [
        "attention_operators.cc",
        "contrib_attention_operators.cc",
        "contrib_operators.cc",
        "contrib_quantization_operators.cc",
        "convolution_operators.cc",
        "einsum_operators.cc",
        "elementwise_operators.cc",
        "indexing_operators.cc",
        "layer_operators.cc",
        "loss_operators.cc",
        "operators.cc",
        "quantization_operators.cc",
        "random_operators.cc",
        "recurrent_operators.cc",
        "reduction_operators.cc",
        "resize_operators.cc",
        "sampling_operators.cc",
        "search_operators.cc",
        "sequence_operators.cc",
        "signal_operators.cc",
        "state_operators.cc",
        "tensor_operators.cc",
    ],
    hdrs = ["operators.h"],
    visibility = [
        "//tests/fuzz:__pkg__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":node_importer",
        ":repeat",
        ":tensor_proto",
        ":transposed_convolution",
        ":window",
        "//base:arithmetic",
        "//base:status",
        "//ir:integer_product",
        "//ir:scanner",
        "//ir:subgraphs",
        "//ir/ops:control_ops",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:quantization_ops",
        "//ir/ops:registry",
        "//ir/ops:resize_taps",
        "//ir/ops:search_ops",
        "//ir/ops:sequential_ops",
        "//ir/ops:shape_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "operators_test",
    srcs = ["operators_test.cc"],
    deps = [
        ":operator_testing",
        ":test_model",
        "//base:status_matchers",
        "//ir:interpreter",
        "//ir:verifier",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "outline",
    srcs = ["outline.cc"],
    hdrs = ["outline.h"],
    visibility = [
        "//api:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//base:file",
        "//base:status",
        "//ir:graph",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "proto_file",
    srcs = ["proto_file.cc"],
    hdrs = ["proto_file.h"],
    deps = [
        ":outline",
        "//base:file",
        "//base:status",
        "//ir:graph",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "sample_axes",
    srcs = ["sample_axes.cc"],
    hdrs = ["sample_axes.h"],
    deps = [
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:geometry",
        "//ir/ops:search_ops",
        "//ir/ops:sequential_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tensor_file",
    srcs = ["tensor_file.cc"],
    hdrs = ["tensor_file.h"],
    visibility = [
        "//api:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":proto_file",
        ":tensor_proto",
        "//base:status",
        "//ir:tensor",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "tensor_proto",
    srcs = ["tensor_proto.cc"],
    hdrs = ["tensor_proto.h"],
    deps = [
        "//base:file",
        "//base:status",
        "//ir:elements",
        "//ir:stand_in",
        "//ir:tensor",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "test_model",
    testonly = True,
    srcs = ["test_model.cc"],
    hdrs = ["test_model.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":model",
        ":onnx_graph",
        ":tensor_proto",
        "//base:file",
        "//base:status_matchers",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "transposed_convolution",
    srcs = ["transposed_convolution.cc"],
    hdrs = ["transposed_convolution.h"],
    deps = [
        ":node_importer",
        ":window",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "window",
    srcs = ["window.cc"],
    hdrs = ["window.h"],
    deps = [
        ":node_importer",
        "//base:status",
        "//ir/ops:geometry",
        "//third_party:absl",
    ],
)

cc_library(
    name = "name_table",
    srcs = ["name_table.cc"],
    hdrs = ["name_table.h"],
    deps = [
        ":node_importer",
        "//base:status",
        "//ir:scopes",
        "//third_party:absl",
    ],
)

cc_library(
    name = "control_flow",
    srcs = ["control_flow.cc"],
    hdrs = ["control_flow.h"],
    deps = [
        ":name_table",
        "//base:status",
        "//ir/ops:control_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "repeat",
    srcs = ["repeat.cc"],
    hdrs = ["repeat.h"],
    deps = [
        ":node_importer",
        "//ir:subgraphs",
        "//ir/ops:control_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "sequence_operators_test",
    srcs = ["sequence_operators_test.cc"],
    deps = [
        ":operator_testing",
        ":test_model",
        "//base:status_matchers",
        "//ir:interpreter",
        "//third_party/onnx",
    ],
)

cc_test(
    name = "random_operators_test",
    srcs = ["random_operators_test.cc"],
    deps = [
        ":operator_testing",
        ":test_model",
        "//base:status_matchers",
        "//ir:interpreter",
        "//third_party/onnx",
    ],
)

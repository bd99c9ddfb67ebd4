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
    name = "attribute_text",
    srcs = ["attribute_text.cc"],
    hdrs = ["attribute_text.h"],
    deps = [
        ":attributes",
        ":formula_text",
        ":scanner",
        ":tensor_type",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "attributes",
    hdrs = ["attributes.h"],
    deps = [
        ":formula",
        ":tensor_type",
        "//base:enum_names",
        "//base:status",
    ],
)

cc_library(
    name = "builder",
    srcs = ["builder.cc"],
    hdrs = ["builder.h"],
    deps = [
        ":formula_text",
        ":graph",
        ":inference",
        ":partial_lists",
        "//base:status",
        "//ir/ops:core_ops",
        "//ir/ops:evaluate",
        "//third_party:absl",
    ],
)

cc_library(
    name = "dtype",
    hdrs = ["dtype.h"],
    deps = ["//base:enum_names"],
)

cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = ["elements.h"],
    deps = [
        ":dtype",
        ":small_floats",
        "@eigen",
    ],
)

cc_library(
    name = "formula",
    srcs = ["formula.cc"],
    hdrs = ["formula.h"],
    deps = [
        ":dtype",
        ":elements",
        ":scalar_op",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "formula_steps",
    srcs = ["formula_steps.cc"],
    hdrs = ["formula_steps.h"],
    deps = [
        ":formula",
        ":formula_text",
        ":scanner",
        "//third_party:absl",
    ],
)

cc_library(
    name = "formula_text",
    srcs = ["formula_text.cc"],
    hdrs = ["formula_text.h"],
    deps = [
        ":formula",
        ":scanner",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "graph",
    srcs = ["graph.cc"],
    hdrs = ["graph.h"],
    deps = [
        ":attributes",
        ":op_schema",
        ":tensor",
        ":tensor_type",
        "//third_party:absl",
    ],
)

cc_library(
    name = "inference",
    srcs = ["inference.cc"],
    hdrs = ["inference.h"],
    deps = [
        ":graph",
        ":partial_lists",
        ":subgraphs",
        "//base:status",
        "//ir/ops:control_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "inference_test",
    srcs = ["inference_test.cc"],
    deps = [
        ":inference",
        ":text",
        "//base:status_matchers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "integer_product",
    srcs = ["integer_product.cc"],
    hdrs = ["integer_product.h"],
    deps = [
        ":builder",
        "//ir/ops:core_ops",
        "//ir/ops:shape_ops",
    ],
)

cc_library(
    name = "interpreter",
    srcs = ["interpreter.cc"],
    hdrs = ["interpreter.h"],
    deps = [
        ":graph",
        ":subgraphs",
        ":tensor",
        "//base:status",
        "//ir/ops:control_ops",
        "//ir/ops:evaluate",
        "//third_party:absl",
    ],
)

cc_library(
    name = "op_schema",
    hdrs = ["op_schema.h"],
    deps = [
        ":attributes",
        ":op_traits",
        ":tensor",
        ":tensor_type",
        "//base:enum_names",
        "//third_party:absl",
    ],
)

cc_library(
    name = "partial_lists",
    srcs = ["partial_lists.cc"],
    hdrs = ["partial_lists.h"],
    deps = [
        ":op_schema",
        "//ir/ops:core_ops",
        "//ir/ops:evaluate",
        "//ir/ops:shape_ops",
    ],
)

cc_library(
    name = "scalar_op",
    hdrs = ["scalar_op.h"],
    deps = [":dtype"],
)

cc_library(
    name = "scanner",
    srcs = ["scanner.cc"],
    hdrs = ["scanner.h"],
    deps = [
        ":scalar_op",
        "//base:enum_names",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scopes",
    srcs = ["scopes.cc"],
    hdrs = ["scopes.h"],
    deps = [
        ":graph",
        ":subgraphs",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "storage",
    srcs = ["storage.cc"],
    hdrs = ["storage.h"],
    deps = [
        ":tensor_type",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "subgraphs",
    srcs = ["subgraphs.cc"],
    hdrs = ["subgraphs.h"],
    deps = [
        ":graph",
        "//ir/ops:control_ops",
    ],
)

cc_library(
    name = "tensor",
    srcs = ["tensor.cc"],
    hdrs = ["tensor.h"],
    deps = [
        ":elements",
        ":storage",
        ":tensor_type",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tensor_type",
    srcs = ["tensor_type.cc"],
    hdrs = ["tensor_type.h"],
    deps = [
        ":dtype",
        "//base:arithmetic",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "text",
    srcs = [
        "parser.cc",
        "printer.cc",
    ],
    hdrs = ["text.h"],
    deps = [
        ":attribute_text",
        ":elements",
        ":graph",
        ":inference",
        ":scanner",
        ":scopes",
        ":storage",
        ":subgraphs",
        ":verifier",
        "//base:bytes",
        "//base:status",
        "//ir/ops:control_ops",
        "//ir/ops:registry",
        "//third_party:absl",
    ],
)

cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    deps = [
        ":attribute_text",
        ":text",
        "//base:status_matchers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    deps = [
        ":graph",
        ":inference",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_test(
    name = "verifier_test",
    srcs = ["verifier_test.cc"],
    deps = [
        ":builder",
        ":verifier",
        "//base:status_matchers",
        "//ir/ops:core_ops",
    ],
)

cc_library(
    name = "op_traits",
    hdrs = ["op_traits.h"],
)

cc_library(
    name = "device_kind",
    hdrs = ["device_kind.h"],
    deps = ["//base:enum_names"],
)

cc_library(
    name = "small_floats",
    srcs = ["small_floats.cc"],
    hdrs = ["small_floats.h"],
    deps = [":dtype"],
)

cc_library(
    name = "stand_in",
    srcs = ["stand_in.cc"],
    hdrs = ["stand_in.h"],
    deps = [
        ":elements",
        ":storage",
        ":tensor",
        "//base:status",
        "//third_party:absl",
        "@xxhash",
    ],
)

cc_library(
    name = "model_metadata",
    hdrs = ["model_metadata.h"],
)

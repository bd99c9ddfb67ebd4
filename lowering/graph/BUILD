load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "attention_expansion",
    srcs = ["attention_expansion.cc"],
    hdrs = ["attention_expansion.h"],
    deps = [
        ":magnitudes",
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:shape_ops",
        "//kernels/attention:tiling",
        "//third_party:absl",
    ],
)

cc_library(
    name = "attention_fusion",
    srcs = ["attention_fusion.cc"],
    hdrs = ["attention_fusion.h"],
    deps = [
        ":attention_expansion",
        ":attention_heads",
        ":options",
        ":rewriter",
        ":steps",
        "//ir:formula_text",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "batch_slicing",
    srcs = ["batch_slicing.cc"],
    hdrs = ["batch_slicing.h"],
    deps = [
        ":options",
        ":slicing_cost",
        "//base:arithmetic",
        "//base:status",
        "//ir:builder",
        "//ir:graph",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "conv_groups",
    srcs = ["conv_groups.cc"],
    hdrs = ["conv_groups.h"],
    visibility = ["//lowering:__subpackages__"],
    deps = [
        ":magnitudes",
        ":nan_spread",
        ":options",
        ":rewriter",
        "//base:arithmetic",
        "//ir:graph",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/ops:shape_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "conv_groups_test",
    srcs = ["conv_groups_test.cc"],
    deps = [
        ":conv_groups",
        ":pass_testing",
        "//base:status_matchers",
        "//ir/ops:core_ops",
    ],
)

cc_library(
    name = "cube_fusion",
    srcs = ["cube_fusion.cc"],
    hdrs = ["cube_fusion.h"],
    deps = [
        ":magnitudes",
        ":options",
        ":rewriter",
        "//ir:formula_text",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "cube_fusion_test",
    srcs = ["cube_fusion_test.cc"],
    deps = [
        ":cube_fusion",
        ":pass_testing",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "elementwise_fusion",
    srcs = ["elementwise_fusion.cc"],
    hdrs = ["elementwise_fusion.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "elementwise_fusion_test",
    srcs = ["elementwise_fusion_test.cc"],
    deps = [
        ":elementwise_fusion",
        ":pass_testing",
        "//base:status_matchers",
        "//ir/ops:core_ops",
    ],
)

cc_library(
    name = "folding",
    srcs = ["folding.cc"],
    hdrs = ["folding.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:graph",
        "//third_party:absl",
    ],
)

cc_test(
    name = "folding_test",
    srcs = ["folding_test.cc"],
    deps = [
        ":folding",
        ":pass_testing",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "kept_types",
    srcs = ["kept_types.cc"],
    hdrs = ["kept_types.h"],
    visibility = [
        "//api:__subpackages__",
        "//lowering:__subpackages__",
    ],
    deps = [
        ":options",
        "//base:status",
        "//ir:graph",
        "//third_party:absl",
    ],
)

cc_library(
    name = "layout",
    srcs = ["layout.cc"],
    hdrs = ["layout.h"],
    deps = [
        ":conv_groups",
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "layout_test",
    srcs = ["layout_test.cc"],
    deps = [
        ":layout",
        ":pass_testing",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "legalize",
    srcs = ["legalize.cc"],
    hdrs = ["legalize.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:geometry",
        "//ir/ops:shape_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "legalize_test",
    srcs = ["legalize_test.cc"],
    deps = [
        ":legalize",
        ":pass_testing",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "magnitudes",
    srcs = ["magnitudes.cc"],
    hdrs = ["magnitudes.h"],
    visibility = ["//lowering:__subpackages__"],
    deps = [
        "//ir:elements",
        "//ir:tensor",
    ],
)

cc_library(
    name = "norm_fusion",
    srcs = ["norm_fusion.cc"],
    hdrs = ["norm_fusion.h"],
    deps = [
        ":options",
        ":steps",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:geometry",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    visibility = [
        "//api:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//ir:device_kind",
        "//ir:dtype",
        "//ir/tile:chip",
    ],
)

cc_library(
    name = "pass_testing",
    testonly = True,
    srcs = ["pass_testing.cc"],
    hdrs = ["pass_testing.h"],
    deps = [
        ":passes",
        "//base:status_matchers",
        "//ir:graph",
        "//ir:interpreter",
        "//ir:text",
        "//ir:verifier",
        "//third_party:absl",
    ],
)

cc_library(
    name = "passes",
    srcs = ["passes.cc"],
    hdrs = ["passes.h"],
    visibility = [
        "//api:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":attention_expansion",
        ":attention_fusion",
        ":batch_slicing",
        ":code_arithmetic",
        ":conv_groups",
        ":cube_fusion",
        ":elementwise_fusion",
        ":epilogue_fusion",
        ":folding",
        ":kept_types",
        ":layout",
        ":legalize",
        ":norm_fusion",
        ":options",
        ":patch_unfolding",
        ":precision",
        ":quantization",
        ":rotary_fusion",
        ":simplify",
        ":split_k",
        ":type_widening",
        ":vendor_ops",
        ":weight_packing",
        ":wide_products",
        "//ir:graph",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_test(
    name = "passes_test",
    srcs = ["passes_test.cc"],
    deps = [
        ":pass_testing",
        ":passes",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "precision",
    srcs = ["precision.cc"],
    hdrs = ["precision.h"],
    deps = [
        ":magnitudes",
        ":options",
        ":precision_plan",
        ":rewriter",
        ":value_needs",
        "//base:status",
        "//ir:graph",
        "//ir:inference",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "precision_plan",
    srcs = ["precision_plan.cc"],
    hdrs = ["precision_plan.h"],
    visibility = ["//lowering:__subpackages__"],
    deps = [
        ":magnitudes",
        ":options",
        ":rewriter",
        ":value_needs",
        "//ir:graph",
        "//ir/ops:control_ops",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:shape_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "precision_test",
    srcs = ["precision_test.cc"],
    deps = [
        ":pass_testing",
        ":precision",
        "//base:status_matchers",
        "//ir:interpreter",
        "//ir:text",
    ],
)

cc_library(
    name = "quantization",
    srcs = ["quantization.cc"],
    hdrs = ["quantization.h"],
    deps = [
        ":options",
        ":rewriter",
        "//base:status",
        "//ir:graph",
        "//ir:integer_product",
        "//ir/ops:core_ops",
        "//ir/ops:quantization_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rewriter",
    srcs = ["rewriter.cc"],
    hdrs = ["rewriter.h"],
    visibility = [
        "//api:__pkg__",  # For plugins.
        "//lowering:__subpackages__",
    ],
    deps = [
        "//base:status",
        "//ir:builder",
        "//ir:graph",
        "//ir:inference",
        "//ir/ops:core_ops",
        "//ir/ops:core_types",
        "//third_party:absl",
    ],
)

cc_library(
    name = "simplify",
    srcs = ["simplify.cc"],
    hdrs = ["simplify.h"],
    deps = [
        ":attention_fusion",
        ":elementwise_fusion",
        ":magnitudes",
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:geometry",
        "//third_party:absl",
    ],
)

cc_test(
    name = "simplify_test",
    srcs = ["simplify_test.cc"],
    deps = [
        ":pass_testing",
        ":simplify",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "split_k",
    srcs = ["split_k.cc"],
    hdrs = ["split_k.h"],
    deps = [
        ":cube_fusion",
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:geometry",
        "//kernels/matmul:tiling",
        "//kernels/walk:tiling",
        "//third_party:absl",
    ],
)

cc_library(
    name = "steps",
    srcs = ["steps.cc"],
    hdrs = ["steps.h"],
    deps = [
        ":rewriter",
        "//ir/ops:core_ops",
    ],
)

cc_library(
    name = "value_needs",
    srcs = ["value_needs.cc"],
    hdrs = ["value_needs.h"],
    visibility = ["//lowering:__subpackages__"],
    deps = [
        ":magnitudes",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:search_ops",
    ],
)

cc_library(
    name = "vendor_ops",
    srcs = ["vendor_ops.cc"],
    hdrs = ["vendor_ops.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:formula_steps",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:shape_ops",
        "//third_party:absl",
    ],
)

cc_test(
    name = "vendor_ops_test",
    srcs = ["vendor_ops_test.cc"],
    deps = [
        ":pass_testing",
        ":vendor_ops",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_library(
    name = "wide_products",
    srcs = ["wide_products.cc"],
    hdrs = ["wide_products.h"],
    deps = [
        ":conv_groups",
        ":cube_fusion",
        ":options",
        ":rewriter",
        "//base:status",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:shape_ops",
        "//ir/ops:vector_matmul",
        "//third_party:absl",
    ],
)

cc_library(
    name = "carriers",
    srcs = ["carriers.cc"],
    hdrs = ["carriers.h"],
    deps = [
        "//ir:formula",
        "//ir:formula_text",
        "//ir:small_floats",
    ],
)

cc_library(
    name = "type_widening",
    srcs = ["type_widening.cc"],
    hdrs = ["type_widening.h"],
    deps = [
        ":carriers",
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:search_ops",
        "//ir/ops:sequential_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "epilogue_fusion",
    srcs = ["epilogue_fusion.cc"],
    hdrs = ["epilogue_fusion.h"],
    deps = [
        ":conv_groups",
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "code_arithmetic",
    srcs = ["code_arithmetic.cc"],
    hdrs = ["code_arithmetic.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rotary_fusion",
    srcs = ["rotary_fusion.cc"],
    hdrs = ["rotary_fusion.h"],
    deps = [
        ":options",
        ":rewriter",
        ":steps",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "attention_heads",
    srcs = ["attention_heads.cc"],
    hdrs = ["attention_heads.h"],
    deps = [
        ":rewriter",
        "//ir/ops:core_ops",
        "//ir/ops:evaluate",
        "//ir/ops:shape_ops",
    ],
)

cc_library(
    name = "state",
    srcs = ["state.cc"],
    hdrs = ["state.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":options",
        ":rewriter",
        "//base:status",
        "//ir/ops:sequential_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "weight_packing",
    srcs = ["weight_packing.cc"],
    hdrs = ["weight_packing.h"],
    deps = [
        ":cube_fusion",
        ":options",
        ":rewriter",
        "//ir/ops:packed_matmul",
        "//ir/ops:quantization_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "patch_unfolding",
    srcs = ["patch_unfolding.cc"],
    hdrs = ["patch_unfolding.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "nan_spread",
    srcs = ["nan_spread.cc"],
    hdrs = ["nan_spread.h"],
    deps = [
        ":rewriter",
        "//ir:formula",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "slicing_cost",
    srcs = ["slicing_cost.cc"],
    hdrs = ["slicing_cost.h"],
    deps = [
        "//base:arithmetic",
        "//ir:graph",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/tile:chip",
        "//ir/tile:latency",
        "//kernels/conv:tiling",
        "//third_party:absl",
    ],
)

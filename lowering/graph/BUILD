load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "cube_fusion",
    srcs = ["cube_fusion.cc"],
    hdrs = ["cube_fusion.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:formula_text",
        "//ir:graph",
        "//ir/ops:core_ops",
        "@com_google_absl//:absl",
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
        "@com_google_absl//:absl",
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
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "layout",
    srcs = ["layout.cc"],
    hdrs = ["layout.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:shape_ops",
        "@com_google_absl//:absl",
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
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/ops:geometry",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
    visibility = [
        "//api:__subpackages__",
        "//benchmarks:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
)

cc_library(
    name = "passes",
    srcs = ["passes.cc"],
    hdrs = ["passes.h"],
    visibility = [
        "//api:__subpackages__",
        "//benchmarks:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":cube_fusion",
        ":elementwise_fusion",
        ":folding",
        ":layout",
        ":legalize",
        ":options",
        ":precision",
        ":simplify",
        "//ir:graph",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "precision",
    srcs = ["precision.cc"],
    hdrs = ["precision.h"],
    deps = [
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:shape_ops",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "rewriter",
    srcs = ["rewriter.cc"],
    hdrs = ["rewriter.h"],
    deps = [
        "//base:status",
        "//ir:builder",
        "//ir:graph",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "simplify",
    srcs = ["simplify.cc"],
    hdrs = ["simplify.h"],
    deps = [
        ":elementwise_fusion",
        ":options",
        ":rewriter",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:geometry",
        "@com_google_absl//:absl",
    ],
)

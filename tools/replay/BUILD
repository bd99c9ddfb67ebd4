load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "profile_csv",
    srcs = ["profile_csv.cc"],
    hdrs = ["profile_csv.h"],
    deps = [
        "//base:csv",
        "//base:median",
        "//base:status",
        "//ir/tile:chip",
        "//runtime:run_record",
        "//third_party:absl",
    ],
)

cc_library(
    name = "replay",
    srcs = ["replay.cc"],
    hdrs = ["replay.h"],
    deps = [
        ":cache_history",
        ":profile_csv",
        ":vendor_graphs",
        "//api:runner",
        "//base:status",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//lowering:pipeline",
        "//third_party:absl",
    ],
)

cc_library(
    name = "vendor_graphs",
    srcs = ["vendor_graphs.cc"],
    hdrs = ["vendor_graphs.h"],
    deps = [
        ":profile_csv",
        ":vendor_layers",
        "//base:status",
        "//ir:graph",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "op_builder",
    srcs = ["op_builder.cc"],
    hdrs = ["op_builder.h"],
    deps = [
        ":profile_csv",
        "//base:status",
        "//ir:builder",
        "//third_party:absl",
    ],
)

cc_library(
    name = "vendor_layers",
    srcs = ["vendor_layers.cc"],
    hdrs = ["vendor_layers.h"],
    deps = [
        ":op_builder",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "plot",
    srcs = ["plot.cc"],
    hdrs = ["plot.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "cache_history",
    srcs = ["cache_history.cc"],
    hdrs = ["cache_history.h"],
    deps = [
        ":op_builder",
        ":profile_csv",
        "//third_party:absl",
    ],
)

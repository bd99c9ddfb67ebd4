load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "config",
    srcs = ["config.cc"],
    hdrs = ["config.h"],
    deps = [
        "//base:json",
        "//base:status",
        "//ir:dtype",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "checkpoint",
    srcs = ["checkpoint.cc"],
    hdrs = ["checkpoint.h"],
    deps = [
        "//base:file",
        "//base:json",
        "//base:status",
        "//ir:storage",
        "//ir:tensor",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "weights",
    srcs = ["weights.cc"],
    hdrs = ["weights.h"],
    deps = [
        ":checkpoint",
        "//base:arithmetic",
        "//base:enum_names",
        "//base:status",
        "//ir:elements",
        "//ir:stand_in",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/ops:evaluate",
        "//ir/ops:packed_matmul",
        "//third_party:absl",
    ],
)

cc_library(
    name = "decoder",
    srcs = ["decoder.cc"],
    hdrs = ["decoder.h"],
    deps = [
        ":config",
        ":weights",
        "//base:arithmetic",
        "//base:status",
        "//ir:builder",
        "//ir:graph",
        "//ir/ops:collective_ops",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:sequential_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "deployment",
    srcs = ["deployment.cc"],
    hdrs = ["deployment.h"],
    deps = [
        ":decoder",
        "//base:status",
        "//lowering:pipeline",
        "//third_party:absl",
    ],
)

cc_library(
    name = "phases",
    srcs = ["phases.cc"],
    hdrs = ["phases.h"],
    deps = [
        ":deployment",
        "//api:runner",
        "//api/report:bottleneck",
        "//api/report:memory_use",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "llm",
    srcs = ["llm.cc"],
    hdrs = ["llm.h"],
    deps = [
        ":phases",
        "//api:chips",
        "//api:runtime_header",
        "//api/report",
        "//api/report/page",
        "//base:status",
        "//third_party:absl",
    ],
)

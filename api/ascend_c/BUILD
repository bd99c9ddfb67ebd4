load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "program",
    srcs = ["program.cc"],
    deps = [
        "//api:chips",
        "//api/report:kernel_report",
        "//api/report:perfetto",
        "//api/report/page",
        "//base:file",
        "//base:status",
        "//simulator",
        "//simulator/ascend_c:board",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
    alwayslink = True,
)

cc_library(
    name = "arguments",
    srcs = ["arguments.cc"],
    hdrs = ["arguments.h"],
    deps = [
        "//base:arithmetic",
        "//base:file",
        "//base:json",
        "//base:status",
        "//ir:tensor",
        "//simulator/ascend_c:elements",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "kernel",
    srcs = ["kernel.cc"],
    hdrs = ["kernel.h"],
    deps = [
        ":arguments",
        "//api:devices",
        "//base:progress",
        "//base:status",
        "//simulator/ascend_c:board",
        "//simulator/ascend_c:elements",
        "//simulator/ascend_c/compile:module",
        "//simulator/ascend_c/compile:program_builder",
        "//simulator/machine:job",
        "//third_party:absl",
    ],
)

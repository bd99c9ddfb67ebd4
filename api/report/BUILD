load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "memory_use",
    srcs = ["memory_use.cc"],
    hdrs = ["memory_use.h"],
    deps = [
        "//base:arithmetic",
        "//ir:storage",
        "//ir/exec:executable",
        "//ir/exec:footprint",
        "//runtime:run_record",
    ],
)

cc_library(
    name = "planned_launches",
    srcs = ["planned_launches.cc"],
    hdrs = ["planned_launches.h"],
    deps = [
        "//hal:launch",
        "//hal:profile",
        "//ir/exec:executable",
        "//ir/ops:collective_ops",
    ],
)

cc_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":memory_use",
        ":planned_launches",
        ":totals",
        "//hal:profile",
        "//ir:storage",
        "//ir/exec:executable",
        "//ir/exec:footprint",
        "//ir/exec:gears",
        "//ir/exec:roofline",
        "//ir/tile:chip",
        "//ir/tile:legality",
        "//runtime:run_record",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "bottleneck",
    srcs = ["bottleneck.cc"],
    hdrs = ["bottleneck.h"],
    deps = [
        "//hal:profile",
        "//ir/tile:chip",
        "//ir/tile:latency",
        "//third_party:absl",
    ],
)

cc_library(
    name = "perfetto",
    srcs = ["perfetto.cc"],
    hdrs = ["perfetto.h"],
    deps = [
        "//hal:profile",
        "//ir/tile:chip",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "kernel_report",
    srcs = ["kernel_report.cc"],
    hdrs = ["kernel_report.h"],
    deps = [
        ":bottleneck",
        ":report",
        "//base:file",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "totals",
    srcs = ["totals.cc"],
    hdrs = ["totals.h"],
    deps = [
        "//runtime:run_record",
        "//third_party:absl",
    ],
)

cc_test(
    name = "totals_test",
    srcs = ["totals_test.cc"],
    deps = [
        ":totals",
        "@com_google_googletest//:gtest_main",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "summary",
    srcs = ["summary.cc"],
    hdrs = ["summary.h"],
    deps = [
        "//api:advice",
        "//api:compiler_header",
        "//api:devices",
        "//api/report:memory_use",
        "//api/report:planned_launches",
        "//api/report:totals",
        "//hal:profile",
        "//ir:elements",
        "//ir:tensor",
        "//ir/exec:executable",
        "//ir/exec:footprint",
        "//ir/exec:gears",
        "//runtime:run_record",
        "//third_party:absl",
    ],
)

cc_library(
    name = "baseline",
    srcs = ["baseline.cc"],
    hdrs = ["baseline.h"],
    deps = [
        "//api/report",
        "//api/report:totals",
        "//base:file",
        "//base:status",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

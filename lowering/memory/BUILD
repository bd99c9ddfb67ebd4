load("@rules_cc//cc:defs.bzl", "cc_library")

package_group(
    name = "users",
    packages = [
        "//api/...",
        "//lowering/...",
        "//tests/...",
        "//tools/...",
    ],
)

cc_library(
    name = "checker",
    srcs = ["checker.cc"],
    hdrs = ["checker.h"],
    visibility = [":users"],
    deps = [
        ":problem",
        "//base:status",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "first_fit",
    srcs = ["first_fit.cc"],
    hdrs = ["first_fit.h"],
    deps = [
        ":packing",
        ":problem",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "packing",
    srcs = ["packing.cc"],
    hdrs = ["packing.h"],
    deps = ["@com_google_absl//:absl"],
)

cc_library(
    name = "planner",
    srcs = ["planner.cc"],
    hdrs = ["planner.h"],
    visibility = [":users"],
    deps = [
        ":checker",
        ":first_fit",
        ":problem",
        ":reduction",
        "//base:status",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "problem",
    srcs = ["problem.cc"],
    hdrs = ["problem.h"],
    visibility = [":users"],
    deps = [
        "//base:arithmetic",
        "//base:status",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "reduction",
    srcs = ["reduction.cc"],
    hdrs = ["reduction.h"],
    deps = [
        ":packing",
        ":problem",
        "//base:arithmetic",
        "//base:status",
        "@com_google_absl//:absl",
    ],
)

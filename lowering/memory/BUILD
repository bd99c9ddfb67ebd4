load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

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
        "//third_party:absl",
    ],
)

cc_test(
    name = "checker_test",
    srcs = ["checker_test.cc"],
    deps = [
        ":checker",
        "//base:status_matchers",
    ],
)

cc_test(
    name = "exact_search_test",
    srcs = ["exact_search_test.cc"],
    deps = [
        ":checker",
        ":random_problems",
        ":reduction",
        "//base:status_matchers",
        "//lowering/memory/solver:exact_search",
    ],
)

cc_library(
    name = "overlay",
    srcs = ["overlay.cc"],
    hdrs = ["overlay.h"],
    visibility = [":users"],
    deps = [
        ":problem",
        ":reduction",
        ":segments",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "overlay_checker",
    srcs = ["overlay_checker.cc"],
    hdrs = ["overlay_checker.h"],
    visibility = [":users"],
    deps = [
        ":checker",
        ":overlay",
        "//base:arithmetic",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_test(
    name = "overlay_test",
    srcs = ["overlay_test.cc"],
    deps = [
        ":overlay",
        ":overlay_checker",
        ":planner",
        "//base:status_matchers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "peak",
    srcs = ["peak.cc"],
    hdrs = ["peak.h"],
    visibility = [":users"],
    deps = [
        ":problem",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "planner",
    srcs = ["planner.cc"],
    hdrs = ["planner.h"],
    visibility = [":users"],
    deps = [
        ":checker",
        ":problem",
        ":reduction",
        "//base:status",
        "//lowering/memory/solver",
        "//lowering/memory/solver:budget",
        "//lowering/memory/solver:sweep",
        "//third_party:absl",
    ],
)

cc_test(
    name = "planner_test",
    srcs = ["planner_test.cc"],
    deps = [
        ":planner",
        ":random_problems",
        "//base:status_matchers",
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
        "//third_party:absl",
    ],
)

cc_library(
    name = "random_problems",
    testonly = True,
    srcs = ["random_problems.cc"],
    hdrs = ["random_problems.h"],
    deps = [
        ":problem",
        "//lowering/memory/solver:random",
    ],
)

cc_library(
    name = "reduction",
    srcs = ["reduction.cc"],
    hdrs = ["reduction.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":problem",
        "//base:arithmetic",
        "//base:status",
        "//lowering/memory/solver:packing",
        "//third_party:absl",
    ],
)

cc_library(
    name = "segments",
    srcs = ["segments.cc"],
    hdrs = ["segments.h"],
    deps = [
        ":planner",
        ":problem",
        ":reduction",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_test(
    name = "segments_test",
    srcs = ["segments_test.cc"],
    deps = [
        ":planner",
        ":segments",
        "//base:status_matchers",
    ],
)

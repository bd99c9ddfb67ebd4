load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//lowering/memory:users",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "csv",
    srcs = ["csv.cc"],
    hdrs = ["csv.h"],
    deps = [
        ":total_rows",
        "//base:arithmetic",
        "//base:csv",
        "//base:enum_names",
        "//base:status",
        "//lowering/memory:problem",
        "//third_party:absl",
    ],
)

cc_test(
    name = "csv_test",
    srcs = ["csv_test.cc"],
    deps = [
        ":csv",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "svg",
    srcs = ["svg.cc"],
    hdrs = ["svg.h"],
    deps = [
        "//lowering/memory:problem",
        "//lowering/memory:reduction",
        "//third_party:absl",
    ],
)

cc_test(
    name = "svg_test",
    srcs = ["svg_test.cc"],
    deps = [
        ":svg",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "total_rows",
    srcs = ["total_rows.cc"],
    hdrs = ["total_rows.h"],
    deps = ["//third_party:absl"],
)

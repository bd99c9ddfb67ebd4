load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//lowering:__subpackages__",
    "//tests:__subpackages__",
])

cc_library(
    name = "buffers",
    srcs = ["buffers.cc"],
    hdrs = ["buffers.h"],
    deps = [
        ":task_graph",
        ":task_order",
        "//ir/exec:executable",
        "//ir/ops:core_ops",
        "//lowering/memory:peak",
        "//lowering/memory:problem",
    ],
)

cc_library(
    name = "events",
    srcs = ["events.cc"],
    hdrs = ["events.h"],
    deps = [
        "//ir/exec:access_history",
        "//ir/exec:executable",
    ],
)

cc_library(
    name = "lower",
    srcs = ["lower.cc"],
    hdrs = ["lower.h"],
    deps = [
        ":buffers",
        ":events",
        ":task_graph",
        ":task_order",
        "//base:status",
        "//ir:graph",
        "//ir:storage",
        "//ir/exec:executable",
        "//ir/exec:footprint",
        "//ir/tile:chip",
        "//lowering/kernels:kernel_compiler",
        "//lowering/memory:segments",
        "@com_google_absl//:absl",
    ],
)

cc_test(
    name = "lower_test",
    srcs = ["lower_test.cc"],
    deps = [
        ":lower",
        "//base:status_matchers",
        "//ir:text",
        "//ir/exec:footprint",
        "//ir/exec:text",
        "//ir/exec:verifier",
    ],
)

cc_library(
    name = "sharing",
    srcs = ["sharing.cc"],
    hdrs = ["sharing.h"],
    deps = [
        "//ir/exec:executable",
        "//ir/tile:text",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "task_graph",
    srcs = ["task_graph.cc"],
    hdrs = ["task_graph.h"],
    deps = [
        ":views",
        "//base:status",
        "//ir:graph",
        "//ir:storage",
        "//ir/exec:executable",
        "//ir/ops:core_ops",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "task_order",
    srcs = ["task_order.cc"],
    hdrs = ["task_order.h"],
    deps = [":task_graph"],
)

cc_library(
    name = "views",
    srcs = ["views.cc"],
    hdrs = ["views.h"],
    deps = [
        "//base:status",
        "//ir:graph",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/ops:geometry",
        "@com_google_absl//:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "block_usage",
    srcs = ["block_usage.cc"],
    hdrs = ["block_usage.h"],
    deps = [
        ":exchanges",
        ":uses",
        "//ir/tile:program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "buffer_pool",
    srcs = ["buffer_pool.cc"],
    hdrs = ["buffer_pool.h"],
    deps = [
        "//base:arithmetic",
        "//ir/tile:footprint",
        "//ir/tile:instruction",
        "//third_party:absl",
    ],
)

cc_test(
    name = "buffer_pool_test",
    srcs = ["buffer_pool_test.cc"],
    deps = [
        ":buffer_pool",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "dependences",
    srcs = ["dependences.cc"],
    hdrs = ["dependences.h"],
    deps = [
        ":exchanges",
        ":uses",
        "//ir/tile:program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "draft",
    srcs = ["draft.cc"],
    hdrs = ["draft.h"],
    deps = [
        "//ir/tile:names",
        "//ir/tile:program",
    ],
)

cc_library(
    name = "estimate",
    srcs = ["estimate.cc"],
    hdrs = ["estimate.h"],
    deps = [
        "//ir:storage",
        "//ir/tile:chip",
        "//ir/tile:cost",
        "//ir/tile:program",
        "//ir/tile:signature",
    ],
)

cc_library(
    name = "event_plan",
    srcs = ["event_plan.cc"],
    hdrs = ["event_plan.h"],
    deps = [":dependences"],
)

cc_library(
    name = "exchanges",
    srcs = ["exchanges.cc"],
    hdrs = ["exchanges.h"],
    deps = ["//ir/tile:program"],
)

cc_library(
    name = "insert_flags",
    srcs = ["insert_flags.cc"],
    hdrs = ["insert_flags.h"],
    deps = [
        ":draft",
        ":event_plan",
    ],
)

cc_library(
    name = "list_scheduler",
    srcs = ["list_scheduler.cc"],
    hdrs = ["list_scheduler.h"],
    deps = [
        ":draft",
        ":tile_placer",
        "//base:status",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "pipeline_clock",
    hdrs = ["pipeline_clock.h"],
    deps = [":estimate"],
)

cc_library(
    name = "schedule",
    srcs = ["schedule.cc"],
    hdrs = ["schedule.h"],
    deps = [
        ":insert_flags",
        ":list_scheduler",
        "//base:status",
        "//ir/tile:chip",
        "//ir/tile:isa",
        "//ir/tile:legality",
        "//ir/tile:program",
        "//ir/tile:verifier",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tile_placer",
    srcs = ["tile_placer.cc"],
    hdrs = ["tile_placer.h"],
    deps = [
        ":block_usage",
        ":buffer_pool",
        ":draft",
        ":pipeline_clock",
        "//base:status",
        "//ir/tile:latency",
        "//third_party:absl",
    ],
)

cc_library(
    name = "uses",
    srcs = ["uses.cc"],
    hdrs = ["uses.h"],
    deps = ["//ir/tile:program"],
)

cc_test(
    name = "schedule_test",
    srcs = ["schedule_test.cc"],
    data = ["//examples/kernels"],
    deps = [
        ":schedule",
        "//base:status_matchers",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/tile:text",
        "//lowering/tile:kernel_compiler",
        "//tests/support:kernel_harness",
    ],
)

cc_library(
    name = "pipe_barriers",
    srcs = ["pipe_barriers.cc"],
    hdrs = ["pipe_barriers.h"],
    deps = [
        ":uses",
        "//ir/tile:bounds",
        "//ir/tile:footprint",
        "//ir/tile:isa",
        "//ir/tile:program",
    ],
)

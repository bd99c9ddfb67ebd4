load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//lowering:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "arenas",
    srcs = ["arenas.cc"],
    hdrs = ["arenas.h"],
    deps = [
        ":events",
        "//base:arithmetic",
        "//base:status",
        "//ir/exec:executable",
        "//ir/exec:footprint",
        "//lowering/memory:overlay",
        "//lowering/memory:overlay_checker",
        "//lowering/memory:peak",
        "//third_party:absl",
    ],
)

cc_library(
    name = "assembly",
    srcs = ["assembly.cc"],
    hdrs = ["assembly.h"],
    deps = [
        "//base:bytes",
        "//ir/exec:executable",
        "//lowering/memory:overlay",
        "//lowering/tile:kernel_compiler",
        "//third_party:absl",
    ],
)

cc_library(
    name = "buffers",
    srcs = ["buffers.cc"],
    hdrs = ["buffers.h"],
    deps = [
        ":task_graph",
        ":task_order",
        "//ir/exec:section",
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
    name = "frees",
    srcs = ["frees.cc"],
    hdrs = ["frees.h"],
    deps = [
        "//ir/exec:host_program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lower",
    srcs = ["lower.cc"],
    hdrs = ["lower.h"],
    deps = [
        ":arenas",
        ":assembly",
        ":frees",
        ":lower_block",
        "//base:status",
        "//ir:graph",
        "//ir/exec:gears",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lower_block",
    srcs = ["lower_block.cc"],
    hdrs = ["lower_block.h"],
    deps = [
        ":assembly",
        ":lower_section",
        ":placement",
        ":static_run",
        "//base:status",
        "//ir:graph",
        "//ir:storage",
        "//ir:subgraphs",
        "//ir/ops:control_ops",
        "//ir/ops:core_ops",
        "//ir/ops:shape_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lower_section",
    srcs = ["lower_section.cc"],
    hdrs = ["lower_section.h"],
    deps = [
        ":assembly",
        ":buffers",
        ":task_graph",
        ":task_order",
        "//base:status",
        "//ir:graph",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_test(
    name = "lower_test",
    srcs = ["lower_test.cc"],
    deps = [
        ":lower",
        "//base:status",
        "//base:status_matchers",
        "//ir:text",
        "//ir/exec:footprint",
        "//ir/exec:text",
        "//ir/exec:verifier",
    ],
)

cc_library(
    name = "placement",
    srcs = ["placement.cc"],
    hdrs = ["placement.h"],
    deps = [
        "//ir:graph",
        "//ir/ops:control_ops",
        "//ir/ops:core_ops",
        "//ir/ops:random_key",
        "//ir/ops:search_ops",
        "//ir/ops:shape_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "static_run",
    srcs = ["static_run.cc"],
    hdrs = ["static_run.h"],
    deps = [
        "//ir:graph",
        "//ir/ops:core_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "task_graph",
    srcs = ["task_graph.cc"],
    hdrs = ["task_graph.h"],
    deps = [
        ":assembly",
        ":views",
        "//base:status",
        "//ir:builder",
        "//ir:graph",
        "//ir:storage",
        "//ir/exec:section",
        "//ir/ops:core_ops",
        "//third_party:absl",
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
        "//third_party:absl",
    ],
)

cc_library(
    name = "zero_copy",
    srcs = ["zero_copy.cc"],
    hdrs = ["zero_copy.h"],
    visibility = [
        "//lowering:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":frees",
        "//ir/exec:executable",
        "//third_party:absl",
    ],
)

cc_library(
    name = "passes",
    srcs = ["passes.cc"],
    hdrs = ["passes.h"],
    deps = [
        ":arenas",
        ":zero_copy",
        "//ir/exec:executable",
        "//lowering/memory:overlay",
        "//third_party:absl",
    ],
)

cc_library(
    name = "open_types",
    srcs = ["open_types.cc"],
    hdrs = ["open_types.h"],
    deps = [
        "//base:status",
        "//ir/exec:executable",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rebuild_kernels",
    srcs = ["rebuild_kernels.cc"],
    hdrs = ["rebuild_kernels.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":open_types",
        "//base:status",
        "//ir:storage",
        "//ir/exec:executable",
        "//ir/exec:verifier",
        "//ir/tile:text",
        "//lowering/tile:kernel_compiler",
        "//lowering/tile:passes",
        "//third_party:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//kernels:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "allocator",
    srcs = ["allocator.cc"],
    hdrs = ["allocator.h"],
    deps = [
        "//base:status",
        "//hal:device",
        "//ir/exec:section",
        "//third_party:absl",
    ],
)

cc_library(
    name = "demand",
    srcs = ["demand.cc"],
    hdrs = ["demand.h"],
    deps = [
        "//ir/exec:access_history",
        "//ir/exec:executable",
        "//ir/ops:shape_ops",
    ],
)

cc_library(
    name = "device_tiling",
    srcs = ["device_tiling.cc"],
    hdrs = ["device_tiling.h"],
    deps = [
        ":model",
        ":run_memory",
        ":run_record",
        "//base:status",
        "//hal:launch",
        "//hal:stream",
        "//ir/tiling:image",
        "//runtime/context:image_builder",
        "//third_party:absl",
    ],
)

cc_library(
    name = "host_interpreter",
    srcs = ["host_interpreter.cc"],
    hdrs = ["host_interpreter.h"],
    deps = [
        ":demand",
        ":device_tiling",
        ":model",
        ":queues",
        ":run_memory",
        ":run_record",
        ":scan",
        ":state",
        "//base:status",
        "//hal:cycle_limit",
        "//ir:partial_lists",
        "//ir:storage",
        "//ir/exec:least_work",
        "//ir/exec:roofline",
        "//ir/ops:control_ops",
        "//ir/ops:evaluate",
        "//ir/ops:random_key",
        "//ir/ops:shape_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "kernel_run",
    srcs = ["kernel_run.cc"],
    hdrs = ["kernel_run.h"],
    deps = [
        "//base:status",
        "//hal:device",
        "//ir:storage",
        "//ir:tensor",
        "//ir/tile:program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = [
        ":samples",
        "//base:status",
        "//hal:device",
        "//ir/exec:executable",
        "//ir/exec:footprint",
        "//ir/tiling:functions",
        "//kernels:tilings",
        "//third_party:absl",
    ],
)

cc_library(
    name = "output_buffer",
    srcs = ["output_buffer.cc"],
    hdrs = ["output_buffer.h"],
    deps = [
        "//base:status",
        "//hal:buffer",
        "//ir:tensor_type",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "queues",
    srcs = ["queues.cc"],
    hdrs = ["queues.h"],
    deps = [
        ":model",
        ":run_record",
        "//base:status",
        "//hal:device",
        "//ir:storage",
        "//ir/exec:footprint",
        "//third_party:absl",
    ],
)

cc_library(
    name = "run_memory",
    srcs = ["run_memory.cc"],
    hdrs = ["run_memory.h"],
    deps = [
        ":allocator",
        ":output_buffer",
        ":queues",
        ":run_record",
        "//base:status",
        "//ir:storage",
        "//ir:tensor",
        "//ir/tiling:cache",
        "//runtime/context:image_builder",
        "//third_party:absl",
    ],
)

cc_library(
    name = "run_record",
    hdrs = ["run_record.h"],
    deps = [
        "//hal:launch",
        "//hal:profile",
        "//ir:op_schema",
        "//ir:tensor",
        "//ir/exec:section",
    ],
)

cc_library(
    name = "samples",
    srcs = ["samples.cc"],
    hdrs = ["samples.h"],
    deps = [
        "//hal:launch",
        "//ir/exec:executable",
    ],
)

cc_library(
    name = "scan",
    srcs = ["scan.cc"],
    hdrs = ["scan.h"],
    deps = [
        ":run_memory",
        "//base:status",
        "//ir:storage",
        "//ir/ops:control_ops",
        "//third_party:absl",
    ],
)

cc_library(
    name = "session",
    srcs = ["session.cc"],
    hdrs = ["session.h"],
    deps = [
        ":demand",
        ":host_interpreter",
        ":model",
        ":output_buffer",
        ":queues",
        ":run_memory",
        ":run_record",
        "//base:status",
        "//ir:tensor",
        "//ir/exec:gears",
        "//third_party:absl",
    ],
)

cc_library(
    name = "state",
    srcs = ["state.cc"],
    hdrs = ["state.h"],
    deps = [
        ":run_memory",
        "//base:status",
        "//third_party:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "abi",
    hdrs = ["abi.h"],
)

cc_library(
    name = "board",
    srcs = ["board.cc"],
    hdrs = ["board.h"],
    deps = [
        ":cann",
        ":chip_description",
        "//base:status",
        "//hal:buffer",
        "//ir:op_schema",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cann",
    srcs = ["cann.cc"],
    hdrs = ["cann.h"],
    linkopts = ["-ldl"],
    deps = [
        ":abi",
        "//base:file",
        "//base:fork",
        "//base:status",
        "//third_party:absl",
        "@com_github_google_glog//:glog",
    ],
)

cc_library(
    name = "chip_description",
    srcs = ["chip_description.cc"],
    hdrs = ["chip_description.h"],
    deps = [
        "//base:status",
        "//ir/tile:chip",
        "//third_party:absl",
        "@inih",
    ],
)

cc_library(
    name = "context",
    srcs = ["context.cc"],
    hdrs = ["context.h"],
    deps = [
        ":board",
        ":lane_set",
        ":options",
        "//base:status",
        "//hal:device",
        "//third_party:absl",
    ],
)

cc_library(
    name = "device",
    srcs = ["device.cc"],
    hdrs = ["device.h"],
    deps = [
        ":board",
        ":cann",
        ":compiled_kernel",
        ":context",
        ":kernel",
        ":options",
        ":recipes",
        "//base:status",
        "//hal:device",
        "//ir:storage",
        "//ir/ops:collective_ops",
        "//ir/tile:isa",
        "//ir/tile/emit",
        "//third_party:absl",
    ],
)

cc_library(
    name = "executor",
    srcs = ["executor.cc"],
    hdrs = ["executor.h"],
    deps = [
        ":board",
        ":cann",
        ":plan",
        "//base:status",
        "//ir:elements",
        "//third_party:absl",
    ],
)

cc_library(
    name = "integer_division",
    srcs = ["integer_division.cc"],
    hdrs = ["integer_division.h"],
    deps = [":plan"],
)

cc_library(
    name = "kernel",
    srcs = ["kernel.cc"],
    hdrs = ["kernel.h"],
    deps = [
        ":executor",
        ":recipes",
        "//base:status",
        "//hal:launch",
        "//hal:profile",
        "//ir/ops:core_ops",
        "//ir/ops:core_types",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lane",
    srcs = ["lane.cc"],
    hdrs = ["lane.h"],
    deps = [
        ":compiled_kernel",
        ":kernel",
        ":pinned_pool",
        ":plan",
        "//base:bytes",
        "//base:status",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_library(
    name = "lane_set",
    srcs = ["lane_set.cc"],
    hdrs = ["lane_set.h"],
    deps = [
        ":lane",
        ":options",
        ":stream_timer",
        "//base:status",
        "//ir:storage",
        "//ir/ops:evaluate",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    hdrs = ["options.h"],
)

cc_library(
    name = "pinned_pool",
    srcs = ["pinned_pool.cc"],
    hdrs = ["pinned_pool.h"],
    deps = [
        ":board",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "plan",
    srcs = ["plan.cc"],
    hdrs = [
        "aclnn.h",
        "plan.h",
    ],
    deps = [
        ":abi",
        "//base:arithmetic",
        "//base:enum_names",
        "//ir:scalar_op",
        "//ir:tensor",
    ],
)

cc_library(
    name = "recipes",
    srcs = [
        "elementwise_recipes.cc",
        "line_recipes.cc",
        "movement_recipes.cc",
        "pool_recipes.cc",
        "product_recipes.cc",
        "recipes.cc",
    ],
    hdrs = ["recipes.h"],
    deps = [
        ":integer_division",
        ":plan",
        "//base:status",
        "//ir:formula_steps",
        "//ir:op_schema",
        "//ir/ops:core_ops",
        "//ir/ops:definition",
        "//ir/ops:fused_ops",
        "//ir/ops:geometry",
        "//ir/ops:vector_matmul",
        "//third_party:absl",
    ],
)

cc_library(
    name = "stream_timer",
    srcs = ["stream_timer.cc"],
    hdrs = ["stream_timer.h"],
    deps = [
        ":board",
        "//base:status",
        "//hal:profile",
        "//third_party:absl",
    ],
)

cc_library(
    name = "device_code",
    srcs = ["device_code.cc"],
    hdrs = ["device_code.h"],
    deps = [
        ":board",
        "//base:code_cache",
        "//base:command",
        "//base:file",
        "//base:status",
        "//ir/tile/emit",
        "//third_party:absl",
    ],
)

cc_library(
    name = "compiled_kernel",
    srcs = ["compiled_kernel.cc"],
    hdrs = ["compiled_kernel.h"],
    deps = [
        ":device_code",
        "//base:status",
        "//hal:launch",
        "//third_party:absl",
    ],
)

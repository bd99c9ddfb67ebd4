load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "output",
    srcs = ["output.cc"],
    hdrs = ["output.h"],
    deps = [
        ":epilogue",
        ":steps",
        "//base:arithmetic",
        "//ir:storage",
        "//ir/tile:isa",
        "//kernels:contract",
    ],
)

cc_library(
    name = "steps",
    srcs = ["steps.cc"],
    hdrs = ["steps.h"],
    deps = [
        ":cost",
        "//ir:storage",
        "//ir/tile:builder",
        "//kernels/parts:kernel_parts",
        "//third_party:absl",
    ],
)

cc_library(
    name = "cost",
    srcs = ["cost.cc"],
    hdrs = ["cost.h"],
    deps = [
        "//base:arithmetic",
        "//ir:dtype",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/tile:chip",
        "//ir/tile:isa",
        "//ir/tile:latency",
        "//kernels:contract",
        "//kernels/parts:formula_cost",
    ],
)

cc_library(
    name = "cube_kernel",
    hdrs = ["cube_kernel.h"],
    deps = [
        ":cost",
        ":output",
        ":steps",
        "//base:status",
        "//ir/ops:core_ops",
        "//kernels:contract",
        "//kernels/parts:kernel_parts",
    ],
)

cc_library(
    name = "epilogue",
    srcs = ["epilogue.cc"],
    hdrs = [
        "epilogue.h",
        "strip.h",
    ],
    deps = [
        ":cost",
        ":steps",
        "//base:arithmetic",
        "//ir/tile:isa",
        "//kernels:contract",
        "//kernels/parts:formula_cost",
        "//kernels/parts:kernel_parts",
    ],
)

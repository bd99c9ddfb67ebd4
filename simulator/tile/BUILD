load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//simulator:__subpackages__"])

cc_library(
    name = "bytecode",
    srcs = ["bytecode.cc"],
    hdrs = ["bytecode.h"],
    deps = [
        "//ir:elements",
        "//ir/tile:isa",
        "//ir/tile:issue",
        "//ir/tile:legality",
        "//ir/tile:program",
        "//ir/tile:scalar_work",
        "//ir/tile:signature",
        "//simulator/machine:operation",
        "//simulator/machine:step",
        "//third_party:absl",
    ],
)

cc_library(
    name = "frontend_cache",
    srcs = ["frontend_cache.cc"],
    hdrs = ["frontend_cache.h"],
    deps = [
        ":tile_frontend",
        "//base:fork",
        "//base:status",
        "//ir/tile:chip",
        "//ir/tile:program",
        "//ir/tile:verifier",
        "//simulator/machine:job",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scalar_unit",
    srcs = ["scalar_unit.cc"],
    hdrs = ["scalar_unit.h"],
    deps = [
        ":bytecode",
        ":step_cache",
        "//base:arithmetic",
        "//hal:cycle_limit",
        "//ir:elements",
        "//ir/tile:isa",
        "//simulator/machine:checks",
        "//simulator/machine:job",
        "//simulator/machine:operation",
        "//simulator/machine:scalar_cache",
        "//third_party:absl",
    ],
)

cc_library(
    name = "step_cache",
    hdrs = ["step_cache.h"],
    deps = [
        ":bytecode",
        "//simulator/machine:step",
    ],
)

cc_library(
    name = "tile_frontend",
    srcs = ["tile_frontend.cc"],
    hdrs = ["tile_frontend.h"],
    deps = [
        ":bytecode",
        ":scalar_unit",
        ":step_cache",
        "//base:status",
        "//ir/tile:program",
        "//ir/tile:text",
        "//simulator/machine:core",
        "//simulator/machine:job",
        "//third_party:absl",
    ],
)

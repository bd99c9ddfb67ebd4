load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//simulator:__subpackages__"])

cc_library(
    name = "blocks",
    hdrs = ["blocks.h"],
    deps = [
        ":gemm",
        ":planes",
        "//ir:storage",
    ],
)

cc_library(
    name = "cube_unit",
    srcs = ["cube_unit.cc"],
    hdrs = ["cube_unit.h"],
    deps = [
        ":blocks",
        ":integer_cube",
        ":operands",
        ":simd",
        ":vector_unit",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "execute",
    srcs = ["execute.cc"],
    hdrs = ["execute.h"],
    deps = [
        ":cube_unit",
        ":deferred_loads",
        ":im2col",
        ":matrix_copy",
        ":planes",
        ":reduce",
        ":vector_unit",
        "//ir:elements",
        "//ir/tile:chip",
        "//simulator/machine:job",
        "//simulator/machine:lazy_array",
        "//simulator/machine:operation",
        "//simulator/machine:step",
    ],
)

cc_library(
    name = "gemm",
    srcs = ["gemm.cc"],
    hdrs = ["gemm.h"],
    # Highway includes the source again for each instruction set.
    textual_hdrs = ["gemm.cc"],
    deps = [
        ":lanes",
        ":simd_targets",
        "//ir:dtype",
        "@highway//:hwy",
    ],
)

cc_library(
    name = "im2col",
    srcs = ["im2col.cc"],
    hdrs = ["im2col.h"],
    deps = [
        ":blocks",
        ":operands",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "integer_cube",
    srcs = ["integer_cube.cc"],
    hdrs = ["integer_cube.h"],
    deps = [
        ":blocks",
        ":gemm",
        ":integer_gemm",
        ":operands",
        "//base:arithmetic",
        "//ir/tile:issue",
    ],
)

cc_library(
    name = "integer_ops",
    hdrs = ["integer_ops.h"],
    deps = [
        "//ir:scalar_op",
        "//ir/tile:expr",
    ],
)

cc_library(
    name = "operands",
    hdrs = ["operands.h"],
    deps = [
        "//ir:dtype",
        "//ir/tile:issue",
        "//third_party:absl",
    ],
)

cc_library(
    name = "planes",
    srcs = ["planes.cc"],
    hdrs = ["planes.h"],
    deps = [
        ":operands",
        "//third_party:absl",
    ],
)

cc_library(
    name = "simd",
    srcs = ["simd.cc"],
    hdrs = ["simd.h"],
    # Highway includes the source again for each instruction set.
    textual_hdrs = ["simd.cc"],
    deps = [
        ":lanes",
        ":simd_targets",
        "//ir:dtype",
        "//ir:elements",
        "//ir:scalar_op",
        "@highway//:hwy",
        "@highway//:math",
    ],
)

cc_library(
    name = "simd_targets",
    hdrs = ["simd_targets.h"],
)

cc_library(
    name = "vector_unit",
    srcs = ["vector_unit.cc"],
    hdrs = ["vector_unit.h"],
    deps = [
        ":direct",
        ":integer_ops",
        ":operands",
        ":planes",
        ":simd",
        "//base:arithmetic",
        "//ir:elements",
        "//ir:scalar_op",
    ],
)

cc_test(
    name = "vector_unit_test",
    srcs = ["vector_unit_test.cc"],
    deps = [
        ":vector_unit",
        "//base:status_matchers",
        "//ir:tensor",
        "@highway//:hwy",
    ],
)

cc_library(
    name = "reduce",
    srcs = ["reduce.cc"],
    hdrs = ["reduce.h"],
    deps = [
        ":integer_ops",
        ":operands",
        ":planes",
        ":simd",
        ":vector_unit",
        "//ir:elements",
        "//ir/tile:issue",
        "//ir/tile:machine_op",
        "//ir/tile:sequences",
    ],
)

# Highway includes these again for each instruction set.
cc_library(
    name = "lanes",
    textual_hdrs = [
        "float_ops_inl.h",
        "lanes_inl.h",
        "simd.h",
    ],
    deps = [
        "//ir:dtype",
        "//ir:elements",
        "//ir:scalar_op",
        "@highway//:hwy",
    ],
)

cc_library(
    name = "direct",
    srcs = ["direct.cc"],
    hdrs = ["direct.h"],
    textual_hdrs = ["direct.cc"],
    deps = [
        ":lanes",
        ":operands",
        ":planes",
        ":simd",
        ":simd_targets",
        "//ir:scalar_op",
        "@highway//:hwy",
        "@highway//:math",
    ],
)

cc_library(
    name = "integer_gemm",
    srcs = ["integer_gemm.cc"],
    hdrs = ["integer_gemm.h"],
    textual_hdrs = ["integer_gemm.cc"],
    deps = [
        ":blocks",
        ":operands",
        ":simd_targets",
        "//base:arithmetic",
        "@highway//:hwy",
    ],
)

cc_library(
    name = "deferred_loads",
    srcs = ["deferred_loads.cc"],
    hdrs = ["deferred_loads.h"],
    deps = [
        ":cube_unit",
        ":operands",
        "//ir:storage",
        "//ir/tile:issue",
    ],
)

cc_test(
    name = "deferred_loads_test",
    srcs = ["deferred_loads_test.cc"],
    deps = [
        ":cube_unit",
        ":deferred_loads",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "matrix_copy",
    srcs = ["matrix_copy.cc"],
    hdrs = ["matrix_copy.h"],
    deps = [
        ":deferred_loads",
        ":operands",
        "//ir:storage",
        "//ir/tile:issue",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//docs:__pkg__",
    "//kernels/testing:__pkg__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

# What users' kernels include.
filegroup(
    name = "headers",
    srcs = glob(["include/**"]),
)

# The same files as pairs of C++ strings, so that the command needs nothing beside it.
genrule(
    name = "headers_inc",
    srcs = [":headers"],
    outs = ["headers.inc"],
    cmd = """for f in $(SRCS); do
      printf '{"%s", R"kiln(' "$${f#*ascend_c/include/}"; cat $$f; echo ')kiln"},'
    done >$@""",
)

cc_library(
    name = "abi",
    hdrs = ["include/kiln_ascend_c/abi.h"],
)

cc_library(
    name = "calls",
    srcs = [
        "buffer_calls.cc",
        "composed_calls.cc",
        "copy_calls.cc",
        "cube_calls.cc",
        "elementwise_calls.cc",
        "matmul_calls.cc",
        "permutation_calls.cc",
        "reduction_calls.cc",
        "scalar_calls.cc",
    ],
    hdrs = ["calls.h"],
    deps = [
        ":lanes",
        ":moves",
        ":native_core",
        "//base:arithmetic",
        "//ir/tile:latency",
        "//simulator/values:gemm",
        "//simulator/values:simd",
        "//simulator/values:vector_unit",
        "//third_party:absl",
    ],
)

cc_library(
    name = "board",
    srcs = ["board.cc"],
    hdrs = ["board.h"],
    deps = [
        ":fiber",
        ":frontend",
        ":launch",
        "//base:arithmetic",
        "//base:progress",
        "//base:status",
        "//hal:device",
        "//simulator/device:bound_launch",
        "//third_party:absl",
    ],
)

cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = ["elements.h"],
    deps = [
        ":abi",
        "//base:enum_names",
        "//ir:dtype",
        "//simulator/values:simd",
    ],
)

cc_library(
    name = "fiber",
    srcs = ["fiber.cc"],
    hdrs = ["fiber.h"],
    deps = ["//simulator/machine:lazy_array"],
)

cc_library(
    name = "frontend",
    srcs = ["frontend.cc"],
    hdrs = ["frontend.h"],
    deps = [
        ":calls",
        ":launch",
        "//simulator/machine:job",
    ],
)

cc_library(
    name = "lanes",
    srcs = ["lanes.cc"],
    hdrs = ["lanes.h"],
    deps = [
        ":native_core",
        "//base:arithmetic",
        "//ir/tile:latency",
    ],
)

cc_library(
    name = "launch",
    srcs = ["launch.cc"],
    hdrs = ["launch.h"],
    deps = [
        ":abi",
        "//base:arithmetic",
        "//base:file",
        "//ir/tile:isa",
        "//simulator/machine:step",
        "//third_party:absl",
    ],
)

cc_library(
    name = "moves",
    hdrs = ["moves.h"],
    deps = [":native_core"],
)

cc_library(
    name = "native_core",
    srcs = ["native_core.cc"],
    hdrs = [
        "native_core.h",
        "stopwatch.h",
    ],
    deps = [
        ":elements",
        ":fiber",
        ":launch",
        "//base:arithmetic",
        "//simulator/machine:checks",
        "//simulator/machine:core",
        "//simulator/machine:operation",
        "//simulator/machine:scalar_cache",
        "//simulator/machine:step",
        "//third_party:absl",
    ],
)

cc_library(
    name = "embedded_headers",
    textual_hdrs = [":headers_inc"],
)

cc_library(
    name = "emitted_kernels",
    srcs = ["emitted_kernels.cc"],
    hdrs = ["emitted_kernels.h"],
    deps = [
        ":board",
        ":frontend",
        "//base:status",
        "//ir/tile:program",
        "//ir/tile/emit",
        "//simulator/ascend_c/compile:module",
        "//simulator/device:translators",
        "//simulator/machine:job",
        "//third_party:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

# The built-in kernels. Each is a folder with the targets :tiling and :generator; see contract.h.
# A call goes to the first kernel that takes it.
KERNELS = [
    "few_channels",
    "attention",
    "conv",
    "copy",
    "depthwise",
    "dynamic_quantize",
    "elementwise",
    "gather",
    "matmul",
    "nonzero",
    "norm",
    "pool",
    "range",
    "reduce",
    "running_sum",
    "scatter",
    "softmax",
    "top_k",
    "vector_matmul",
    "rotary",
    "packed_matmul",
]

genrule(
    name = "list",
    outs = ["list.inc"],
    cmd = "printf 'KILN_KERNEL(%s)\\n' " + " ".join(KERNELS) + " >$@",
)

cc_library(
    name = "tilings",
    srcs = ["tilings.cc"],
    hdrs = ["tilings.h"],
    textual_hdrs = ["list.inc"],
    deps = [
        ":contract",
        "//ir/ops:registry",
        "//ir/tiling:functions",
    ] + ["//kernels/%s:tiling" % name for name in KERNELS],
)

cc_library(
    name = "generators",
    srcs = ["generators.cc"],
    hdrs = ["generators.h"],
    textual_hdrs = ["list.inc"],
    deps = [
        ":contract",
        "//ir/tile:program",
        "//ir/tiling:functions",
        "//third_party:absl",
    ] + ["//kernels/%s:generator" % name for name in KERNELS],
)

cc_library(
    name = "contract",
    hdrs = ["contract.h"],
    deps = [
        "//ir/tiling",
        "//ir/tiling:functions",
        "//ir/tiling:record",
        "//third_party:absl",
    ],
)

cc_test(
    name = "tilings_test",
    srcs = ["tilings_test.cc"],
    deps = [
        ":tilings",
        "@com_google_googletest//:gtest_main",
    ],
)

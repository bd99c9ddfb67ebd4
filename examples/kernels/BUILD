load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:kiln.bzl", "kiln_test")

package(default_visibility = [
    "//lowering:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
])

filegroup(
    name = "kernels",
    srcs = glob(["*.tile"]) + [":row_sums_text"],
)

cc_binary(
    name = "row_sums",
    srcs = ["row_sums.cc"],
    deps = [
        "//ir/tile:builder",
        "//ir/tile:text",
    ],
)

genrule(
    name = "row_sums_text",
    srcs = [":row_sums"],
    outs = ["row_sums.tile"],
    cmd = "$(location :row_sums) >$@",
)

# NumPy made the expected values, in float64.
kiln_test(
    name = "softmax_test",
    src = "softmax.tile",
    expected = {"y": "data/probabilities.npy"},
    inputs = {"x": "data/logits.npy"},
)

kiln_test(
    name = "matmul_budget_test",
    src = "matmul.tile",
    byte_budget = 2 * 1024 * 1024 * 2,  # Each factor comes from DRAM once.
    check_values = False,
    cycle_budget = 28000,
)

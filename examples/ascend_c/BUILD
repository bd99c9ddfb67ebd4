load("//tools:kiln.bzl", "kiln_test")

package(default_visibility = ["//tests:__subpackages__"])

filegroup(
    name = "ascend_c",
    srcs = glob(["*.cpp"]),
)

kiln_test(
    name = "matmul_budget_test",
    src = "matmul.cpp",
    blocks = 16,
    check_values = False,
    cycle_budget = 45000,
    kernel_args = [
        "f16[1024,1024]",
        "f16[1024,1024]",
        "out:f16[1024,1024]",
        "1024",
        "1024",
        "1024",
    ],
)

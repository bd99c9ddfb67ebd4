load("//tools/bazel:cc.bzl", "cc_test")

cc_test(
    name = "ascend_c_test",
    srcs = ["ascend_c_test.cc"],
    data = glob(["data/*"]) + [
        "//docs:ascend_c_calls",
        "//docs:ascend_c_calls.md",
        "//examples/ascend_c",
        "//examples/kernels",
        "//tools:kiln",
    ],
    shard_count = 2,
    deps = [
        "//tests/support:cli_fixture",
        "//third_party:absl",
    ],
)

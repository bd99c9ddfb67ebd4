load("//tools:kiln.bzl", "kiln_test")
load("//tools/bazel:cc.bzl", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_test(
    name = "cli_test",
    srcs = ["cli_test.cc"],
    data = [
        "//docs:operators.md",
        "//examples:classifier.onnx",
        "//tools:kiln",
    ],
    deps = [
        "//base:file",
        "//base:status_matchers",
        "//tests/support:cli_fixture",
        "//third_party:absl",
        "//third_party/onnx",
        "//tools/tensor_io:npy",
        "@nlohmann_json//:json",
    ],
)

cc_test(
    name = "devices_test",
    srcs = ["devices_test.cc"],
    data = [
        "//examples:classifier.onnx",
        "//tests/cann",
        "//tools:kiln",
    ],
    deps = [
        "//ir/tile:chip",
        "//tests/support:cli_fixture",
        "//third_party:absl",
    ],
)

cc_test(
    name = "expectations_test",
    srcs = ["expectations_test.cc"],
    data = [
        "//examples:classifier.onnx",
        "//examples/kernels",
        "//tools:kiln",
    ],
    deps = [
        "//tests/support:cli_fixture",
        "//third_party:absl",
    ],
)

cc_test(
    name = "replay_test",
    srcs = ["replay_test.cc"],
    data = ["//tools:kiln"],
    deps = [
        "//tests/support:cli_fixture",
        "//third_party:absl",
    ],
)

cc_test(
    name = "files_test",
    srcs = ["files_test.cc"],
    data = [
        "data/named.npz",
        "data/unnamed.npz",
        "data/zip64.npz",
        "//examples/kernels",
        "//tools:kiln",
    ],
    deps = [
        "//ir/onnx:test_model",
        "//tests/support:cli_fixture",
        "//third_party:absl",
        "//third_party/onnx",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "outputs_test",
    srcs = ["outputs_test.cc"],
    data = [
        "//examples/kernels",
        "//tools:kiln",
    ],
    deps = [
        "//tests/support:cli_fixture",
        "//tests/support:external_model",
        "//third_party:absl",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "limits_test",
    srcs = ["limits_test.cc"],
    data = ["//tools:kiln"],
    deps = [
        "//ir/onnx:test_model",
        "//tests/support:cli_fixture",
        "//third_party:absl",
        "//third_party/onnx",
        "@com_google_googletest//:gtest_main",
    ],
)

# Written by np.savez_compressed and np.savez.
exports_files(glob(["data/*.npz"]))

kiln_test(
    name = "keep_dtype_rule_test",
    src = "data/square.graph",
    keep_dtype = ["cu*"],
    keep_dtype_file = "data/square_nodes.txt",
    precision = "fp16",
)

cc_test(
    name = "tile_kernels_test",
    srcs = ["tile_kernels_test.cc"],
    data = [
        "//examples/ascend_c",
        "//examples/kernels",
        "//tests/cann",
        "//tests/format1:files",
        "//tools:kiln",
    ],
    deps = [
        "//tests/support:cli_fixture",
        "//third_party:absl",
    ],
)

cc_test(
    name = "timing_test",
    srcs = ["timing_test.cc"],
    data = ["//tools:kiln"],
    deps = ["//tests/support:cli_fixture"],
)

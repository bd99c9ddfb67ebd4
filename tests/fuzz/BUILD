load("//tools/bazel:cc.bzl", "cc_binary", "cc_library", "cc_test")

package(default_testonly = True)

cc_library(
    name = "entry_points",
    srcs = ["fuzzer.cc"],
    deps = [
        ":targets",
        "//base:file",
        "//third_party:absl",
    ],
    alwayslink = True,
)

# Needs --config=fuzz, which `./dev fuzz` gives it.
cc_binary(
    name = "fuzzer",
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":entry_points"],
)

cc_library(
    name = "samples",
    srcs = [
        "onnx_samples.cc",
        "samples.cc",
    ],
    hdrs = ["samples.h"],
    data = [
        "//examples:buffers.csv",
        "//examples/kernels",
        "//tests/cli:data/named.npz",
        "//tests/format1:static.kiln",
    ],
    deps = [
        "//base:arithmetic",
        "//base:bytes",
        "//base:file",
        "//ir/exec:encoding",
        "//ir/exec:text",
        "//ir/onnx:test_model",
        "//ir/tile:text",
        "//lowering/tile/schedule",
        "//tests/support:kernel_harness",
        "//tests/support:model_harness",
        "//tests/support:random_flow",
        "//tests/support:random_graph",
        "//third_party:absl",
        "//third_party/onnx",
        "//tools/tensor_io:npy",
    ],
)

cc_library(
    name = "mutators",
    srcs = ["mutators.cc"],
    hdrs = ["mutators.h"],
    deps = [
        "//ir/onnx:operators",
        "//third_party:absl",
        "//third_party/onnx",
    ],
)

cc_library(
    name = "text_targets",
    srcs = ["text_targets.cc"],
    hdrs = ["text_targets.h"],
    deps = [
        "//api:kernel_file",
        "//api:name_list",
        "//api:option_text",
        "//api/ascend_c:arguments",
        "//api/llm:checkpoint",
        "//api/llm:config",
        "//base:file",
        "//base:status",
        "//ir/tile:chip",
        "//simulator/ascend_c/compile:rewrite",
        "//simulator/ascend_c/compile:tiling_header",
        "//third_party:absl",
        "//tools/report:baseline",
    ],
)

cc_library(
    name = "targets",
    srcs = ["targets.cc"],
    hdrs = ["targets.h"],
    deps = [
        ":mutators",
        ":samples",
        ":text_targets",
        "//base:status",
        "//ir:storage",
        "//ir:text",
        "//ir/exec:encoding",
        "//ir/exec:gears",
        "//ir/exec:kiln_file",
        "//ir/exec:text",
        "//ir/exec:verifier",
        "//ir/onnx:model",
        "//ir/onnx:tensor_file",
        "//ir/tile:text",
        "//lowering:pipeline",
        "//lowering/exec:rebuild_kernels",
        "//lowering/memory:planner",
        "//lowering/memory/io:csv",
        "//lowering/tile/schedule",
        "//runtime:kernel_run",
        "//runtime:session",
        "//simulator",
        "//third_party:absl",
        "//tools/replay:profile_csv",
        "//tools/tensor_io:npy",
        "//tools/tensor_io:npz",
        "//tools/tensor_io:random_tensor",
        "@com_github_google_glog//:glog",
    ],
)

cc_test(
    name = "targets_test",
    srcs = ["targets_test.cc"],
    deps = [
        ":targets",
        "//base:status_matchers",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "readers_test",
    srcs = ["readers_test.cc"],
    data = [
        "//examples:buffers.csv",
        "//examples:classifier.onnx",
        "//examples/kernels",
        "//tests/cli:data/named.npz",
        "//tests/format1:dynamic.kiln",
        "//tests/format1:probabilities.npy",
        "//tests/format1:static.kiln",
    ],
    deps = [
        "//base:file",
        "//base:status_matchers",
        "//ir:text",
        "//ir/exec:kiln_file",
        "//ir/exec:text",
        "//ir/onnx:model",
        "//ir/onnx:tensor_file",
        "//ir/tile:chip",
        "//ir/tile:text",
        "//lowering/memory/io:csv",
        "//tools/replay:profile_csv",
        "//tools/tensor_io:npy",
        "//tools/tensor_io:npz",
        "@com_google_googletest//:gtest_main",
    ],
)

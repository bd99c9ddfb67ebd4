load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    deps = [
        "//base:arithmetic",
        "//base:status",
        "//ir:tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "npy_test",
    srcs = ["npy_test.cc"],
    deps = [
        ":npy",
        "//base:status_matchers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tensor_files",
    srcs = ["tensor_files.cc"],
    hdrs = ["tensor_files.h"],
    deps = [
        ":npy",
        ":npz",
        "//base:file",
        "//base:status",
        "//base:wrong_usage",
        "//ir:tensor",
        "//ir/exec:executable",
        "//ir/exec:gears",
        "//ir/onnx:outline",
        "//ir/onnx:tensor_file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "test_folder",
    srcs = ["test_folder.cc"],
    hdrs = ["test_folder.h"],
    deps = [
        "//base:file",
        "//base:json",
        "//base:status",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "npz",
    srcs = ["npz.cc"],
    hdrs = ["npz.h"],
    deps = [
        ":npy",
        "//base:file",
        "//base:status",
        "//ir:tensor",
        "//third_party:absl",
        "@libzip",
    ],
)

cc_library(
    name = "random_tensor",
    srcs = ["random_tensor.cc"],
    hdrs = ["random_tensor.h"],
    deps = [
        "//base:status",
        "//ir:elements",
        "//ir:tensor",
        "//third_party:absl",
    ],
)

load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "model",
    hdrs = ["model.h"],
    visibility = [
        "//api:__subpackages__",
        "//benchmarks:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//ir:graph",
        "//ir:tensor_type",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "tensor_file",
    hdrs = ["tensor_file.h"],
    visibility = [
        "//api:__subpackages__",
        "//benchmarks:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//ir:tensor",
        "@com_google_absl//:absl",
    ],
)

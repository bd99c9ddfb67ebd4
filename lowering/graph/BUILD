load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "options",
    hdrs = ["options.h"],
    visibility = [
        "//api:__subpackages__",
        "//benchmarks:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
)

cc_library(
    name = "passes",
    hdrs = ["passes.h"],
    visibility = [
        "//api:__subpackages__",
        "//benchmarks:__subpackages__",
        "//lowering:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        ":options",
        "//ir:graph",
        "@com_google_absl//:absl",
    ],
)

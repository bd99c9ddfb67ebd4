load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "toolchain",
    srcs = ["toolchain.cc"],
    hdrs = ["toolchain.h"],
    deps = [
        "//base:code_cache",
        "//base:command",
        "//base:file",
        "//base:status",
        "//simulator/ascend_c:embedded_headers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "module",
    srcs = ["module.cc"],
    hdrs = ["module.h"],
    deps = [
        ":rewrite",
        ":tiling_header",
        ":toolchain",
        "//base:code_cache",
        "//base:file",
        "//base:status",
        "//ir/tile:footprint",
        "//simulator/ascend_c:abi",
        "//third_party:absl",
    ],
)

cc_library(
    name = "program_builder",
    srcs = ["program_builder.cc"],
    hdrs = ["program_builder.h"],
    deps = [
        ":rewrite",
        ":tiling_header",
        ":toolchain",
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "rewrite",
    srcs = ["rewrite.cc"],
    hdrs = ["rewrite.h"],
    deps = [
        "//base:file",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tiling_header",
    srcs = ["tiling_header.cc"],
    hdrs = ["tiling_header.h"],
    deps = [
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

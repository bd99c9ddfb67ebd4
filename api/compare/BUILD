load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    deps = [
        "//base:status",
        "//ir:tensor",
        "//third_party:absl",
    ],
)

cc_test(
    name = "compare_test",
    srcs = ["compare_test.cc"],
    deps = [
        ":compare",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "first_mismatch",
    srcs = ["first_mismatch.cc"],
    hdrs = ["first_mismatch.h"],
    deps = [
        ":compare",
        "//api:compiler_header",
        "//api:runner",
        "//base:progress",
        "//base:status",
        "//ir:builder",
        "//ir:graph",
        "//ir:interpreter",
        "//ir:tensor",
        "//ir/ops:evaluate",
        "//third_party:absl",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "arithmetic",
    hdrs = ["arithmetic.h"],
)

cc_library(
    name = "bytes",
    hdrs = ["bytes.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "csv",
    srcs = ["csv.cc"],
    hdrs = ["csv.h"],
    deps = [
        ":status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "enum_names",
    hdrs = ["enum_names.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = [
        ":arithmetic",
        ":status",
        "//third_party:absl",
    ],
)

cc_test(
    name = "file_test",
    srcs = ["file_test.cc"],
    deps = [
        ":file",
        ":status_matchers",
    ],
)

cc_library(
    name = "fork",
    srcs = ["fork.cc"],
    hdrs = ["fork.h"],
    linkopts = ["-pthread"],
)

cc_library(
    name = "median",
    hdrs = ["median.h"],
)

cc_library(
    name = "progress",
    hdrs = ["progress.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "status",
    srcs = ["status.cc"],
    hdrs = ["status.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "status_matchers",
    testonly = True,
    hdrs = ["status_matchers.h"],
    deps = [
        ":status",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_library(
    name = "stopwatch",
    hdrs = ["stopwatch.h"],
)

cc_library(
    name = "suggest",
    srcs = ["suggest.cc"],
    hdrs = ["suggest.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "wrong_usage",
    srcs = ["wrong_usage.cc"],
    hdrs = ["wrong_usage.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    deps = [
        ":status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "code_cache",
    srcs = ["code_cache.cc"],
    hdrs = ["code_cache.h"],
    deps = [
        ":file",
        ":status",
        "//third_party:absl",
        "@xxhash",
    ],
)

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = [
        ":status",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

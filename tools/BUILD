load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

package(default_visibility = ["//tests:__pkg__"])

cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    deps = [
        ":flags",
        "//base:status",
        "@com_github_gflags_gflags//:gflags",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = ["@com_github_gflags_gflags//:gflags"],
)

cc_library(
    name = "json_report",
    srcs = ["json_report.cc"],
    hdrs = ["json_report.h"],
    deps = [
        ":flags",
        "//base:file",
        "@com_google_absl//:absl",
        "@nlohmann_json//:json",
    ],
)

cc_binary(
    name = "kiln",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        "@com_github_google_glog//:glog",
    ],
)

load("//tools/bazel:cc.bzl", "cc_library", "cc_test")
load("//tools/sdk:version.bzl", "VERSION")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "check_command",
    srcs = ["check_command.cc"],
    deps = [
        ":command",
        ":compile_flags",
        ":device",
        ":file_claims",
        ":json_report",
        ":progress_line",
        ":tensor_flags",
        "//api:model_source",
        "//api:runner",
        "//api/compare",
        "//api/report",
        "//base:file",
        "//base:status",
        "//tools/tensor_io:tensor_files",
        "//tools/tensor_io:test_folder",
        "@com_github_gflags_gflags//:gflags",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "command",
    hdrs = ["command.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "compile_command",
    srcs = ["compile_command.cc"],
    deps = [
        ":command",
        ":compile_flags",
        ":flags",
        ":json_report",
        "//api:model_source",
        "//api/report",
        "//base:status",
        "//base:stopwatch",
        "//ir/exec:kiln_file",
        "//tools/report:summary",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "compile_flags",
    srcs = ["compile_flags.cc"],
    hdrs = ["compile_flags.h"],
    deps = [
        ":command",
        ":device",
        ":file_claims",
        ":option_flags",
        ":progress_line",
        "//api:compilation",
        "//api:name_list",
        "//base:status",
        "//base:wrong_usage",
        "//third_party:absl",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "device",
    srcs = ["device.cc"],
    hdrs = ["device.h"],
    deps = [
        ":command",
        ":flags",
        ":option_flags",
        "//api:chips",
        "//api:devices",
        "//api/report:perfetto",
        "//base:file",
        "//base:status",
        "//base:wrong_usage",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "devices_command",
    srcs = ["devices_command.cc"],
    deps = [
        ":command",
        ":device",
        ":json_report",
        "//base:status",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "expectations",
    srcs = ["expectations.cc"],
    hdrs = ["expectations.h"],
    deps = [
        ":command",
        ":flags",
        ":tensor_flags",
        "//api/compare",
        "//base:file",
        "//base:status",
        "//base:wrong_usage",
        "//ir:tensor",
        "//ir/exec:section",
        "//third_party:absl",
        "//tools/tensor_io:tensor_files",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "file_claims",
    srcs = ["file_claims.cc"],
    hdrs = ["file_claims.h"],
    deps = [
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = [
        "//api:devices",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "inspect_command",
    srcs = ["inspect_command.cc"],
    deps = [
        ":command",
        ":json_report",
        ":option_flags",
        "//api:compiled",
        "//api/report",
        "//base:status",
        "//ir/exec:gears",
        "//tools/report:summary",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "json_report",
    srcs = ["json_report.cc"],
    hdrs = ["json_report.h"],
    deps = [
        ":flags",
        "//api/report",
        "//base:file",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "operators_command",
    srcs = ["operators_command.cc"],
    deps = [
        ":command",
        ":json_report",
        "//base:enum_names",
        "//base:status",
        "//ir/onnx:operators",
        "//kernels:tilings",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "opt_command",
    srcs = ["opt_command.cc"],
    deps = [
        ":command",
        ":compile_flags",
        ":device",
        ":json_report",
        ":option_flags",
        "//api:model_source",
        "//base:file",
        "//base:status",
        "//base:wrong_usage",
        "//ir:scanner",
        "//ir:text",
        "//ir/exec:text",
        "//ir/exec:verifier",
        "//ir/tile:text",
        "//ir/tile:verifier",
        "//lowering/exec:zero_copy",
        "//lowering/tile:passes",
        "//third_party:absl",
        "@com_github_gflags_gflags//:gflags",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "plan_command",
    srcs = ["plan_command.cc"],
    deps = [
        ":command",
        ":flags",
        ":json_report",
        ":progress_line",
        "//base:file",
        "//base:status",
        "//base:stopwatch",
        "//base:wrong_usage",
        "//lowering/memory:planner",
        "//lowering/memory/io:csv",
        "//lowering/memory/io:svg",
        "//third_party:absl",
        "@com_github_gflags_gflags//:gflags",
        "@nlohmann_json//:json",
    ],
)

cc_test(
    name = "plan_command_test",
    srcs = ["plan_command_test.cc"],
    deps = [
        ":command",
        ":dispatch",
        ":plan_command",
        "//base:file",
        "//base:status_matchers",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "progress_line",
    srcs = ["progress_line.cc"],
    hdrs = ["progress_line.h"],
    deps = [
        "//base:progress",
        "//base:stopwatch",
        "//third_party:absl",
    ],
)

cc_library(
    name = "repeat",
    hdrs = ["repeat.h"],
    deps = [
        ":progress_line",
        "//base:median",
        "//base:stopwatch",
        "//third_party:absl",
    ],
)

cc_library(
    name = "replay_command",
    srcs = ["replay_command.cc"],
    deps = [
        ":command",
        ":device",
        ":flags",
        ":json_report",
        ":option_flags",
        ":progress_line",
        "//base:file",
        "//base:median",
        "//base:status",
        "//third_party:absl",
        "//tools/replay",
        "//tools/replay:plot",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "run_command",
    srcs = ["run_command.cc"],
    deps = [
        ":command",
        ":compile_flags",
        ":device",
        ":expectations",
        ":flags",
        ":json_report",
        ":random_inputs",
        ":repeat",
        ":tensor_flags",
        "//api:advice",
        "//api:model_source",
        "//api:runner",
        "//api/compare:first_mismatch",
        "//api/report",
        "//api/report:memory_use",
        "//api/report/page",
        "//base:file",
        "//base:status",
        "//base:stopwatch",
        "//base:wrong_usage",
        "//ir/exec:kiln_file",
        "//third_party:absl",
        "//tools/replay:profile_csv",
        "//tools/report:baseline",
        "//tools/report:summary",
        "//tools/tensor_io:tensor_files",
        "@com_github_gflags_gflags//:gflags",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "sim_command",
    srcs = ["sim_command.cc"],
    deps = [
        ":command",
        ":device",
        ":expectations",
        ":flags",
        ":kernel_results",
        ":option_flags",
        ":repeat",
        ":sim_ascend_c",
        ":tensor_flags",
        ":tile_flags",
        "//api:kernel_file",
        "//api:tile_kernel",
        "//api/ascend_c:kernel",
        "//base:file",
        "//base:status",
        "//base:stopwatch",
        "//base:wrong_usage",
        "//third_party:absl",
        "//tools/report:summary",
        "//tools/tensor_io:random_tensor",
        "//tools/tensor_io:tensor_files",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "targets_command",
    srcs = ["targets_command.cc"],
    deps = [
        ":command",
        ":json_report",
        "//base:status",
        "//ir/tile:chip",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.cc"],
    deps = [
        ":cc_command",
        ":check_command",
        ":command",
        ":compile_command",
        ":devices_command",
        ":dispatch",
        ":emit_command",
        ":inspect_command",
        ":llm_command",
        ":operators_command",
        ":opt_command",
        ":plan_command",
        ":replay_command",
        ":run_command",
        ":sim_command",
        ":targets_command",
        ":upgrade_command",
        "@com_github_google_glog//:glog",
    ],
    alwayslink = True,
)

cc_library(
    name = "tensor_flags",
    srcs = ["tensor_flags.cc"],
    hdrs = ["tensor_flags.h"],
    deps = [
        ":command",
        ":file_claims",
        "//third_party:absl",
        "//tools/tensor_io:tensor_files",
    ],
)

cc_library(
    name = "option_flags",
    srcs = ["option_flags.cc"],
    hdrs = ["option_flags.h"],
    deps = [
        ":command",
        "//api:compiled",
        "//api:compiler_header",
        "//api:option_text",
        "//base:status",
        "//base:wrong_usage",
        "//third_party:absl",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "random_inputs",
    srcs = ["random_inputs.cc"],
    hdrs = ["random_inputs.h"],
    deps = [
        ":option_flags",
        "//api:model_source",
        "//api:option_text",
        "//api:runner",
        "//base:status",
        "//ir/exec:gears",
        "//third_party:absl",
        "//tools/tensor_io:random_tensor",
    ],
)

# For the layering test.
filegroup(
    name = "sources",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
)

cc_library(
    name = "dispatch",
    srcs = ["dispatch.cc"],
    hdrs = ["dispatch.h"],
    defines = ['KILN_VERSION=\\"%s\\"' % VERSION],
    deps = [
        ":command",
        ":file_claims",
        ":option_flags",
        "//base:status",
        "//base:suggest",
        "//base:wrong_usage",
        "//third_party:absl",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "cc_command",
    srcs = ["cc_command.cc"],
    deps = [
        ":command",
        "//api/ascend_c:kernel",
        "//base:status",
    ],
)

cc_library(
    name = "kernel_results",
    srcs = ["kernel_results.cc"],
    hdrs = ["kernel_results.h"],
    deps = [
        ":command",
        ":device",
        ":expectations",
        ":flags",
        ":json_report",
        "//api/report:bottleneck",
        "//api/report:kernel_report",
        "//api/report/page",
        "//base:file",
        "//base:status",
        "//hal:profile",
        "//ir:tensor",
        "//ir/exec:section",
        "//third_party:absl",
        "//tools/report:summary",
        "//tools/tensor_io:tensor_files",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "sim_ascend_c",
    srcs = ["sim_ascend_c.cc"],
    hdrs = ["sim_ascend_c.h"],
    deps = [
        ":command",
        ":device",
        ":expectations",
        ":file_claims",
        ":flags",
        ":kernel_results",
        ":repeat",
        "//api/ascend_c:kernel",
        "//base:file",
        "//base:status",
        "//base:stopwatch",
        "//base:wrong_usage",
        "//third_party:absl",
        "//tools/report:summary",
        "//tools/tensor_io:random_tensor",
        "//tools/tensor_io:tensor_files",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "tile_flags",
    srcs = ["tile_flags.cc"],
    hdrs = ["tile_flags.h"],
    deps = [
        ":command",
        ":device",
        "//api:tile_kernel",
        "//base:file",
        "//base:status",
        "//base:wrong_usage",
        "//third_party:absl",
        "@com_github_gflags_gflags//:gflags",
    ],
)

cc_library(
    name = "emit_command",
    srcs = ["emit_command.cc"],
    deps = [
        ":command",
        ":compile_flags",
        ":file_claims",
        ":flags",
        ":json_report",
        ":option_flags",
        ":tile_flags",
        "//api:emitted_files",
        "//base:status",
        "//base:wrong_usage",
        "//ir/exec:kiln_file",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "upgrade_command",
    srcs = ["upgrade_command.cc"],
    deps = [
        ":command",
        ":flags",
        ":json_report",
        ":option_flags",
        "//api:compiled",
        "//api:migration",
        "//api/report",
        "//base:status",
        "//ir/exec:kiln_file",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "llm_command",
    srcs = ["llm_command.cc"],
    deps = [
        ":command",
        ":device",
        ":file_claims",
        ":flags",
        ":json_report",
        ":option_flags",
        ":progress_line",
        "//api/llm",
        "//third_party:absl",
        "@com_github_gflags_gflags//:gflags",
    ],
)

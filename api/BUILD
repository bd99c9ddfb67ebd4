load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

exports_files(["plugin.bzl"])

cc_library(
    name = "compiler_extensions",
    srcs = ["compiler_extensions.cc"],
    hdrs = ["compiler_extensions.h"],
    deps = [
        ":plugin_registry",
        "//base:status",
        "//lowering/custom:extensions",
        "//third_party:absl",
    ],
)

cc_library(
    name = "devices",
    srcs = ["devices.cc"],
    hdrs = ["devices.h"],
    deps = [
        ":runtime_header",
        "//base:status",
        "//hal:device",
        "//hal/ascend:board",
        "//hal/ascend:cann",
        "//hal/ascend:device",
        "//simulator",
        "//simulator/ascend_c:board",
        "//simulator/ascend_c:emitted_kernels",
        "//simulator/device:links",
        "//third_party:absl",
    ],
)

cc_library(
    name = "input_shapes",
    srcs = ["input_shapes.cc"],
    hdrs = ["input_shapes.h"],
    deps = [
        ":compiler_header",
        "//base:status",
        "//ir:tensor_type",
        "//ir/exec:host_program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "model_source",
    srcs = ["model_source.cc"],
    hdrs = ["model_source.h"],
    deps = [
        ":input_shapes",
        "//base:file",
        "//base:status",
        "//base:suggest",
        "//ir:graph",
        "//ir:inference",
        "//ir:scanner",
        "//ir:text",
        "//ir/exec:gears",
        "//ir/exec:kiln_file",
        "//ir/onnx:model",
        "//ir/onnx:outline",
        "//ir/ops:registry",
        "//lowering:pipeline",
        "//lowering/graph:kept_types",
        "//lowering/graph:state",
        "//third_party:absl",
    ],
)

cc_library(
    name = "name_list",
    srcs = ["name_list.cc"],
    hdrs = ["name_list.h"],
    deps = [
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "plugin",
    hdrs = ["plugin.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir:op_schema",
        "//ir/tiling:functions",
        "//third_party:absl",
    ],
)

# What a plugin may include. kiln_plugin takes the headers alone.
cc_library(
    name = "plugin_headers",
    visibility = ["//visibility:public"],
    deps = [
        ":plugin",
        "//base:arithmetic",
        "//base:status",
        "//ir:tensor",
        "//ir/ops:core_ops",
        "//ir/ops:registry",
        "//ir/tile:builder",
        "//lowering/custom:extensions",
        "//lowering/graph:rewriter",
    ],
)

cc_library(
    name = "plugin_registry",
    srcs = ["plugin_registry.cc"],
    hdrs = ["plugin_registry.h"],
    deps = [
        ":kernel_file",
        ":plugin",
        "//base:status",
        "//ir/ops:registry",
        "//kernels:tilings",
        "//third_party:absl",
    ],
)

# The public interface. Everything else in Kiln may change, but for what plugins use.
cc_library(
    name = "runtime",
    srcs = [
        "compiled_model.cc",
        "session.cc",
        "stream.cc",
        "tensor.cc",
    ],
    linkopts = ["-pthread"],
    visibility = ["//visibility:public"],
    deps = [
        ":devices",
        ":emitted_files",
        ":handles",
        ":runtime_header",
        "//api/report",
        "//api/report:perfetto",
        "//api/report/page",
        "//base:file",
        "//base:fork",
        "//base:status",
        "//ir:storage",
        "//ir/exec:gears",
        "//ir/exec:kiln_file",
        "@nlohmann_json//:json",
    ],
    alwayslink = True,
)

cc_library(
    name = "compiler",
    srcs = [
        "compiler.cc",
        "kernel.cc",
    ],
    hdrs = [
        "include/kiln/kernel.h",
        "kernel_errors.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":chips",
        ":compilation",
        ":compiler_header",
        ":handles",
        ":migration",
        ":runtime",
        ":runtime_header",
        ":tile_kernel",
        "//api/compare:first_mismatch",
        "//api/report:kernel_report",
        "//api/report:perfetto",
        "//api/report/page",
        "//base:file",
        "//base:status",
        "//hal:profile",
        "//ir/tile/emit",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
    alwayslink = True,
)

cc_library(
    name = "handles",
    hdrs = ["handles.h"],
    deps = [
        ":runner",
        ":runtime_header",
        "//api/report",
        "//base:fork",
        "//runtime:run_memory",
        "//third_party:absl",
    ],
)

filegroup(
    name = "headers",
    srcs = glob(["include/kiln/*.h"]),
)

cc_test(
    name = "api_test",
    srcs = ["api_test.cc"],
    deps = [
        ":compiler",
        ":compiler_header",
        "//tests/support:external_model",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "fork_test",
    srcs = ["fork_test.cc"],
    data = ["//tests/cann"],
    deps = [
        ":compiler",
        ":compiler_header",
        "//third_party:absl",
        "@com_google_googletest//:gtest_main",
    ],
)

# The public types alone, for the layer beneath the public classes.
cc_library(
    name = "runtime_header",
    hdrs = ["include/kiln/runtime.h"],
    includes = ["include"],
)

cc_library(
    name = "compiler_header",
    hdrs = ["include/kiln/compiler.h"],
    deps = [":runtime_header"],
)

cc_library(
    name = "chips",
    srcs = ["chips.cc"],
    hdrs = ["chips.h"],
    deps = [
        "//base:status",
        "//base:wrong_usage",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "compilation",
    srcs = ["compilation.cc"],
    hdrs = ["compilation.h"],
    deps = [
        ":chips",
        ":compiled",
        ":compiler_extensions",
        ":devices",
        ":model_source",
        ":name_list",
        ":options",
        "//base:progress",
        "//base:status",
        "//base:wrong_usage",
        "//hal:overflow",
        "//hal:profile",
        "//lowering:overflow_cure",
        "//third_party:absl",
    ],
)

cc_library(
    name = "compiled",
    srcs = ["compiled.cc"],
    hdrs = ["compiled.h"],
    deps = [
        ":plugin_registry",
        "//base:status",
        "//ir/exec:executable",
        "//ir/exec:kiln_file",
        "//runtime:model",
        "//third_party:absl",
    ],
)

cc_library(
    name = "option_text",
    srcs = ["option_text.cc"],
    hdrs = ["option_text.h"],
    deps = [
        ":options",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "options",
    srcs = ["options.cc"],
    hdrs = ["options.h"],
    deps = [
        ":compiler_header",
        ":devices",
        ":input_shapes",
        "//base:enum_names",
        "//base:status",
        "//lowering:pipeline",
        "//third_party:absl",
    ],
)

cc_library(
    name = "runner",
    srcs = ["runner.cc"],
    hdrs = ["runner.h"],
    deps = [
        ":compiled",
        ":devices",
        "//base:progress",
        "//base:status",
        "//runtime:session",
        "//third_party:absl",
    ],
)

cc_library(
    name = "tile_kernel",
    srcs = ["tile_kernel.cc"],
    hdrs = ["tile_kernel.h"],
    deps = [
        ":devices",
        "//base:status",
        "//ir:storage",
        "//ir/exec:section",
        "//ir/tile:text",
        "//lowering/tile:passes",
        "//runtime:kernel_run",
        "//third_party:absl",
    ],
)

cc_library(
    name = "emitted_files",
    srcs = ["emitted_files.cc"],
    hdrs = ["emitted_files.h"],
    deps = [
        "//api/report",
        "//api/report:planned_launches",
        "//base:code_cache",
        "//base:file",
        "//base:status",
        "//ir/exec:executable",
        "//ir/tile:names",
        "//ir/tile/emit",
        "//third_party:absl",
        "@nlohmann_json//:json",
    ],
)

cc_library(
    name = "migration",
    srcs = ["migration.cc"],
    deps = [
        ":compiled",
        "//lowering/exec:rebuild_kernels",
    ],
    alwayslink = True,
)

cc_library(
    name = "kernel_shapes",
    srcs = ["kernel_shapes.cc"],
    hdrs = ["kernel_shapes.h"],
    deps = [
        "//base:status",
        "//ir:op_schema",
        "//ir/tile:program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "kernel_file",
    srcs = ["kernel_file.cc"],
    hdrs = ["kernel_file.h"],
    deps = [
        ":kernel_shapes",
        ":plugin",
        "//base:code_cache",
        "//base:file",
        "//base:status",
        "//ir/tile:program",
        "//ir/tile:text",
        "//ir/tile/emit",
        "//third_party:absl",
    ],
)

cc_library(
    name = "advice",
    srcs = ["advice.cc"],
    hdrs = ["advice.h"],
    deps = [
        ":compilation",
        ":runner",
        "//base:progress",
        "//base:status",
        "//third_party:absl",
    ],
)

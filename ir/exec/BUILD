load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//api:__subpackages__",
    "//benchmarks:__subpackages__",
    "//examples:__subpackages__",
    "//hal:__subpackages__",
    "//lowering:__subpackages__",
    "//runtime:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

cc_library(
    name = "access_history",
    srcs = ["access_history.cc"],
    hdrs = ["access_history.h"],
    deps = [
        ":executable",
        "//ir:storage",
    ],
)

cc_library(
    name = "example",
    testonly = True,
    hdrs = ["example.h"],
    visibility = ["//visibility:private"],
    deps = ["@com_google_absl//:absl"],
)

cc_library(
    name = "executable",
    srcs = ["executable.cc"],
    hdrs = ["executable.h"],
    deps = [
        "//base:arithmetic",
        "//ir:attributes",
        "//ir:graph",
        "//ir:op_schema",
        "//ir:tensor",
        "//ir:tensor_type",
        "//ir/tile:chip",
        "//ir/tile:program",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "footprint",
    srcs = ["footprint.cc"],
    hdrs = ["footprint.h"],
    deps = [
        ":executable",
        ":gears",
        "//base:arithmetic",
        "//base:status",
        "//ir:storage",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "gears",
    srcs = ["gears.cc"],
    hdrs = ["gears.h"],
    deps = [
        ":executable",
        "//base:enum_names",
        "//base:status",
        "//ir:storage",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "kiln_file",
    srcs = ["kiln_file.cc"],
    hdrs = ["kiln_file.h"],
    deps = [
        ":executable",
        ":gears",
        ":program_section",
        ":verifier",
        "//base:arithmetic",
        "//base:file",
        "//base:status",
        "//ir/ops:registry",
        "@com_google_absl//:absl",
        "@xxhash",
    ],
)

cc_test(
    name = "kiln_file_test",
    srcs = ["kiln_file_test.cc"],
    deps = [
        ":example",
        ":kiln_file",
        ":text",
        "//base:file",
        "//base:status_matchers",
    ],
)

genrule(
    name = "program_pb",
    srcs = ["program.proto"],
    outs = [
        "program.pb.cc",
        "program.pb.h",
    ],
    cmd = "$(location @system_protobuf//:protoc) -I$$(dirname $<) --cpp_out=$(RULEDIR) $<",
    tools = ["@system_protobuf//:protoc"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "program_proto",
    srcs = ["program.pb.cc"],
    hdrs = ["program.pb.h"],
    visibility = ["//visibility:private"],
    deps = ["@system_protobuf//:protobuf_lite"],
)

cc_library(
    name = "program_section",
    srcs = ["program_section.cc"],
    hdrs = ["program_section.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":executable",
        ":gears",
        ":program_proto",
        "//base:status",
        "//ir:attribute_text",
        "//ir:storage",
        "//ir/ops:registry",
        "//ir/tile:text",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    deps = [
        ":executable",
        ":verifier",
        "//base:status",
        "//ir:attribute_text",
        "//ir:scanner",
        "//ir:storage",
        "//ir:text",
        "//ir/ops:registry",
        "//ir/tile:text",
        "@com_google_absl//:absl",
    ],
)

cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    deps = [
        ":example",
        ":text",
        "//base:status_matchers",
        "@com_google_absl//:absl",
    ],
)

cc_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    deps = [
        ":access_history",
        ":executable",
        "//base:status",
        "//ir:storage",
        "//ir/ops:core_ops",
        "//ir/tile:verifier",
        "@com_google_absl//:absl",
    ],
)

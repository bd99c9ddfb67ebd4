load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//api:__subpackages__",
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
        ":section",
        "//ir:storage",
    ],
)

cc_library(
    name = "encoding",
    srcs = ["encoding.cc"],
    hdrs = ["encoding.h"],
    deps = [
        ":executable",
        ":host_text",
        ":program_proto",
        "//base:status",
        "//ir:attribute_text",
        "//ir:storage",
        "//ir/ops:registry",
        "//ir/tile:text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "example",
    testonly = True,
    hdrs = ["example.h"],
    visibility = ["//visibility:private"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "executable",
    hdrs = ["executable.h"],
    deps = [
        ":host_program",
        ":section",
        "//ir:device_kind",
        "//ir:model_metadata",
        "//ir:tensor",
        "//ir/tile:chip",
        "//ir/tile:program",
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
        "//third_party:absl",
    ],
)

cc_library(
    name = "gears",
    srcs = ["gears.cc"],
    hdrs = ["gears.h"],
    deps = [
        ":host_program",
        "//base:status",
        "//base:suggest",
        "//ir:tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "host_program",
    srcs = ["host_program.cc"],
    hdrs = ["host_program.h"],
    deps = [
        ":section",
        "//base:enum_names",
        "//ir:attributes",
        "//ir:graph",
        "//ir:op_schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "host_text",
    srcs = ["host_text.cc"],
    hdrs = ["host_text.h"],
    deps = [
        ":host_program",
        ":reader",
        "//base:status",
        "//ir:attribute_text",
        "//ir:graph",
        "//third_party:absl",
    ],
)

cc_library(
    name = "kiln_file",
    srcs = ["kiln_file.cc"],
    hdrs = ["kiln_file.h"],
    deps = [
        ":encoding",
        ":executable",
        ":verifier",
        "//base:arithmetic",
        "//base:bytes",
        "//base:file",
        "//base:status",
        "//ir/ops:registry",
        "//third_party:absl",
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
    cmd = "$(location @com_google_protobuf//:protoc) -I$$(dirname $<) --cpp_out=$(RULEDIR) $<",
    tools = ["@com_google_protobuf//:protoc"],
    visibility = ["//visibility:private"],
)

cc_library(
    name = "least_work",
    srcs = ["least_work.cc"],
    hdrs = ["least_work.h"],
    deps = [
        "//base:arithmetic",
        "//ir:op_schema",
        "//ir/ops:core_ops",
        "//ir/ops:fused_ops",
        "//ir/ops:geometry",
    ],
)

cc_library(
    name = "program_proto",
    srcs = ["program.pb.cc"],
    hdrs = ["program.pb.h"],
    visibility = ["//visibility:private"],
    deps = ["@com_google_protobuf//:protobuf_lite"],
)

cc_library(
    name = "reader",
    srcs = ["reader.cc"],
    hdrs = ["reader.h"],
    deps = [
        ":section",
        "//base:status",
        "//ir:attribute_text",
        "//ir:scanner",
        "//ir/ops:registry",
        "//third_party:absl",
    ],
)

cc_library(
    name = "roofline",
    srcs = ["roofline.cc"],
    hdrs = ["roofline.h"],
    deps = [
        ":executable",
        ":least_work",
        "//ir:storage",
    ],
)

cc_library(
    name = "section",
    srcs = ["section.cc"],
    hdrs = ["section.h"],
    deps = [
        "//base:arithmetic",
        "//ir:attributes",
        "//ir:graph",
        "//ir:op_schema",
        "//ir:tensor_type",
        "//ir/tile:chip",
        "//third_party:absl",
    ],
)

cc_library(
    name = "section_text",
    srcs = ["section_text.cc"],
    hdrs = ["section_text.h"],
    deps = [
        ":reader",
        ":section",
        "//base:status",
        "//ir:attribute_text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "section_verifier",
    srcs = ["section_verifier.cc"],
    hdrs = ["section_verifier.h"],
    deps = [
        ":access_history",
        ":executable",
        "//base:status",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    deps = [
        ":executable",
        ":host_text",
        ":section_text",
        ":verifier",
        "//base:bytes",
        "//base:status",
        "//ir:storage",
        "//ir:text",
        "//ir/ops:registry",
        "//ir/tile:text",
        "//third_party:absl",
    ],
)

cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    deps = [
        ":example",
        ":text",
        "//base:status_matchers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    deps = [
        ":executable",
        ":gears",
        ":section_verifier",
        "//base:status",
        "//ir:storage",
        "//ir/ops:shape_ops",
        "//ir/tile:verifier",
        "//third_party:absl",
    ],
)

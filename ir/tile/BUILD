load("//tools/bazel:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//hal:__subpackages__",
    "//ir/exec:__subpackages__",
    "//ir/tile:__subpackages__",
    "//ir/tiling:__subpackages__",
    "//kernels:__subpackages__",
    "//lowering:__subpackages__",
    "//runtime:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

# The built-in descriptions, as a list of C++ string literals.
genrule(
    name = "chips_inc",
    srcs = glob(["chips/*.json"]),
    outs = ["chips.inc"],
    cmd = "for f in $(SRCS); do echo 'R\"json('; cat $$f; echo ')json\",'; done >$@",
)

cc_library(
    name = "builder",
    srcs = ["builder.cc"],
    hdrs = ["builder.h"],
    deps = [
        ":names",
        ":program",
        ":verifier",
        "//base:arithmetic",
        "//base:status",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_library(
    name = "chip",
    srcs = [
        "chip.cc",
        "chip_files.cc",
        "chip_settings.cc",
        "platform_file.cc",
        ":chips_inc",
    ],
    hdrs = [
        "chip.h",
        "chip_settings.h",
    ],
    deps = [
        "//base:enum_names",
        "//base:file",
        "//base:status",
        "//base:suggest",
        "//ir:dtype",
        "//third_party:absl",
        "@inih",
        "@nlohmann_json//:json",
    ],
)

cc_test(
    name = "chip_test",
    srcs = ["chip_test.cc"],
    deps = [
        ":chip",
        "//base:status_matchers",
        "//third_party:absl",
    ],
)

cc_library(
    name = "expr",
    srcs = ["expr.cc"],
    hdrs = ["expr.h"],
)

cc_library(
    name = "expr_parser",
    srcs = ["expr_parser.cc"],
    hdrs = ["expr_parser.h"],
    deps = [
        ":expr",
        "//base:status",
        "//ir:scanner",
        "//third_party:absl",
    ],
)

cc_library(
    name = "footprint",
    srcs = ["footprint.cc"],
    hdrs = ["footprint.h"],
    deps = [
        ":instruction",
        "//base:arithmetic",
    ],
)

cc_test(
    name = "footprint_test",
    srcs = ["footprint_test.cc"],
    deps = [
        ":footprint",
        "//base:status_matchers",
    ],
)

cc_library(
    name = "instruction",
    hdrs = ["instruction.h"],
    deps = [
        ":expr",
        "//base:enum_names",
        "//ir:scalar_op",
    ],
)

cc_library(
    name = "instruction_rules",
    srcs = ["instruction_rules.cc"],
    hdrs = ["instruction_rules.h"],
    deps = [
        ":program",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "issue",
    srcs = ["issue.cc"],
    hdrs = ["issue.h"],
    deps = [
        ":chip",
        ":footprint",
        ":instruction",
        "//base:arithmetic",
        "//ir:storage",
    ],
)

cc_library(
    name = "latency",
    srcs = ["latency.cc"],
    hdrs = ["latency.h"],
    deps = [
        ":banks",
        ":chip",
        "//base:arithmetic",
        "//ir:dtype",
        "//ir:scalar_op",
        "//ir:storage",
    ],
)

cc_library(
    name = "names",
    hdrs = ["names.h"],
    deps = [
        ":program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "program",
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    deps = [
        ":chip",
        ":instruction",
        "//base:arithmetic",
        "//base:status",
        "//ir:storage",
        "//ir:tensor_type",
        "//third_party:absl",
    ],
)

cc_library(
    name = "signature",
    srcs = ["signature.cc"],
    hdrs = ["signature.h"],
    deps = [
        ":issue",
        ":program",
    ],
)

cc_library(
    name = "text",
    srcs = [
        "parser.cc",
        "printer.cc",
    ],
    hdrs = ["text.h"],
    deps = [
        ":builder",
        ":expr_parser",
        ":program",
        ":verifier",
        "//base:status",
        "//ir:scanner",
        "//third_party:absl",
    ],
)

cc_test(
    name = "text_test",
    srcs = ["text_test.cc"],
    deps = [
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
        ":instruction_rules",
        ":names",
        ":program",
        "//base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "isa",
    srcs = ["isa.cc"],
    hdrs = ["isa.h"],
    deps = [
        ":chip",
        ":sequences",
        "//base:arithmetic",
        "//third_party:absl",
    ],
)

filegroup(
    name = "sequence_files",
    srcs = glob(["sequences/*.h"]),
    visibility = ["//ir/tile/emit:__pkg__"],
)

cc_library(
    name = "sequences",
    hdrs = glob(["sequences/*.h"]) + ["sequence_operands.h"],
    deps = [":issue"],
)

cc_library(
    name = "machine_op",
    srcs = ["machine_op.cc"],
    hdrs = ["machine_op.h"],
    deps = [
        ":isa",
        ":issue",
        ":sequences",
        "//ir:elements",
    ],
)

cc_library(
    name = "recipe",
    srcs = [
        "recipe.cc",
        "recipe_functions.cc",
        "recipe_writer.h",
    ],
    hdrs = ["recipe.h"],
    deps = [
        ":issue",
        ":machine_op",
    ],
)

cc_library(
    name = "cost",
    srcs = [
        "cost.cc",
        "cost_unit.h",
    ],
    hdrs = ["cost.h"],
    deps = [
        ":banks",
        ":chip",
        ":isa",
        ":issue",
        ":latency",
        ":machine_op",
        ":recipe",
        ":sequences",
        "//base:arithmetic",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_library(
    name = "bounds",
    srcs = ["bounds.cc"],
    hdrs = ["bounds.h"],
    deps = [":program"],
)

cc_library(
    name = "legality",
    srcs = ["legality.cc"],
    hdrs = ["legality.h"],
    deps = [
        ":bounds",
        ":isa",
        ":issue",
        ":machine_op",
        ":program",
        ":sequences",
        ":signature",
        ":text",
        "//base:arithmetic",
        "//ir:storage",
        "//third_party:absl",
    ],
)

cc_library(
    name = "scalar_work",
    srcs = ["scalar_work.cc"],
    hdrs = ["scalar_work.h"],
    deps = [
        ":legality",
        ":program",
        "//third_party:absl",
    ],
)

cc_library(
    name = "banks",
    srcs = ["banks.cc"],
    hdrs = ["banks.h"],
    deps = [":chip"],
)

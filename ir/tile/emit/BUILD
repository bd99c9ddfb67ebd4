load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = [
    "//api:__subpackages__",
    "//examples:__subpackages__",
    "//hal:__subpackages__",
    "//ir/exec:__subpackages__",
    "//ir/tiling:__subpackages__",
    "//kernels:__subpackages__",
    "//lowering:__subpackages__",
    "//runtime:__subpackages__",
    "//simulator:__subpackages__",
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

# The text that kernels start with, as pairs of C++ string literals.
genrule(
    name = "prelude_files",
    srcs = glob(["units/*.inc"]) + ["//ir/tile:sequence_files"],
    outs = ["prelude_files.inc"],
    cmd = """for f in $(SRCS); do
      printf '{"%s", R"kiln(' "$${f#*ir/tile/}"; cat $$f; echo ')kiln"},'
    done >$@""",
)

cc_library(
    name = "emit",
    srcs = [
        "emit.cc",
        "hand_written.cc",
        "instructions.cc",
        "instructions.h",
        "prelude.cc",
        "prelude.h",
        "prelude_files.inc",
        "spelling.cc",
        "spelling.h",
    ],
    hdrs = [
        "emit.h",
        "hand_written.h",
    ],
    deps = [
        "//base:arithmetic",
        "//base:status",
        "//ir:elements",
        "//ir/tile:isa",
        "//ir/tile:legality",
        "//ir/tile:machine_op",
        "//ir/tile:names",
        "//ir/tile:program",
        "//ir/tile:scalar_work",
        "//ir/tile:sequences",
        "//ir/tile:text",
        "//third_party:absl",
    ],
)

load("@rules_cc//cc:defs.bzl", "cc_library")
load(":cc.bzl", "COPTS", "HOT_COPTS", "TEST_COPTS")
load(":precompiled_header.bzl", "precompiled_header")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "prelude",
    hdrs = ["prelude.h"],
    deps = ["//third_party:absl"],
)

precompiled_header(
    name = "kiln_prelude",
    include = "tools/bazel/prelude.h",
    copts = COPTS,
    library = ":prelude",
)

cc_library(
    name = "test_prelude",
    testonly = True,
    hdrs = ["test_prelude.h"],
    deps = [
        ":prelude",
        "@com_google_googletest//:gtest",
    ],
)

precompiled_header(
    name = "kiln_test_prelude",
    testonly = True,
    include = "tools/bazel/test_prelude.h",
    copts = TEST_COPTS,
    library = ":test_prelude",
)

precompiled_header(
    name = "kiln_hot_prelude",
    include = "tools/bazel/prelude.h",
    copts = HOT_COPTS,
    library = ":prelude",
)

load("//tools/bazel:cc.bzl", "cc_test")

package(default_visibility = ["//tests:__subpackages__"])

genquery(
    name = "dependency_graph",
    expression = "deps(//tools:kiln)",
    opts = [
        "--output=graph",
        "--nograph:factored",
        "--noimplicit_deps",
    ],
    scope = ["//tools:kiln"],
)

cc_test(
    name = "layering_test",
    srcs = ["layering_test.cc"],
    data = [
        ":dependency_graph",
        ":runtime_graph",
        "//tools/cli:sources",
    ],
    deps = [
        "//base:file",
        "//base:status_matchers",
        "//third_party:absl",
    ],
)

genquery(
    name = "runtime_graph",
    expression = "deps(//api:runtime)",
    opts = [
        "--output=graph",
        "--nograph:factored",
        "--noimplicit_deps",
    ],
    scope = ["//api:runtime"],
)

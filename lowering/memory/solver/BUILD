load("//tools/bazel:cc.bzl", "cc_library")

package(default_visibility = ["//lowering/memory:__pkg__"])

cc_library(
    name = "budget",
    hdrs = ["budget.h"],
    deps = ["//base:progress"],
)

cc_library(
    name = "exact_search",
    srcs = ["exact_search.cc"],
    hdrs = ["exact_search.h"],
    deps = [
        ":budget",
        ":packing",
        ":partial_plan",
        ":random",
    ],
)

cc_library(
    name = "first_fit",
    srcs = ["first_fit.cc"],
    hdrs = ["first_fit.h"],
    deps = [
        ":budget",
        ":packing",
        "//base:arithmetic",
        "//lowering/memory:problem",
    ],
)

cc_library(
    name = "packing",
    srcs = ["packing.cc"],
    hdrs = ["packing.h"],
    deps = [
        "//base:arithmetic",
        "//third_party:absl",
    ],
)

cc_library(
    name = "partial_plan",
    srcs = ["partial_plan.cc"],
    hdrs = ["partial_plan.h"],
    deps = [
        ":budget",
        ":packing",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "portfolio",
    srcs = ["portfolio.cc"],
    hdrs = ["portfolio.h"],
    deps = [
        ":budget",
        ":exact_search",
        ":first_fit",
        ":packing",
        ":priority_search",
        ":random",
        ":sweep",
        ":window_search",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "priority_search",
    srcs = ["priority_search.cc"],
    hdrs = ["priority_search.h"],
    deps = [
        ":budget",
        ":first_fit",
        ":packing",
        ":random",
        ":skyline",
    ],
)

cc_library(
    name = "random",
    hdrs = ["random.h"],
)

cc_library(
    name = "skyline",
    srcs = ["skyline.cc"],
    hdrs = ["skyline.h"],
    deps = [
        ":budget",
        ":packing",
        "//base:arithmetic",
    ],
)

cc_library(
    name = "solver",
    srcs = ["solver.cc"],
    hdrs = ["solver.h"],
    deps = [
        ":budget",
        ":packing",
        ":portfolio",
        ":split",
    ],
)

cc_library(
    name = "split",
    srcs = ["split.cc"],
    hdrs = ["split.h"],
    deps = [":packing"],
)

cc_library(
    name = "sweep",
    srcs = ["sweep.cc"],
    hdrs = ["sweep.h"],
    deps = [
        ":packing",
        "//base:arithmetic",
        "//third_party:absl",
    ],
)

cc_library(
    name = "window_search",
    srcs = ["window_search.cc"],
    hdrs = ["window_search.h"],
    deps = [
        ":budget",
        ":exact_search",
        ":packing",
        ":partial_plan",
        ":random",
        "//base:arithmetic",
    ],
)

load("@rules_cc//cc:defs.bzl", "cc_binary")

package(default_visibility = ["//tests:__pkg__"])

filegroup(
    name = "kernels",
    srcs = glob(["*.tile"]) + [":row_sums_text"],
)

cc_binary(
    name = "row_sums",
    srcs = ["row_sums.cc"],
    deps = [
        "//ir/tile:builder",
        "//ir/tile:text",
    ],
)

genrule(
    name = "row_sums_text",
    srcs = [":row_sums"],
    outs = ["row_sums.tile"],
    cmd = "$(location :row_sums) >$@",
)

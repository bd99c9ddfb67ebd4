load("@python_headers//:tag.bzl", "WHEEL_TAG")
load("//tools/bazel:cc.bzl", "cc_binary")
load("//tools/sdk:contents.bzl", "contents")
load("//tools/sdk:version.bzl", "VERSION")

cc_binary(
    name = "_kiln.so",
    srcs = [
        "ascend_c_binding.cc",
        "binding.h",
        "kernel_binding.cc",
        "llm_binding.cc",
        "model_binding.cc",
        "module.cc",
        "planner_binding.cc",
    ],
    copts = ["-Wno-attributes"],
    linkopts = [
        "-Wl,--disable-new-dtags,-rpath,$$ORIGIN/lib",
        "-Wl,--version-script=$(location //tools/sdk:exports.lds)",
    ],
    linkshared = True,
    deps = [
        "//api:chips",
        "//api:compilation",
        "//api:compiler",
        "//api:compiler_header",
        "//api:handles",
        "//api:option_text",
        "//api:runtime",
        "//api:runtime_header",
        "//api/ascend_c:kernel",
        "//api/llm",
        "//api/report:kernel_report",
        "//api/report:perfetto",
        "//api/report/page",
        "//base:progress",
        "//ir:storage",
        "//lowering/memory:planner",
        "//tools/sdk:exports.lds",
        "@nlohmann_json//:json",
        "@pybind11",
    ],
)

contents(
    name = "package",
    srcs = glob(
        ["kiln/*"],
        exclude = ["kiln/_options.pyi"],
    ) + [
        ":_kiln.so",
        ":options",
    ],
    folder = "kiln/",
    deps = ["//tools/sdk:shared"],
)

genrule(
    name = "wheel",
    srcs = [
        ":package",
        ":package.json",
    ],
    outs = ["kiln-%s-%s.whl" % (VERSION, WHEEL_TAG)],
    cmd = "/usr/bin/python3 $(location //tools/sdk:pack.py) $@ %s $(location :package.json)" % VERSION,
    tools = ["//tools/sdk:pack.py"],
)

cc_binary(
    name = "write_options",
    srcs = ["write_options.cc"],
    deps = [
        "//api:options",
        "//third_party:absl",
    ],
)

# A cross build sets KILN_EMULATOR.
genrule(
    name = "options",
    srcs = [":write_options"],
    outs = ["kiln/_options.py"],
    cmd = "$${KILN_EMULATOR-} $(location :write_options) >$@",
)

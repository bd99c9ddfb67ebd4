load("@kiln_host//:host.bzl", "MACHINE")
load("//tools/bazel:cc.bzl", "cc_binary")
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
    linkopts = ["-Wl,--disable-new-dtags,-rpath,$$ORIGIN/lib"],
    linkshared = True,
    deps = [
        "//api:chips",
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
        "//lowering/memory:planner",
        "@nlohmann_json//:json",
        "@pybind11",
    ],
)

genrule(
    name = "wheel",
    srcs = glob(
        ["kiln/*"],
        exclude = ["kiln/_options.pyi"],
    ) + [
        ":_kiln.so",
        ":options",
        "//simulator/ascend_c:headers",
    ],
    outs = ["kiln-%s-cp311-cp311-linux_%s.whl" % (VERSION, MACHINE)],
    cmd = "/usr/bin/python3 $(location //tools/sdk:pack.py) wheel $@ %s $(SRCS)" % VERSION,
    tools = ["//tools/sdk:pack.py"],
)

cc_binary(
    name = "write_options",
    srcs = ["write_options.cc"],
    deps = [
        "//api:options",
        "@com_google_absl//:absl",
    ],
)

genrule(
    name = "options",
    srcs = [":write_options"],
    outs = ["kiln/_options.py"],
    cmd = "$(location :write_options) >$@",
)

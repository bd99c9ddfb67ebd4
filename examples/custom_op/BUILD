load("//api:plugin.bzl", "kiln_plugin")
load("//tools:kiln.bzl", "kiln_test")

# All that running a compiled model needs.
kiln_plugin(
    name = "swiglu_run.so",
    srcs = [
        "run_plugin.cc",
        "swiglu.cc",
        "swiglu.h",
    ],
)

kiln_plugin(
    name = "swiglu.so",
    srcs = [
        "plugin.cc",
        "swiglu.cc",
        "swiglu.h",
    ],
)

# buildifier: disable=native-sh-test
sh_test(
    name = "custom_op_test",
    srcs = ["test.sh"],
    data = glob(["model/**"]) + [
        ":swiglu.so",
        ":swiglu_run.so",
        "//tests/cann",
        "//tools:kiln",
    ],
)

kiln_test(
    name = "values_test",
    src = "model/model.onnx",
    expected = {"y": "model/test_data_set_0/output_0.pb"},
    inputs = {"x": "model/test_data_set_0/input_0.pb"},
    plugins = [":swiglu.so"],
)

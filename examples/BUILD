load("//tools:kiln.bzl", "kiln_model", "kiln_test")

exports_files([
    "buffers.csv",
    "classifier.onnx",
])

kiln_model(
    name = "classifier",
    src = "classifier.onnx",
    precision = "fp16",
)

# Against the reference evaluator.
kiln_test(
    name = "classifier_values_test",
    src = "classifier.onnx",
)

kiln_test(
    name = "classifier_budget_test",
    src = ":classifier",
    byte_budget = 320 * 1024,
    check_values = False,
    cycle_budget = 55000,
)

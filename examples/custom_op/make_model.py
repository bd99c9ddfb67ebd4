"""Writes model/: a gated layer that spells SwiGLU out, one that names it, and NumPy's results."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH = 24


def main() -> None:
    folder = Path(__file__).parent / "model"
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.2, (2, WIDTH, WIDTH)).astype(np.float32)
    nodes = [
        helper.make_node("MatMul", ["x", "w_gate"], ["gate"]),
        helper.make_node("MatMul", ["x", "w_up"], ["up"]),
        helper.make_node("Sigmoid", ["gate"], ["sigmoid"]),
        helper.make_node("Mul", ["gate", "sigmoid"], ["silu"]),
        helper.make_node("Mul", ["silu", "up"], ["hidden"]),
        helper.make_node("SwiGlu", ["hidden", "x"], ["y"], domain="example"),
    ]
    x_port, y_port = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", WIDTH]) for name in "xy"
    )
    stored = [
        numpy_helper.from_array(weights[0], "w_gate"),
        numpy_helper.from_array(weights[1], "w_up"),
    ]
    graph = helper.make_graph(nodes, "gated", [x_port], [y_port], stored)
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("example", 1)]
    folder.mkdir(exist_ok=True)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / "model.onnx")

    for index, rows in enumerate((3, 40)):
        x = random.normal(size=(rows, WIDTH)).astype(np.float32)
        gate, up = x @ weights
        hidden = gate / (1 + np.exp(-gate)) * up
        y = hidden / (1 + np.exp(-hidden)) * x
        data_set = folder / f"test_data_set_{index}"
        data_set.mkdir(exist_ok=True)
        onnx.save_tensor(numpy_helper.from_array(x), data_set / "input_0.pb")
        onnx.save_tensor(numpy_helper.from_array(y), data_set / "output_0.pb")


if __name__ == "__main__":
    main()

"""Writes classifier.onnx beside this file: a small CNN with seeded weights and ten classes.

Needs the `onnx` package, at the version in benchmarks/requirements.txt.
"""

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper


class Network:
    """Collects nodes and weights. A node's one output has the node's name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.random = np.random.default_rng(0)

    def weight(self, name: str, values: NDArray[np.float64]) -> str:
        self.weights.append(numpy_helper.from_array(values.astype(np.float32), name))
        return name

    def node(self, name: str, op: str, *inputs: str, **attributes: int | list[int]) -> str:
        node = helper.make_node(op, inputs, [name], name)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self.nodes.append(node)
        return name

    def conv_norm(
        self, name: str, x: str, shape: tuple[int, int, int, int], stride: int = 1, group: int = 1
    ) -> str:
        filters, depth, kernel, _ = shape
        spread = np.sqrt(2 / (depth * kernel * kernel))
        weight = self.weight(f"{name}/weight", self.random.normal(0, spread, shape))
        pads = [kernel // 2] * 4
        x = self.node(
            f"{name}/conv", "Conv", x, weight, pads=pads, strides=[stride] * 2, group=group
        )
        centres = {"scale": 1.0, "bias": 0.0, "mean": 0.0, "variance": 1.0}
        statistics = [
            self.weight(f"{name}/{key}", centre + self.random.uniform(-0.2, 0.2, filters))
            for key, centre in centres.items()
        ]
        return self.node(f"{name}/norm", "BatchNormalization", x, *statistics)


def make_classifier() -> onnx.ModelProto:
    net = Network()
    x = net.node("stem/relu", "Relu", net.conv_norm("stem", "image", (24, 3, 3, 3), stride=2))
    skip = net.node("stem/pool", "MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = net.conv_norm("depthwise", skip, (24, 1, 3, 3), group=24)
    x = net.conv_norm("pointwise", net.node("depthwise/relu", "Relu", x), (24, 24, 1, 1))
    x = net.node("residual/relu", "Relu", net.node("residual/add", "Add", x, skip))
    x = net.node("residual/pool", "AveragePool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = net.node("head/relu", "Relu", net.conv_norm("head", x, (40, 24, 3, 3)))
    x = net.node("head/flatten", "Flatten", net.node("head/pool", "GlobalAveragePool", x))
    weight = net.weight("logits/weight", net.random.normal(0, 0.1, (10, 40)))
    bias = net.weight("logits/bias", net.random.normal(0, 0.1, 10))
    net.node("probabilities", "Softmax", net.node("logits", "Gemm", x, weight, bias, transB=1))
    graph = helper.make_graph(
        net.nodes,
        "classifier",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 64, 64])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [1, 10])],
        net.weights,
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


if __name__ == "__main__":
    model = make_classifier()
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, Path(__file__).with_name("classifier.onnx"))

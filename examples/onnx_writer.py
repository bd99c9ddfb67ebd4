"""Spelling out a transformer in ONNX operators, much as PyTorch's exporter does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

# The name of a value, or a constant: floats become float32, and integers int64.
Operand = str | int | float | list[int] | NDArray[Any]
# A name, an ONNX element type, and a shape with names for its open sizes.
Port = tuple[str, int, list[int | str]]

LOWEST = float(np.finfo(np.float32).min)


class OnnxWriter:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def name_of(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def __call__(self, op: str, *inputs: Operand, name: str = "", **attributes: Any) -> str:
        """Adds a node, and gives its result."""
        name = name or f"{op}_{len(self.nodes)}"
        names = [self.name_of(operand) for operand in inputs]
        self.nodes.append(helper.make_node(op, names, [name], name, **attributes))
        return name

    def split_heads(self, x: str, heads: int, size: int) -> str:
        return self("Transpose", self("Reshape", x, [0, 0, heads, size]), perm=[0, 2, 1, 3])

    def attend(self, q: str, k: str, v: str, mask: str, heads: int, size: int) -> str:
        """From [batch, heads, tokens, size] to [batch, tokens, heads * size]."""
        scores = self("MatMul", q, self("Transpose", k, perm=[0, 1, 3, 2]))
        weights = self("Softmax", self("Add", self("Div", scores, size**0.5), mask), axis=-1)
        mixed = self("Transpose", self("MatMul", weights, v), perm=[0, 2, 1, 3])
        return self("Reshape", mixed, [0, 0, heads * size])

    def save(self, path: Path, inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
        ports = [
            [helper.make_tensor_value_info(*port) for port in side] for side in (inputs, outputs)
        ]
        graph = helper.make_graph(self.nodes, path.stem, ports[0], ports[1], self.constants)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".unfinished")
        unfinished.write_bytes(model.SerializeToString())
        unfinished.replace(path)

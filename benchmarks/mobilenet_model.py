"""Builds MobileNetV2 as an ONNX file, with seeded weights and its batch norms folded."""

from pathlib import Path

import numpy as np
from onnx import TensorProto

from examples.onnx_writer import OnnxWriter

# Expansion, channels, blocks and first stride, from table 2 of arXiv:1801.04381.
STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]


def fetch(cache: Path) -> Path:
    path = cache / "models/mobilenet_v2_seeded.onnx"
    if not path.exists():
        build(path)
    return path


def build(path: Path) -> None:
    op = OnnxWriter()
    random = np.random.default_rng(0)

    def conv(x: str, depth: int, filters: int, kernel: int = 1, stride: int = 1) -> str:
        weight = random.normal(0, depth**-0.5 / kernel, (filters, depth, kernel, kernel))
        bias = random.uniform(-0.1, 0.1, filters)
        window = {"strides": [stride] * 2, "pads": [kernel // 2] * 4}
        return op("Conv", x, weight, bias, name="", group=filters if depth == 1 else 1, **window)

    def relu6(x: str) -> str:
        return op("Clip", x, 0.0, 6.0)

    x, channels = relu6(conv("input", 3, 32, 3, 2)), 32
    for expansion, filters, blocks, stride in STAGES:
        for block in range(blocks):
            wide = expansion * channels
            y = relu6(conv(x, channels, wide)) if expansion > 1 else x
            y = conv(relu6(conv(y, 1, wide, 3, 1 if block else stride)), wide, filters)
            x, channels = op("Add", x, y) if block else y, filters
    x = op("Flatten", op("GlobalAveragePool", relu6(conv(x, channels, 1280))))
    op("Gemm", x, random.normal(0, 1280**-0.5, (1280, 1000)), np.zeros(1000), name="logits")
    op.save(
        path,
        [("input", TensorProto.FLOAT, ["batch", 3, 224, 224])],
        [("logits", TensorProto.FLOAT, ["batch", 1000])],
    )

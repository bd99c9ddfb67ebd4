"""Builds ResNet-18 or -50 as an ONNX file, with unfolded batch norms and an open batch size."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import safetensors.numpy
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

BLOCKS = {18: [2, 2, 2, 2], 50: [3, 4, 6, 3]}

# Gives the parameter that has this name and shape in timm's checkpoint.
Parameters = Callable[[str, tuple[int, ...]], NDArray[np.float32]]


def seeded_parameters() -> Parameters:
    random = np.random.default_rng(0)

    def parameter(name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
        if len(shape) > 1:
            values = random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        else:
            values = random.uniform(-0.1, 0.1, shape) + name.endswith(("weight", "running_var"))
        return values.astype(np.float32)

    return parameter


def build(parameters: Parameters, depth: int = 50) -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def weight(name: str, *shape: int) -> str:
        weights.append(numpy_helper.from_array(parameters(name, shape), name))
        return name

    def add(op: str, inputs: list[str], name: str, **attributes: int | list[int]) -> str:
        nodes.append(helper.make_node(op, inputs, [name], name, None, None, None, **attributes))
        return name

    def conv(x: str, name: str, channels: int, filters: int, kernel: int, stride: int = 1) -> str:
        inputs = [x, weight(f"{name}.weight", filters, channels, kernel, kernel)]
        x = add("Conv", inputs, name, strides=[stride] * 2, pads=[kernel // 2] * 4)
        norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
        keys = ("weight", "bias", "running_mean", "running_var")
        return add("BatchNormalization", [x, *(weight(f"{norm}.{k}", filters) for k in keys)], norm)

    def relu(x: str) -> str:
        return add("Relu", [x], f"{x}.relu")

    x = relu(conv("input", "conv1", 3, 64, 7, 2))
    x = add("MaxPool", [x], "maxpool", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = 64
    for stage, blocks in enumerate(BLOCKS[depth]):
        width = 64 << stage
        filters = width if depth == 18 else 4 * width
        for block in range(blocks):
            name = f"layer{stage + 1}.{block}"
            stride = 2 if stage > 0 and block == 0 else 1
            if depth == 18:
                y = relu(conv(x, f"{name}.conv1", channels, width, 3, stride))
                y = conv(y, f"{name}.conv2", width, width, 3)
            else:
                y = relu(conv(x, f"{name}.conv1", channels, width, 1))
                y = relu(conv(y, f"{name}.conv2", width, width, 3, stride))
                y = conv(y, f"{name}.conv3", width, filters, 1)
            if channels != filters:
                x = conv(x, f"{name}.downsample.0", channels, filters, 1, stride)
            x = relu(add("Add", [y, x], f"{name}.add"))
            channels = filters
    x = add("Flatten", [add("GlobalAveragePool", [x], "global_pool")], "flatten")
    head = [weight("fc.weight", 1000, channels), weight("fc.bias", 1000)]
    add("Gemm", [x, *head], "logits", transB=1)

    graph = helper.make_graph(
        nodes,
        f"resnet{depth}",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["batch", 3, 224, 224])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 1000])],
        weights,
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def fetch(cache: Path, depth: int = 50) -> Path:
    """Returns the pretrained model's file, or a seeded model's if the hub cannot be reached."""
    path = cache / f"models/resnet{depth}.onnx"
    repository = f"timm/resnet{depth}.a1_in1k"
    if path.exists():
        return path
    try:
        checkpoint = hf_hub_download(repository, "model.safetensors")
    except OSError as error:
        print(f"Cannot fetch {repository}, so the weights are seeded: {error}", file=sys.stderr)
        path = path.with_stem(f"{path.stem}_seeded")
        model = build(seeded_parameters(), depth)
    else:
        tensors = safetensors.numpy.load_file(checkpoint)
        model = build(lambda name, shape: tensors[name].reshape(shape), depth)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_bytes(model.SerializeToString())
    return partial.replace(path)

"""Image classifiers as ONNX files without their weights, for `--no_weights`.

Batch norms are folded, and the operators are those that PyTorch's exporter writes.
"""

from collections.abc import Callable
from functools import partial
from math import prod
from pathlib import Path

from onnx import TensorProto

from examples.onnx_writer import OnnxWriter

CLASSES = 1000


class Net(OnnxWriter):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.side = side
        self.channels = {"input": 3}
        self.weight_bytes = 0

    def weight(self, *shape: int) -> str:
        tensor = TensorProto(name=f"weight_{len(self.constants)}", dims=shape)
        tensor.data_type, tensor.data_location = TensorProto.FLOAT, TensorProto.EXTERNAL
        place = {"location": "absent.data", "offset": self.weight_bytes, "length": 4 * prod(shape)}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.weight_bytes += 4 * prod(shape)
        self.constants.append(tensor)
        return str(tensor.name)

    def having(self, channels: int, x: str) -> str:
        self.channels[x] = channels
        return x

    def relu(self, x: str) -> str:
        return self.having(self.channels[x], self("Relu", x))

    def conv(
        self, x: str, filters: int, kernel: int = 1, stride: int = 1, pad: int = 0, groups: int = 1
    ) -> str:
        weights = self.weight(filters, self.channels[x] // groups, kernel, kernel)
        window = {"strides": [stride] * 2, "pads": [pad] * 4}
        y = self("Conv", x, weights, self.weight(filters), name="", group=groups, **window)
        return self.having(filters, y)

    def pool(self, x: str, kernel: int, pad: int = 0, ceil_mode: int = 0) -> str:
        window = {"kernel_shape": [kernel] * 2, "strides": [2, 2], "pads": [pad] * 4}
        y = self("MaxPool", x, name="", ceil_mode=ceil_mode, **window)
        return self.having(self.channels[x], y)

    def dense(self, x: str, depth: int, width: int) -> str:
        return self("Gemm", x, self.weight(width, depth), self.weight(width), transB=1)

    def pooled_head(self, x: str) -> str:
        return self.dense(self("Flatten", self("GlobalAveragePool", x)), self.channels[x], CLASSES)

    def dense_head(self, x: str, pixels: int) -> str:
        x = self("Relu", self.dense(self("Flatten", x), self.channels[x] * pixels, 4096))
        return self.dense(self("Relu", self.dense(x, 4096, 4096)), 4096, CLASSES)


def alexnet(net: Net) -> str:
    x = net.pool(net.relu(net.conv("input", 64, 11, 4, 2)), 3)
    x = net.pool(net.relu(net.conv(x, 192, 5, 1, 2)), 3)
    for filters in (384, 256, 256):
        x = net.relu(net.conv(x, filters, 3, 1, 1))
    return net.dense_head(net.pool(x, 3), 36)


def vgg16(net: Net) -> str:
    x = "input"
    for filters, layers in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(layers):
            x = net.relu(net.conv(x, filters, 3, 1, 1))
        x = net.pool(x, 2)
    return net.dense_head(x, 49)


def resnet(blocks: tuple[int, ...], bottleneck_width: int, net: Net) -> str:
    """A width of 0 gives the plain blocks of the smaller networks."""
    x = net.pool(net.relu(net.conv("input", 64, 7, 2, 3)), 3, 1)
    for stage, count in enumerate(blocks):
        filters = (256 if bottleneck_width else 64) << stage
        for block in range(count):
            stride = 2 if stage > 0 and block == 0 else 1
            if width := bottleneck_width << stage:
                y = net.relu(net.conv(net.relu(net.conv(x, width)), width, 3, stride, 1))
                y = net.conv(y, filters)
            else:
                y = net.conv(net.relu(net.conv(x, filters, 3, stride, 1)), filters, 3, 1, 1)
            if stride > 1 or net.channels[x] != filters:
                x = net.conv(x, filters, 1, stride)
            x = net.relu(net.having(filters, net("Add", y, x)))
    return net.pooled_head(x)


def mobilenet_v1(net: Net) -> str:
    x = net.relu(net.conv("input", 32, 3, 2, 1))
    for filters in (64, 128, 128, 256, 256, *[512] * 6, 1024, 1024):
        depth = net.channels[x]
        stride = 2 if filters > depth > 32 else 1
        x = net.relu(net.conv(net.relu(net.conv(x, depth, 3, stride, 1, depth)), filters))
    return net.pooled_head(x)


def squeezenet(net: Net) -> str:
    x = net.relu(net.conv("input", 64, 3, 2))
    for stage in ((16, 16), (32, 32), (48, 48, 64, 64)):
        x = net.pool(x, 3, ceil_mode=1)
        for width in stage:
            x = net.relu(net.conv(x, width))
            sides = [net.relu(net.conv(x, 4 * width, k, 1, k // 2)) for k in (1, 3)]
            x = net.having(8 * width, net("Concat", *sides, axis=1))
    return net("Flatten", net("GlobalAveragePool", net.relu(net.conv(x, CLASSES))))


def vit_base(patch: int, net: Net) -> str:
    width, heads, tokens = 768, 12, (net.side // patch) ** 2 + 1

    def linear(x: str, depth: int, columns: int) -> str:
        return net("Add", net.weight(columns), net("MatMul", x, net.weight(depth, columns)))

    def norm(x: str) -> str:
        return net("LayerNormalization", x, net.weight(width), net.weight(width), epsilon=1e-6)

    x = net("Reshape", net.conv("input", width, patch, patch), [0, width, -1])
    batch = net("Concat", net("Shape", "input", end=1), [1, 1], axis=0)
    first = net("Expand", net.weight(1, 1, width), batch)
    x = net("Concat", first, net("Transpose", x, perm=[0, 2, 1]), axis=1)
    x = net("Add", x, net.weight(1, tokens, width))
    for _ in range(12):
        qkv = net("Reshape", linear(norm(x), width, 3 * width), [0, 0, 3, heads, -1])
        qkv = net("Transpose", qkv, perm=[2, 0, 3, 1, 4])
        q, k, v = (net("Gather", qkv, i) for i in range(3))
        scores = net("MatMul", q, net("Transpose", k, perm=[0, 1, 3, 2]))
        y = net("MatMul", net("Softmax", net("Mul", scores, (width // heads) ** -0.5)), v)
        y = net("Reshape", net("Transpose", y, perm=[0, 2, 1, 3]), [0, 0, width])
        x = net("Add", x, linear(y, width, width))
        y = linear(norm(x), width, 4 * width)
        y = net("Mul", net("Mul", y, net("Add", net("Erf", net("Div", y, 2**0.5)), 1.0)), 0.5)
        x = net("Add", x, linear(y, 4 * width, width))
    return net.dense(net("Gather", norm(x), 0, axis=1), width, CLASSES)


MODELS: dict[str, Callable[[Net], str]] = {
    "AlexNet": alexnet,
    "VGG-16": vgg16,
    "ResNet-34": partial(resnet, (3, 4, 6, 3), 0),
    "ResNet-152": partial(resnet, (3, 8, 36, 3), 64),
    "Wide ResNet-101-2": partial(resnet, (3, 4, 23, 3), 128),
    "MobileNetV1": mobilenet_v1,
    "SqueezeNet 1.1": squeezenet,
    "ViT-B/8": partial(vit_base, 8),
    "ViT-B/16": partial(vit_base, 16),
    "ViT-B/32": partial(vit_base, 32),
}


def write(name: str, batch: int, side: int, path: Path) -> None:
    net = Net(side)
    logits = MODELS[name](net)
    image: list[int | str] = [batch, 3, side, side]
    net.save(
        path, [("input", TensorProto.FLOAT, image)], [(logits, TensorProto.FLOAT, [batch, CLASSES])]
    )

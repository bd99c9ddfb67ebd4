"""ONNX's operators for signals, sampling, sequences and bits, and its rarer types."""

import numpy as np
import onnx
from onnx import helper

from tests.differential.graph import (
    BOOL,
    F32,
    I32,
    I64,
    INTEGERS,
    Rejected,
    onnx_type,
    step,
)

CODES = tuple(map(np.dtype, ["i1", "u1", "i2", "u2", "u4", "u8"]))


@step(1)
def angle(g):
    op = g.r.choice(["Atan", "Asin", "Acos"])
    x = g.pick([F32], exact=op != "Atan")
    g.op(op, x)


@step(2)
def bits(g):
    x = g.pick([g.r.choice(CODES + INTEGERS)])
    op = g.r.choice(["BitwiseAnd", "BitwiseOr", "BitwiseXor", "BitwiseNot", "BitShift"])
    if op == "BitShift":
        count = g.either(g.np.integers(0, x.dtype.itemsize * 8, x.shape[-1:]), x.dtype)
        return g.op(op, x, count, direction=g.r.choice(["LEFT", "RIGHT"]))
    g.op(op, x, None if op == "BitwiseNot" else g.partner(x))


@step(3)
def rare_types(g):
    x = g.pick([g.r.choice(CODES)])
    op = g.r.choice(
        [
            "Add",
            "Sub",
            "Mul",
            "Max",
            "Min",
            "Equal",
            "Less",
            "Greater",
            "Cast",
            "Abs",
            "Div",
            "Mod",
            "Transpose",
        ]
    )
    if op == "Cast":
        return g.op(op, x, to=onnx_type(g.r.choice([*CODES, F32, I32, I64, BOOL])), exact=True)
    if op in ("Div", "Mod"):
        return g.op(op, x, g.either(g.np.integers(1, 100, x.shape[-1:]), x.dtype))
    g.op(op, x, None if op in ("Abs", "Transpose") else g.partner(x))


@step(2)
def stored_codes(g):
    x = g.finite(ranks=range(1, 4), exact=True)
    code = g.r.choice(["INT4", "UINT4", "INT8", "UINT16", "INT16", "FLOAT8E4M3FN", "FLOAT8E5M2"])
    axis, block = g.axis(x), g.r.choice([0, 2, 16])
    shape = x.shape if block else [x.shape[axis]]
    if block:
        shape[axis] = -(-shape[axis] // block)
    scale, options = (
        g.either(2.0 ** g.np.integers(-6, 2, shape), F32),
        {"axis": axis, "block_size": block},
    )
    result = g.value(0)
    codes, to = "c" + result.name, getattr(onnx.TensorProto, code)
    nodes = [
        helper.make_node(
            "QuantizeLinear", [x.name, scale.name], [codes], output_dtype=to, **options
        ),
        helper.make_node("DequantizeLinear", [codes, scale.name], [result.name], **options),
    ]
    g.chain(nodes, result)


@step(2)
def signal(g):
    op = g.r.choice(
        ["DFT", "DFT", "STFT", "HannWindow", "HammingWindow", "BlackmanWindow", "MelWeightMatrix"]
    )
    n = g.r.choice([4, 7, 16, 30, 64])
    if op.endswith("Window"):
        return g.op(op, g.either(n), periodic=g.flag())
    if op == "MelWeightMatrix":
        sizes = [g.const(size) for size in (g.r.choice([3, 8]), 2 * n, 8192)]
        return g.op(op, *sizes, g.const(g.r.choice([0, 100]), F32), g.const(4000, F32))
    parts = g.r.choice([1, 1, 2])
    onesided = g.flag() if parts == 1 else 0
    if op == "STFT":
        x, window = g.fresh([2, n * 3 + g.r.randint(0, 9), 1]), g.maybe(g.weight([n], F32))
        return g.op(op, x, g.const(g.r.randint(1, n)), window, g.const(n), onesided=onesided)
    x, axis = g.fresh([2, g.r.choice([3, 8]), n, parts]), g.r.choice([1, 2, -2])
    length, options = (
        g.maybe(g.const(g.r.choice([5, 8, 40]))),
        {"onesided": onesided, "inverse": 0 if onesided else g.flag()},
    )
    if g.opset < 20:
        return g.op(op, x, length, axis=axis, **options)
    g.op(op, x, length, g.const(axis), **options)


@step(3)
def sample(g):
    x = g.finite(ranks=[4])
    op = g.r.choice(
        ["GridSample", "GridSample", "RoiAlign", "RoiAlign", "AffineGrid", "DeformConv"]
    )
    batch, channels, height, width = x.shape
    if op == "AffineGrid":
        size = g.const([2, 1, g.r.randint(2, 9), g.r.randint(2, 9)])
        return g.op(op, g.fresh([2, 2, 3]), size, align_corners=g.flag())
    if op == "GridSample":
        modes = ["linear", "cubic"] if g.opset >= 20 else ["bilinear", "bicubic"]
        padding = g.r.choice(["zeros", "border", "reflection"])
        if min(height, width) < 2:
            raise Rejected  # There is nothing to reflect between.
        options = {"mode": g.r.choice([*modes, "nearest"]), "padding_mode": padding}
        return g.op(op, x, g.fresh([batch, 3, 5, 2]), align_corners=g.flag(), **options)
    if op == "DeformConv":
        grid = [max(height - 1, 1), max(width - 1, 1)]
        offsets, mask = g.fresh([batch, 8, *grid]), g.maybe(g.fresh([batch, 4, *grid]))
        return g.op(op, x, g.weight([3, channels, 2, 2], F32), offsets, g.weight([3], F32), mask)
    corners = np.sort(g.np.uniform(-2, 2 * min(max(height, width), 20), [4, 2, 2]), 1).reshape(4, 4)
    options = {"output_height": 2, "output_width": 3, "sampling_ratio": g.r.choice([0, 1, 2])}
    options |= {"spatial_scale": 0.5, "mode": g.r.choice(["avg", "max"])}
    g.op(op, x, g.either(corners, F32, 0.7), g.either(g.np.integers(0, batch, 4)), **options)


@step(3)
def rearrange(g):
    op = g.r.choice(
        ["EyeLike", "Hardmax", "ReverseSequence", "Compress", "CenterCropPad", "Unique", "NonZero"]
    )
    x = g.finite([F32, I64], [2] if op == "EyeLike" else range(2, 5), exact=True)
    axis = g.axis(x)
    if op == "ReverseSequence":
        time = g.flag()
        lengths = g.either(g.np.integers(1, x.shape[time] + 1, x.shape[1 - time]))
        return g.op(op, x, lengths, time_axis=time, batch_axis=1 - time, exact=True)
    if op == "Compress":
        return g.op(op, x, g.weight([x.shape[axis]], BOOL), axis=axis, exact=True)
    if op == "CenterCropPad":
        return g.op(op, x, g.const([g.r.randint(1, 9)]), axes=[axis], exact=True)
    options = {
        "EyeLike": {"k": g.r.randint(-2, 2)},
        "Hardmax": {"axis": axis},
        "Unique": {"sorted": g.flag(), "outputs": 4},
    }
    g.op(op, x, exact=True, **options.get(op, {}))


@step(1)
def columns(g):
    if g.r.random() < 0.3:
        n = g.r.randint(1, 5)
        return g.op("Det", g.fresh([3, n, n]))
    options = {"strides": [g.r.randint(1, 2), 1], "pads": [g.flag(), 0, 1, g.flag()]}
    blocks = ((4 + options["pads"][0]) // options["strides"][0] + 1) * (4 + options["pads"][3])
    g.op("Col2Im", g.fresh([2, 12, blocks]), g.const([5, 6]), g.const([2, 3]), **options)


@step(1)
def loss(g):
    op = g.r.choice(["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"])
    x = g.finite(ranks=[2, 3, 4])
    labels = g.either(g.np.integers(0, x.shape[1], x.shape[:1] + x.shape[2:]), fed=0.7)
    weights = g.maybe(g.const(g.np.uniform(0.5, 2, x.shape[1]), F32))
    g.op(op, x, labels, weights, reduction=g.r.choice(["none", "sum", "mean"]))


@step(1)
def ranges(g):
    dtype = g.r.choice([F32, I32, I64])
    start, delta = g.r.randint(-9, 9), g.r.choice([-3, 1, 2])
    bounds = (start, start + delta * g.r.choice([0, 5, 3000]) + 1, delta)
    g.op("Range", *(g.either(x, dtype, 0.6) for x in bounds), exact=True)


@step(2)
def rnn(g):
    steps, batch, width, hidden = g.r.choice([1, 3, 40]), g.r.randint(1, 3), 4, g.r.choice([2, 17])
    direction = g.r.choice(["forward", "reverse", "bidirectional"])
    ways = 2 if direction == "bidirectional" else 1
    weights = [g.const(g.array([ways, hidden, n], F32, "normal") / 8, F32) for n in (width, hidden)]
    lengths = g.maybe(g.either(g.np.integers(1, steps + 1, batch), I32))
    rest = [
        g.maybe(g.weight([ways, 2 * hidden], F32)),
        lengths,
        g.maybe(g.fresh([ways, batch, hidden])),
    ]
    g.op(
        "RNN",
        g.fresh([steps, batch, width]),
        *weights,
        *rest,
        hidden_size=hidden,
        direction=direction,
        outputs=2,
    )


@step(2)
def scan(g):
    x = g.finite([F32, I64], range(1, 4))
    axis, tag = g.axis(x), f"s{len(g.values)}_"
    if x.shape[axis] > 70:
        raise Rejected
    shape = np.take(x.data, 0, axis).shape
    a, b, c, d = (
        helper.make_tensor_value_info(tag + n, onnx_type(x.dtype), [None] * len(shape))
        for n in "abcd"
    )
    nodes = [
        helper.make_node(op, [a.name, b.name], [to.name]) for op, to in (("Add", c), ("Sub", d))
    ]
    options = {"scan_input_axes": [axis], "scan_output_axes": [g.axis(x)]}
    options |= {"scan_input_directions": [g.flag()], "scan_output_directions": [g.flag()]}
    body = helper.make_graph(nodes, tag, [a, b], [c, d])
    g.op("Scan", g.weight(shape, x.dtype), x, body=body, num_scan_inputs=1, outputs=2, **options)


@step(2)
def sequence(g):
    x, result, node = g.finite([F32, I64], range(1, 4)), g.value(0), helper.make_node
    axis, names = g.axis(x), [f"q{i}{result.name}" for i in range(3)]
    if x.shape[axis] < 9 and g.flag():
        nodes = [node("SplitToSequence", [x.name], names[:1], axis=axis)]
        other = g.weight(np.take(x.data, [0], axis).shape, x.dtype)
    else:
        other = g.weight(x.shape, x.dtype)
        nodes = [node("SequenceConstruct", [x.name, other.name, x.name], names[:1])]

    def place():
        return [g.const(g.r.choice([0, 1, -1])).name] * g.flag()

    nodes.append(node("SequenceInsert", [names[0], other.name, *place()], names[1:2]))
    nodes.append(node("SequenceErase", [names[1], *place()], names[2:]))
    ends = [
        node("ConcatFromSequence", names[2:], [result.name], axis=axis, new_axis=g.flag()),
        node("SequenceAt", [names[2], g.const(g.r.choice([0, -1])).name], [result.name]),
        node("SequenceLength", names[1:2], [result.name]),
    ]
    g.chain([*nodes, g.r.choice(ends)], result)


@step(1)
def cache(g):
    batch, room, new = g.r.randint(1, 3), g.r.choice([5, 40]), g.r.randint(1, 4)
    mode = g.r.choice(["linear", "circular"])
    places = g.either(
        g.np.integers(0, room - new + 1 if mode == "linear" else 2 * room, batch), fed=0.7
    )
    past, update = (g.fresh([batch, 2, n, 9]) for n in (room, new))
    g.op("TensorScatter", past, update, g.maybe(places), mode=mode, exact=True)

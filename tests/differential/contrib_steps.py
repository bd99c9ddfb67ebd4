"""The operators that onnxruntime's quantiser, optimisers and model builder write."""

import numpy as np

from tests.differential.graph import (
    BOOL,
    F32,
    I8,
    I32,
    U8,
    Rejected,
    step,
)


def scale_and_zero(g, code):
    """A power of two, so that only the last rounding is inexact."""
    zero = g.r.choice([0, 5, 127 if code == U8 else -20])
    return [g.const(g.r.choice([0.03125, 0.125]), F32), g.const(zero, code)]


def small_codes(g, shape, code=I8):
    """With larger weights, onnxruntime's sums saturate."""
    return g.const(g.np.integers(-60 * (code == I8), 60, shape), code)


@step(2)
def gelu(g):
    op = g.r.choice(["Gelu", "FastGelu", "BiasGelu", "QuickGelu"])
    x = g.finite(ranks=range(1, 5))
    bias = g.weight(x.shape[-1:], F32)
    g.contrib(op, x, {"FastGelu": g.maybe(bias), "BiasGelu": bias}.get(op))


@step(2)
def skip_norm(g):
    x = g.finite(ranks=[3])

    def row():
        return g.weight(x.shape[-1:], F32)

    op = g.r.choice(["SkipLayerNormalization", "SkipSimplifiedLayerNormalization", None])
    if op is None:
        return g.op("SimplifiedLayerNormalization", x, row(), axis=-1, epsilon=1e-3)
    if abs(x.data).max() > 20:
        raise Rejected  # onnxruntime's variance cancels.
    beta = [g.maybe(row())] * (op == "SkipLayerNormalization")
    g.contrib(op, x, g.op("Tanh", x), row(), *beta, g.maybe(row()), epsilon=1e-3)


@step(1)
def embedding(g):
    batch, length, width = g.r.randint(1, 3), g.r.randint(1, 9), g.r.choice([8, 33])

    def ids(n):
        return g.value(g.np.integers(0, n, [batch, length], I32))

    tables = [g.weight([n, width], F32) for n in (20, 12, 2)]
    mask = g.value((np.arange(length) < g.np.integers(1, length + 1, [batch, 1])).astype(I32))
    rest = [g.weight([width], F32), g.weight([width], F32), mask, g.maybe(ids(12))]
    g.contrib("EmbedLayerNormalization", ids(20), ids(2), *tables, *rest, outputs=g.r.randint(2, 3))


@step(2)
def fused_product(g):
    op = g.r.choice(["FusedConv", "FusedMatMul", "FusedGemm"])
    x, n = (
        g.finite(ranks={"FusedConv": [4], "FusedGemm": [2]}.get(op, [2, 3, 4])),
        g.r.choice([3, 17]),
    )
    activation = g.r.choice(["Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid"])
    numbers = {"LeakyRelu": [0.1], "HardSigmoid": [0.2, 0.5]}.get(activation)
    if op == "FusedConv":
        added = g.maybe(g.fresh([x.shape[0], n, *x.shape[2:]]))
        rest = [g.weight([n, x.shape[1], 1, 3], F32), g.weight([n], F32), added]
        return g.contrib(
            op, x, *rest, pads=[0, 1, 0, 1], activation=activation, activation_params=numbers
        )
    flips = {"transA": g.flag(), "transB": g.flag(), "alpha": g.r.choice([1.0, 0.25])}
    w = g.weight([x.shape[-1 - flips["transA"]], n][:: 1 - 2 * flips["transB"]], F32)
    if op == "FusedMatMul":
        return g.contrib(op, x, w, **flips)
    named = dict(zip(["activation_alpha", "activation_beta"], numbers or [], strict=False))
    g.contrib(op, x, w, g.weight([n], F32), activation=activation, **flips, **named)


@step(4)
def qlinear(g):
    op = g.r.choice(
        [
            "Add",
            "Mul",
            "Sigmoid",
            "LeakyRelu",
            "Softmax",
            "GlobalAveragePool",
            "AveragePool",
            "Concat",
            "Where",
            "ReduceMean",
        ]
    )
    code = g.r.choice([U8, I8])
    x = g.pick([code], [4] if "Pool" in op else range(1, 5))
    given, wanted = [x, *scale_and_zero(g, code)], scale_and_zero(g, code)
    if not x.data.size:
        raise Rejected
    other = [
        g.partner(x) if op in ("Add", "Mul") else g.weight(x.shape, code),
        *scale_and_zero(g, code),
    ]
    inputs = {
        "Add": given + other + wanted,
        "Mul": given + other + wanted,
        "Concat": wanted + given + other,
        "Where": [g.weight(x.shape, BOOL), *given, *other, *wanted],
        "Softmax": [*given, g.const(1 / 256, F32), g.const(0 if code == U8 else -128, code)],
    }
    options = {
        "LeakyRelu": {"alpha": 0.25},
        "Softmax": {"axis": g.axis(x), "opset": 13},
        "GlobalAveragePool": {"channels_last": g.flag()},
        "AveragePool": {"kernel_shape": [1, 2], "pads": [0, 1, 0, 0], "channels_last": g.flag()},
        "Concat": {"axis": g.axis(x)},
        "ReduceMean": {"axes": g.axes(x), "keepdims": g.flag()},
    }
    g.loosely(g.contrib("QLinear" + op, *inputs.get(op, given + wanted), **options.get(op, {})))


@step(3)
def integer_product(g):
    op = g.r.choice(
        ["QGemm", "MatMulIntegerToFloat", "DynamicQuantizeMatMul", "QLinearMatMul", "QLinearConv"]
    )
    ranks, n = {"QGemm": [2], "QLinearConv": [4]}.get(op, [2, 3]), g.r.choice([1, 5, 40])
    x = g.finite([F32 if op == "DynamicQuantizeMatMul" else U8], ranks, exact=True)
    scale, zero = scale_and_zero(g, U8)
    w = small_codes(g, [n, x.shape[1], 1, 3] if op == "QLinearConv" else [x.shape[-1], n])
    each = g.r.choice([[], [n]])
    scales, zeros = (
        g.const(2.0 ** g.np.integers(-9, -6, each), F32),
        g.const(np.full(each, g.r.choice([0, 3])), I8),
    )
    bias, sums = g.maybe(g.weight([n], F32)), g.maybe(g.const(g.np.integers(-999, 999, n), I32))
    both, wanted = [x, scale, zero, w, scales, zeros], scale_and_zero(g, U8)
    if op == "MatMulIntegerToFloat":
        g.contrib(op, x, w, scale, scales, zero, zeros, bias)
    elif op == "DynamicQuantizeMatMul":
        g.contrib(op, x, w, scales, zeros, bias)
    elif op == "QGemm":
        g.contrib(op, *both, sums, *wanted * g.flag())
    elif op == "QLinearConv":
        g.op(op, *both, *wanted, sums, pads=[0, 1, 0, 1])
    else:
        g.op(op, *both, *wanted)


@step(2)
def packed_weights(g):
    bits, block, n = g.r.choice([4, 4, 8]), g.r.choice([16, 32]), g.r.choice([1, 6, 33])
    if g.r.random() < 0.3:
        table, scales = (
            g.const(g.array([9, 2 * block * bits // 8], U8), U8),
            g.const(g.np.random([9, 2]), F32),
        )
        zeros = g.maybe(g.const(g.array([9, 2 * bits // 8], U8), U8))
        ids = g.value(g.np.integers(0, 9, [2, 3]))
        return g.contrib(
            "GatherBlockQuantized", table, ids, scales, zeros, bits=bits, block_size=block
        )
    x = g.finite(ranks=[2, 3])
    blocks = -(-x.shape[-1] // block)
    codes, scales = (
        g.const(g.array([n, blocks, block * bits // 8], U8), U8),
        g.const(g.np.random([n, blocks]) / 9, F32),
    )
    zeros = g.maybe(g.const(g.array([n, -(-blocks * bits // 8)], U8), U8))
    options = {"K": x.shape[-1], "N": n, "bits": bits, "block_size": block}
    g.contrib(
        "MatMulNBits",
        x,
        codes,
        scales,
        zeros,
        None,
        g.maybe(g.const(g.np.random(n), F32)),
        **options,
    )


def padding_mask(g, batch, length):
    lengths = g.np.integers(1, length + 1, batch)
    return g.maybe(
        g.value(np.asarray(g.r.choice([lengths, np.arange(length) < lengths[:, None]]), I32))
    )


@step(3)
def heads(g):
    batch, length, count, size = (
        g.r.randint(1, 2),
        g.r.choice([1, 5, 33]),
        g.r.randint(1, 3),
        g.r.choice([8, 16]),
    )
    width, before = count * size, g.r.choice([0, 0, 4])
    x, bias = g.fresh([batch, length, width]), g.const(g.np.random(3 * width), F32)
    mask = padding_mask(g, batch, before + length)
    added = g.maybe(g.fresh([g.r.choice([1, batch]), count, length, before + length]))
    options = {"num_heads": count, "unidirectional": g.flag()} | g.r.choice([{}, {"scale": 0.125}])
    if g.flag():
        w = g.const(g.array([width, 3 * width], F32, "normal") / 8, F32)
        past = g.fresh([2, batch, count, before, size]) if before else None
        return g.contrib(
            "Attention",
            x,
            w,
            bias,
            mask,
            past,
            None if before else added,
            outputs=1 + bool(before),
            **options,
        )
    past = [g.fresh([batch, count, before, size]) for _ in range(2 * bool(before))]
    rest = [g.fresh(x.shape), g.fresh(x.shape), g.maybe(bias), mask, added, *past]
    g.contrib("MultiHeadAttention", x, *rest, outputs=1 + len(past), **options)


def angles(g, size):
    turns = g.np.uniform(0, 6, [64, size // 2])
    return [g.const(np.cos(turns), F32), g.const(np.sin(turns), F32)]


@step(3)
def grouped_heads(g):
    groups, size, before = g.r.randint(1, 2), g.r.choice([16, 32]), g.r.choice([0, 3, 20])
    count, length = groups * g.r.randint(1, 3), g.r.choice([1, 1, 6])
    batch = 1 if before and length > 1 else g.r.randint(1, 2)
    widths = [n * size for n in (count, groups, groups)]
    given = (
        [g.fresh([batch, length, n]) for n in widths]
        if g.flag()
        else [g.fresh([batch, length, sum(widths)]), None, None]
    )
    past = [g.fresh([batch, groups, before, size]) if before else None for _ in range(2)]
    total, rotates = before + length, g.flag()
    lengths = [g.value(np.full(batch, total - 1, I32)), g.value(np.asarray(total, I32))]
    options = {
        "num_heads": count,
        "kv_num_heads": groups,
        "do_rotary": rotates,
        "rotary_interleaved": g.flag(),
    }
    options |= g.r.choice([{}, {}, {"softcap": 2.0}, {"local_window_size": 3}, {"scale": 0.125}])
    g.contrib(
        "GroupQueryAttention",
        *given,
        *past,
        *lengths,
        *angles(g, size) * rotates,
        outputs=3,
        **options,
    )


@step(1)
def rotary(g):
    batch, length, count, size = (
        g.r.randint(1, 2),
        g.r.choice([1, 7]),
        g.r.randint(1, 3),
        g.r.choice([8, 32]),
    )
    x = g.fresh(g.r.choice([[batch, length, count * size], [batch, count, length, size]]))
    places = g.value(g.np.integers(0, 50, g.r.choice([[1], [batch, length]])))
    turned = g.r.choice([size, size // 2])
    options = {"num_heads": count, "rotary_embedding_dim": turned, "interleaved": g.flag()}
    g.contrib("RotaryEmbedding", x, places, *angles(g, turned), **options)

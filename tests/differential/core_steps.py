"""The operators that most exported models are made of."""

import numpy as np
from onnx import helper

from tests.differential.graph import (
    BOOL,
    F16,
    F32,
    FLOATS,
    I8,
    I32,
    I64,
    INTEGERS,
    SIZES,
    U8,
    Rejected,
    onnx_type,
    step,
)


@step(5)
def smooth(g):
    op = g.r.choice(
        [
            "Erf",
            "Exp",
            "Tanh",
            "Sigmoid",
            "Sin",
            "Cos",
            "Softplus",
            "Softsign",
            "Elu",
            "Selu",
            "Celu",
            "HardSigmoid",
            "HardSwish",
            "Mish",
            "Gelu",
            "LeakyRelu",
            "LeakyRelu",
            "Asinh",
            "Sinh",
            "Cosh",
            "Sqrt",
            "Log",
            "Reciprocal",
            "Tan",
            "Acosh",
            "Atanh",
        ]
    )
    x = g.pick(FLOATS, exact=op in ("Sqrt", "Log", "Reciprocal", "Tan", "Acosh", "Atanh"))
    tuned = op in ("Elu", "Selu", "Celu", "HardSigmoid", "LeakyRelu")
    g.op(op, x, **({"alpha": g.r.choice([0.1, 0.5, 2.0])} if tuned else {}))


@step(4)
def piecewise(g):
    op = g.r.choice(["Abs", "Neg", "Relu", "Relu", "Identity", "Clip"])
    x = g.pick()
    bounds = [g.r.choice([None, g.either(b, x.dtype)]) for b in (g.r.choice([1, 0, 3]), 2)]
    g.op(op, x, *(bounds if op == "Clip" else []), exact=True)


@step(3)
def stepwise(g):
    op = g.r.choice(
        [
            "Floor",
            "Ceil",
            "Round",
            "Sign",
            "IsNaN",
            "IsInf",
            "ThresholdedRelu",
            "Shrink",
            "Cast",
            "Cast",
        ]
    )
    x = g.pick(exact=True)
    if op != "Cast":
        return g.op(op, x, exact=True)
    to = g.r.choice([F32, F32, F16, I32, I64, BOOL, I8, U8])
    limits = np.iinfo(to) if x.dtype in FLOATS and to.kind in "iu" else None
    if limits and not np.all((x.data >= limits.min) & (x.data < limits.max)):
        raise Rejected  # ONNX leaves it open.
    g.op(op, x, to=onnx_type(to), exact=to != F16)


@step(9)
def binary(g):
    op = g.r.choice(
        [
            "Add",
            "Add",
            "Sub",
            "Mul",
            "Mul",
            "Div",
            "Max",
            "Min",
            "Sum",
            "Mean",
            "PRelu",
            "Pow",
            "Mod",
        ]
    )
    x = g.pick(FLOATS + INTEGERS, exact=op == "Mod")
    y = g.partner(x, exact=op in ("Div", "Mod"))
    if op in ("Div", "Mod") and x.dtype in INTEGERS and np.isin(y.data, [0, -1]).any():
        y = g.const(g.r.choice([3, -7, 1000]), x.dtype)
    if op == "Pow":
        if x.dtype in INTEGERS and np.abs(x.data).max(initial=0) > 1000:
            raise Rejected  # onnxruntime goes through doubles.
        y = g.either(g.r.choice([2, 3, 1, 0, 4]), x.dtype)
    if op == "PRelu" and np.broadcast_shapes(x.shape, y.shape) != x.data.shape:
        raise Rejected
    if op == "Mod":
        return g.op(op, x, y, fmod=int(x.dtype in FLOATS or g.r.random() < 0.3), exact=True)
    operands = [x, y] if op in ("Div", "PRelu", "Pow") else g.r.sample([x, y], 2)
    g.op(op, *operands, exact=op in ("Max", "Min"))


@step(3)
def select(g):
    x = g.pick(FLOATS + INTEGERS, exact=True)
    comparison = g.r.choice(["Equal", "Less", "Greater", "LessOrEqual", "GreaterOrEqual"])
    test = g.op(comparison, x, g.partner(x, exact=True))
    if g.r.random() < 0.3:
        test = g.op(g.r.choice(["And", "Or", "Xor"]), g.op("Not", test), g.partner(test))
    g.op("Where", test, *g.r.sample([x, g.partner(test, x.dtype)], 2), exact=True)


@step(5)
def reduce(g):
    kind = g.r.choice(
        ["Sum", "Sum", "Mean", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp"]
    )
    x = g.pick(FLOATS + (INTEGERS if kind in ("Sum", "Max", "Min", "L1") else ()), range(1, 7))
    if x.dtype in INTEGERS and np.abs(x.data.astype(float)).sum() > np.iinfo(x.dtype).max / 2048:
        kind = "Max"  # onnxruntime sums in doubles, and saturates.
    axes, options = g.axes(x), {"keepdims": g.r.randint(0, 1), "exact": kind in ("Max", "Min")}
    if g.opset >= 18 or kind == "Sum":
        return g.op("Reduce" + kind, x, g.r.choice([g.const(axes)] * 5 + [None]), **options)
    g.op("Reduce" + kind, x, axes=axes, **options)


@step(3)
def search(g):
    x = g.pick(FLOATS + INTEGERS, range(1, 7), exact=True)
    op, axis, flag = g.r.choice(["ArgMax", "ArgMin", "TopK", "NonZero"]), g.axis(x), g.r.randint
    if np.isnan(x.data).any() or not x.data.size:
        raise Rejected  # ONNX leaves the order open.
    if op == "TopK":
        k = g.const([flag(1, x.shape[axis])])
        return g.op(op, x, k, axis=axis, largest=flag(0, 1), outputs=2, exact=True)
    options = {"axis": axis, "keepdims": flag(0, 1), "select_last_index": flag(0, 1)}
    g.op(op, x, **({} if op == "NonZero" else options))


@step(4)
def normalize(g):
    op = g.r.choice(
        [
            "Softmax",
            "Softmax",
            "LogSoftmax",
            "LpNormalization",
            "LayerNormalization",
            "RMSNormalization",
            "CumSum",
            "InstanceNormalization",
            "BatchNormalization",
            "GroupNormalization",
            "LRN",
            "GlobalAveragePool",
            "GlobalMaxPool",
        ]
    )
    x = g.pick(FLOATS, range(3 if op[0] in "IBG" else 1, 7))
    axis, channels = g.axis(x), x.shape[1:2]

    def pair(shape):
        return [g.weight(shape, x.dtype), g.weight(shape, x.dtype)]

    if op in ("LayerNormalization", "RMSNormalization"):
        g.op(op, x, *pair(x.shape[axis:])[: 1 if op[0] == "R" else g.r.randint(1, 2)], axis=axis)
    elif op == "BatchNormalization":
        variance = g.const(g.np.random(channels) + 0.1, x.dtype)
        g.op(op, x, *pair(channels), g.weight(channels, x.dtype), variance)
    elif op == "GroupNormalization" and g.opset >= 21:
        g.op(op, x, *pair(channels), num_groups=g.r.choice(divisors(channels[0])))
    elif op == "InstanceNormalization":
        g.op(op, x, *pair(channels))
    elif op == "CumSum":
        g.op(op, x, g.const(axis), exclusive=g.r.randint(0, 1), reverse=g.r.randint(0, 1))
    elif op == "LRN":
        g.op(op, x, size=g.r.choice([1, 3, 5]), alpha=0.1)
    else:
        g.op(op, x, **({} if op[0] == "G" else {"axis": axis}))


def divisors(n):
    return [d for d in range(1, n + 1) if n % d == 0] or [1]


@step(8)
def view(g):
    x = g.pick(ranks=range(1, 7))
    op = g.r.choice(
        [
            "Reshape",
            "Reshape",
            "Transpose",
            "Transpose",
            "Flatten",
            "Squeeze",
            "Unsqueeze",
            "Expand",
        ]
    )
    if op == "Reshape":
        shape, left = [], x.data.size
        for _ in range(g.r.randint(0, 3)):
            shape.append(g.r.choice(divisors(left)))
            left //= shape[-1]
        target = g.either([*shape, g.r.choice([left, -1])], fed=0.05)
        if g.r.random() < 0.3:
            head = g.op("Slice", g.op("Shape", x), g.const([0]), g.const([g.r.randint(1, x.rank)]))
            target = g.op("Concat", head, g.const([-1]), axis=0)
        g.op(op, x, target, exact=True)
    elif op == "Transpose":
        g.op(op, x, perm=g.r.sample(range(x.rank), x.rank), exact=True)
    elif op == "Flatten":
        g.op(op, x, axis=g.axis(x), exact=True)
    elif op == "Expand":
        shape = [g.r.choice([1, d]) if d != 1 else g.r.choice([1, 2, 17]) for d in [1, *x.shape]]
        g.op(op, x, g.const(shape[g.r.randint(0, 1) :]), exact=True)
    else:
        ones = [i for i, d in enumerate(x.shape) if d == 1][:1]
        g.op(op, x, g.const(ones if op == "Squeeze" and ones else [g.axis(x)]), exact=True)


@step(9)
def move(g):
    x = g.pick(ranks=range(1, 7))
    op = g.r.choice(
        [
            "Slice",
            "Slice",
            "Slice",
            "Concat",
            "Concat",
            "Concat",
            "Split",
            "Pad",
            "Pad",
            "Tile",
            "Trilu",
        ]
    )
    axis = g.axis(x)
    if op == "Slice":
        axes = g.axes(x)[:2]
        steps = [g.r.choice([1, 1, 1, 1, 2, 3, -1, -2]) for _ in axes]
        ends = [
            (g.r.randint(0, x.shape[a] // 2), g.r.choice([-1, x.shape[a] // 2 + 1, 2**62]))
            for a in axes
        ]
        ends = [
            (a, b) if s > 0 else (b, g.r.choice([a, -(2**62)]))
            for (a, b), s in zip(ends, steps, strict=False)
        ]
        lists = [g.either(v, fed=0.05) for v in zip(*ends, strict=False)]
        g.op(op, x, *lists, g.const(axes), g.const(steps), exact=True)
    elif op == "Concat":

        def rest(v):
            return np.delete(v.shape, axis).tolist()

        parts = [v for v in g.pool if (v.dtype, v.rank) == (x.dtype, x.rank) and rest(v) == rest(x)]
        shape = x.shape
        shape[axis] = g.r.choice([0, 1, 3, 16])
        parts = [x, *g.r.choices(parts * 2 + [g.weight(shape, x.dtype)], k=g.r.randint(1, 3))]
        g.op(op, *g.r.sample(parts, len(parts)), axis=axis, exact=True)
    elif op == "Split":
        cuts = sorted(g.r.choices(range(x.shape[axis] + 1), k=g.r.randint(1, 2)))
        sizes = np.diff([0, *cuts, x.shape[axis]])
        g.op(op, x, g.const(sizes), axis=axis, outputs=len(sizes), exact=True)
    elif op == "Pad":
        mode = g.r.choice(["constant"] * 3 + ["edge", "reflect"] + ["wrap"] * (g.opset >= 19))
        choices = [0, 0, 0, 1, 2] + [-1] * (mode == "constant")
        pads = [min(g.r.choice(choices), d - 1) if d > 2 else 0 for d in x.shape * 2]
        fill = g.r.choice([None, g.either(3, x.dtype)])
        g.op(op, x, g.const(pads), fill, mode=mode, exact=True)
    elif op == "Tile":
        g.op(op, x, g.const(g.r.choices([1, 1, 2, 3], k=x.rank)), exact=True)
    else:
        g.op(op, x, g.either(g.r.randint(-3, 3)), upper=g.r.randint(0, 1), exact=True)


@step(4)
def index(g):
    x = g.pick(ranks=range(1, 6))
    op = g.r.choice(
        ["Gather", "Gather", "GatherElements", "GatherND", "ScatterElements", "ScatterND", "OneHot"]
    )
    axis = g.axis(x)
    if not x.data.size:
        raise Rejected
    size = x.shape[axis]

    def draw(shape, n=size):
        return g.np.integers(-n, n, shape)

    shape = [g.r.randint(1, d) for d in x.shape]
    reduction = g.r.choice(["add", "max", "min"])
    tuples = np.stack([draw([3, 2], n) for n in x.shape[: g.r.randint(1, x.rank)]], -1)
    if op in ("Gather", "GatherElements"):
        shape = g.r.choice([[], [1], [5], [2, 3]]) if op == "Gather" else shape
        g.op(op, x, g.either(draw(shape), g.r.choice(INTEGERS), 0.5), axis=axis, exact=True)
    elif op == "GatherND":
        g.op(op, x, g.either(tuples, fed=0.5), exact=True)
    elif op == "OneHot":
        levels = g.const([-1, 2], F32)
        g.op(op, g.value(draw([3, 5])), g.const(size), levels, axis=g.r.randint(-3, 2), exact=True)
    elif op == "ScatterND":
        updates = g.weight([3, 2, *x.shape[tuples.shape[-1] :]], x.dtype)
        g.op(op, x, g.either(tuples), updates, reduction=reduction)
    else:
        g.op(op, x, g.either(draw(shape)), g.weight(shape, x.dtype), axis=axis, reduction=reduction)


def epilogue(g, y, channel_shape):
    """What may or may not fold into the product before it."""
    for _ in range(g.r.randint(0, 3)):
        op = g.r.choice(["Add", "Mul", "Sub", "Div", "Relu", "LeakyRelu"])
        other = g.weight(g.r.choice([channel_shape] * 3 + [[], y.shape[-1:]]), y.dtype)
        operands = [y, other] if op == "Div" else g.r.sample([y, other], 2)
        y = g.op(op, y) if "Relu" in op else g.op(op, *operands)


@step(5)
def product(g):
    x = g.pick(FLOATS + INTEGERS, range(1, 6))
    n, op = g.r.choice(SIZES[:-1]), g.r.choice(["MatMul"] * 3 + ["Gemm", "Einsum"])
    if op == "Gemm" and x.rank == 2:
        a, b = g.r.randint(0, 1), g.r.randint(0, 1)
        m, k = x.shape[:: -1 if a else 1]
        bias = g.weight(g.r.choice([[], [n], [m, 1], [m, n], [1, n]]), x.dtype)
        y = g.op(
            op,
            x,
            g.weight([n, k] if b else [k, n], x.dtype),
            g.r.choice([bias, bias, None]),
            transA=a,
            transB=b,
            alpha=g.r.choice([1.0, -0.5]),
            beta=g.r.choice([1.0, 2.0]),
        )
    elif op == "Einsum":
        sizes = dict(zip("abcde", x.shape, strict=False), z=n)
        left, right = "abcde"[: x.rank], g.r.sample(list(sizes), g.r.randint(1, 2))
        letters = sorted({*left, *right})
        result = "".join(g.r.sample(letters, g.r.randint(0, len(letters))))
        w = g.weight([sizes[c] for c in right], x.dtype)
        y = g.op(op, x, w, equation=f"{left},{''.join(right)}->{result}")
    else:
        batch = [g.r.choice([d, 1]) for d in x.shape[:-2]][g.r.randint(0, 3) :]
        if x.rank > 1 and g.r.random() < 0.25:
            y = g.op("MatMul", g.weight([*batch, n, x.shape[-2]], x.dtype), x)
        else:
            shape = [*batch, x.shape[-1], n] if g.r.random() < 0.9 else x.shape[-1:]
            y = g.op("MatMul", x, g.weight(shape, x.dtype))
    epilogue(g, y, y.shape[-1:])


def window(g, x, dilated=True):
    axes = x.rank - 2
    dilations = g.r.choices([1, 1, 1, 2, 3] if dilated else [1], k=axes)
    kernel = [
        g.r.randint(1, min(5, (d - 1) // s + 1) or 1)
        for d, s in zip(x.shape[2:], dilations, strict=False)
    ]
    options = {"kernel_shape": kernel, "strides": g.r.choices([1, 1, 2, 3], k=axes)}
    if g.r.random() < 0.25 and all(
        s <= k for s, k in zip(options["strides"], kernel, strict=False)
    ):
        return options | {"auto_pad": g.r.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}
    options["pads"] = [g.r.randrange(k) for k in kernel * 2]
    return options | ({"dilations": dilations} if max(dilations) > 1 else {})


@step(7)
def convolve(g):
    x = g.pick(FLOATS, g.r.choice([[4], [4], [3, 4, 5]]))
    options, channels = window(g, x), x.shape[1]
    group = g.r.choice([1, 1, channels or 1, g.r.choice(divisors(channels))])
    each, kernel = g.r.choice([1, 1, 2, 3, 16, 17]), options["kernel_shape"]
    bias = g.r.choice([None, g.weight([each * group], x.dtype)])
    if g.r.random() < 0.25:
        options["output_padding"] = [g.r.randrange(s) for s in options["strides"]]
        w = g.weight([channels, each, *kernel], x.dtype)
        y = g.op("ConvTranspose", x, w, bias, group=group, **options)
    else:
        w = g.weight([each * group, channels // group, *kernel], x.dtype)
        y = g.op("Conv", x, w, bias, group=group, **options)
    epilogue(g, y, [y.shape[1]] + [1] * len(kernel))


@step(4)
def pool(g):
    op = g.r.choice(["MaxPool", "MaxPool", "AveragePool", "AveragePool", "LpPool"])
    x = g.pick(FLOATS + (I8, U8) * (op == "MaxPool"), g.r.choice([[4], [3, 4, 5]]))
    if op == "MaxPool" and not np.isfinite(x.data).all():
        raise Rejected  # onnxruntime drops NaN, and starts from the lowest finite number.
    options = window(g, x, dilated=op == "MaxPool" or g.opset >= 19)
    if op != "LpPool" and "pads" in options:
        options["ceil_mode"] = g.r.randint(0, 1)
    if op == "AveragePool":
        options["count_include_pad"] = g.r.randint(0, 1)
    indices = op == "MaxPool" and x.exact and x.rank < 5 and g.r.random() < 0.2
    g.op(op, x, outputs=1 + indices, exact=op == "MaxPool", **options)


@step(3)
def resize(g):
    x = g.pick(FLOATS, [4])
    if g.r.random() < 0.25:
        op = g.r.choice(["DepthToSpace", "SpaceToDepth"])
        mode = {"mode": g.r.choice(["DCR", "CRD"])} if op[0] == "D" else {}
        return g.op(op, x, blocksize=g.r.choice([2, 3]), exact=True, **mode)
    options = {
        "mode": g.r.choice(["nearest", "linear", "cubic"]),
        "coordinate_transformation_mode": g.r.choice(
            ["half_pixel", "asymmetric", "pytorch_half_pixel", "align_corners"]
        ),
        "nearest_mode": g.r.choice(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]),
    }
    if options["mode"] != "nearest" and not np.isfinite(x.data).all():
        raise Rejected  # ONNX leaves open whether a tap of weight 0 is read.
    if g.r.random() < 0.5 and options["coordinate_transformation_mode"] != "align_corners":
        scales = [1, 1, *g.r.choices([0.5, 0.75, 1.5, 2, 3], k=2)]
        return g.op("Resize", x, None, g.const(scales, F32), **options)
    sizes = x.shape[:2] + [g.r.randint(1, 2 * d + 1) for d in x.shape[2:]]
    g.op("Resize", x, None, None, g.const(sizes), **options)


@step(2)
def quantized(g):
    x = g.pick([F32], [2, 3, 4], exact=True)
    if not np.isfinite(x.data).all():
        raise Rejected
    code = g.r.choice([I8, U8])
    scale, zero = g.const(g.r.choice([0.03125, 0.5]), F32), g.const(g.r.choice([0, 5, 127]), code)
    q, n = g.op("QuantizeLinear", x, scale, zero), g.r.choice([1, 3, 17])
    shape = [n, x.shape[1], 1, min(2, x.shape[3])] if x.rank == 4 else [x.shape[-1], n]
    w = g.const(g.np.integers(-60, 60, shape), I8)  # Small, or onnxruntime's sums saturate.
    options = {"pads": [1, 0, 0, 1]} if x.rank == 4 else {}
    if g.r.random() < 0.3:
        return g.op("ConvInteger" if options else "MatMulInteger", q, w, zero, **options)
    scales, zeros = g.const(g.np.random(n) / 50, F32), g.const(g.r.choices([0, 0, 3], k=n), I8)
    w = g.op("DequantizeLinear", w, scales, zeros, axis=0 if options else 1)
    g.op("Conv" if options else "MatMul", g.op("DequantizeLinear", q, scale, zero), w, **options)


@step(3)
def near_attention(g):
    q = g.pick(FLOATS, [4])
    batch, heads, rows, width = q.shape
    keys, dtype = g.r.choice([1, 3, 17, rows, 130]), q.dtype
    lead = [g.r.choice([batch, batch, 1]), g.r.choice([heads, heads, 1])]

    def fresh(shape):
        return g.value(g.array(shape, dtype))

    k = g.op("Transpose", fresh([*lead, keys, width]), perm=[0, 1, 3, 2])
    scores = g.op("MatMul", q, k)
    for _ in range(g.r.randint(0, 3)):
        kind = g.r.choice(["Mul", "Div", "Add", "Where"])
        shape = [g.r.choice([d, d, 1]) for d in scores.shape][g.r.randint(0, 3) :]
        shown = g.np.random(shape) < 0.7
        low = g.r.choice([-np.inf, np.finfo(dtype).min, -1e4])
        if kind == "Where":
            sides = g.r.sample([scores, g.const(low, dtype)], 2)
            scores = g.op(kind, g.either(shown, BOOL, 0.7), *sides)
        elif kind == "Add":
            scores = g.op(kind, scores, g.either(np.where(shown, 0, low), dtype, 0.7))
        else:
            scores = g.op(kind, scores, g.const(g.r.choice([0.125, 3, -2]), dtype))
    weights = g.op("Softmax", scores, axis=g.r.choice([-1, -1, -1, 3, 2]))
    del g.pool[-2:]
    g.op("MatMul", weights, fresh([*lead, keys, g.r.choice([width, 5])]))


@step(1)
def attention(g):
    batch, heads, rows, keys = g.r.randint(1, 2), g.r.randint(1, 3), *g.r.choices(SIZES[:-2], k=2)
    width, group = g.r.choice([1, 8, 20, 64]), g.r.randint(1, 2)
    q, k, v = (
        g.value(g.array([batch, h, n, width], F32))
        for h, n in [(heads * group, rows), (heads, keys), (heads, keys)]
    )
    shown = g.array([rows, keys], BOOL) | (np.arange(keys) == 0)
    mask = g.r.choice([None, g.value(shown), g.weight([rows, keys], F32)])
    g.op(
        "Attention", q, k, v, mask, is_causal=g.r.randint(0, 1), softcap=g.r.choice([0.0, 0.0, 5.0])
    )


@step(3)
def near_norm(g):
    x = g.pick(FLOATS, range(1, 6))
    usual = list(range(-g.r.randint(1, min(2, x.rank)), 0))

    def mean(v):
        axes = usual if g.r.random() < 0.85 else g.axes(v)
        if g.opset >= 18:
            return g.op("ReduceMean", v, g.const(axes))
        return g.op("ReduceMean", v, axes=axes)

    centred = g.op("Sub", x, mean(x)) if g.r.random() < 0.7 else x
    inner = g.r.choice([centred] * 5 + [x])
    square = g.op(*g.r.choice([("Mul", inner, inner), ("Pow", inner, g.const(2, x.dtype))]))
    epsilon = g.const(np.full([1] * g.r.choice([0, 0, 1, x.rank + 1]), 1e-3), x.dtype)
    root = g.op("Sqrt", g.op("Add", mean(square), epsilon))
    inverted = g.r.random() < 0.5
    y = g.op("Mul", centred, g.op("Reciprocal", root)) if inverted else g.op("Div", centred, root)
    epilogue(g, y, x.shape[usual[0] :])


@step(1)
def near_gelu(g):
    x = g.pick(FLOATS)

    def number(usual):
        return g.const(g.r.choice([usual] * 4 + [usual * 1.1]), x.dtype)

    gate = g.op("Add", g.op("Erf", g.op("Div", x, number(2**0.5))), number(1))
    g.op("Mul", g.op("Mul", g.r.choice([x, x, g.partner(x)]), gate), number(0.5))


@step(1)
def recurrent(g):
    x = g.pick([F32], [3])
    op, gates = g.r.choice([("LSTM", 4), ("GRU", 3)])
    direction, hidden = g.r.choice(["forward", "reverse", "bidirectional"]), g.r.choice([1, 5, 16])
    ways = 1 + (direction == "bidirectional")
    if not 0 < x.shape[0] < 70:
        raise Rejected

    def small(*shape):
        return g.const(g.array([ways, *shape], F32, "normal") * 0.2, F32)

    lengths = g.r.choice([None, g.either(g.np.integers(1, x.shape[0] + 1, x.shape[1]), I32, 0.7)])
    options = {"linear_before_reset": g.r.randint(0, 1)} if op == "GRU" else {}
    g.op(
        op,
        x,
        small(gates * hidden, x.shape[2]),
        small(gates * hidden, hidden),
        small(2 * gates * hidden),
        lengths,
        g.r.choice([None, small(x.shape[1], hidden)]),
        hidden_size=hidden,
        direction=direction,
        outputs=gates - 1,
        **options,
    )


@step(4)
def control(g):
    x = g.pick(FLOATS + INTEGERS, range(1, 5))
    y = g.r.choice([v for v in g.pool if (v.dtype, v.shape) == (x.dtype, x.shape)])
    tag, node = f"s{len(g.values)}_", helper.make_node

    def info(name, dtype=x.dtype, shape=(None,) * x.rank):
        return helper.make_tensor_value_info(tag + name, onnx_type(dtype), shape)

    def mix(result, *names):
        op = g.r.choice(["Add", "Sub", "Max", "Identity", "Neg"])
        return node(op, g.r.choices(names, k=1 if op in ("Identity", "Neg") else 2), [tag + result])

    if g.r.random() < 0.5:
        then, otherwise = (
            helper.make_graph([mix(n, x.name, y.name) for n in names], tag, [], [*map(info, names)])
            for names in ("ab", "cd")
        )
        test = g.either(g.r.random() < 0.5, BOOL, 0.8)
        return g.op("If", test, then_branch=then, else_branch=otherwise, outputs=2)
    names = [tag + "a", tag + "b", x.name]
    nodes = [mix(n, *names) for n in "cde"]
    nodes.append(node("Less", [tag + "i", g.const(g.r.randint(0, 6)).name], [tag + "more"]))
    inputs = [info("i", I64, []), info("go", BOOL, []), info("a"), info("b")]
    body = helper.make_graph(nodes, tag, inputs, [info("more", BOOL, []), *map(info, "cde")])
    g.op(
        "Loop",
        g.either(g.r.randint(1, 5), fed=0.5),
        g.const(True, BOOL),
        x,
        y,
        body=body,
        outputs=3,
    )

"""A random graph under construction, and the list of steps that extend it."""

import dataclasses
import random

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper

F32, F16, I8, U8, I32, I64, BOOL = map(np.dtype, ["f4", "f2", "i1", "u1", "i4", "i8", "?"])
CONTRIB = "com.microsoft"
FLOATS, INTEGERS = (F32, F16), (I32, I64)
SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 64, 65, 130, 257, 1025]


class Rejected(Exception):
    """What was drawn does not suit the values at hand, or onnxruntime cannot run it."""


def run_ort(model, feeds):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return ort.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    except Exception as error:
        raise Rejected(error) from error


def onnx_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


@dataclasses.dataclass
class Value:
    name: str
    data: np.ndarray
    exact: bool = True  # Every correct runtime gives these bits, so a step function may read it.

    shape = property(lambda self: list(self.data.shape))
    rank = property(lambda self: self.data.ndim)
    dtype = property(lambda self: self.data.dtype)

    def info(self, shape=True):
        return helper.make_tensor_value_info(
            self.name, onnx_type(self.dtype), self.shape if shape else [None] * self.rank
        )


def reads(node):
    """The names that a node or its subgraphs read."""
    inner = [n for a in node.attribute if a.HasField("g") for n in a.g.node]
    return [name for name in node.input if name] + [name for n in inner for name in reads(n)]


class Graph:
    """A graph under construction. onnxruntime computes each node as it is added."""

    most_elements = 60_000

    def __init__(self, seed):
        self.r = random.Random(seed)
        self.np = np.random.default_rng(seed)
        self.opset = self.r.choice([13, 17, 18, 19, 20, 21, 22, 23, 24])
        self.main_type = self.r.choice([F32] * 7 + [F16, I32, I64])
        self.style = self.r.choice(["normal"] * 4 + ["offset", "large", "whole", "special"])
        self.values, self.constants, self.nodes, self.pool = {}, set(), [], []
        self.near = set()  # Codes that may be off by one. No node reads them.

    # Values.

    def shape(self, rank=None):
        rank = self.r.choice([0, 1, 2, 2, 3, 3, 4, 4, 4, 5]) if rank is None else rank
        while np.prod(shape := self.r.choices(SIZES, k=rank)) > self.most_elements // 4:
            pass
        return shape

    def array(self, shape, dtype, style=None):
        style = style or self.style
        if np.prod(shape) > self.most_elements:
            raise Rejected
        dtype = np.dtype(dtype)
        if dtype == BOOL:
            return np.asarray(self.np.random(shape) < 0.6)
        if dtype.kind in "iu" and dtype not in INTEGERS:
            return np.asarray(
                self.np.integers(
                    np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True
                )
            )
        if dtype in INTEGERS:
            base = {I32: 2**25, I64: 2**40}[dtype] if style in ("offset", "large") else 0
            return np.asarray(self.np.integers(-9, 10, shape) + base, dtype)
        x = np.asarray(self.np.standard_normal(shape))
        x = {"offset": x + 100, "large": x * 40, "whole": np.round(x * 4) / 2}.get(style, x)
        if style == "special":
            odd = self.np.choice([np.inf, -np.inf, np.nan, 0], shape)
            x = np.where(self.np.random(shape) < 1.5 / max(x.size, 8), odd, x)
        return np.asarray(x, dtype)

    def value(self, data, exact=True):
        value = Value(f"v{len(self.values)}", np.asarray(data), exact)
        self.values[value.name] = value
        return value

    def const(self, data, dtype=I64):
        value = self.value(np.asarray(data, dtype))
        self.constants.add(value.name)
        return value

    def weight(self, shape, dtype):
        """Usually a constant, and sometimes an input."""
        return self.either(self.array(shape, dtype, "normal"), dtype)

    def either(self, data, dtype=I64, fed=0.25):
        data = np.asarray(data, dtype)
        return self.value(data) if self.r.random() < fed else self.const(data, dtype)

    def pick(self, types=None, ranks=range(7), exact=False):
        """A recent value that suits, or else a new input."""
        suited = [
            v
            for v in self.pool
            if (not types or v.dtype in types) and v.rank in ranks and (v.exact or not exact)
        ]
        if suited and self.r.random() < 0.93:
            return suited[-1] if self.r.random() < 0.6 else self.r.choice(suited)
        dtype = self.main_type if not types or self.main_type in types else types[0]
        rank = self.r.choice([k for k in (0, 1, 2, 2, 3, 3, 4, 4, 4, 5) if k in ranks])
        self.pool.append(self.value(self.array(self.shape(rank), dtype)))
        return self.pool[-1]

    def partner(self, x, dtype=None, exact=False):
        """A value that broadcasts with x."""
        dtype = dtype or x.dtype
        suited = [
            v
            for v in self.pool
            if v.dtype == dtype
            and (v.exact or not exact)
            and all(
                a == b or 1 in (a, b) for a, b in zip(v.shape[::-1], x.shape[::-1], strict=False)
            )
            and v.data.size * x.data.size < self.most_elements * max(v.data.size, x.data.size)
        ]
        if suited and self.r.random() < 0.5:
            return self.r.choice(suited)
        shape = [self.r.choice([d, d, 1]) if d != 1 else self.r.choice([1, 1, 3]) for d in x.shape]
        shape = [1] * (self.r.random() < 0.1) + shape[self.r.randint(0, x.rank) :]
        return self.either(self.array(shape, dtype), dtype, fed=0.4)

    def axis(self, x):
        return self.r.randrange(-x.rank, x.rank)

    def axes(self, x):
        chosen = self.r.sample(range(x.rank), self.r.randint(1, x.rank))
        return [a - x.rank * self.r.randint(0, 1) for a in chosen]

    # Nodes.

    def op(self, op, *inputs, exact=False, outputs=1, **attributes):
        """`exact` says that the operator adds no rounding of its own choosing."""
        results = [self.value(0) for _ in range(outputs)]
        names = [v.name if v else "" for v in inputs]
        while names and not names[-1]:
            names.pop()
        node = helper.make_node(op, names, [v.name for v in results], **attributes)
        read = [self.values[name] for name in dict.fromkeys(reads(node)) if name in self.values]
        untyped = [onnx.ValueInfoProto(name=v.name) for v in results]
        graph = helper.make_graph([node], "step", [v.info() for v in read], untyped)
        arrays = run_ort(self.wrap(graph), {v.name: v.data for v in read})
        if any(a is None or a.size > self.most_elements or a.ndim > 6 for a in arrays):
            raise Rejected
        for value, array in zip(results, arrays, strict=False):
            value.data = array
            value.exact = array.dtype not in FLOATS or (exact and all(v.exact for v in read))
        self.nodes.append(node)
        self.pool += results
        return results[0]

    def contrib(self, op, *inputs, **options):
        return self.op(op, *inputs, domain=CONTRIB, **options)

    def loosely(self, codes):
        """Takes the codes of an inexact function out of use."""
        self.near.add(codes.name)
        self.pool = [v for v in self.pool if v is not codes]

    def fresh(self, shape, dtype=F32):
        return self.value(self.array(shape, dtype, "normal"))

    def finite(self, types=(F32,), ranks=range(7), exact=False):
        x = self.pick(types, ranks, exact)
        if not x.data.size or not np.isfinite(x.data).all():
            raise Rejected
        return x

    def maybe(self, value):
        return value if self.r.random() < 0.5 else None

    def flag(self):
        return self.r.randint(0, 1)

    def chain(self, nodes, result):
        """Adds nodes at once, for values between them that are no tensors."""
        read = [
            self.values[n]
            for n in dict.fromkeys(n for x in nodes for n in reads(x))
            if n in self.values and n != result.name
        ]
        graph = helper.make_graph(
            nodes, "step", [v.info() for v in read], [onnx.ValueInfoProto(name=result.name)]
        )
        (result.data,) = run_ort(self.wrap(graph), {v.name: v.data for v in read})
        result.exact = all(v.exact for v in read)
        self.nodes += nodes
        self.pool.append(result)

    def wrap(self, graph):
        return helper.make_model(
            graph,
            opset_imports=[helper.make_opsetid("", self.opset), helper.make_opsetid(CONTRIB, 1)],
            ir_version=10,
        )

    def model(self, nodes, outputs):
        """What the outputs need of these nodes, and its inputs."""
        needed, kept = set(outputs), []
        for node in reversed(nodes):
            if needed & set(node.output):
                kept.insert(0, node)
                needed |= set(reads(node))
        made = {name for node in kept for name in node.output}
        leaves = [v for name, v in self.values.items() if name in needed - made]
        inputs = [v for v in leaves if v.name not in self.constants]
        graph = helper.make_graph(
            kept,
            "case",
            [v.info() for v in inputs],
            [self.values[name].info(shape=False) for name in outputs],
            [numpy_helper.from_array(v.data, v.name) for v in leaves if v.name in self.constants],
        )
        return self.wrap(graph), {v.name: v.data for v in inputs}


STEPS = []


def step(weight):
    return lambda function: STEPS.extend([function] * weight) or function

"""How the compiler's time and memory grow with the number of nodes."""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from benchmarks.harness import Context, Run, print_table, verdict
from examples.onnx_writer import OnnxWriter

SMALL, LARGE, MOST_GROWTH = 5_000, 50_000, 15
WIDTH = 16


def weights(model: OnnxWriter) -> str:
    return model.name_of(np.random.default_rng(len(model.nodes)).normal(size=(WIDTH, WIDTH)))


def elementwise(model: OnnxWriter, nodes: int) -> str:
    x = "x"
    while len(model.nodes) < nodes:
        x = model("Tanh", model("Add", x, len(model.nodes) / nodes))
    return x


def residual(model: OnnxWriter, nodes: int) -> str:
    x = "x"
    while len(model.nodes) < nodes:
        inner = model("Relu", model("MatMul", x, weights(model)))
        x = model("Softmax", model("Add", x, inner))
    return x


def fan(model: OnnxWriter, nodes: int) -> str:
    """Every branch is live at once."""
    return model("Concat", *(model("MatMul", "x", weights(model)) for _ in range(nodes)), axis=0)


def skips(model: OnnxWriter, nodes: int) -> str:
    """As in a U-Net, the second half uses the results of the first in reverse."""
    down = ["x"]
    while len(down) < nodes / 2:
        down.append(model("Softmax", down[-1]))
    x = down.pop()
    while down:
        x = model("MatMul", x, down.pop())
    return x


def concats(model: OnnxWriter, nodes: int) -> str:
    """A list that grows by one result at a time."""
    x = items = "x"
    while len(model.nodes) < nodes:
        x = model("Softmax", x)
        items = model("Concat", items, x, axis=0)
    return items


def views(model: OnnxWriter, nodes: int) -> str:
    x = "x"
    while len(model.nodes) < nodes:
        x = model("Reshape", model("Transpose", model("Reshape", x, [-1, 8])), [-1, WIDTH])
    return x


def compiled(
    context: Context, build: Callable[[OnnxWriter, int], str], nodes: int, flags: list[str]
) -> Run:
    model = OnnxWriter()
    output = build(model, nodes)
    path = context.scratch / "model.onnx"
    model.save(
        path, [("x", TensorProto.FLOAT, [WIDTH, WIDTH])], [(output, TensorProto.FLOAT, ["m", "n"])]
    )
    output = f"--output={path.with_suffix('.kiln')}"
    runs = [context.run_kiln("compile", path, output, *flags) for _ in range(3)]
    return min(runs, key=lambda run: run.seconds)


def run(context: Context) -> None:
    cases: list[tuple[Callable[[OnnxWriter, int], str], list[str]]] = [
        *((build, []) for build in (elementwise, residual, fan, skips, concats, views)),
        (residual, ["--input_shape=x:-1,16"]),
        (fan, ["--streams=4"]),
    ]
    rows = []
    for build, flags in cases:
        small, large = (compiled(context, build, nodes, flags) for nodes in (SMALL, LARGE))
        time, memory = large.seconds / small.seconds, large.peak_mib / small.peak_mib
        rows.append(
            [
                " ".join([build.__name__, *flags]),
                f"{large.seconds:.2f} s / {small.seconds:.2f} s = {time:.1f}",
                f"{large.peak_mib:.0f} MiB / {small.peak_mib:.0f} MiB = {memory:.1f}",
                verdict(max(time, memory) <= MOST_GROWTH),
            ]
        )
    print_table(
        f"Compiling {LARGE:,} nodes over compiling {SMALL:,}: whole processes, best of three",
        ["Graph", "Time", "Peak memory", f"At most {MOST_GROWTH}"],
        rows,
    )

"""One model or tile kernel over a grid of chips, shapes and settings."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kiln import _kiln
from kiln._arrays import TYPES
from kiln._kernels import Kernel
from kiln._models import InferenceSession, StrPath
from kiln._options import CompileOptions

Row = dict[str, Any]
_RESULTS = (
    "cycles",
    "time_us",
    "roofline_us",
    "arena_bytes",
    "weight_bytes",
    "total_bytes",
    "error",
)
_KERNEL_RESULTS = ("cycles", "time_us", "legal", "error")


class Table(list[Row]):
    """Rows with the same keys, which `pandas.DataFrame` and `csv.DictWriter` take as they are."""

    def __str__(self) -> str:
        def cell(value: object) -> str:
            return (
                "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
            )

        lines = [list(row) for row in self[:1]] + [list(map(cell, row.values())) for row in self]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _measure(model: Path | bytes, options: CompileOptions, max_cycles: int) -> Row:
    session = InferenceSession(model, threads=1, timing_only=True, max_cycles=max_cycles, **options)
    feed = {}
    for port in session._inputs:
        if port.shape is None or min(port.shape, default=0) < 0:
            raise _kiln.Error(f'input "{port.name}" has open sizes; give them in input_shapes')
        feed[port.name] = np.ones(port.shape, TYPES[port.type][1])
    session.run(None, feed)
    report = session.report()
    return {key: (report | report["memory"]).get(key) for key in _RESULTS}


def _measure_kernel(source: Path | bytes, point: Row, max_cycles: int) -> Row:
    kernel = Kernel(
        source.decode() if isinstance(source, bytes) else source,
        target=point["target"],
        target_overrides=point["target_overrides"],
        parameters=point["parameters"],
    )
    report = kernel.time(fields=point["fields"], max_cycles=max_cycles, threads=1)
    return {key: (report | report["launches"][0]).get(key) for key in _KERNEL_RESULTS}


def _outcome(result: Callable[[], Row], keys: Sequence[str]) -> Row:
    try:
        return result()
    except Exception as error:  # Also an executor's own, such as for a worker that died.
        return dict.fromkeys(keys) | {"error": str(error) or repr(error)}


def run_points(
    points: Sequence[Mapping[str, Any]],
    tasks: Sequence[Callable[[], Row]],
    keys: Sequence[str],
    executor: Executor | None,
) -> Table:
    """A row for each point, with what its task gives."""
    futures = [executor.submit(_outcome, task, keys) for task in tasks] if executor else []
    try:
        results: Sequence[Callable[[], Row]] = [future.result for future in futures] or tasks
        return Table(
            {**point, **_outcome(r, keys)} for point, r in zip(points, results, strict=True)
        )
    finally:
        for future in futures:
            future.cancel()


def sweep(
    model: StrPath,
    *,
    targets: Sequence[str] = ("Ascend910B4",),
    overrides: Sequence[Mapping[str, float]] = ({},),
    input_shapes: Sequence[Mapping[str, Sequence[int]]] = ({},),
    precisions: Sequence[str] = ("keep",),
    parameters: Sequence[Mapping[str, int]] = ({},),
    fields: Sequence[Mapping[str, float]] = ({},),
    executor: Executor | None = None,
    send_model: bool = True,
    max_cycles: int = 0,
) -> Table:
    """Times each combination on inputs of ones, and gives a row for each, in the grid's order.

    A point that fails has its `error`, and None for its figures. Each task carries the model's
    bytes, so workers need no shared folder. With `send_model=False` they open its path instead,
    which a model with external data needs. Without an executor, points run one after another.
    A point fails if it passes `max_cycles`, unless that is 0.

    A .tile kernel takes `parameters` and `fields` in place of `input_shapes` and `precisions`, and
    is timed on zeros.
    """
    axes = (targets, overrides, input_shapes, precisions, parameters, fields)
    if any(isinstance(axis, str | Mapping) for axis in axes):
        raise TypeError("each axis of a sweep is a list, even if it has one value")
    path = Path(model).absolute()
    source = path.read_bytes() if send_model else path
    points: list[Mapping[str, Any]] = []
    tasks: list[Callable[[], Row]] = []
    keys: Sequence[str] = _RESULTS
    if path.suffix.lower() == ".tile":
        if any(input_shapes) or list(precisions) != ["keep"]:
            raise TypeError("input_shapes and precisions are only for a model")
        keys = _KERNEL_RESULTS
        for values in itertools.product(targets, overrides, parameters, fields):
            names = ("target", "target_overrides", "parameters", "fields")
            point = dict(zip(names, values, strict=True))
            points.append(point)
            tasks.append(partial(_measure_kernel, source, point, max_cycles))
    elif any(parameters) or any(fields):
        raise TypeError("parameters and fields are only for a .tile kernel")
    else:
        for target, changes, shape, kind in itertools.product(
            targets, overrides, input_shapes, precisions
        ):
            options = CompileOptions(
                target=target, target_overrides=changes, input_shape=shape, precision=kind
            )
            points.append(options)
            tasks.append(partial(_measure, source, options, max_cycles))
    return run_points(points, tasks, keys, executor)

"""One model or tile kernel over a grid of chips, shapes and settings."""

import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from kiln import _kiln
from kiln._arrays import TYPES
from kiln._kernels import Kernel
from kiln._models import StrPath
from kiln._options import CompileOptions
from kiln._session import InferenceSession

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


# A path that the worker can open, or else the bytes of each file by its path from the model's
# folder. The model comes first.
_Sent = Path | dict[str, bytes]


def _read_files(model: Path) -> dict[str, bytes]:
    """It leaves out what the compiler would refuse: data that is absent, or lies elsewhere."""
    files = {model.name: model.read_bytes()}
    for file in _kiln.files_read(model, _kiln.CompileOptions())[1:]:
        name, target = os.path.relpath(file, model.parent), file.resolve()
        # Download caches link both the model and its data to files in one other folder.
        near = (
            target.is_relative_to(model.parent.resolve()) or target.parent == model.resolve().parent
        )
        if near and file.is_file() and not name.startswith("../"):
            files[name] = file.read_bytes()
    return files


def _naming_no_folder(measure: Callable[[Path], Row], model: Path) -> Row:
    """A row's error is the same wherever its task ran."""
    try:
        return measure(model)
    except _kiln.Error as error:
        raise _kiln.Error(str(error).replace(str(model), model.name)) from None


def _at_worker(measure: Callable[[Path], Row], sent: _Sent) -> Row:
    if isinstance(sent, Path):
        return _naming_no_folder(measure, sent)
    with TemporaryDirectory() as folder:
        for name, content in sent.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        return _naming_no_folder(measure, Path(folder, next(iter(sent))))


def _measure(options: CompileOptions, max_cycles: int, model: Path) -> Row:
    session = InferenceSession(model, threads=1, timing_only=True, max_cycles=max_cycles, **options)
    feed = {}
    for port in session._inputs:
        if port.shape is None or min(port.shape, default=0) < 0:
            raise _kiln.Error(f'input "{port.name}" has open sizes; give them in input_shapes')
        feed[port.name] = np.ones(port.shape, TYPES[port.type][1])
    session.run(None, feed)
    report = session.report()
    return {key: (report | report["memory"]).get(key) for key in _RESULTS}


def _measure_kernel(point: Row, max_cycles: int, source: Path) -> Row:
    kernel = Kernel(
        source,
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
    streams: Sequence[int] = (1,),
    parameters: Sequence[Mapping[str, int]] = ({},),
    fields: Sequence[Mapping[str, float]] = ({},),
    executor: Executor | None = None,
    send_model: bool = True,
    max_cycles: int = 0,
) -> Table:
    """Times each combination on inputs of ones, and gives a row for each, in the grid's order.

    A point that fails has its `error`, and None for its figures. Each task carries the model and
    its external data, so workers need no shared folder. With `send_model=False` they open its path
    instead. Without an executor, points run one after another. A point fails if it passes
    `max_cycles`, unless that is 0.

    A .tile kernel takes `parameters` and `fields` in place of `input_shapes`, `precisions` and
    `streams`, and is timed on zeros.
    """
    axes = (targets, overrides, input_shapes, precisions, streams, parameters, fields)
    if any(isinstance(axis, str | int | Mapping) for axis in axes):
        raise TypeError("each axis of a sweep is a list, even if it has one value")
    path = Path(model).absolute()
    if send_model:
        path.stat()
    sent = _read_files(path) if send_model and executor else path
    points: list[Mapping[str, Any]] = []
    tasks: list[Callable[[], Row]] = []
    keys: Sequence[str] = _RESULTS
    if path.suffix.lower() == ".tile":
        if any(input_shapes) or list(precisions) != ["keep"] or list(streams) != [1]:
            raise TypeError("input_shapes, precisions and streams are only for a model")
        keys = _KERNEL_RESULTS
        for values in itertools.product(targets, overrides, parameters, fields):
            names = ("target", "target_overrides", "parameters", "fields")
            point = dict(zip(names, values, strict=True))
            points.append(point)
            tasks.append(partial(_at_worker, partial(_measure_kernel, point, max_cycles), sent))
    elif any(parameters) or any(fields):
        raise TypeError("parameters and fields are only for a .tile kernel")
    else:
        for target, changes, shape, kind, count in itertools.product(
            targets, overrides, input_shapes, precisions, streams
        ):
            options = CompileOptions(
                target=target,
                target_overrides=changes,
                input_shape=shape,
                precision=kind,
                streams=count,
            )
            points.append(options)
            tasks.append(partial(_at_worker, partial(_measure, options, max_cycles), sent))
    return run_points(points, tasks, keys, executor)

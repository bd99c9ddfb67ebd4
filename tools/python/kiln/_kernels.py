"""Hand-written kernels on the simulator."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from os import fspath
from pathlib import Path
from typing import Any

from kiln import _kiln
from kiln._arrays import Array, as_array, to_array, to_tensor
from kiln._ascend_c import Argument, decode, encode
from kiln._models import StrPath, overrides_text
from kiln._notebook import framed

_ASCEND_C = {".cpp", ".cc", ".cxx", ".asc", ".cce"}


@dataclass(frozen=True)
class KernelRun:
    outputs: list[Array]
    report: dict[str, Any]  # With the keys of `kiln sim --json`: cycles, time_us and launches.
    trace: str = field(default="", repr=False)  # With `trace=True`, what `--trace` writes.
    page: str = field(default="", repr=False)  # With `trace=True`, what `--html` writes.

    def _repr_html_(self) -> str | None:
        return framed(self.page) if self.page else None


def _run_options(fields: Mapping[str, float] | None, blocks: int | None) -> _kiln.KernelRunOptions:
    options = _kiln.KernelRunOptions()
    given: Mapping[str, Any] = fields or {}
    options.fields = {name: int(x) for name, x in given.items() if isinstance(x, Integral)}
    options.float_fields = {name: x for name, x in given.items() if not isinstance(x, Integral)}
    options.blocks = blocks
    return options


class Kernel:
    """A tile program's text, or the path of an Ascend C file, whose code a run executes.

    `str` gives a tile program as scheduled for the chip.
    """

    def __init__(
        self,
        text: StrPath,
        *,
        target: StrPath = "Ascend910B4",
        target_overrides: Mapping[str, float] | None = None,
        in_order: bool = False,
        parameters: Mapping[str, int] | None = None,
        kernel: str = "",
        defines: Mapping[str, object] | Sequence[str] = (),
        include_dirs: Sequence[StrPath] = (),
    ) -> None:
        self._chip = fspath(target), overrides_text(target_overrides or {})
        self._path = Path(text)
        if isinstance(defines, Mapping):
            defines = [f"{name}={value}" for name, value in defines.items()]
        self._source = kernel, list(defines), [fspath(folder) for folder in include_dirs]
        self._tile: _kiln.Kernel | None = None
        if "\n" in fspath(text) or self._path.suffix.lower() not in _ASCEND_C:
            if any(self._source):
                raise _kiln.Error("kernel, defines and include_dirs are only for Ascend C")
            program = text if isinstance(text, str) else self._path.read_text("utf-8")
            self._tile = _kiln.Kernel(program, *self._chip, in_order, dict(parameters or {}))
            for warning in self._tile.warnings():
                warnings.warn(warning, stacklevel=2)
        elif parameters:
            raise _kiln.Error("parameters are only for a tile program; Ascend C takes defines")
        elif not self._path.is_file():
            raise _kiln.Error(f"{self._path}: there is no such file")

    def __str__(self) -> str:
        return self._tile.text() if self._tile else self._path.read_text("utf-8")

    def emit(self) -> str:
        """The Ascend C of a tile program, as `kiln emit` writes it."""
        return self._tile_program().emit()

    def time(
        self,
        *,
        fields: Mapping[str, float] | None = None,
        blocks: int | None = None,
        max_cycles: int = 0,
        threads: int = 0,
    ) -> dict[str, Any]:
        """The report of a tile program's run on inputs of zeros, whose shapes the fields give."""
        options = _run_options(fields, blocks)
        options.threads, options.max_cycles = threads, max_cycles
        return dict(json.loads(self._tile_program().time(options).report))

    def _tile_program(self) -> _kiln.Kernel:
        if self._tile is None:
            raise _kiln.Error(f"{self._path}: this needs a tile program, and not Ascend C")
        return self._tile

    def run(
        self,
        *inputs: Argument,
        fields: Mapping[str, float] | None = None,
        blocks: int | None = None,
        sanitize: bool = True,
        max_cycles: int = 0,
        threads: int = 0,
        timing_only: bool = False,
        trace: bool = False,
        allow_hazards: bool = False,
        tiling_key: int = 0,
        auto_sync: bool = True,
        via: str = "",
        warm_l2: bool = False,
    ) -> KernelRun:
        """Takes the inputs in their declared order. Hazards raise, unless they are allowed.

        Ascend C takes all its arguments. Each is an array, an `InOut`, a number, "out:TYPE[SIZES]",
        "workspace:BYTES", or the tiling data as a mapping of fields or as bytes.
        """
        options = _run_options(fields, blocks)
        options.threads, options.sanitize, options.max_cycles = threads, sanitize, max_cycles
        options.timing_only, options.trace = timing_only, trace
        options.allow_hazards, options.via, options.warm_l2 = allow_hazards, via, warm_l2
        if self._tile is None:
            if fields:
                raise _kiln.Error("Ascend C takes its tiling data as one of its arguments")
            arguments, tiling = encode(inputs)
            name, defines, folders = self._source
            target, overrides = self._chip
            raw, report, timeline, page = _kiln.run_ascend_c(
                self._path,
                name,
                defines,
                folders,
                target,
                overrides,
                arguments,
                tiling,
                isinstance(tiling, str),
                tiling_key,
                auto_sync,
                options,
            )
            return KernelRun(
                [decode(*output) for output in raw], json.loads(report), timeline, page
            )
        ports = self._tile.inputs()
        if len(inputs) != len(ports):
            raise _kiln.Error(f"the kernel takes {len(ports)} inputs, but was given {len(inputs)}")
        arrays = [as_array(value) for value in inputs]
        tensors = [to_tensor(value, port) for value, port in zip(arrays, ports, strict=True)]
        run = self._tile.run(tensors, options)
        outputs = [to_array(output) for output in run.outputs]
        return KernelRun(outputs, json.loads(run.report), run.trace, run.page)

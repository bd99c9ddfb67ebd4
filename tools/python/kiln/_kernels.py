"""Hand-written tile kernels on the simulator."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from os import fspath
from typing import Any

from numpy.typing import ArrayLike

from kiln import _kiln
from kiln._arrays import Array, to_array, to_tensor
from kiln._models import StrPath, overrides_text


@dataclass(frozen=True)
class KernelRun:
    outputs: list[Array]
    report: dict[str, Any]  # With the keys of `kiln sim --json`: cycles, time_us and launches.


class Kernel:
    """A kernel's text, scheduled for a chip. `str` gives the scheduled text."""

    def __init__(
        self,
        text: str,
        *,
        target: StrPath = "Ascend910B4",
        target_overrides: Mapping[str, float] | None = None,
    ) -> None:
        self._native = _kiln.Kernel(text, fspath(target), overrides_text(target_overrides or {}))

    def __str__(self) -> str:
        return self._native.text()

    def run(
        self,
        *inputs: ArrayLike,
        fields: Mapping[str, int] | None = None,
        blocks: int | None = None,
        sanitize: bool = True,
        max_cycles: int = 0,
    ) -> KernelRun:
        """Takes the inputs in their declared order. Raises, with all of them, on any hazard."""
        ports = self._native.inputs()
        if len(inputs) != len(ports):
            raise _kiln.Error(f"the kernel takes {len(ports)} inputs, but was given {len(inputs)}")
        tensors = [to_tensor(value, port) for value, port in zip(inputs, ports, strict=True)]
        outputs, text = self._native.run(tensors, dict(fields or {}), blocks, sanitize, max_cycles)
        report = json.loads(text)
        if hazards := [f"hazard ({h['kind']}): {h['message']}" for h in report["hazards"]]:
            raise _kiln.Error("\n".join(hazards))
        return KernelRun([to_array(output) for output in outputs], report)

"""onnxruntime's ways to choose a device and its threads."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kiln import _kiln

SIMULATOR, BOARD = "KilnExecutionProvider", "CANNExecutionProvider"
Provider = str | tuple[str, Mapping[str, Any]]


@dataclass
class SessionOptions:
    """onnxruntime's other settings may be set too, and have no effect."""

    intra_op_num_threads: int = 0  # The simulator's threads. 0 is one for each processor.


def get_available_providers() -> list[str]:
    """The simulator also answers to the CPU's name."""
    return [BOARD] * (_kiln.count_boards() > 0) + [SIMULATOR, "CPUExecutionProvider"]


def device_for(providers: Sequence[Provider], options: Sequence[Mapping[str, Any]] | None) -> str:
    """The first that this machine has. As in onnxruntime, each that it lacks gives a warning."""
    if isinstance(providers, str):
        raise TypeError("providers is a list, even if it has one name")
    if options is not None and len(options) != len(providers):
        raise _kiln.Error("provider_options needs one entry for each provider")
    for place, entry in enumerate(providers):
        name, own = (entry, options[place] if options else {}) if isinstance(entry, str) else entry
        if name in (SIMULATOR, "CPUExecutionProvider"):
            return "sim"
        if name == BOARD and _kiln.count_boards() > 0:
            return f"ascend:{own.get('device_id', 0)}"
        if place + 1 < len(providers):
            warnings.warn(f"there is no provider {name} here, so the next is tried", stacklevel=3)
    available = ", ".join(get_available_providers())
    raise _kiln.Error(f"none of the providers is available; there are: {available}")

"""The arguments and results of a kernel in Ascend C, which has more element types than a model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kiln import _kiln
from kiln._arrays import Array, stored

RawArray = tuple[str, Sequence[int], bytes, bool]


@dataclass(frozen=True)
class InOut:
    """An array that a kernel changes. The run gives the changed copy as an output."""

    array: ArrayLike


Argument = ArrayLike | InOut | Mapping[str, Any]


def _raw(value: ArrayLike, is_output: bool) -> RawArray:
    array, is_bfloat = stored(value)
    if is_bfloat:
        return "bf16", array.shape, array.tobytes(), is_output
    if array.dtype.kind not in "fiub":
        raise _kiln.Error(f"a kernel takes no array of {array.dtype}")
    name = "bool" if array.dtype.kind == "b" else f"{array.dtype.kind}{8 * array.itemsize}"
    return name, array.shape, array.astype(array.dtype.newbyteorder("=")).tobytes(), is_output


def encode(arguments: Sequence[Argument]) -> tuple[list[str | RawArray], str | bytes]:
    """Gives the arguments, and the tiling data as JSON or as raw bytes."""
    encoded: list[str | RawArray] = []
    tiling: str | bytes = "{}"
    for value in arguments:
        if isinstance(value, bytes):
            tiling = value
            encoded.append("tiling")
        elif isinstance(value, Mapping):
            tiling = json.dumps(dict(value), default=lambda item: np.asarray(item).tolist())
            encoded.append("tiling")
        elif isinstance(value, InOut):
            encoded.append(_raw(value.array, True))
        elif isinstance(value, str | int | float | np.generic):
            encoded.append(str(value))
        else:
            encoded.append(_raw(value, False))
    return encoded, tiling


def decode(name: str, shape: Sequence[int], data: bytes) -> Array:
    """NumPy lacks bf16, so that becomes float32."""
    if name == "bf16":
        wide = np.frombuffer(data, np.uint16).astype(np.uint32) << 16
        return wide.view(np.float32).reshape(shape)
    dtype = "?" if name == "bool" else f"{name[0]}{int(name[1:]) // 8}"
    return np.frombuffer(data, dtype).reshape(shape).copy()

"""Between NumPy's arrays and Kiln's tensors."""

from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kiln import _dlpack, _kiln

Array = NDArray[Any]

# In the order of kiln::DataType: ONNX's name, and NumPy's. NumPy lacks bfloat16 and the integers of
# fewer than 8 bits, so they are widened. The shortest floats are those of the package ml_dtypes.
TYPES = [
    ("float", "float32"),
    ("float16", "float16"),
    ("bfloat16", "float32"),
    ("int8", "int8"),
    ("uint8", "uint8"),
    ("int32", "int32"),
    ("int64", "int64"),
    ("bool", "bool"),
    ("double", "float64"),
    *[(name, name) for name in ("int16", "uint16", "uint32", "uint64")],
    ("int4", "int8"),
    ("uint4", "uint8"),
    ("int2", "int8"),
    ("uint2", "uint8"),
    *[(f"float8{name}", f"float8_{name}") for name in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")],
    ("float4e2m1", "float4_e2m1fn"),
    ("float8e8m0", "float8_e8m0fnu"),
]
BFLOAT16 = 2
_SHORT_RANGES = {"int4": (-8, 7), "uint4": (0, 15), "int2": (-2, 1), "uint2": (0, 3)}


def _dtype(name: str) -> np.dtype[Any]:
    if "_" not in name:
        return np.dtype(name)
    try:
        scalar: type[np.generic] = getattr(import_module("ml_dtypes"), name)
        return np.dtype(scalar)
    except ImportError:
        raise _kiln.Error(f"an array of {name} needs the package ml_dtypes") from None


def _kind(dtype: np.dtype[Any]) -> str:
    """Also for the types of ml_dtypes, whose own kinds say little."""
    return "f" if "float" in dtype.name else "i" if "int" in dtype.name else dtype.kind


def view(tensor: _kiln.Tensor) -> Array:
    """The elements of a tensor on the host, as they are stored."""
    dtype = _dtype("uint16" if tensor.type == BFLOAT16 else TYPES[tensor.type][1])
    return np.asarray(memoryview(tensor)).view(dtype).reshape(tensor.shape)


def _widen(bits: Array) -> Array:
    return np.asarray(bits.astype(np.uint32) << np.uint32(16)).view(np.float32)


def to_array(tensor: _kiln.Tensor) -> Array:
    return _widen(view(tensor)) if tensor.type == BFLOAT16 else view(tensor)


def stored(value: Any) -> tuple[Array, bool]:
    """Gives anything like an array as one, and whether that has bfloat16 as uint16."""
    if _dlpack.is_offered_by(value):
        return _dlpack.read(value)
    array = np.asarray(value)
    return (array.view(np.uint16), True) if array.dtype.name == "bfloat16" else (array, False)


def as_array(value: Any) -> Array:
    """bfloat16 becomes float32."""
    array, is_bfloat = stored(value)
    return _widen(array) if is_bfloat else array


def type_of(dtype: Any) -> int:
    """The place in TYPES of a NumPy type, or of one of ml_dtypes."""
    name = np.dtype(dtype).name
    for column in (1, 0):
        if name in (names := [row[column] for row in TYPES]):
            return names.index(name)
    raise _kiln.Error(f"Kiln has no tensors of {name}")


def to_tensor(value: ArrayLike, port: _kiln.TensorInfo) -> _kiln.Tensor:
    return converted(value, port.type, f'input "{port.name}"')


def converted(value: ArrayLike, kind: int, title: str) -> _kiln.Tensor:
    """Takes floats and integers of any width whose values fit. Floats are rounded."""
    given = as_array(value)
    name, dtype = TYPES[kind][0], _dtype(TYPES[kind][1])
    if _kind(given.dtype) != _kind(dtype):
        raise _kiln.Error(f"{title} needs the type {name}, but is {given.dtype}")
    with np.errstate(over="ignore"):
        array = given.astype(dtype, copy=False)
    if name in _SHORT_RANGES:
        array = np.clip(array, *_SHORT_RANGES[name])
    if kind == BFLOAT16:
        bits = np.where(np.isnan(array), np.float32("nan"), array).view(np.uint32)
        array = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16  # To the nearest, and a tie to even.
    tensor = _kiln.Tensor(kind, given.shape)
    view(tensor)[...] = array
    if given.dtype != view(tensor).dtype or name in _SHORT_RANGES:
        kept = to_array(tensor)
        lost = np.isfinite(given) & ~np.isfinite(kept) if _kind(dtype) == "f" else given != kept
        if lost.any():
            first = given[lost][0]
            raise _kiln.Error(f"{title}: the value {first} does not fit in {name}")
    return tensor

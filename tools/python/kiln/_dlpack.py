"""Arrays to and from DLPack. NumPy does the work, and sees bfloat16 as uint16."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln import _kiln

_CPU = 1
_UNSIGNED, _BFLOAT = 1, 4


class _Head(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
    )


_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _head(capsule: object) -> _Head:
    return _Head.from_address(_pointer_in(capsule, b"dltensor"))


class _Exported:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_: object) -> object:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU, 0


def is_capsule(value: object) -> bool:
    return type(value).__name__ == "PyCapsule"


def is_offered_by(value: object) -> bool:
    return is_capsule(value) or (hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray))


def read(value: Any) -> tuple[NDArray[Any], bool]:
    """Gives an array that shares the value's memory, and whether that holds bfloat16."""
    capsule = value
    if not is_capsule(value):
        # PyTorch exports no tensor whose gradient it tracks, and forgets a pending negation.
        if hasattr(value, "resolve_neg"):
            value = value.detach().resolve_neg()
        capsule = value.__dlpack__()
    head = _head(capsule)
    if head.device[0] != _CPU:
        raise _kiln.Error("a tensor of another library must be in the host's memory")
    if is_bfloat := head.code == _BFLOAT:
        head.code = _UNSIGNED
    exported: Any = _Exported(capsule)
    try:
        return np.from_dlpack(exported), is_bfloat
    except (BufferError, RuntimeError) as error:
        raise _kiln.Error(f"DLPack serves only bfloat16 and NumPy's types: {error}") from None


def export(array: NDArray[Any], is_bfloat: bool) -> object:
    capsule = array.__dlpack__()
    if is_bfloat:
        _head(capsule).code = _BFLOAT
    return capsule

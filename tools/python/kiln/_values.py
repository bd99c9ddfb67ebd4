"""Tensors that stay on a device between runs, under onnxruntime's names."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike

from kiln import _dlpack, _kiln
from kiln._arrays import BFLOAT16, TYPES, Array, converted, stored, to_array, type_of, view

# ONNX's number for each of TYPES.
_ONNX_TYPES = (1, 10, 16, 3, 2, 6, 7, 9, 11, 5, 4, 12, 13, 22, 21, 26, 25, 17, 18, 19, 20, 23, 24)


def is_device(device_type: str) -> bool:
    if device_type not in ("cpu", "npu", "cann"):
        raise _kiln.Error(f'there is no device type "{device_type}"; use "cpu" or "npu"')
    return device_type != "cpu"


def element_type_of(given: Any) -> int:
    """Takes a NumPy type, or ONNX's number for one."""
    if not isinstance(given, int):
        return type_of(given)
    if given not in _ONNX_TYPES:
        raise _kiln.Error(f"Kiln has no tensors of ONNX's type {given}")
    return _ONNX_TYPES.index(given)


class Device:
    """A session's device, and the values that lie on it."""

    def __init__(self, native: _kiln.Device) -> None:
        self.native = native
        self.values: WeakSet[OrtValue] = WeakSet()


class OrtValue:
    """A tensor. One for "npu" moves to the device of the first run that uses it, and stays there.

    Each session has a simulator of its own, so a device cannot be chosen before that.
    """

    def __init__(self, tensor: _kiln.Tensor, for_device: bool, device: Device | None = None):
        self._for_device = for_device
        self._device: Device | None = None
        self._moving = threading.Lock()
        self._is_copy = False  # True if it could not share the memory of the array that it is from.
        self._hold(tensor, device)

    def _hold(self, tensor: _kiln.Tensor, device: Device | None) -> None:
        if self._device is not None:
            self._device.values.discard(self)
        self._tensor, self._device = tensor, device
        if device is not None:
            device.values.add(self)

    def _on(self, device: Device) -> _kiln.Tensor:
        with self._moving:
            if self._for_device and self._device is not device:
                self._hold(device.native.upload(self._tensor), device)
            return self._tensor

    def _leave_device(self) -> None:
        with self._moving:
            self._hold(self._tensor.to_host(), None)

    @staticmethod
    def ortvalue_from_numpy(
        numpy_obj: ArrayLike, device_type: str = "cpu", device_id: int = 0
    ) -> OrtValue:
        """For "cpu", it shares the memory of a contiguous array that can be written."""
        given, is_bfloat = stored(numpy_obj)
        kind, for_device = BFLOAT16 if is_bfloat else type_of(given.dtype), is_device(device_type)
        tensor = _kiln.Tensor(kind, given.shape)
        # Some versions of NumPy mark all that comes through DLPack as read-only.
        writable = given.flags.writeable or _dlpack.is_offered_by(numpy_obj)
        plain = (
            given.flags.c_contiguous and given.flags.aligned and given.dtype == view(tensor).dtype
        )
        if not for_device and writable and plain:
            return OrtValue(_kiln.borrow(kind, given.shape, given.ctypes.data, given), for_device)
        view(tensor)[...] = given
        value = OrtValue(tensor, for_device)
        value._is_copy = not for_device
        return value

    @staticmethod
    def ortvalue_from_shape_and_type(
        shape: Sequence[int], element_type: Any, device_type: str = "cpu", device_id: int = 0
    ) -> OrtValue:
        """Zeros."""
        tensor = _kiln.Tensor(element_type_of(element_type), tuple(shape))
        return OrtValue(tensor, is_device(device_type))

    @staticmethod
    def from_dlpack(value: Any) -> OrtValue:
        made = OrtValue.ortvalue_from_numpy(value)
        if made._is_copy:
            raise _kiln.Error("from_dlpack shares memory, so it needs a contiguous tensor")
        return made

    def update_inplace(self, np_arr: ArrayLike) -> None:
        new = converted(np_arr, self._tensor.type, repr(self))
        if new.shape != self.shape():
            raise _kiln.Error(f"{self!r} cannot take the shape {new.shape}")
        with self._moving:
            if self._for_device:
                self._hold(new, None)
            else:
                view(self._tensor)[...] = view(new)

    def _on_host(self) -> _kiln.Tensor:
        """A value for a device gives a copy, also while it has not moved there."""
        if self._for_device and self._device is None:
            copy = _kiln.Tensor(self._tensor.type, tuple(self._tensor.shape))
            view(copy)[...] = view(self._tensor)
            return copy
        return self._tensor.to_host()

    def numpy(self) -> Array:
        """bfloat16 becomes float32."""
        return to_array(self._on_host())

    def __dlpack__(self, *, copy: bool | None = None, **_: object) -> object:
        """bfloat16 stays bfloat16."""
        if copy is False and self._for_device:
            raise BufferError("a value on the device can only be exported as a copy")
        array = view(self._on_host())
        return _dlpack.export(array.copy() if copy else array, self._tensor.type == BFLOAT16)

    def to_dlpack(self) -> object:
        return self.__dlpack__()

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()

    def shape(self) -> list[int]:
        return self._tensor.shape

    def data_type(self) -> str:
        return f"tensor({TYPES[self._tensor.type][0]})"

    def element_type(self) -> int:
        return _ONNX_TYPES[self._tensor.type]

    def device_name(self) -> str:
        return "npu" if self._for_device else "cpu"

    def is_tensor(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<OrtValue {self.data_type()} {self.shape()} on {self.device_name()}>"

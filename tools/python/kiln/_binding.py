"""A run's inputs and outputs, bound before it starts, as onnxruntime's IOBinding."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from kiln import _kiln
from kiln._arrays import Array
from kiln._models import check_names
from kiln._values import OrtValue, element_type_of, is_device


def _at_address(
    device_type: str, element_type: Any, shape: Sequence[int], address: int
) -> OrtValue:
    if is_device(device_type):
        raise _kiln.Error("only the host's memory can be bound by its address; bind an OrtValue")
    if not address:
        raise _kiln.Error("buffer_ptr is null")
    return OrtValue(_kiln.borrow(element_type_of(element_type), tuple(shape), address, None), False)


class IOBinding:
    """What `InferenceSession.io_binding` gives, and `run_with_iobinding` takes."""

    def __init__(self, input_names: Sequence[str]) -> None:
        self._input_names = input_names
        self._inputs: dict[str, ArrayLike | OrtValue] = {}
        # Each output's tensor, or else whether the run is to make a new one on the device.
        self._outputs: dict[str, OrtValue | bool] = {}
        self._results: list[OrtValue] | None = None

    def bind_cpu_input(self, name: str, arr_on_cpu: ArrayLike) -> None:
        """Each run reads the array anew."""
        check_names("input", [name], self._input_names)
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        check_names("input", [name], self._input_names)
        self._inputs[name] = ortvalue

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: Any,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        """The caller keeps the memory alive."""
        self.bind_ortvalue_input(name, _at_address(device_type, element_type, shape, buffer_ptr))

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: Any = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without `buffer_ptr`, each run makes a new tensor."""
        if buffer_ptr is None:
            self._outputs[name] = is_device(device_type)
        elif element_type is None or shape is None:
            raise _kiln.Error("buffer_ptr needs element_type and shape")
        else:
            self._outputs[name] = _at_address(device_type, element_type, shape, buffer_ptr)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        if not isinstance(ortvalue, OrtValue):
            raise TypeError(f"an output is bound to a kiln.OrtValue, and not to {type(ortvalue)}")
        if ortvalue._is_copy:
            raise _kiln.Error(f'output "{name}" needs a contiguous array that can be written')
        self._outputs[name] = ortvalue

    def get_outputs(self) -> list[OrtValue]:
        """Those of the last run, in the order in which they were bound."""
        if self._results is None:
            raise _kiln.Error("there are no outputs until run_with_iobinding has succeeded")
        return list(self._results)

    def copy_outputs_to_cpu(self) -> list[Array]:
        return [value.numpy().copy() for value in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results = None

    def synchronize_inputs(self) -> None:
        """Every copy and run has ended when its call returns, so there is nothing to wait for."""

    synchronize_outputs = synchronize_inputs

"""ONNX's standard backend interface. It needs the package onnx.

import onnx.backend.test
import kiln.backend

globals().update(onnx.backend.test.BackendTest(kiln.backend, __name__).test_cases)
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend.base import Backend, BackendRep, namedtupledict

from kiln._arrays import Array
from kiln._kiln import Error
from kiln._session import InferenceSession


class KilnRep(BackendRep):
    """A model, which is compiled for each set of input shapes when it first runs with them."""

    def __init__(self, model: onnx.ModelProto, options: Mapping[str, Any]) -> None:
        graph = model.graph
        constants = {tensor.name for tensor in graph.initializer}
        self._inputs = [port for port in graph.input if port.name not in constants]
        self._types = {port.name: port.type.tensor_type.elem_type for port in graph.output}
        self._model, self._options = model.SerializeToString(), options
        self._sessions: dict[tuple[tuple[int, ...], ...], InferenceSession] = {}

    def _feed(self, inputs: Any) -> dict[str, Array]:
        names = [port.name for port in self._inputs]
        if not all(port.type.HasField("tensor_type") for port in self._inputs):
            raise Error("a model's inputs must be tensors, and not sequences, maps or optionals")
        if not isinstance(inputs, Mapping):
            given = list(inputs) if isinstance(inputs, Sequence) else [inputs]
            if len(given) != len(names):
                raise Error(f"the model needs {len(names)} inputs, but was given {len(given)}")
            inputs = dict(zip(names, given, strict=True))
        return {name: np.asarray(inputs[name]) for name in sorted(inputs)}

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes the inputs by name or in order. The outputs can be read in either way."""
        feed = self._feed(inputs)
        shapes = {name: array.shape for name, array in feed.items()}
        key = tuple(shapes.values())
        if key not in self._sessions:
            options: Any = {"input_shape": shapes, **self._options}
            self._sessions[key] = InferenceSession(self._model, **options)
        names = list(self._types)
        outputs = [
            array.astype(helper.tensor_dtype_to_np_dtype(stored), copy=False) if stored else array
            for array, stored in zip(
                self._sessions[key].run(names, feed), self._types.values(), strict=True
            )
        ]
        named: tuple[Any, ...] = namedtupledict("Outputs", names)(*outputs)
        return named


class KilnBackend(Backend):
    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> KilnRep:
        """Keywords go to InferenceSession, but for the tolerances that ONNX's tests pass on."""
        if not cls.supports_device(device):
            raise Error(f'there is no device "{device}"; use CPU for the simulator, or ascend:N')
        options = {name: value for name, value in kwargs.items() if name not in ("rtol", "atol")}
        return KilnRep(model, options if device == "CPU" else {**options, "device": device})

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        names = [name for name in node.input if name]
        feed = {name: np.asarray(value) for name, value in zip(names, inputs, strict=True)}
        ports = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feed.items()
        ]
        outputs = [onnx.ValueInfoProto(name=name) for name in node.output if name]
        opset = helper.make_opsetid("", kwargs.pop("opset_version", onnx.defs.onnx_opset_version()))
        model = helper.make_model(
            helper.make_graph([node], "node", ports, outputs), opset_imports=[opset]
        )
        return cls.prepare(model, device, **kwargs).run(feed)

    @classmethod
    def supports_device(cls, device: str) -> bool:
        """ONNX's tests know the simulator as the CPU."""
        return device == "CPU" or device.split(":")[0] == "ascend"


is_compatible = KilnBackend.is_compatible
prepare = KilnBackend.prepare
run_model = KilnBackend.run_model
run_node = KilnBackend.run_node
supports_device = KilnBackend.supports_device

"""Running models."""

from __future__ import annotations

import copy
import json
import os
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from kiln import _kiln, _providers
from kiln._arrays import Array, to_tensor
from kiln._binding import IOBinding
from kiln._models import (
    CompiledModel,
    ModelMetadata,
    ModelProto,
    NodeArg,
    Source,
    StrPath,
    check_names,
    compile,
    listed,
    load,
    metadata_of,
    native_options,
    node_args,
    not_among,
)
from kiln._notebook import Report
from kiln._options import CompileOptions
from kiln._values import Device, OrtValue

if TYPE_CHECKING:
    from typing import Self, Unpack

Feed = Mapping[str, "ArrayLike | OrtValue"]


def _check_shape(name: str, shape: list[int], bound: OrtValue) -> None:
    if shape != bound.shape():
        raise _kiln.Error(f'output "{name}" has the shape {shape}, and not that of {bound}')


class _Recipe:
    """What a session needs to compile its model again with more outputs."""

    def __init__(self, source: StrPath | bytes, options: CompileOptions) -> None:
        self._source = source if isinstance(source, bytes) else Path(source).absolute()
        # The caller may change its lists and mappings later, and not every mapping can be copied.
        plain: Any = {key: dict(x) if isinstance(x, Mapping) else x for key, x in options.items()}
        self._options: CompileOptions = copy.deepcopy(plain)
        self._stamps = self._read_stamps()

    def _read_stamps(self) -> list[tuple[int, ...]]:
        model = "" if isinstance(self._source, bytes) else self._source
        files = _kiln.files_read(model, native_options(self._options))
        found = [file.stat() for file in files if file.is_file()]
        return [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found]

    def compile_with(self, names: Sequence[str]) -> CompiledModel:
        if self._read_stamps() != self._stamps:
            raise _kiln.Error(
                f'"{names[0]}" is not an output, and a file that the model was compiled from '
                "has changed"
            )
        options = self._options.copy()
        own = options.get("extra_outputs", ())
        options["extra_outputs"] = [*(listed(own) if isinstance(own, str) else own), *names]
        return compile(self._source, **options)


@dataclass
class _Build:
    """A compiled model on the device, with the memory for one run."""

    inputs: list[_kiln.TensorInfo]
    outputs: dict[str, _kiln.TensorInfo]
    model: _kiln.Model
    session: _kiln.Session


@dataclass
class _Open:
    """What a session holds on its device until it is closed."""

    plain: _Build
    last: _Build  # The build of the last run.
    extended: _Build | None = None  # The last build that has intermediate tensors as outputs.
    runs: int = 0


class InferenceSession:
    """A model on a device. Runs from several threads take turns; see `clone`."""

    def __init__(
        self,
        model: Source | CompiledModel,
        sess_options: Any = None,
        providers: Sequence[_providers.Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        *,
        threads: int = 0,
        sanitize: bool = False,
        timing_only: bool = False,
        max_cycles: int = 0,
        trace: bool = False,
        via: str = "",
        auto_sync: bool = True,
        warm_l2: bool = False,
        seed: int = 0,
        **options: Unpack[CompileOptions],
    ) -> None:
        """Takes an ONNX model or graph text, which it compiles, or what is already compiled."""
        if providers:
            if "device" in options:
                raise _kiln.Error("give providers or device, not both")
            options["device"] = _providers.device_for(providers, provider_options)
        if sess_options is not None:
            threads = threads or sess_options.intra_op_num_threads
        if isinstance(model, ModelProto):
            model = model.SerializeToString()
        self._recipe: _Recipe | None = None
        if isinstance(model, bytes) or (
            not isinstance(model, CompiledModel) and not os.fspath(model).endswith(".kiln")
        ):
            # A second build would have a state of its own.
            self._recipe = None if options.get("state") else _Recipe(model, options)
            model = compile(model, **options)
        elif late := sorted(options.keys() - {"device", "plugins"}):
            raise _kiln.Error(f"the model is already compiled, so {late[0]} comes too late")
        elif not isinstance(model, CompiledModel):
            model = load(model, options.get("plugins", ()))
        native, name = model._native, options.get("device", "sim")
        self._inputs, self._outputs = native.inputs(), native.outputs()
        self._metadata = metadata_of(native)
        self._provider = _providers.SIMULATOR if name == "sim" else _providers.BOARD
        self._device = Device(
            _kiln.Device(
                native, name, threads, sanitize, max_cycles, trace, via, auto_sync, warm_l2
            )
        )
        self._timing_only, self._seed = timing_only, seed
        # This session and its clones.
        self._on_device: weakref.WeakSet[InferenceSession] = weakref.WeakSet()
        self._start(self._load(native))

    def _new_session(self, model: _kiln.Model) -> _kiln.Session:
        return _kiln.Session(model, self._timing_only, self._seed)

    def _load(self, compiled: _kiln.CompiledModel) -> _Build:
        model = _kiln.Model(compiled, self._device.native)
        outputs = {port.name: port for port in compiled.outputs()}
        return _Build(compiled.inputs(), outputs, model, self._new_session(model))

    def _start(self, build: _Build) -> None:
        self._held: _Open | None = _Open(build, build)
        self._on_device.add(self)

    @property
    def _open(self) -> _Open:
        if self._held is None:
            raise _kiln.Error("the session is closed")
        return self._held

    def clone(self) -> Self:
        """A session that shares the weights, and can run at the same time on another thread."""
        other, build = copy.copy(self), copy.copy(self._open.plain)
        build.session = self._new_session(build.model)
        other._start(build)
        return other

    def close(self) -> None:
        """Frees its memory. With `sanitize`, the last of its clones to close raises on a leak."""
        self._held = None
        self._on_device.discard(self)
        if self._on_device:
            return
        for value in list(self._device.values):
            value._leave_device()
        if leaks := self._device.native.find_leaks():
            raise _kiln.Error("\n".join(f"hazard (leak): {leak}" for leak in leaks))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def get_inputs(self) -> list[NodeArg]:
        return node_args(self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        return node_args(self._outputs)

    def get_modelmeta(self) -> ModelMetadata:
        return copy.deepcopy(self._metadata)

    def get_providers(self) -> list[str]:
        return [self._provider]

    def _build_for(self, names: Sequence[str]) -> _Build:
        held = self._open
        extra = [name for name in names if name not in held.plain.outputs]
        if not extra:
            return held.plain
        if (build := held.extended) and build.outputs.keys() == {*held.plain.outputs, *extra}:
            return build
        if self._recipe is None:
            raise _kiln.Error(
                f"{not_among('output', extra[0], list(held.plain.outputs))} (with a compiled model "
                "or a state, an intermediate tensor needs the option extra_outputs)"
            )
        held.extended = build = self._load(self._recipe.compile_with(extra)._native)
        return build

    def _tensor_for(self, value: ArrayLike | OrtValue, port: _kiln.TensorInfo) -> _kiln.Tensor:
        return value._on(self._device) if isinstance(value, OrtValue) else to_tensor(value, port)

    def _room_for(self, wanted: OrtValue | bool, port: _kiln.TensorInfo) -> _kiln.Tensor | None:
        """An output whose size only the run tells comes to the host first."""
        known = port.shape if port.shape is not None and min(port.shape, default=0) >= 0 else None
        if isinstance(wanted, OrtValue):
            if known is not None:
                _check_shape(port.name, known, wanted)
            return wanted._on(self._device)
        return (
            self._device.native.allocate(port.type, known) if wanted and known is not None else None
        )

    def _run(self, feed: Feed, wanted: Mapping[str, OrtValue | bool]) -> dict[str, OrtValue]:
        build = self._build_for(list(wanted))
        ports = {port.name: port for port in build.inputs}
        check_names("input", feed, list(ports))
        inputs = {name: self._tensor_for(value, ports[name]) for name, value in feed.items()}
        rooms = {name: self._room_for(how, build.outputs[name]) for name, how in wanted.items()}
        into = {name: room for name, room in rooms.items() if room is not None}
        self._open.last = build
        self._open.runs += 1
        tensors = build.session.run(inputs, into)
        results = {}
        for name, how in wanted.items() if tensors else ():
            tensor = tensors[name]
            if not isinstance(how, OrtValue):
                results[name] = OrtValue(tensor, how, self._device if name in into else None)
            else:
                _check_shape(name, tensor.shape, how)
                results[name] = how
        return results

    def _run_named(self, names: Sequence[str] | None, feed: Feed) -> list[OrtValue]:
        if isinstance(names, str):
            raise TypeError("output_names is a list, even if it has one name")
        names = names or [port.name for port in self._outputs]
        results = self._run(feed, dict.fromkeys(names, False))
        return [results[name] for name in names] if results else []

    def run(
        self, output_names: Sequence[str] | None, input_feed: Feed, run_options: None = None
    ) -> list[Array]:
        """Gives the named tensors, or all outputs, or with `timing_only` none. A hazard raises.

        A name that is not an output's makes it compile the model again, with that as an output.
        """
        return [value.numpy() for value in self._run_named(output_names, input_feed)]

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Feed,
        run_options: None = None,
    ) -> list[OrtValue]:
        return self._run_named(output_names, input_dict_ort_values)

    def io_binding(self) -> IOBinding:
        return IOBinding([port.name for port in self._inputs])

    def run_with_iobinding(self, iobinding: IOBinding, run_options: None = None) -> None:
        iobinding._results = None
        if not iobinding._outputs and not self._timing_only:
            raise _kiln.Error("no output is bound")
        iobinding._results = list(self._run(iobinding._inputs, iobinding._outputs).values())

    def reset_state(self) -> None:
        """With `state=`, the next run starts as the first did."""
        self._open.plain.session.reset_state()

    def report(self) -> dict[str, Any]:
        """The last run's report, with the keys of `kiln run --json`."""
        held, runs = weakref.ref(self._open), self._open.runs

        def page() -> str | None:
            now = held()
            try:
                return now.last.session.page("model") if now and now.runs == runs else None
            except _kiln.Error:  # The run did not start.
                return None

        return Report(json.loads(self._open.last.session.report()), page)

    def trace(self) -> str:
        """What `kiln run --trace` writes for the last run. The session needs `trace=True`."""
        return self._open.last.session.trace()

    def page(self, title: str = "model") -> str:
        """What `kiln run --html` writes for the last run."""
        return self._open.last.session.page(title)

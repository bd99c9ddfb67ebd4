"""Compiling and running models."""

import copy
import ctypes
import difflib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, Unpack
from weakref import WeakSet

from numpy.typing import ArrayLike

from kiln import _kiln
from kiln._arrays import TYPES, Array, to_array, to_tensor
from kiln._options import CompileOptions

StrPath = str | PathLike[str]


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str  # Such as "tensor(float)".
    # An open size is the model's name for it, or else None. The whole is None for an open rank.
    shape: list[int | str | None] | None


def overrides_text(overrides: Mapping[str, float]) -> str:
    return ",".join(f"{key}={float(value):.17g}" for key, value in overrides.items())


def check_names(kind: str, given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            hint = f'did you mean "{near[0]}"?' if near else f"there are: {', '.join(known)}"
            raise _kiln.Error(f'there is no {kind} "{name}"; {hint}')


def _offer_symbols_to(plugins: str | Sequence[StrPath]) -> None:
    """A plugin uses this module's copy of Kiln, which Python loads as private."""
    if plugins:
        ctypes.CDLL(_kiln.__file__, ctypes.RTLD_GLOBAL)


def _node_args(ports: list[_kiln.TensorInfo]) -> list[NodeArg]:
    return [
        NodeArg(
            port.name,
            f"tensor({TYPES[port.type][0]})",
            None
            if port.shape is None
            else [
                name or None if size < 0 else size
                for size, name in zip(port.shape, port.dim_names, strict=True)
            ],
        )
        for port in ports
    ]


class CompiledModel:
    """What `compile` and `load` give."""

    def __init__(self, native: _kiln.CompiledModel) -> None:
        self._native = native

    def save(self, path: StrPath) -> None:
        """Refuses to replace a file that the model was made from, such as its external data."""
        self._native.save(path)

    def inspect(self) -> dict[str, Any]:
        """The report of `kiln inspect --json`."""
        return dict(json.loads(self._native.inspect()))

    def emit(self, folder: StrPath) -> list[str]:
        """Writes what `kiln emit` does, and gives the reason for each kernel that it leaves out."""
        return self._native.emit(folder)

    def pass_times(self) -> dict[str, float]:
        """The seconds that each pass and optimiser took, in order. Empty for a loaded file."""
        return dict(self._native.pass_times())


@contextmanager
def as_file(model: StrPath | bytes) -> Iterator[StrPath]:
    if not isinstance(model, bytes):
        yield model
        return
    with TemporaryDirectory() as folder:
        path = Path(folder, "model")
        path.write_bytes(model)
        try:
            yield path
        except _kiln.Error as error:
            raise _kiln.Error(str(error).replace(f"{folder}/", "")) from None


def _native_value(name: str, value: Any) -> Any:
    if isinstance(value, Mapping) and name == "target_overrides":
        return overrides_text(value)
    if isinstance(value, Mapping) and name in ("input_shape", "dims"):
        return list(value.items())
    return fspath(value) if isinstance(value, PathLike) else value


def native_options(options: CompileOptions) -> _kiln.CompileOptions:
    check_names("option", options, _kiln.option_names())
    _offer_symbols_to(options.get("plugins", ()))
    native = _kiln.CompileOptions()
    for name, value in options.items():
        try:
            native.set(name, _native_value(name, value))
        except TypeError:
            raise TypeError(f"the option {name} cannot be {value!r}") from None
    return native


def to_tensors(
    feed: Mapping[str, ArrayLike], ports: Sequence[_kiln.TensorInfo]
) -> dict[str, _kiln.Tensor]:
    by_name = {port.name: port for port in ports}
    check_names("input", feed, list(by_name))
    return {name: to_tensor(value, by_name[name]) for name, value in feed.items()}


def compile(model: StrPath | bytes, **options: Unpack[CompileOptions]) -> CompiledModel:
    """Compiles an ONNX file or graph text, given by its path or as its bytes."""
    with as_file(model) as path:
        return CompiledModel(_kiln.compile(path, native_options(options)))


def load(path: StrPath, plugins: str | Sequence[StrPath] = ()) -> CompiledModel:
    """Opens a .kiln file."""
    _offer_symbols_to(plugins)
    if isinstance(plugins, str):
        plugins = [name.strip() for name in plugins.split(",") if name.strip()]
    return CompiledModel(_kiln.load(path, list(plugins)))


@dataclass
class _Open:
    """What a session holds on its device until it is closed."""

    model: _kiln.Model
    session: _kiln.Session


class InferenceSession:
    """A model on a device. Runs from several threads take turns; see `clone`."""

    def __init__(
        self,
        model: StrPath | bytes | CompiledModel,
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
        """Takes an ONNX file or graph text, which it compiles, or what is already compiled."""
        if isinstance(model, bytes) or (
            not isinstance(model, CompiledModel) and not fspath(model).endswith(".kiln")
        ):
            model = compile(model, **options)
        elif late := sorted(options.keys() - {"device", "plugins"}):
            raise _kiln.Error(f"the model is already compiled, so {late[0]} comes too late")
        elif not isinstance(model, CompiledModel):
            model = load(model, options.get("plugins", ()))
        self._inputs, self._outputs = model._native.inputs(), model._native.outputs()
        device = options.get("device", "sim")
        self._device = _kiln.Device(
            model._native, device, threads, sanitize, max_cycles, trace, via, auto_sync, warm_l2
        )
        self._timing_only, self._seed = timing_only, seed
        self._on_device: WeakSet[InferenceSession] = WeakSet()  # This session and its clones.
        self._start(_kiln.Model(model._native, self._device))

    def _start(self, model: _kiln.Model) -> None:
        self._held: _Open | None = _Open(model, _kiln.Session(model, self._timing_only, self._seed))
        self._on_device.add(self)

    @property
    def _open(self) -> _Open:
        if self._held is None:
            raise _kiln.Error("the session is closed")
        return self._held

    def clone(self) -> Self:
        """A session that shares the weights, and can run at the same time on another thread."""
        other = copy.copy(self)
        other._start(self._open.model)
        return other

    def close(self) -> None:
        """Frees its memory. With `sanitize`, the last of its clones to close raises on a leak."""
        self._held = None
        self._on_device.discard(self)
        if not self._on_device and (leaks := self._device.find_leaks()):
            raise _kiln.Error("\n".join(f"hazard (leak): {leak}" for leak in leaks))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def get_inputs(self) -> list[NodeArg]:
        return _node_args(self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        return _node_args(self._outputs)

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike]
    ) -> list[Array]:
        """Gives the named outputs, or all of them, or with `timing_only` none. A hazard raises."""
        names = [port.name for port in self._outputs]
        check_names("output", output_names or (), names)
        tensors = to_tensors(input_feed, self._inputs)
        outputs = self._open.session.run(tensors)
        return [to_array(outputs[name]) for name in output_names or names] if outputs else []

    def reset_state(self) -> None:
        """With `state=`, the next run starts as the first did."""
        self._open.session.reset_state()

    def report(self) -> dict[str, Any]:
        """The last run's report, with the keys of `kiln run --json`."""
        return dict(json.loads(self._open.session.report()))

    def trace(self) -> str:
        """What `kiln run --trace` writes for the last run. The session needs `trace=True`."""
        return self._open.session.trace()

    def page(self, title: str = "model") -> str:
        """What `kiln run --html` writes for the last run."""
        return self._open.session.page(title)

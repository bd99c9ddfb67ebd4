"""Compiling and loading models."""

from __future__ import annotations

import ctypes
import difflib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from kiln import _kiln
from kiln._arrays import TYPES, to_tensor
from kiln._options import CompileOptions

if TYPE_CHECKING:
    from typing import Unpack

StrPath = str | PathLike[str]


@runtime_checkable
class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


Source = StrPath | bytes | ModelProto


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


def metadata_of(model: _kiln.CompiledModel) -> ModelMetadata:
    def text(raw: bytes) -> str:
        return raw.decode(errors="replace")

    (producer, graph, domain, description, graph_description), version, custom = model.metadata()
    return ModelMetadata(
        text(producer),
        text(graph),
        text(domain),
        text(description),
        text(graph_description),
        version,
        {text(key): text(value) for key, value in custom},
    )


def get_include() -> str:
    """The folder of the headers that a plugin includes."""
    return str(Path(__file__).parent / "include/kiln/plugin")


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str  # Such as "tensor(float)".
    # An open size is the model's name for it, or else None. The whole is None for an open rank.
    shape: list[int | str | None] | None


def overrides_text(overrides: Mapping[str, float]) -> str:
    return ",".join(f"{key}={float(value):.17g}" for key, value in overrides.items())


def not_among(kind: str, name: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(name, known, n=1)
    hint = f'did you mean "{near[0]}"?' if near else f"there are: {', '.join(known)}"
    return f'there is no {kind} "{name}"; {hint}'


def check_names(kind: str, given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise _kiln.Error(not_among(kind, name, known))


def listed(text: str) -> list[str]:
    """The items of a flag's text."""
    return [item.strip() for item in text.split(",") if item.strip()]


def _offer_symbols_to(plugins: str | Sequence[StrPath]) -> None:
    """A plugin uses this module's copy of Kiln, which Python loads as private."""
    if plugins:
        ctypes.CDLL(_kiln.__file__, ctypes.RTLD_GLOBAL)


def node_args(ports: list[_kiln.TensorInfo]) -> list[NodeArg]:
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
def as_file(model: Source) -> Iterator[StrPath]:
    if isinstance(model, ModelProto):
        model = model.SerializeToString()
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


def compile(model: Source, **options: Unpack[CompileOptions]) -> CompiledModel:
    """Compiles an ONNX file or graph text, given by its path, its bytes or its ModelProto."""
    with as_file(model) as path:
        return CompiledModel(_kiln.compile(path, native_options(options)))


def load(path: StrPath, plugins: str | Sequence[StrPath] = ()) -> CompiledModel:
    """Opens a .kiln file."""
    _offer_symbols_to(plugins)
    return CompiledModel(_kiln.load(path, listed(plugins) if isinstance(plugins, str) else plugins))

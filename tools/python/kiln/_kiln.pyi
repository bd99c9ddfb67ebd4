from collections.abc import Sequence
from os import PathLike
from pathlib import Path

_Path = str | PathLike[str]

class Error(RuntimeError): ...

class Tensor:
    type: int
    shape: list[int]
    def __init__(self, type: int, shape: tuple[int, ...], /) -> None: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def to_host(self) -> Tensor: ...

class TensorInfo:
    name: str
    type: int
    shape: list[int] | None
    dim_names: list[str]

class CompileOptions:
    def set(self, name: str, value: object, /) -> None: ...

class CompiledModel:
    def save(self, path: _Path, /) -> None: ...
    def inputs(self) -> list[TensorInfo]: ...
    def outputs(self) -> list[TensorInfo]: ...
    def metadata(self) -> tuple[list[bytes], int, list[tuple[bytes, bytes]]]: ...
    def inspect(self) -> str: ...
    def emit(self, folder: _Path, /) -> list[str]: ...
    def pass_times(self) -> list[tuple[str, float]]: ...

class Device:
    def __init__(
        self,
        model: CompiledModel,
        name: str,
        threads: int,
        sanitize: bool,
        max_cycles: int,
        trace: bool,
        via: str,
        auto_sync: bool,
        warm_l2: bool,
        /,
    ) -> None: ...
    def allocate(self, type: int, shape: Sequence[int], /) -> Tensor: ...
    def upload(self, tensor: Tensor, /) -> Tensor: ...
    def find_leaks(self) -> list[str]: ...

class Model:
    def __init__(self, model: CompiledModel, device: Device, /) -> None: ...

class Session:
    def __init__(self, model: Model, timing_only: bool, seed: int, /) -> None: ...
    def run(self, inputs: dict[str, Tensor], into: dict[str, Tensor], /) -> dict[str, Tensor]: ...
    def reset_state(self) -> None: ...
    def report(self) -> str: ...
    def trace(self) -> str: ...
    def page(self, title: str, /) -> str: ...

class Mismatch:
    node: str
    value: str
    error: str

class Comparison:
    compared: int
    first_mismatch: Mismatch | None

class KernelRunOptions:
    fields: dict[str, int]
    float_fields: dict[str, float]
    via: str
    warm_l2: bool
    blocks: int | None
    threads: int
    sanitize: bool
    timing_only: bool
    max_cycles: int
    trace: bool
    allow_hazards: bool

class KernelRun:
    outputs: list[Tensor]
    report: str
    trace: str
    page: str

class Kernel:
    def __init__(
        self, text: str, target: str, overrides: str, in_order: bool, parameters: dict[str, int], /
    ) -> None: ...
    def inputs(self) -> list[TensorInfo]: ...
    def text(self) -> str: ...
    def warnings(self) -> list[str]: ...
    def emit(self) -> str: ...
    def time(self, options: KernelRunOptions, /) -> KernelRun: ...
    def run(self, inputs: list[Tensor], options: KernelRunOptions, /) -> KernelRun: ...

def run_ascend_c(
    path: _Path,
    kernel: str,
    defines: list[str],
    include_dirs: list[str],
    target: str,
    overrides: str,
    arguments: list[str | tuple[str, Sequence[int], bytes, bool]],
    tiling: str | bytes,
    tiling_is_json: bool,
    tiling_key: int,
    auto_sync: bool,
    options: KernelRunOptions,
    /,
) -> tuple[list[tuple[str, list[int], bytes]], str, str, str]: ...
def borrow(type: int, shape: tuple[int, ...], address: int, owner: object, /) -> Tensor: ...
def count_boards() -> int: ...
def files_read(model: _Path, options: CompileOptions, /) -> list[Path]: ...
def option_names() -> list[str]: ...
def inputs_of(model: _Path, options: CompileOptions, /) -> list[TensorInfo]: ...
def compare(
    model: _Path,
    inputs: dict[str, Tensor],
    options: CompileOptions,
    threads: int,
    sanitize: bool,
    rtol: float | None,
    atol: float | None,
    /,
) -> Comparison: ...
def load(path: _Path, plugins: Sequence[_Path], /) -> CompiledModel: ...
def compile(model: _Path, options: CompileOptions, /) -> CompiledModel: ...
def plan(
    buffers: list[tuple[int, int, int, int]], capacity: int | None, seconds: float | None, /
) -> tuple[list[int], int, int, bool]: ...

class LlmRequest:
    model: str
    target: str
    target_overrides: str
    precision: str
    weights: str
    chips: int
    batch: int
    prompt_tokens: int
    new_tokens: int
    prompt_ids: list[int]
    whole: bool

def llm(request: LlmRequest, threads: int, sanitize: bool, /) -> str: ...

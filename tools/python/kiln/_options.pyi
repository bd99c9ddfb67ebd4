# The build writes _options.py, with every option, from the table in api/options.cc. This stub
# stands in for it when the source is checked, and has the options that the package itself names.
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TypedDict

class CompileOptions(TypedDict, total=False):
    device: str
    target: str | PathLike[str]
    target_overrides: str | Mapping[str, float]
    input_shape: str | Mapping[str, Sequence[int]]
    plugins: str | Sequence[str | PathLike[str]]
    precision: str
    dims: str | Mapping[str, int]
    state: str | Sequence[str]
    extra_outputs: str | Sequence[str]
    streams: int

"""Finding the first node whose result differs from the reference evaluator's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from kiln import _kiln
from kiln._models import Source, as_file, native_options, to_tensors
from kiln._options import CompileOptions

if TYPE_CHECKING:
    from typing import Unpack


@dataclass(frozen=True)
class Mismatch:
    node: str
    value: str
    error: str  # In words.


@dataclass(frozen=True)
class Comparison:
    compared: int  # The number of results, up to and including a mismatch.
    first_mismatch: Mismatch | None


def compare(
    model: Source,
    input_feed: Mapping[str, ArrayLike],
    *,
    rtol: float | None = None,
    atol: float | None = None,
    threads: int = 0,
    sanitize: bool = False,
    **options: Unpack[CompileOptions],
) -> Comparison:
    """As `kiln run --compare`: compiles the model for these inputs, and runs it both ways."""
    native = native_options(options)
    with as_file(model) as path:
        tensors = to_tensors(input_feed, _kiln.inputs_of(path, native))
        found = _kiln.compare(path, tensors, native, threads, sanitize, rtol, atol)
    first = found.first_mismatch
    mismatch = None if first is None else Mismatch(first.node, first.value, first.error)
    return Comparison(found.compared, mismatch)

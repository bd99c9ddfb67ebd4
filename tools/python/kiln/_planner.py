"""The static memory planner."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from kiln import _kiln


class Buffer(NamedTuple):
    """Holds `size` bytes from time `lower` up to, but not at, `upper`."""

    lower: int
    upper: int
    size: int
    alignment: int = 1


@dataclass(frozen=True)
class Plan:
    offsets: list[int]
    height: int
    lower_bound: int
    proven_optimal: bool


def plan(
    buffers: Iterable[Buffer | tuple[int, int, int]],
    *,
    capacity: int | None = None,
    timeout: float | None = None,
) -> Plan:
    """Finds the lowest plan, or the first within `capacity`. `timeout` is in seconds."""
    return Plan(*_kiln.plan([Buffer(*buffer) for buffer in buffers], capacity, timeout))

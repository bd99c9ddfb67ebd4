"""Planning problems: reading, writing and checking them, and making ones with a perfect packing."""

import bisect
import csv
import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, cast

from omnimalloc.benchmark.sources.pinwheel import PinwheelSource
from omnimalloc.benchmark.sources.tiling import TilingSource

from benchmarks.harness import BenchmarkError

PERFECT_HEIGHT = 1 << 20


class Buffer(NamedTuple):
    lower: int
    upper: int
    size: int


def read_column(path: Path, name: str) -> list[int]:
    with path.open(newline="") as file:
        return [int(row[name]) for row in csv.DictReader(file)]


def read(path: Path) -> list[Buffer]:
    return list(map(Buffer, *(read_column(path, name) for name in Buffer._fields)))


def write(path: Path, buffers: list[Buffer]) -> None:
    with path.open("w", newline="") as file:
        rows = ((index, *buffer) for index, buffer in enumerate(buffers))
        csv.writer(file).writerows([("id", *Buffer._fields), *rows])


def reversed_and_shuffled(buffers: list[Buffer]) -> list[Buffer]:
    end = max(buffer.upper for buffer in buffers)
    mirrored = [Buffer(end - upper, end - lower, size) for lower, upper, size in buffers]
    return random.Random(0).sample(mirrored, len(mirrored))


def checked_height(buffers: list[Buffer], offsets: list[int]) -> int:
    """Returns a plan's height, or raises if two buffers overlap."""
    events = []
    for (lower, upper, size), offset in zip(buffers, offsets, strict=True):
        if size > 0 and lower < upper:
            events += [(lower, True, offset, offset + size), (upper, False, offset, offset + size)]
    live = [(0, 0)]
    for time, starts, low, high in sorted(events):
        place = bisect.bisect(live, (low, high))
        if not starts:
            del live[place - 1]
        elif low < 0 or live[place - 1][1] > low or (place < len(live) and live[place][0] < high):
            raise BenchmarkError(f"a plan has an overlap at time {time} and offset {low}")
        else:
            live.insert(place, (low, high))
    return max(offset + buffer.size for buffer, offset in zip(buffers, offsets, strict=True))


def from_omnimalloc(source: TilingSource | PinwheelSource) -> list[Buffer]:
    return [Buffer(cast(int, a.start), cast(int, a.end), a.size) for a in source.get_allocations()]


def coarse_cuts(seed: int) -> list[Buffer]:
    """Straight cuts on a grid of 100 times by 1,024 sizes, so that many edges coincide."""
    choose = random.Random(seed)
    buffers = [Buffer(0, 100, PERFECT_HEIGHT)]
    while len(buffers) < 300:
        index = choose.randrange(len(buffers))
        lower, upper, size = buffers[index]
        in_time = choose.random() < 0.5
        if in_time and upper - lower > 1:
            cut = choose.randrange(lower + 1, upper)
            buffers[index : index + 1] = Buffer(lower, cut, size), Buffer(cut, upper, size)
        elif not in_time and size > 1024:
            cut = choose.randrange(1024, size, 1024)
            buffers[index : index + 1] = Buffer(lower, upper, cut), Buffer(lower, upper, size - cut)
    return buffers


def piled(seed: int) -> list[Buffer]:
    """Bricks of random shape, each laid in the lowest gap until the rectangle is full."""
    choose = random.Random(seed)
    tops = [0] * 100
    buffers = []
    while (level := min(tops)) < PERFECT_HEIGHT:
        lower = upper = tops.index(level)
        end = min(lower + choose.randint(1, 30), len(tops))
        while upper < end and tops[upper] == level:
            upper += 1
        steps = [top - level for top in tops[max(lower - 1, 0) : upper + 1] if top > level]
        flush = steps and choose.random() < 0.6
        size = choose.choice(steps) if flush else 1024 * choose.randint(8, 64)
        size = min(size, PERFECT_HEIGHT - level)
        buffers.append(Buffer(lower, upper, size))
        tops[lower:upper] = [level + size] * (upper - lower)
    return buffers


# Each makes, from a seed, a few hundred buffers that fill a rectangle of PERFECT_HEIGHT.
PERFECT_FAMILIES: dict[str, Callable[[int], list[Buffer]]] = {
    "straight cuts": lambda seed: from_omnimalloc(TilingSource(301, seed=seed)),
    "pinwheels": lambda seed: from_omnimalloc(PinwheelSource(301, seed=seed)),
    "cuts on a coarse grid": coarse_cuts,
    "piled bricks": piled,
}

"""Measures Kiln beside its peers. Fails on a wrong value, but not on a missed target."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import (
    ascend_c,
    conformance,
    emitted,
    encoders,
    fidelity,
    kernels,
    llm,
    models,
    planner,
    published,
    quantized,
    resnet50,
    rooflines,
    scale_sim,
    scaling,
    shapes,
    speed,
    tiling,
)
from benchmarks.harness import BenchmarkError, Context

# To add a benchmark, write a module with a function like these, and list it here.
BENCHMARKS: dict[str, Callable[[Context], None]] = {
    "resnet50": resnet50.run,
    "speed": speed.run,
    "fidelity": fidelity.run,
    "models": models.run,
    "rooflines": rooflines.run,
    "shapes": shapes.run,
    "encoders": encoders.run,
    "conformance": conformance.run,
    "published": published.run,
    "quantized": quantized.run,
    "llm": llm.run,
    "tiling": tiling.run,
    "kernels": kernels.run,
    "ascend_c": ascend_c.run,
    "emitted": emitted.run,
    "planner": planner.run,
    "scaling": scaling.run,
    "scale_sim": scale_sim.run,
}
OPT_IN = {"scale_sim"}  # Its peer takes minutes.


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"any of {', '.join(BENCHMARKS)}; default all but scale_sim",
    )
    parser.add_argument("--kiln", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(__file__).parents[2] / "shared/data",
        metavar="DIR",
        help="holds planning problems in plans/{tight,small,large} and board profiles in silicon/ "
        "(default %(default)s)",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(BENCHMARKS)}")

    status = 0
    for name in options.names or [name for name in BENCHMARKS if name not in OPT_IN]:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                BENCHMARKS[name](Context(options.kiln, options.cache, Path(scratch), options.data))
            except BenchmarkError as error:
                print(f"{name} failed: {error}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

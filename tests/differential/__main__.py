"""Compares Kiln with onnxruntime on seeded random ONNX graphs.

Seeds FIRST to LAST - 1 each give a graph, its inputs and a setting (chip, streams, gears, ...).
A failure is cut down to the nodes that show it and put to onnx.reference; if that sides with
Kiln, the case agrees. Otherwise it is written to DIR/SEED in ONNX's test layout. The board's
stand-in is used if ASCEND_HOME_PATH is set. The last line is `N of M agree`.
"""

import argparse
import collections
import contextlib
import functools
import pathlib
import sys
import tempfile
import time
import warnings

import onnxruntime as ort

from tests.differential import contrib_steps, core_steps, graph, rare_steps
from tests.differential.graph import Graph, Rejected, reads
from tests.differential.settings import SETTINGS
from tests.differential.trial import (
    is_stated_refusal,
    second_opinion,
    shrink,
    try_nodes,
    write_case,
)

FAMILIES = {"core": core_steps, "rare": rare_steps, "contrib": contrib_steps}


def generate(seed, steps):
    """A graph and the names of its outputs."""
    g = Graph(seed)
    size = g.r.randint(3, 15)
    while len(g.nodes) < size:
        with contextlib.suppress(Rejected):
            g.r.choice(steps)(g)
    read = {name for node in g.nodes for name in reads(node)}
    made = [name for node in g.nodes for name in node.output]
    return g, [n for n in made if n in g.values and (n not in read or g.r.random() < 0.08)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kiln")
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--out", type=pathlib.Path, help="where to write the failures")
    parser.add_argument("--settings", type=lambda text: text.split(","), default=SETTINGS)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--large", action="store_true", help="tensors that span many tiles")
    parser.add_argument(
        "--steps",
        type=lambda text: text.split(","),
        default=list(FAMILIES),
        help="families of steps, or steps by name",
    )
    args = parser.parse_args()
    modules = [FAMILIES[name].__name__ for name in args.steps if name in FAMILIES]
    steps = [s for s in graph.STEPS if s.__module__ in modules or s.__name__ in args.steps]
    if args.large:
        Graph.most_elements = 1_600_000
        graph.SIZES[:] = [1, 2, 3, 7, 17, 33, 48, 96, 127, 130, 224, 257, 513, 1025, 4099, 70_001]
    warnings.simplefilter("ignore")
    ort.set_default_logger_severity(4)
    covered = set()
    counts, deadline = collections.Counter(), time.monotonic() + args.seconds
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(args.first, args.last):
            if time.monotonic() > deadline:
                break
            g, outputs = generate(seed, steps)
            setting = g.r.choice(args.settings)
            folder = pathlib.Path(scratch, "case")
            attempt = functools.partial(try_nodes, args.kiln, folder, g, setting, seed)
            try:
                trial = attempt(g.nodes, outputs)
                if trial.fault and not is_stated_refusal(trial.fault):
                    trial = shrink(attempt, trial)
            except Rejected:
                counts["left out: onnxruntime fails"] += 1
                continue
            covered |= {node.op_type for node in g.nodes}
            if not trial.fault:
                counts["agree"] += 1
            elif is_stated_refusal(trial.fault):
                counts[f"left out: a stated limit ({setting})"] += 1
            elif (side := second_opinion(trial)) == "kiln":
                counts["agree with onnx.reference only"] += 1
            else:
                counts["differ"] += 1
                ops = "+".join(node.op_type for node in trial.model.graph.node)
                print(
                    f"{seed} {setting} {g.style} {ops} [reference: {side}] {trial.fault}",
                    flush=True,
                )
                if args.out:
                    write_case(
                        args.out / str(seed), trial.model, trial.feeds, trial.expected, trial.flags
                    )
    agree = counts["agree"] + counts["agree with onnx.reference only"]
    print(dict(counts), f"{len(covered)} operators")
    print(f"{agree} of {agree + counts['differ']} agree")
    return 1 if counts["differ"] else 0


if __name__ == "__main__":
    sys.exit(main())

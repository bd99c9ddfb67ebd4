"""The simulator's time and memory on whole models, beside onnxruntime's CPU build."""

import statistics
import time
from dataclasses import dataclass, replace

import numpy as np
import onnxruntime

from benchmarks import decoding_speed, workloads
from benchmarks.harness import BenchmarkError, Context, Run, print_table, time_row, verdict
from benchmarks.workloads import Workload

ROUNDS, REPEAT = 3, 7


@dataclass(frozen=True)
class Race:
    kiln: Run
    peer_load_seconds: float
    peer_seconds: float


def seconds(run: Run, phase: str = "run") -> float:
    return float(run.report["host_seconds"][phase])


def race_once(context: Context, work: Workload, threads: int) -> Race:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    start = time.perf_counter()
    peer = onnxruntime.InferenceSession(work.model, options, providers=["CPUExecutionProvider"])
    load_seconds = time.perf_counter() - start
    times = []
    for _ in range(REPEAT):
        start = time.perf_counter()
        (expected,) = peer.run(None, work.inputs)
        times.append(time.perf_counter() - start)
    del peer  # Its idle threads spin.
    flags = (f"--threads={threads}", f"--repeat={REPEAT}", f"--outputs={context.scratch}")
    kiln = work.simulate(context, *flags)
    found = np.load(context.scratch / "output_0.npy")
    cosine = np.vdot(found, expected) / (np.linalg.norm(found) * np.linalg.norm(expected))
    if not cosine >= 0.999:
        raise BenchmarkError(f"{work.name} is wrong: its cosine similarity is {cosine}")
    return Race(kiln, load_seconds, statistics.median(times))


def race(context: Context, work: Workload, threads: int) -> Race:
    """The round with the median ratio, since a shared machine's pace drifts."""
    rounds = [race_once(context, work, threads) for _ in range(ROUNDS)]
    return sorted(rounds, key=lambda one: seconds(one.kiln) / one.peer_seconds)[ROUNDS // 2]


def memory_row(name: str, run: Run) -> list[str]:
    needed = run.report["memory"]["weight_bytes"] + run.report["memory"]["arena_bytes"]
    limit = 1.5 * needed / 2**20 + 200
    shown = [f"{run.peak_mib:.0f} MiB", f"at most {limit:.0f} MiB"]
    return [f"{name}, peak memory", *shown, verdict(run.peak_mib <= limit)]


def compiled_run(context: Context, work: Workload, *flags: str) -> Run:
    """From a .kiln file, so that the compiler's memory is not counted."""
    shapes = ";".join(f"{key}:{','.join(map(str, x.shape))}" for key, x in work.inputs.items())
    file = context.scratch / "model.kiln"
    context.run_kiln(
        "compile", work.model, "--precision=fp16", f"--input_shape={shapes}", f"--output={file}"
    )
    return context.run_kiln("run", file, *flags)


def resnet_rows(context: Context, one: Race) -> list[list[str]]:
    small, large = workloads.resnet50(context), workloads.resnet50(context, 10)
    timing = small.simulate(context, "--threads=1", f"--repeat={REPEAT}", "--timing_only")
    sanitized = small.simulate(context, "--threads=1", "--repeat=3", "--sanitize")
    ten = large.simulate(context, "--threads=1", "--repeat=3")
    compile_seconds = seconds(one.kiln, "compile")
    short, long = (compiled_run(context, work, "--timing_only") for work in (small, large))
    peaks = [f"{run.peak_mib:.0f} MiB at {run.report['cycles']:,}" for run in (short, long)]
    return [
        time_row("ResNet-50, --timing_only", seconds(timing), one.peer_seconds, 0.15),
        time_row("ResNet-50, --sanitize / plain", seconds(sanitized), seconds(one.kiln), 3),
        ["ResNet-50, --timing_only, memory by cycles", "; ".join(peaks), "", ""],
        time_row("ResNet-50, compile / load", compile_seconds, one.peer_load_seconds, 5),
        time_row("ResNet-50, Kiln's batch 10 / batch 1", seconds(ten), seconds(one.kiln), 12),
    ]


def race_row(context: Context, work: Workload, limit: float) -> list[str]:
    one = race(context, work, 1)
    return time_row(f"{work.name}, 1 thread", seconds(one.kiln), one.peer_seconds, limit)


def run(context: Context) -> None:
    rows = []
    for make, limits in (
        (workloads.resnet50, (1.4, 1.4)),
        (workloads.bert, (1.15, None)),
        (workloads.mobilenet, (3, None)),
    ):
        work = make(context)
        one, two = race(context, work, 1), race(context, work, 2)
        rows += [
            time_row(f"{work.name}, 1 thread", seconds(one.kiln), one.peer_seconds, limits[0]),
            time_row(f"{work.name}, 2 threads", seconds(two.kiln), two.peer_seconds, limits[1]),
            memory_row(f"{work.name} from ONNX", two.kiln),
            memory_row(f"{work.name} from .kiln", compiled_run(context, work)),
        ]
        if make is workloads.resnet50:
            rows += resnet_rows(context, one)
            wide = replace(work, name="ResNet-50 in float32", precision="keep")
            rows.append(race_row(context, wide, 1.8))
    rows.append(race_row(context, workloads.resnet18_int8(context), 2))
    print_table(
        f"Kiln's times over onnxruntime {onnxruntime.__version__}'s, in fp16 unless noted",
        ["Measure", "Result", "Target", "Verdict"],
        rows + decoding_speed.rows(context),
    )

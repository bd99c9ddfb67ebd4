"""ResNet-50 at batch 1 on the simulator, beside onnxruntime's CPU build."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from benchmarks import resnet50_model
from benchmarks.harness import BenchmarkError, Context, Run, print_table, time_row, verdict

REPEAT = 7
RTOL, ATOL = 1e-3, 2e-4


@dataclass(frozen=True)
class Reference:
    logits: NDArray[np.float32]
    load_seconds: float
    run_seconds: float


def run_onnxruntime(model: Path, image: NDArray[np.float32], threads: int) -> Reference:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    start = time.perf_counter()
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    load_seconds = time.perf_counter() - start
    seconds = []
    for _ in range(REPEAT):
        start = time.perf_counter()
        (logits,) = session.run(None, {"input": image})
        seconds.append(time.perf_counter() - start)
    return Reference(logits, load_seconds, statistics.median(seconds))


def value_rows(
    expected: NDArray[np.float32], fp32: NDArray[np.float32], fp16: NDArray[np.float32]
) -> list[list[str]]:
    error = np.max(np.abs(fp32 - expected) / (ATOL + RTOL * np.abs(expected)))
    cosine = float(np.vdot(fp16, expected) / (np.linalg.norm(fp16) * np.linalg.norm(expected)))
    top, expected_top = fp16.argmax(), expected.argmax()
    return [
        ["fp32 worst error / tolerance", f"{error:.3f}", "at most 1", verdict(bool(error <= 1))],
        ["fp16 top class", str(top), str(expected_top), verdict(bool(top == expected_top))],
        ["fp16 cosine similarity", f"{cosine:.6f}", "at least 0.999", verdict(cosine >= 0.999)],
    ]


def memory_rows(fp16: Run) -> list[list[str]]:
    arena, bound = (fp16.report["memory"][key] for key in ("arena_bytes", "lower_bound_bytes"))
    peak = fp16.peak_mib
    return [
        ["fp16 peak resident memory", f"{peak:.0f} MiB", "under 1024 MiB", verdict(peak < 1024)],
        [
            "fp16 arena / bound",
            f"{arena:,} / {bound:,} = {arena / bound:.4f}",
            "at most 1.01",
            verdict(arena <= 1.01 * bound),
        ],
    ]


def run(context: Context) -> None:
    model = resnet50_model.fetch(context.cache)
    image = np.random.default_rng(0).standard_normal((1, 3, 224, 224), dtype=np.float32)
    np.save(context.scratch / "input_0.npy", image)

    def simulate(*flags: str) -> Run:
        return context.run_kiln("run", model, f"--inputs={context.scratch}", *flags)

    def seconds(run: Run, phase: str = "run") -> float:
        return float(run.report["host_seconds"][phase])

    timed = ("--precision=fp16", f"--repeat={REPEAT}")
    fp32 = simulate("--threads=1", "--repeat=3", f"--outputs={context.scratch}/fp32")
    peer = run_onnxruntime(model, image, threads=1)
    fp16 = simulate(*timed, "--threads=1", f"--outputs={context.scratch}/fp16")
    timing_only = simulate(*timed, "--threads=1", "--timing_only")
    sanitized = simulate(*timed, "--threads=1", "--sanitize")
    peer_two = run_onnxruntime(model, image, threads=2)
    fp16_two = simulate(*timed, "--threads=2")

    logits = [np.load(context.scratch / name / "output_0.npy") for name in ("fp32", "fp16")]
    values = value_rows(peer.logits, *logits)
    same_cycles = (
        len({run.report["cycles"] for run in (fp16, fp16_two, timing_only, sanitized)}) == 1
    )
    cycles = f"{fp16.report['cycles']:,}"
    values.append(["fp16 cycles", cycles, "the same in each run", verdict(same_cycles)])
    print_table(
        f"{model.name} on {fp16.report['target']}; times are Kiln's / those of onnxruntime "
        f"{onnxruntime.__version__} in fp32",
        ["Measure", "Result", "Target", "Verdict"],
        [
            *values,
            time_row("fp16 run, 1 thread", seconds(fp16), peer.run_seconds, 4),
            time_row("fp16 run, 2 threads", seconds(fp16_two), peer_two.run_seconds, None),
            time_row("fp16 --timing_only, 1 thread", seconds(timing_only), peer.run_seconds, None),
            time_row("fp32 run, 1 thread", seconds(fp32), peer.run_seconds, None),
            time_row("fp16 compile / load", seconds(fp16, "compile"), peer.load_seconds, None),
            time_row("fp16 --sanitize / Kiln's plain run", seconds(sanitized), seconds(fp16), 3),
            *memory_rows(fp16),
        ],
    )
    if wrong := [row[0] for row in values if row[-1] != verdict(True)]:
        raise BenchmarkError(f"wrong values: {', '.join(wrong)}")

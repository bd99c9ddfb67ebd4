"""ResNet-50's values beside onnxruntime's, its arena, and what sanitizing it costs."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from benchmarks import resnet_model
from benchmarks.harness import BenchmarkError, Context, Run, print_table, time_row, verdict

REPEAT = 7
RTOL, ATOL = 1e-3, 2e-4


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


def arena_row(fp16: Run) -> list[str]:
    arena, bound = (fp16.report["memory"][key] for key in ("arena_bytes", "lower_bound_bytes"))
    shown = f"{arena:,} / {bound:,} = {arena / bound:.4f}"
    return ["fp16 arena / bound", shown, "at most 1.01", verdict(arena <= 1.01 * bound)]


def run(context: Context) -> None:
    model = resnet_model.fetch(context.cache)
    image = np.random.default_rng(0).standard_normal((1, 3, 224, 224), dtype=np.float32)
    np.save(context.scratch / "input_0.npy", image)

    def simulate(*flags: str) -> Run:
        return context.run_kiln("run", model, f"--inputs={context.scratch}", *flags)

    def seconds(run: Run) -> float:
        return float(run.report["host_seconds"]["run"])

    timed = ("--precision=fp16", f"--repeat={REPEAT}")
    simulate(f"--outputs={context.scratch}/fp32")
    (expected,) = onnxruntime.InferenceSession(model).run(None, {"input": image})
    fp16 = simulate(*timed, "--threads=1", f"--outputs={context.scratch}/fp16")
    timing_only = simulate(*timed, "--threads=1", "--timing_only")
    sanitized = simulate(*timed, "--threads=1", "--sanitize")
    fp16_two = simulate(*timed, "--threads=2")

    logits = [np.load(context.scratch / name / "output_0.npy") for name in ("fp32", "fp16")]
    values = value_rows(expected, *logits)
    same_cycles = (
        len({run.report["cycles"] for run in (fp16, fp16_two, timing_only, sanitized)}) == 1
    )
    cycles = f"{fp16.report['cycles']:,}"
    values.append(["fp16 cycles", cycles, "the same in each run", verdict(same_cycles)])
    print_table(
        f"{model.name} on {fp16.report['target']}, against onnxruntime "
        f"{onnxruntime.__version__} in fp32",
        ["Measure", "Result", "Target", "Verdict"],
        [
            *values,
            time_row("fp16 --sanitize / Kiln's plain run", seconds(sanitized), seconds(fp16), 3),
            arena_row(fp16),
        ],
    )
    if wrong := [row[0] for row in values if row[-1] != verdict(True)]:
        raise BenchmarkError(f"wrong values: {', '.join(wrong)}")

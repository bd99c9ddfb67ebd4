"""ResNet-50 with gears, in segments and with dynamic shapes, beside its static builds."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx

from benchmarks import resnet_model
from benchmarks.harness import BenchmarkError, Context, print_table, verdict

GEARS = (1, 2, 4, 8)


def with_open_shapes(context: Context) -> Path:
    model = onnx.load(resnet_model.fetch(context.cache))
    for axis in (0, 2, 3):
        model.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"size{axis}"
    path = context.scratch / "open.onnx"
    onnx.save(model, path)
    return path


def ratio_row(name: str, value: int, base: int, limit: float) -> list[str]:
    ratio = value / base
    return [
        name,
        f"{value:,} / {base:,} = {ratio:.3f}",
        f"at most {limit}",
        verdict(ratio <= limit),
    ]


def run(context: Context) -> None:
    model = with_open_shapes(context)

    def build(name: str, *flags: str) -> Path:
        path = context.scratch / f"{name}.kiln"
        context.run_kiln("compile", model, f"--output={path}", "--precision=fp16", *flags)
        return path

    def simulate(path: Path, batch: int) -> tuple[Any, bytes]:
        flags = (f"--input_shape=input:{batch},3,224,224", f"--outputs={context.scratch}")
        report = context.run_kiln("run", path, "--repeat=2", *flags).report
        return report, np.load(context.scratch / "output_0.npy").tobytes()

    gears = ("--input_shape=input:-1,3,224,224", "--dynamic_batch_size=1,2,4,8")
    geared, dynamic = build("geared", *gears), build("dynamic")
    segmented = build("segmented", *gears, "--max_segment_bytes=1000000")
    rows, differing = [], []
    for batch in GEARS:
        alone, expected = simulate(build("alone", f"--input_shape=input:{batch},3,224,224"), batch)
        runs = {path.stem: simulate(path, batch) for path in (geared, dynamic, segmented)}
        differing += [f"{name} {batch}" for name, (_, values) in runs.items() if values != expected]
        for name, limit in (("geared", 1.02), ("dynamic", 1.15)):
            cycles = runs[name][0]["cycles"]
            rows.append(ratio_row(f"{name} cycles, batch {batch}", cycles, alone["cycles"], limit))
    for key in ("arena_bytes", "weight_bytes"):
        size = runs["geared"][0]["memory"][key]
        rows.append(ratio_row(f"geared {key}", size, alone["memory"][key], 1.02))
    memory = runs["dynamic"][0]["memory"]
    held, arena = memory["cached_bytes"], alone["memory"]["arena_bytes"]
    allocations = memory["device_allocations"]
    rows += [
        [
            "dynamic cached_bytes / static arena",
            f"{held:,} / {arena:,} = {held / arena:.3f}",
            "",
            "",
        ],
        ["dynamic allocations, second run", str(allocations), "0", verdict(allocations == 0)],
        ["runs whose values differ", str(len(differing)), "0", verdict(not differing)],
    ]
    print_table(
        "ResNet-50 in fp16, over its static build; memory is at batch 8",
        ["Measure", "Result", "Target", "Verdict"],
        rows,
    )
    if differing:
        raise BenchmarkError(f"wrong values: {', '.join(differing)}")

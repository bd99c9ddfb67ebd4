"""MiniLM and ResNet-18 in each form that onnxruntime's tools give them.

A code that rounds the other way changes all that follows it, so no two runtimes agree closely on a
quantised model. The measure is how far onnxruntime is from itself, with its optimiser on and off.
Where both run the same code that is no measure. The target is then missed, but the values count as
wrong only beyond what moving the model's floats by their last bit does to onnxruntime's.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import numpy_helper

from benchmarks import bert_model, quantized_forms, resnet_model
from benchmarks.harness import BenchmarkError, Context, print_table, verdict
from benchmarks.quantized_forms import Inputs, Tool

MOST_CPU_SHARE = 0.05
FLOAT_ERROR = 1e-4
# Kiln's distance and onnxruntime's own are two draws of the same noise.
MOST_TIMES_SPREAD = 2
# These are fused already, so all levels run the same code. The unfused form gives the measure.
UNFUSED = {"qdq_optimised": "qdq_u8", "qoperator": "qdq_u8", "dynamic_optimised": "dynamic"}


def distance(a: NDArray[Any], b: NDArray[Any]) -> float:
    return float(np.linalg.norm(a - b) / np.linalg.norm(b))


def peer_output(model: Path, inputs: Inputs, level: str) -> NDArray[Any]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    output: NDArray[Any] = onnxruntime.InferenceSession(model, options).run(None, inputs)[0]
    return output


def spread_of_last_bits(model: Path, inputs: Inputs, plain: NDArray[Any], seed: int) -> float:
    random = np.random.default_rng(seed)
    nudged = onnx.load(model)
    for tensor in nudged.graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size > 1:  # A single one may make a mask.
            towards = random.choice(np.array([-np.inf, np.inf], np.float32), values.shape)
            tensor.CopyFrom(numpy_helper.from_array(np.nextafter(values, towards), tensor.name))
    session = onnxruntime.InferenceSession(nudged.SerializeToString())
    return distance(session.run(None, inputs)[0], plain)


def compare_forms(
    context: Context, source: Path, name: str, forms: dict[str, list[Tool]], inputs: Inputs
) -> dict[str, float]:
    """Prints a table, and gives each form's simulated time."""
    times = {"fp16": context.run_on(source, inputs, "--precision=fp16")[0].report["time_us"]}
    rows, wrong, spreads = [], [], {}
    for form, tools in forms.items():
        model = quantized_forms.make(source, context.cache / f"models/{name}_{form}.onnx", tools)
        plain, optimised = (
            peer_output(model, inputs, x) for x in ("ORT_DISABLE_ALL", "ORT_ENABLE_ALL")
        )
        result, (found, *_) = context.run_on(model, inputs)
        spreads[form] = distance(optimised, plain)
        error = min(distance(found, plain), distance(found, optimised))
        spread = max(spreads[form], spreads[UNFUSED.get(form, form)])
        right = error <= max(MOST_TIMES_SPREAD * spread, FLOAT_ERROR)
        times[form] = result.report["time_us"]
        costs = [f"{times[form]:.0f} us", f"{result.cpu_share:.1%}"]
        rows.append(
            [
                form,
                f"{error:.1e}",
                f"{spread:.1e}",
                *costs,
                verdict(right and result.cpu_share <= MOST_CPU_SHARE),
            ]
        )
        if not right:
            # One draw may move no code at all.
            last_bits = max(spread_of_last_bits(model, inputs, plain, seed) for seed in range(5))
            rows[-1][-1] += f"; last bits move it by {last_bits:.1e}"
            wrong += [form] if error > MOST_TIMES_SPREAD * last_bits else []
    print_table(
        f"{name} ({times['fp16']:.0f} us in fp16), against onnxruntime {onnxruntime.__version__}",
        ["Form", "Kiln's distance", "onnxruntime's own", "Simulated", "Control CPU", "Verdict"],
        rows,
    )
    if wrong:
        raise BenchmarkError(f"wrong values for {name}: {', '.join(wrong)}")
    return times


def ratio_row(name: str, times: dict[str, float], form: str, limit: float) -> Sequence[str]:
    ratio = times[form] / times["fp16"]
    return [name, f"{ratio:.2f}", f"below {limit:g}", verdict(ratio < limit)]


def run(context: Context) -> None:
    random = np.random.default_rng(1)

    def images(batch: int) -> Inputs:
        return {"input": random.standard_normal((batch, 3, 224, 224), np.float32)}

    def text() -> Inputs:
        ids = random.integers(1000, 30000, (1, 128))
        return dict(
            zip(bert_model.INPUTS, (ids, np.ones_like(ids), np.zeros_like(ids)), strict=True)
        )

    forms = quantized_forms.convolution_forms([images(1) for _ in range(4)])
    resnet = compare_forms(
        context, resnet_model.fetch(context.cache, 18), "resnet18", forms, images(8)
    )
    source = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    forms = quantized_forms.transformer_forms([text() for _ in range(4)], heads=12, width=384)
    minilm = compare_forms(context, source, "minilm", forms, text())
    print_table(
        "Simulated time over that in fp16",
        ["Model", "Ratio", "Target", "Verdict"],
        [
            ratio_row("Static int8 ResNet-18 at batch 8", resnet, "qdq", 1),
            ratio_row("Dynamic int8 MiniLM at 128 tokens", minilm, "dynamic", 1.5),
        ],
    )

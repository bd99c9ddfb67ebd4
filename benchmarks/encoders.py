"""Pretrained text encoders at 128 tokens on the simulator, beside onnxruntime's CPU build."""

from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from benchmarks import bert_model
from benchmarks.harness import BenchmarkError, Context, print_table, verdict

TOKENS, PADDING = 128, 20
RTOL, ATOL = 1e-3, 1e-4


def rows_for(context: Context, name: str, model: Path) -> list[list[str]]:
    ids = np.random.default_rng(0).integers(1000, 30000, (1, TOKENS))
    mask = (np.arange(TOKENS) < TOKENS - PADDING).astype(np.int64)[None]
    inputs = dict(zip(bert_model.INPUTS, (ids * mask, mask, np.zeros_like(ids)), strict=True))
    peer = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    expected = peer.run(None, inputs)[0]

    rows = []
    for precision in ("keep", "fp16"):
        result, (found, *_) = context.run_on(model, inputs, f"--precision={precision}")
        if precision == "keep":
            error = float(np.max(np.abs(found - expected) / (ATOL + RTOL * np.abs(expected))))
            match, met = f"{error:.3f} of the tolerance", error <= 1
        else:
            cosine = float(
                np.vdot(found, expected) / (np.linalg.norm(found) * np.linalg.norm(expected))
            )
            match, met = f"cosine {cosine:.6f}", cosine >= 0.999
        report, share = result.report, result.cpu_share
        costs = [f"{report['time_us']:.0f} us", str(len(report["launches"])), f"{share:.1%}"]
        rows.append([name, precision, match, *costs, verdict(met and share <= 0.05)])
        if not met:
            raise BenchmarkError(f"{name} with --precision={precision} is wrong: {match}")
    return rows


def run(context: Context) -> None:
    try:
        models = {
            "BERT-base": bert_model.fetch(context.cache),
            "all-MiniLM-L6-v2": Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")),
        }
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        raise BenchmarkError(f"cannot download the models: {error}") from error
    print_table(
        f"Text encoders at {TOKENS} tokens, against onnxruntime {onnxruntime.__version__} in fp32",
        ["Model", "Precision", "Match", "Simulated", "Launches", "Control CPU", "Verdict"],
        [row for name, model in models.items() for row in rows_for(context, name, model)],
    )

"""Speech and detection models as they are published, beside onnxruntime's CPU build."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import safetensors.numpy
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from benchmarks import pytorch
from benchmarks.harness import BenchmarkError, Context, print_table, verdict

MOST_CPU_SHARE = 0.05


def faster_rcnn(context: Context) -> Path:
    path = context.cache / "models/faster_rcnn.onnx"
    if path.exists():
        return path
    weights: Any = safetensors.numpy.load_file(
        hf_hub_download("timm/resnet50.a1_in1k", "model.safetensors")
    )
    np.savez(context.scratch / "backbone.npz", **weights)
    exported = path.with_suffix(".partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    pytorch.run_script(context, "faster_rcnn_export.py", context.scratch / "backbone.npz", exported)
    return exported.replace(path)


def waveform_match(found: list[NDArray[Any]], expected: list[NDArray[Any]]) -> tuple[str, bool]:
    if found[0].shape != expected[0].shape:
        return f"{found[0].size} samples, not {expected[0].size}", False
    error = np.linalg.norm(found[0] - expected[0]) / np.linalg.norm(expected[0])
    return f"{found[0].size} samples, off by {error:.1e}", bool(error < 1e-3)


def kokoro_match(found: list[NDArray[Any]], expected: list[NDArray[Any]]) -> tuple[str, bool]:
    """It takes the phase of noise around 0, so onnxruntime's own levels give different waves."""
    runs = found[0].shape == expected[0].shape and bool(np.isfinite(found[0]).all())
    return f"{found[0].size} of {expected[0].size} samples, not compared", runs


def detections_match(found: list[NDArray[Any]], expected: list[NDArray[Any]]) -> tuple[str, bool]:
    """Detections with nearly equal scores may come in either order."""
    (boxes, labels, scores), (wanted_boxes, wanted_labels, wanted_scores) = found, expected
    near = np.abs(boxes[:, None] - wanted_boxes).max(axis=2) < 0.05
    near &= (labels[:, None] == wanted_labels) & (np.abs(scores[:, None] - wanted_scores) < 1e-3)
    same = int(near.any(axis=0).sum())
    return f"{same} of {len(wanted_labels)} detections", 0 < same == len(wanted_labels) == len(
        labels
    )


def run(context: Context) -> None:
    random = np.random.default_rng(0)
    piper = hf_hub_download(
        "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    )
    kokoro = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    # Piper's phonemes have a 0 between them. Its scales are for noise, length and more noise.
    phonemes = np.stack([random.integers(14, 60, 30), np.zeros(30, np.int64)], 1).reshape(1, -1)
    speech: dict[str, NDArray[Any]] = {
        "input": phonemes,
        "input_lengths": np.array([60]),
        "scales": np.array([0, 1, 0], np.float32),
    }
    voice: dict[str, NDArray[Any]] = {
        "input_ids": np.pad(random.integers(43, 70, (1, 20)), [(0, 0), (1, 1)]),
        "style": random.normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }
    image: dict[str, NDArray[Any]] = {
        "image": random.random((3, 30, 40), np.float32).repeat(16, 1).repeat(16, 2)
    }
    cases = [
        ("Piper", Path(piper), speech, waveform_match),
        ("Kokoro", Path(kokoro), voice, kokoro_match),
        ("Faster R-CNN", faster_rcnn(context), image, detections_match),
    ]
    rows, wrong = [], []
    for name, model, inputs, match in cases:
        expected = onnxruntime.InferenceSession(model).run(None, inputs)
        result, found = context.run_on(model, inputs)
        words, right = match(found, expected)
        costs = [f"{result.report['time_us']:.0f} us", str(len(result.report["launches"]))]
        rows.append(
            [
                name,
                words,
                *costs,
                f"{result.cpu_share:.1%}",
                verdict(right and result.cpu_share <= MOST_CPU_SHARE),
            ]
        )
        wrong += [] if right else [name]
    print_table(
        f"Published models in float32, against onnxruntime {onnxruntime.__version__}",
        ["Model", "Match", "Simulated", "Launches", "Control CPU", "Verdict"],
        rows,
    )
    if wrong:
        raise BenchmarkError(f"wrong values: {', '.join(wrong)}")

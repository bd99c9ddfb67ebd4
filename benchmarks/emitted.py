"""Models run from their emitted Ascend C, beside the same models run as tile programs."""

from pathlib import Path

import numpy as np
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from benchmarks import bert_model, resnet_model
from benchmarks.harness import BenchmarkError, Context, print_table, verdict

LEAST_LEGAL, MOST_APART = 0.95, 0.03
TOKENS = 128


def outputs_in(folder: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted(folder.iterdir())]


def row_for(context: Context, name: str, model: Path, inputs: Path, precision: str) -> list[str]:
    common = ("run", model, f"--inputs={inputs}", f"--precision={precision}")
    tiles, source = context.scratch / "tiles", context.scratch / "source"
    plain = context.run_kiln(*common, f"--outputs={tiles}").report
    via = context.run_kiln(*common, f"--outputs={source}", "--via=ascend_c", "--sanitize").report
    if outputs_in(tiles) != outputs_in(source):
        raise BenchmarkError(f"{name} with --precision={precision} gives other bits as Ascend C")
    launches = [launch for launch in via["launches"] if launch["engine"] != "control_cpu"]
    emitted = sum(launch["legal"] and launch["kernel"] == "ascend_c" for launch in launches)
    apart = via["cycles"] / plain["cycles"] - 1
    met = emitted >= LEAST_LEGAL * len(launches) and abs(apart) <= MOST_APART
    time = f"{plain['time_us']:.0f} us"
    return [name, precision, f"{emitted} of {len(launches)}", time, f"{apart:+.2%}", verdict(met)]


def large_models(context: Context) -> dict[str, tuple[Path, Path]]:
    random = np.random.default_rng(0)
    image, text = context.scratch / "image.npz", context.scratch / "text.npz"
    np.savez(image, random.standard_normal((1, 3, 224, 224), dtype=np.float32))
    ids = random.integers(1000, 30000, (1, TOKENS))
    np.savez(text, ids, np.ones_like(ids), np.zeros_like(ids))
    try:
        bert = bert_model.fetch(context.cache)
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        raise BenchmarkError(f"cannot download BERT-base: {error}") from error
    return {"ResNet-50": (resnet_model.fetch(context.cache), image), "BERT-base": (bert, text)}


def run(context: Context) -> None:
    models = large_models(context)
    for path in sorted(context.data.glob("models/*/model.onnx")):
        models[path.parent.name] = path, path.parent / "test_data_set_0"
    print_table(
        "With --via=ascend_c --sanitize; all give the same bits and no hazard",
        ["Model", "Precision", "Legal and emitted", "As tile programs", "As Ascend C", "Verdict"],
        [
            row_for(context, name, model, inputs, precision)
            for name, (model, inputs) in models.items()
            for precision in ("keep", "fp16")
        ],
    )

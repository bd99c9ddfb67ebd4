"""SmolLM2-135M-Instruct as published, and as an ONNX export with a cache that concatenates."""

import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from benchmarks import pytorch
from benchmarks.harness import Context

PROMPT = [1, 4093, 198, 1780, 314, 260, 3575, 282, 4649, 47]
NEW_TOKENS = 20


def published() -> Path:
    """The folder with its configuration and weights."""
    for name in ("config.json", "model.safetensors"):
        folder = Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)).parent
    return folder


def exported(context: Context) -> Path:
    """transformers' tokens for the prompt lie beside it, with the suffix .json."""
    model = context.cache / "models/smollm2.onnx"
    if not model.exists():
        model.parent.mkdir(parents=True, exist_ok=True)
        pytorch.run_script(
            context, "decoder_export.py", published(), str(PROMPT), str(NEW_TOKENS), model
        )
    return model


def session_with_state(context: Context, **options: Any) -> Any:
    """State lives in a session, so this needs the Python package."""
    if "kiln" not in sys.modules:
        (wheel,) = (context.kiln.parent / "python").glob("kiln-*.whl")
        zipfile.ZipFile(wheel).extractall(context.scratch / "package")
        sys.path.insert(0, str(context.scratch / "package"))
    import kiln

    return kiln.InferenceSession(
        exported(context), state="past_key_values.*:present.*", dims={"batch_size": 1}, **options
    )


def feed(tokens: list[int], cached: int) -> dict[str, NDArray[Any]]:
    """The inputs for those of the tokens that the cache does not have yet."""
    return {
        "input_ids": np.array([tokens[cached:]]),
        "attention_mask": np.ones((1, len(tokens)), np.int64),
        "position_ids": np.arange(cached, len(tokens))[None],
    }

"""Sizing and running language models."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Any

from kiln import _kiln
from kiln._models import StrPath, as_file
from kiln._sweep import Row, Table, run_points

_RESULTS = ("prefill_us", "decode_us", "tokens_per_second", "total_bytes", "error")


def _stop_ids(folder: Path) -> list[int]:
    stops: list[int] = []
    for path in (folder / "config.json", folder / "generation_config.json"):
        found = json.loads(path.read_bytes()).get("eos_token_id") if path.exists() else None
        if found is not None:
            stops += found if isinstance(found, list) else [found]
    return stops


def llm(
    model: StrPath,
    prompt: str | Sequence[int] | None = None,
    *,
    batch: int = 1,
    prompt_tokens: int = 512,
    new_tokens: int = 128,
    chips: int = 1,
    weights: str = "keep",
    precision: str = "keep",
    target: str = "Ascend910B4",
    target_overrides: str | Mapping[str, float] = "",
    whole: bool = False,
    sanitize: bool = False,
    threads: int = 0,
) -> dict[str, Any]:
    """Gives the report of `kiln llm` for a config.json or its folder.

    With a prompt it also generates. Text needs the package tokenizers and the folder's
    tokenizer.json, and the report then has the `text` up to the first token that ends one.
    """
    folder = Path(model) if Path(model).is_dir() else Path(model).parent
    tokenizer = None
    if isinstance(prompt, str):
        from tokenizers import Tokenizer

        words = folder / "tokenizer.json"
        if not words.is_file():
            raise _kiln.Error(f"a prompt in text needs {words}")
        described: Any = Tokenizer.from_file(os.fspath(words))
        # From version 1 of that package, only a compiled tokenizer encodes.
        tokenizer = described.compile() if hasattr(described, "compile") else described
        prompt = tokenizer.encode(prompt).ids
    if prompt is not None and len(prompt) == 0:
        raise _kiln.Error("the prompt has no tokens")
    if isinstance(target_overrides, Mapping):
        target_overrides = ",".join(f"{key}={value}" for key, value in target_overrides.items())
    request = _kiln.LlmRequest()
    request.model, request.prompt_ids = os.fspath(model), list(() if prompt is None else prompt)
    request.batch, request.prompt_tokens, request.new_tokens = batch, prompt_tokens, new_tokens
    request.chips, request.weights, request.precision = chips, weights, precision
    request.target, request.target_overrides, request.whole = target, target_overrides, whole
    report = dict(json.loads(_kiln.llm(request, threads, sanitize)))
    if tokenizer is not None:
        stops = _stop_ids(folder)
        said = itertools.takewhile(lambda token: token not in stops, report["token_ids"])
        report["text"] = tokenizer.decode(list(said))
    return report


def _measure(config: bytes, options: Row) -> Row:
    with as_file(config) as path:
        report = llm(path, **options)
    return {key: (report | report["memory"]).get(key) for key in _RESULTS}


def sweep_llm(
    model: StrPath,
    *,
    batches: Sequence[int] = (1,),
    prompt_tokens: Sequence[int] = (512,),
    chips: Sequence[int] = (1,),
    weights: Sequence[str] = ("keep",),
    targets: Sequence[str] = ("Ascend910B4",),
    new_tokens: int = 128,
    precision: str = "keep",
    executor: Executor | None = None,
) -> Table:
    """Sizes each combination, as `sweep` times them. One that does not fit has its `error`."""
    axes = {
        "target": targets,
        "chips": chips,
        "weights": weights,
        "prompt_tokens": prompt_tokens,
        "batch": batches,
    }
    if any(isinstance(axis, str | int) for axis in axes.values()):
        raise TypeError("each axis of a sweep is a list, even if it has one value")
    path = Path(model)
    config = (path / "config.json" if path.is_dir() else path).read_bytes()
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    fixed = {"new_tokens": new_tokens, "precision": precision}
    return run_points(
        points, [partial(_measure, config, point | fixed) for point in points], _RESULTS, executor
    )

"""Generates text with distilgpt2 on the simulator, and checks each token against onnxruntime.

One dynamic .kiln file serves the prompt and each later token, with a key-value cache that grows.
Run it as: ./dev example generate_text --prompt="Once upon a time"
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

from examples import distilgpt2_model as gpt2

Tensors = list[NDArray[Any]]


def generate(run: Callable[[Tensors], Tensors], prompt: list[int], count: int) -> list[int]:
    """Greedy decoding. `run` takes the new tokens and the cache, and gives logits and the cache."""
    cache: Tensors = [np.zeros((1, gpt2.HEADS, 0, gpt2.HEAD_SIZE), np.float32) for _ in gpt2.CACHES]
    tokens: list[int] = []
    while len(tokens) < count:
        logits, *cache = run([np.array([tokens[-1:] or prompt], np.int64), *cache])
        tokens.append(int(logits.argmax()))
    return tokens


class Simulator:
    """Runs a model with the `kiln` command, and keeps each run's simulated time."""

    def __init__(self, kiln: Path, model: Path, precision: str, folder: Path) -> None:
        self.kiln, self.folder, self.compiled = kiln, folder, folder / "model.kiln"
        self.microseconds: list[float] = []
        self.command("compile", model, f"--output={self.compiled}", f"--precision={precision}")

    def command(self, *arguments: str | Path) -> None:
        if status := subprocess.run([self.kiln, *arguments], stdout=subprocess.DEVNULL).returncode:
            sys.exit(status)

    def run(self, inputs: Tensors) -> Tensors:
        folder, report = self.folder, self.folder / "report.json"
        for index, tensor in enumerate(inputs):
            np.save(folder / f"input_{index}.npy", tensor)
        self.command(
            "run", self.compiled, f"--inputs={folder}", f"--outputs={folder}", f"--json={report}"
        )
        self.microseconds.append(json.loads(report.read_text())["time_us"])
        return [np.load(folder / f"output_{index}.npy") for index in range(len(inputs))]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev example generate_text", description=__doc__)
    parser.add_argument("--prompt", default="Once upon a time, in a small village near")
    parser.add_argument("--tokens", type=int, default=20, help="how many to generate (default 20)")
    parser.add_argument("--precision", choices=["keep", "fp16", "bf16"], default="keep")
    parser.add_argument("--kiln", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    tokenizer = Tokenizer.from_file(hf_hub_download(gpt2.REPOSITORY, "tokenizer.json")).compile()
    prompt = tokenizer.encode(options.prompt).ids
    if not prompt or options.tokens < 2:
        parser.error("give a prompt, and ask for at least 2 tokens")
    model = options.cache / "models" / "distilgpt2.onnx"
    if not model.exists():
        gpt2.build(model)

    with tempfile.TemporaryDirectory() as folder:
        simulator = Simulator(options.kiln, model, options.precision, Path(folder))
        tokens = generate(simulator.run, prompt, options.tokens)
    first, *later = simulator.microseconds
    print(tokenizer.decode(prompt + tokens))
    print(f"\nSimulated: {first:.0f} us for the prompt of {len(prompt)} tokens,", end=" ")
    print(f"then {len(later) / sum(later) * 1e6:.0f} tokens per second")

    peer = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [port.name for port in peer.get_inputs()]
    expected = generate(
        lambda inputs: list(peer.run(None, dict(zip(names, inputs, strict=True)))),
        prompt,
        len(tokens),
    )
    if tokens != expected:
        print(f"onnxruntime gives: {tokenizer.decode(prompt + expected)}", file=sys.stderr)
        return 1
    print(f"onnxruntime gives the same {len(tokens)} tokens")
    return 0


if __name__ == "__main__":
    sys.exit(main())

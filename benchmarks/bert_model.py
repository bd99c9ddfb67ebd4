"""Builds pretrained BERT-base as an ONNX file, with its norms and its GELU spelled out."""

from pathlib import Path

import safetensors.numpy
from huggingface_hub import hf_hub_download
from onnx import TensorProto

from examples.onnx_writer import LOWEST, OnnxWriter

REPOSITORY = "google-bert/bert-base-uncased"
LAYERS, HEADS, HEAD_SIZE = 12, 12, 64
INPUTS = ("input_ids", "attention_mask", "token_type_ids")


def fetch(cache: Path) -> Path:
    path = cache / "models" / "bert_base.onnx"
    if not path.exists():
        build(path)
    return path


def build(path: Path) -> None:
    op = OnnxWriter()
    checkpoint = safetensors.numpy.load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    weights = {name.removeprefix("bert."): value for name, value in checkpoint.items()}

    def norm(x: str, name: str) -> str:
        centred = op("Sub", x, op("ReduceMean", x, axes=[-1]))
        variance = op("ReduceMean", op("Pow", centred, 2.0), axes=[-1])
        normal = op("Div", centred, op("Sqrt", op("Add", variance, 1e-12)))
        scaled = op("Mul", normal, weights[f"{name}.LayerNorm.gamma"])
        return op("Add", scaled, weights[f"{name}.LayerNorm.beta"])

    def linear(x: str, name: str) -> str:
        return op("Add", op("MatMul", x, weights[f"{name}.weight"].T), weights[f"{name}.bias"])

    def embed(kind: str, indices: str) -> str:
        return op("Gather", weights[f"embeddings.{kind}_embeddings.weight"], indices)

    positions = op("Range", 0, op("Gather", op("Shape", "input_ids"), 1), 1)
    x = op("Add", embed("word", "input_ids"), embed("token_type", "token_type_ids"))
    x = norm(op("Add", x, embed("position", positions)), "embeddings")
    seen = op("Cast", op("Unsqueeze", "attention_mask", [1, 2]), to=TensorProto.FLOAT)
    mask = op("Mul", op("Sub", 1.0, seen), LOWEST)
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        q, k, v = (
            op.split_heads(linear(x, f"{layer}.attention.self.{part}"), HEADS, HEAD_SIZE)
            for part in ("query", "key", "value")
        )
        mixed = linear(
            op.attend(q, k, v, mask, HEADS, HEAD_SIZE), f"{layer}.attention.output.dense"
        )
        x = norm(op("Add", mixed, x), f"{layer}.attention.output")
        h = linear(x, f"{layer}.intermediate.dense")
        gelu = op("Mul", op("Mul", h, op("Add", op("Erf", op("Div", h, 2**0.5)), 1.0)), 0.5)
        x = norm(op("Add", linear(gelu, f"{layer}.output.dense"), x), f"{layer}.output")
    op("Identity", x, name="last_hidden_state")
    op.save(
        path,
        [(name, TensorProto.INT64, ["batch", "tokens"]) for name in INPUTS],
        [("last_hidden_state", TensorProto.FLOAT, ["batch", "tokens", HEADS * HEAD_SIZE])],
    )

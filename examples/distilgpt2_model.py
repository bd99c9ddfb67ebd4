"""Builds pretrained distilgpt2 as an ONNX file with a key-value cache, for one sequence."""

from pathlib import Path

import safetensors.numpy
from huggingface_hub import hf_hub_download
from onnx import TensorProto

from examples.onnx_writer import LOWEST, OnnxWriter, Port

REPOSITORY = "distilbert/distilgpt2"
LAYERS, HEADS, HEAD_SIZE, VOCABULARY = 6, 12, 64, 50257
CACHES = [f"{layer}.{kind}" for layer in range(LAYERS) for kind in ("key", "value")]


def build(path: Path) -> None:
    op = OnnxWriter()
    checkpoint = safetensors.numpy.load_file(hf_hub_download(REPOSITORY, "model.safetensors"))
    weights = {name.removeprefix("transformer."): value for name, value in checkpoint.items()}

    def norm(x: str, name: str) -> str:
        return op("LayerNormalization", x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def linear(x: str, name: str, columns: slice = slice(None)) -> str:
        product = op("MatMul", x, weights[f"{name}.weight"][:, columns])
        return op("Add", product, weights[f"{name}.bias"][columns])

    def attention(x: str, layer: int) -> str:
        width = HEADS * HEAD_SIZE
        parts = [
            linear(x, f"h.{layer}.attn.c_attn", slice(i * width, (i + 1) * width)) for i in range(3)
        ]
        q, *new = (op.split_heads(part, HEADS, HEAD_SIZE) for part in parts)
        k, v = (
            op("Concat", f"past.{layer}.{kind}", part, axis=2, name=f"present.{layer}.{kind}")
            for kind, part in zip(("key", "value"), new, strict=True)
        )
        return linear(op.attend(q, k, v, mask, HEADS, HEAD_SIZE), f"h.{layer}.attn.c_proj")

    past = op("Gather", op("Shape", "past.0.key"), 2)
    total = op("Add", past, op("Gather", op("Shape", "tokens"), 1))
    positions = op("Range", past, total, 1)
    visible = op("LessOrEqual", op("Range", 0, total, 1), op("Unsqueeze", positions, [1]))
    mask = op("Where", visible, 0.0, LOWEST)
    embeddings = op.name_of(weights["wte.weight"])
    x = op(
        "Add", op("Gather", embeddings, "tokens"), op("Gather", weights["wpe.weight"], positions)
    )
    for layer in range(LAYERS):
        x = op("Add", x, attention(norm(x, f"h.{layer}.ln_1"), layer))
        h = linear(norm(x, f"h.{layer}.ln_2"), f"h.{layer}.mlp.c_fc")
        curve = op(
            "Tanh", op("Mul", op("Add", h, op("Mul", op("Pow", h, 3.0), 0.044715)), 0.7978846)
        )
        gelu = op("Mul", op("Mul", h, 0.5), op("Add", curve, 1.0))
        x = op("Add", x, linear(gelu, f"h.{layer}.mlp.c_proj"))
    op("Gemm", norm(op("Gather", x, -1, axis=1), "ln_f"), embeddings, transB=1, name="logits")

    def caches(prefix: str) -> list[Port]:
        return [
            (f"{prefix}.{name}", TensorProto.FLOAT, [1, HEADS, prefix, HEAD_SIZE])
            for name in CACHES
        ]

    op.save(
        path,
        [("tokens", TensorProto.INT64, [1, "new"]), *caches("past")],
        [("logits", TensorProto.FLOAT, [1, VOCABULARY]), *caches("present")],
    )

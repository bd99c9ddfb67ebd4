"""Gives transformers' greedy tokens for a decoder, and exports it with a cache that concatenates.

    decoder_export.py FOLDER PROMPT_IDS COUNT TARGET.onnx

It runs under the Python that has PyTorch, and writes the tokens beside the model.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, DynamicCache


class Step(torch.nn.Module):  # type: ignore[misc]
    """Takes and gives the cache as flat lists of tensors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any, mask: Any, positions: Any, *past: Any) -> tuple[Any, ...]:
        cache = DynamicCache.from_legacy_cache(tuple(zip(past[::2], past[1::2], strict=True)))
        result = self.model(ids, mask, positions, cache, use_cache=True)
        return result.logits, *(x for layer in result.past_key_values for x in layer)


def main(folder: str, prompt: str, count: str, target: str) -> None:
    model = AutoModelForCausalLM.from_pretrained(folder, torch_dtype=torch.float32).eval()
    ids = torch.tensor([json.loads(prompt)])
    tokens = model.generate(
        ids, max_new_tokens=int(count), do_sample=False, eos_token_id=[], pad_token_id=0
    )
    Path(target).with_suffix(".json").write_text(json.dumps(tokens[0, ids.shape[1] :].tolist()))
    config = model.config
    names = [f"{i}.{x}" for i in range(config.num_hidden_layers) for x in ("key", "value")]
    past = [torch.zeros(2, config.num_key_value_heads, 5, config.head_dim) for _ in names]
    ones = torch.ones(2, 8, dtype=torch.int64)
    axes = {
        "input_ids": {0: "batch_size", 1: "sequence_length"},
        "attention_mask": {0: "batch_size", 1: "total_sequence_length"},
        "position_ids": {0: "batch_size", 1: "sequence_length"},
    }
    axes |= {f"past_key_values.{x}": {0: "batch_size", 2: "past_sequence_length"} for x in names}
    outputs = ["logits", *(f"present.{x}" for x in names)]
    inputs = (ones[:, :3], ones, ones[:, :3], *past)
    torch.onnx.export(
        Step(model),
        inputs,
        target,
        input_names=list(axes),
        output_names=outputs,
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

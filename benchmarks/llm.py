"""Language models: tokens beside transformers', and times beside those of streaming the bytes."""

import json
import statistics
import timeit
from typing import Any

import onnxruntime

from benchmarks import smollm, workloads
from benchmarks.harness import BenchmarkError, Context, Run, print_table, time_row, verdict
from benchmarks.smollm import NEW_TOKENS, PROMPT

LLAMA_8B = {
    "model_type": "llama",
    "torch_dtype": "bfloat16",
    "num_hidden_layers": 32,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
}
LLAMA_70B = LLAMA_8B | {
    "num_hidden_layers": 80,
    "hidden_size": 8192,
    "intermediate_size": 28672,
    "num_attention_heads": 64,
}
EMBEDDING_BYTES = 128256 * 4096 * 2  # A step reads only a row of these for each sequence.


def size(context: Context, config: dict[str, Any], *flags: str) -> Run:
    (context.scratch / "config.json").write_text(json.dumps(config))
    return context.run_kiln("llm", context.scratch, *flags)


def ratio_row(name: str, us: float, other_us: float, limit: float) -> list[str]:
    ratio = us / other_us
    figure = f"{us:.0f} us / {other_us:.0f} us = {ratio:.3f}"
    return [name, figure, f"at most {limit}", verdict(ratio <= limit)]


def step_rows(context: Context, bytes_per_us: float) -> list[list[str]]:
    rows = []
    for batch in (1, 8):
        flags = (f"--batch={batch}", "--prompt_tokens=4096", "--new_tokens=2")
        report = size(context, LLAMA_8B, *flags).report
        read = report["memory"]["weight_bytes"] + report["memory"]["cache_bytes"] - EMBEDDING_BYTES
        name = f"Llama-3-8B at batch {batch} / streaming"
        rows.append(ratio_row(name, report["decode_us"], read / bytes_per_us, 1.2))
    for cached in (128, 4096):
        int4, plain = (
            size(context, LLAMA_8B, f"--prompt_tokens={cached}", "--new_tokens=2", flag).report
            for flag in ("--weights=int4", "--weights=keep")
        )
        name = f"int4 / bf16, {cached} cached"
        rows.append(ratio_row(name, int4["decode_us"], plain["decode_us"], 0.65))
    return rows


def attention_rows(context: Context, bytes_per_us: float) -> list[list[str]]:
    rows = []
    graph = context.scratch / "attention.graph"
    for in_group, groups in ((1, 32), (4, 8), (8, 8), (16, 2), (64, 1)):
        cache = f"f16[1,{groups},{131072 // groups},128]"
        graph.write_text(
            f"input %q : f16[1,{in_group * groups},1,128]\ninput %k : {cache}\ninput %v : {cache}\n"
            "%y = attention(%q, %k, %v)\noutput %y\n"
        )
        us = context.run_kiln("run", graph, "--timing_only").report["time_us"]
        name = f"Attention on 64 MiB, {in_group} heads to a group / streaming"
        rows.append(ratio_row(name, us, 2**26 / bytes_per_us, 1.3))
    return rows


def sizing_rows(context: Context) -> list[list[str]]:
    session = onnxruntime.InferenceSession(workloads.resnet50(context).model)
    feed = workloads.images(1)
    image = statistics.median(timeit.repeat(lambda: session.run(None, feed), number=1, repeat=7))
    sized = size(context, LLAMA_70B, "--chips=8", "--prompt_tokens=2048")
    return [
        time_row("Sizing Llama-3-70B / a ResNet-50 image", sized.seconds, image, 100),
        ["Its memory", f"{sized.peak_mib:.0f} MiB", "under 1024", verdict(sized.peak_mib < 1024)],
    ]


def tokens_with_state(context: Context) -> list[int]:
    session = smollm.session_with_state(context, sanitize=True)
    tokens, cached = list(PROMPT), 0
    for _ in range(NEW_TOKENS):
        logits = session.run(None, smollm.feed(tokens, cached))[0]
        cached = len(tokens)
        tokens.append(int(logits[0, -1].argmax()))
        if session.report()["output_copy_bytes"] > 0:
            raise BenchmarkError("a step copied the cache")
    return tokens[len(PROMPT) :]


def check_tokens(context: Context) -> None:
    folder = smollm.published()
    expected = json.loads(smollm.exported(context).with_suffix(".json").read_text())
    flags = (f"--prompt_ids={PROMPT}", f"--new_tokens={NEW_TOKENS}", "--precision=fp32")
    found = {
        f"--chips={chips}": context.run_kiln(
            "llm", folder, *flags, f"--chips={chips}", "--sanitize"
        ).report["token_ids"]
        for chips in (1, 3)
    }
    found["ONNX with --state"] = tokens_with_state(context)
    for name, tokens in found.items():
        if tokens != expected:
            raise BenchmarkError(f"SmolLM2 gives {tokens} with {name}, not {expected}")
    print(f"SmolLM2 gives transformers' {NEW_TOKENS} tokens with each of: {', '.join(found)}")


def run(context: Context) -> None:
    (chip,) = (
        x for x in context.run_kiln("targets").report["targets"] if x["name"] == "Ascend910B4"
    )
    bytes_per_us = chip["dram_gbps"] * chip["dram_efficiency"] * 1000
    rows = step_rows(context, bytes_per_us) + attention_rows(context, bytes_per_us)
    print_table("Language models", ["Task", "Figure", "Target", ""], rows + sizing_rows(context))
    check_tokens(context)

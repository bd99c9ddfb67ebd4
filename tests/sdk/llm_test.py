"""Language models, beside a decoder in NumPy."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors.numpy

import kiln

TINY = {
    "model_type": "llama",
    "num_hidden_layers": 2,
    "hidden_size": 48,
    "intermediate_size": 100,
    "num_attention_heads": 6,
    "num_key_value_heads": 3,
    "head_dim": 16,
    "vocab_size": 101,
    "rope_theta": 500.0,
}
LARGE = {
    "model_type": "llama",
    "torch_dtype": "bfloat16",
    "num_hidden_layers": 80,
    "hidden_size": 8192,
    "intermediate_size": 28672,
    "num_attention_heads": 64,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
}
PROMPT = [5, 99, 0, 17, 42]


def configured(folder, config):
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def checkpoint(folder, config):
    """Writes seeded weights in two shards."""
    projections = {"q": (96, 48), "k": (48, 48), "v": (48, 48), "o": (48, 96)}
    layer = {f"self_attn.{x}_proj.weight": shape for x, shape in projections.items()}
    layer |= {f"mlp.{x}_proj.weight": (100, 48) for x in ("gate", "up")}
    layer |= {"mlp.down_proj.weight": (48, 100)}
    layer |= {f"{x}_layernorm.weight": (48,) for x in ("input", "post_attention")}
    if config["model_type"] == "qwen2":
        layer |= {f"self_attn.{x}_proj.bias": projections[x][:1] for x in "qkv"}
    if config["model_type"] == "qwen3":
        layer |= {f"self_attn.{x}_norm.weight": (16,) for x in "qk"}
    shapes = {f"model.layers.{i}.{name}": shape for i in (0, 1) for name, shape in layer.items()}
    shapes |= {"model.embed_tokens.weight": (101, 48), "model.norm.weight": (48,)}
    if not config.get("tie_word_embeddings"):
        shapes["lm_head.weight"] = (101, 48)
    random = np.random.default_rng(0)
    weights = {
        name: random.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    files = {name: f"part{i % 2}.safetensors" for i, name in enumerate(weights)}
    for file in set(files.values()):
        part = {name: x for name, x in weights.items() if files[name] == file}
        safetensors.numpy.save_file(part, folder / file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    configured(folder, config)
    return weights


def logits_of(weights, ids):
    def norm(x, name):
        if f"{name}.weight" not in weights:
            return x
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weights[f"{name}.weight"]

    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def heads(x, prefix, which):
        x = linear(x, f"{prefix}{which}_proj").reshape(len(ids), -1, 16).swapaxes(0, 1)
        x = np.repeat(norm(x, f"{prefix}{which}_norm"), 6 // len(x), axis=0)
        if which == "v":
            return x
        angles = np.arange(len(ids))[:, None] * 500.0 ** (-np.arange(8) / 8)
        turned = (x[..., :8] + 1j * x[..., 8:]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = weights["model.embed_tokens.weight"][ids].astype(np.float64)
    for layer in ("model.layers.0.", "model.layers.1."):
        q, k, v = (
            heads(norm(x, layer + "input_layernorm"), layer + "self_attn.", w) for w in "qkv"
        )
        shares = np.tril(np.exp(q @ k.swapaxes(1, 2) / 4))
        mixed = shares / shares.sum(-1, keepdims=True) @ v
        x = x + linear(mixed.swapaxes(0, 1).reshape(len(ids), -1), layer + "self_attn.o_proj")
        normed = norm(x, layer + "post_attention_layernorm")
        gate, up = (linear(normed, f"{layer}mlp.{w}_proj") for w in ("gate", "up"))
        x = x + linear(gate / (1 + np.exp(-gate)) * up, layer + "mlp.down_proj")
    head = "lm_head" if "lm_head.weight" in weights else "model.embed_tokens"
    return linear(norm(x[-1], "model.norm"), head)


def greedy(weights, count):
    ids = list(PROMPT)
    for _ in range(count):
        ids.append(int(logits_of(weights, ids).argmax()))
    return ids[len(PROMPT) :]


@pytest.mark.parametrize(
    ("changes", "chips"),
    [
        ({}, 1),
        ({"model_type": "mistral", "tie_word_embeddings": True}, 3),
        ({"model_type": "qwen2"}, 3),
        ({"model_type": "qwen3"}, 6),
    ],
)
def test_it_generates_what_numpy_does(tmp_path, changes, chips):
    weights = checkpoint(tmp_path, TINY | changes)
    report = kiln.llm(tmp_path, PROMPT, new_tokens=8, chips=chips, batch=2, sanitize=True)
    assert report["token_ids"] == greedy(weights, 8)
    gathered_logits = 2 * 102 * 4
    assert report["output_copy_bytes"] == (gathered_logits if chips > 1 else 0)


@pytest.mark.parametrize("kind", ["int8", "int4"])
def test_rounded_weights_give_a_likely_token(tmp_path, kind):
    logits = logits_of(checkpoint(tmp_path, TINY), PROMPT)
    (token,) = kiln.llm(tmp_path, PROMPT, new_tokens=1, weights=kind, sanitize=True)["token_ids"]
    assert (logits > logits[token]).sum() < (2 if kind == "int8" else 5)


def test_text_goes_through_the_tokenizer(tmp_path):
    tokens = greedy(checkpoint(tmp_path, TINY), 3)
    words = {"type": "WordLevel", "vocab": {f"w{i}": i for i in range(101)}, "unk_token": "w0"}
    (tmp_path / "tokenizer.json").write_text(
        json.dumps({"version": "1.0", "model": words, "pre_tokenizer": {"type": "Whitespace"}})
    )
    report = kiln.llm(tmp_path, " ".join(f"w{i}" for i in PROMPT), new_tokens=3)
    assert report["text"] == " ".join(f"w{i}" for i in tokens)


def test_sizing_agrees_with_generating(tmp_path):
    checkpoint(tmp_path, TINY)
    real = kiln.llm(tmp_path, PROMPT, new_tokens=3, chips=3)
    sized = kiln.llm(tmp_path, prompt_tokens=len(PROMPT), new_tokens=3, chips=3)
    assert sized["memory"] == real["memory"]
    assert sized["decode_us"] == pytest.approx(real["decode_us"], rel=0.01)


@pytest.mark.parametrize(
    ("width", "batch", "prompt"), [(2048, 16, 700), (256, 64, 230), (256, 64, 600), (512, 1, 9000)]
)
def test_scaling_up_is_within_one_percent_of_the_whole(tmp_path, width, batch, prompt):
    sizes = {"num_hidden_layers": 5, "hidden_size": width, "intermediate_size": 2 * width}
    configured(tmp_path, LARGE | sizes | {"num_attention_heads": 8, "vocab_size": 8000})
    options = {"batch": batch, "prompt_tokens": prompt, "new_tokens": 30, "chips": 2}
    scaled, whole = (kiln.llm(tmp_path, whole=x, **options) for x in (False, True))
    assert (scaled["scaled_up"], whole["scaled_up"]) == (True, False)
    for key in ("prefill_us", "decode_us", "memory"):
        assert scaled[key] == pytest.approx(whole[key], rel=0.01)


@pytest.mark.parametrize(
    ("changes", "options", "words"),
    [
        ({}, {"chips": 4}, r"does not fit .* by 0\.\d+ GiB.* would fit with --chips=8"),
        ({}, {"chips": 3}, "these numbers can: 1, 2, 4, 8"),
        ({"model_type": "mixtral"}, {}, "mixtral"),
        ({"hidden_act": "gelu"}, {}, "hidden_act"),
        ({"rope_scaling": {"rope_type": "yarn"}}, {}, "yarn"),
        ({"model_type": "mistral", "sliding_window": 100}, {}, "sliding_window"),
        ({"rope_parameters": {"full_attention": {"rope_type": "yarn"}}}, {}, "rope_parameters"),
        ({"hidden_size": "wide"}, {}, "hidden_size"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, changes, options, words):
    with pytest.raises(kiln.Error, match=words):
        kiln.llm(configured(tmp_path, LARGE | changes), **options)


def test_a_cut_checkpoint_is_named(tmp_path):
    checkpoint(tmp_path, TINY)
    shard = tmp_path / "part1.safetensors"
    shard.write_bytes(shard.read_bytes()[:-100])
    with pytest.raises(kiln.Error, match=r"part1\.safetensors"):
        kiln.llm(tmp_path, PROMPT)


def test_a_sweep_has_a_row_for_each_point_and_a_page(tmp_path):
    with ThreadPoolExecutor(2) as executor:
        table = kiln.sweep_llm(
            configured(tmp_path, TINY), batches=[1, 8], chips=[1, 5], executor=executor
        )
    assert [bool(row["error"]) for row in table] == [False, False, True, True]
    assert table[1]["tokens_per_second"] > table[0]["tokens_per_second"]
    page = kiln.llm_page(table, "<b>")
    assert page.count("<circle") == 2
    assert "<b>" not in page


def test_a_slip_in_the_configuration_is_named_by_its_line(tmp_path):
    (tmp_path / "config.json").write_text('{\n"model_type": "llama",\n}')
    with pytest.raises(kiln.Error, match="line 3"):
        kiln.llm(tmp_path)

"""What the tests of the embedded model share: a tiny random Llama, and ways to call a model."""

import asyncio
import json

import numpy as np
import pytest

from stakes.messages import Message
from stakes.models.base import ModelRequest
from stakes.models.local import LocalModel
from stakes.models.settings import ModelSpec, Sampling

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}{{ eos_token }}{% endfor %}"
    "<|start|>assistant\n\n"
)
START, END = 256, 257
CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "vocab_size": 260,  # more than the tokenizer has, as in many real models
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
    "tie_word_embeddings": False,
    "eos_token_id": END,
}
LLAMA3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 128,
}
VARIANTS = {
    "plain": {},
    "tied": {"tie_word_embeddings": True},
    "all heads": {"num_key_value_heads": 4},
    "one key head": {"num_key_value_heads": 1},
    "wide heads": {"head_dim": 16},
    "linear rope": {"rope_scaling": {"type": "linear", "factor": 4.0}},
    "llama3 rope": {"rope_scaling": LLAMA3},
    "rope parameters": {"rope_parameters": {"rope_type": "default", "rope_theta": 50.0}},
}


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Threads that spin while they wait would starve tests that run beside these."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def write_model(folder, dtype="F32", shards=1, template=TEMPLATE, seed=0, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    config = CONFIG | changes
    tensors = list(_random_weights(config, seed).items())
    files = {
        "config.json": config,
        "tokenizer.json": _byte_tokenizer(),
        "tokenizer_config.json": {"chat_template": template, "eos_token": {"content": "<|end|>"}},
    }
    places = {}
    for shard in range(shards):
        name = "model.safetensors" if shards == 1 else f"model-{shard}.safetensors"
        (folder / name).write_bytes(_safetensors(tensors[shard::shards], dtype))
        places |= {key: name for key, _ in tensors[shard::shards]}
    if shards > 1:
        files["model.safetensors.index.json"] = {"weight_map": places}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder


def _random_weights(config, seed):
    hidden, inner, words = config["hidden_size"], config["intermediate_size"], config["vocab_size"]
    head = config.get("head_dim", hidden // config["num_attention_heads"])
    queries, keys = head * config["num_attention_heads"], head * config["num_key_value_heads"]
    shapes = {"model.embed_tokens": (words, hidden), "model.norm": (hidden,)}
    if not config["tie_word_embeddings"]:
        shapes["lm_head"] = (words, hidden)
    layer = {
        "input_layernorm": (hidden,),
        "post_attention_layernorm": (hidden,),
        "self_attn.q_proj": (queries, hidden),
        "self_attn.k_proj": (keys, hidden),
        "self_attn.v_proj": (keys, hidden),
        "self_attn.o_proj": (hidden, queries),
        "mlp.gate_proj": (inner, hidden),
        "mlp.up_proj": (inner, hidden),
        "mlp.down_proj": (hidden, inner),
    }
    for number in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{number}.{key}": shape for key, shape in layer.items()}
    random = np.random.default_rng(seed)
    # Multiples of 1/128 below 2, which all three float types hold exactly.
    return {
        f"{key}.weight": (random.integers(-64, 64, shape) / 128 + (len(shape) == 1)).astype("<f4")
        for key, shape in shapes.items()
    }


def _safetensors(tensors, dtype):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for key, values in tensors:
        stored = {"F16": values.astype("<f2"), "BF16": values.view("<u2")[..., 1::2]}
        raw = stored.get(dtype, values).tobytes()
        offsets = [len(data), len(data) + len(raw)]
        header[key] = {"dtype": dtype, "shape": values.shape, "data_offsets": offsets}
        data += raw
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + data


def _byte_tokenizer():
    """Each byte is the token of the same number."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in visible]
    vocab = {chr(byte): byte for byte in visible}
    vocab |= {chr(256 + place): byte for place, byte in enumerate(others)}
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": number, "content": content, "special": True, **flags}
            for number, content in [(START, "<|start|>"), (END, "<|end|>")]
        ],
        "pre_tokenizer": level,
        "decoder": level,
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    }


def local(name, **sampling):
    return LocalModel(str(name), ModelSpec(f"local/{name}", Sampling(**sampling)))


def request(*turns, seed=0, **sampling):
    roles = ["user", "assistant"] * len(turns)
    return ModelRequest(tuple(map(Message, roles, turns)), Sampling(**sampling), seed)


def ask(model, *waves, notify=lambda line: None):
    """The replies to each wave of requests. Those of one wave are sent at once."""

    async def run():
        await model.open(notify)
        try:
            return [await asyncio.gather(*map(model.complete, wave)) for wave in waves]
        finally:
            await model.close()

    return asyncio.run(run())

"""Reads what a model's JSON files say of it, and refuses what cannot be run faithfully."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from stakes.errors import InputError, input_error
from stakes.models.settings import Positive
from stakes.text import Text, phrase

CONFIG = "config.json"
GENERATION = "generation_config.json"
TOKENIZER = "tokenizer.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS = "special_tokens_map.json"
TEMPLATE = "chat_template.jinja"
WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"
SMALL_FILES = (CONFIG, GENERATION, TOKENIZER, TOKENIZER_CONFIG, SPECIAL_TOKENS, TEMPLATE)

# What each key of config.json may hold, if it is set at all.
_SUPPORTED: dict[str, tuple[object, ...]] = {
    "model_type": ("llama",),
    "architectures": (["LlamaForCausalLM"], []),
    "hidden_act": ("silu",),
    "partial_rotary_factor": (1,),
    "rope_type": ("default", "linear", "llama3"),
    **dict.fromkeys(["attention_bias", "mlp_bias", "rope_interleaved", "sliding_window"], (False,)),
}

Count = Annotated[int, Meta(gt=0)]
T = TypeVar("T")


class Rope(Struct, frozen=True):
    """Rotary position settings. The last three matter to the type `llama3` alone."""

    rope_type: str = "default"
    rope_theta: Positive = 10_000
    factor: Positive = 1
    low_freq_factor: Positive = 1
    high_freq_factor: Positive = 4
    original_max_position_embeddings: Count = 8192


class Shape(Struct, frozen=True):
    """A Llama network, in the words of config.json."""

    vocab_size: Count
    hidden_size: Count
    intermediate_size: Count
    num_hidden_layers: Count
    num_attention_heads: Count
    num_key_value_heads: Count | None = None
    head_dim: Count | None = None
    max_position_embeddings: Count = 2048
    rms_norm_eps: Positive = 1e-6
    tie_word_embeddings: bool = False
    rope: Rope = Rope()

    @property
    def kv_heads(self) -> int:
        return self.num_key_value_heads or self.num_attention_heads

    @property
    def head_size(self) -> int:
        return self.head_dim or self.hidden_size // self.num_attention_heads

    @property
    def token_bytes(self) -> int:
        """The memory that the keys and values of one token take."""
        return 4 * 2 * self.num_hidden_layers * self.kv_heads * self.head_size

    @property
    def weight_bytes(self) -> int:
        heads = 2 * (self.num_attention_heads + self.kv_heads) * self.head_size
        layers = self.num_hidden_layers * (heads + 3 * self.intermediate_size)
        words = self.vocab_size * (1 if self.tie_word_embeddings else 2)
        return 4 * self.hidden_size * (layers + words)


class ChatFormat(Struct, frozen=True):
    template: str
    named_tokens: dict[str, str]  # bos_token and the like, which a template may use
    end_ids: tuple[int, ...]


def unsupported(cause: Text) -> InputError:
    return input_error(
        "{cause}: serve it with llama.cpp, Ollama or vLLM and use -m openai/NAME@URL.", cause=cause
    )


def unreadable(name: str, error: Exception) -> InputError:
    return input_error("{name} cannot be read: {error}", name=name, error=error)


def read_shape(folder: Path, name: str) -> Shape:
    config = _read(folder / CONFIG, dict[str, Any], name)
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if isinstance(rope, dict):
        older = {"rope_theta": config.get("rope_theta"), "rope_type": rope.get("type")}
        rope = {key: value for key, value in older.items() if value} | rope
    settings = config | (rope if isinstance(rope, dict) else {})
    settings["model_type"] = config.get("model_type") or "unknown"
    if config.get("quantization_config") or config.get("quantization"):
        raise unsupported(phrase("{name} is quantised", name=name))
    for key, supported in _SUPPORTED.items():
        if (value := settings.get(key)) not in (None, *supported):
            message = phrase(
                "{name} has the {key} {value}, and the embedded model runs plain Llama models only",
                name=name,
                key=key,
                value=repr(value)[:80],
            )
            raise unsupported(message)
    return _typed(config | {"rope": rope}, Shape, f"{name}: {CONFIG}")


def read_chat(folder: Path, name: str) -> ChatFormat:
    _require(folder / TOKENIZER, name)
    files = {
        file: _read(folder / file, dict[str, Any], name) if (folder / file).is_file() else {}
        for file in (SPECIAL_TOKENS, TOKENIZER_CONFIG, GENERATION, CONFIG)
    }
    settings = files[SPECIAL_TOKENS] | files[TOKENIZER_CONFIG]
    template = settings.get("chat_template")
    if (folder / TEMPLATE).is_file():
        template = (folder / TEMPLATE).read_text(encoding="utf-8", errors="replace")
    elif isinstance(template, list):
        variants = _typed(template, list[dict[str, str]], f"{name}: {TOKENIZER_CONFIG}")
        template = {each.get("name"): each.get("template") for each in variants}.get("default")
    if not template or not isinstance(template, str):
        raise input_error(
            "{name} has no chat template: use the model's Instruct or Chat version.", name=name
        )
    named = {
        key: value.get("content") if isinstance(value, dict) else value
        for key, value in settings.items()
        if key.endswith("_token")
    }
    ends = files[GENERATION].get("eos_token_id", files[CONFIG].get("eos_token_id"))
    ends = [] if ends is None else [ends] if isinstance(ends, int) else ends
    return ChatFormat(
        template,
        {key: value for key, value in named.items() if isinstance(value, str)},
        _typed(ends, tuple[int, ...], f"{name}: eos_token_id"),
    )


class _Index(Struct):
    weight_map: dict[str, Annotated[str, Meta(pattern=r"^\w[\w.-]*\.safetensors\Z")]]


def shard_names(folder: Path, name: str) -> list[str]:
    return sorted(set(_read(folder / INDEX, _Index, name).weight_map.values()))


def weight_files(folder: Path, name: str) -> list[Path]:
    sharded = (folder / INDEX).is_file() and not (folder / WEIGHTS).is_file()
    files = shard_names(folder, name) if sharded else [WEIGHTS]
    return [_require(folder / file, name) for file in files]


def _require(path: Path, name: str) -> Path:
    if not path.is_file():
        raise unsupported(
            phrase(
                "{name} has no {file}, which the embedded model needs", name=name, file=path.name
            )
        )
    return path


def used_files(folder: Path, name: str) -> list[Path]:
    small = [folder / file for file in SMALL_FILES if (folder / file).is_file()]
    return small + weight_files(folder, name)


def fingerprint(folder: Path, name: str) -> str:
    """Stands for the revision of a folder: it changes with any file that affects a reply."""
    whole = hashlib.sha256()
    for path in used_files(folder, name):
        with path.open("rb") as file:
            whole.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{whole.hexdigest()[:40]}"


def _read(path: Path, kind: type[T], name: str) -> T:
    try:
        content = _require(path, name).read_bytes()
        return msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=kind)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise unreadable(f"{name}: {path.name}", error) from None


def _typed(value: object, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise unreadable(where, error) from None

"""Converts safetensors to CTranslate2's format in float32, and reads that format back."""

import math
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from stakes.errors import input_error
from stakes.models.local.checkpoint import CONFIG, WEIGHTS, Shape, unsupported
from stakes.text import phrase

Floats = NDArray[np.float32]

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_FORMAT_VERSION = 6


class _TensorHeader(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


class _Tensors:
    """Reads safetensors itself, since their library cannot give bfloat16 to NumPy."""

    def __init__(self, files: list[Path], name: str) -> None:
        self._name = name
        self._places: dict[str, tuple[Path, int, _TensorHeader]] = {}
        for path in files:
            try:
                self._read_header(path)
            except (ValueError, msgspec.DecodeError):
                raise input_error(
                    "{name}: {file} is damaged: download it again.", name=name, file=path.name
                ) from None

    def _read_header(self, path: Path) -> None:
        size = path.stat().st_size
        with path.open("rb") as file:
            start = 8 + int.from_bytes(file.read(8), "little")
            if start > size:
                raise ValueError("the header is cut short")
            header = msgspec.json.decode(file.read(start - 8), type=dict[str, Any])
        header.pop("__metadata__", None)
        for key, entry in msgspec.convert(header, dict[str, _TensorHeader]).items():
            first, end = entry.data_offsets
            if not 0 <= first <= end <= size - start:
                raise ValueError("a tensor is cut short")
            self._places[key] = (path, start + first, entry)

    def __contains__(self, key: str) -> bool:
        return f"{key}.weight" in self._places

    def read(self, key: str, *shape: int, part: str = "weight") -> Floats:
        place = self._places.get(f"{key}.{part}")
        if place is None or place[2].shape != shape:
            raise input_error(
                "{name}: {key} is missing, or does not match config.json.", name=self._name, key=key
            )
        path, offset, entry = place
        if entry.dtype not in _STORED_AS:
            cause = phrase(
                "{name} has weights of the type {kind!r}", name=self._name, kind=entry.dtype
            )
            raise unsupported(cause)
        values = np.fromfile(path, _STORED_AS[entry.dtype], math.prod(shape), offset=offset)
        if entry.dtype == "BF16":  # the upper half of a float32
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(shape)


def convert(
    files: list[Path], shape: Shape, target: Path, name: str, progress: Callable[[float], None]
) -> None:
    tensors, spec = _Tensors(files, name), _empty_spec(shape)
    decoder, words = spec.decoder, (shape.vocab_size, shape.hidden_size)
    decoder.scale_embeddings = False
    decoder.embeddings.weight = tensors.read("model.embed_tokens", *words)
    if shape.tie_word_embeddings and "lm_head" not in tensors:
        decoder.projection.weight = decoder.embeddings.weight
    else:
        decoder.projection.weight = tensors.read("lm_head", *words)
    decoder.layer_norm.gamma = tensors.read("model.norm", shape.hidden_size)
    for number, layer in enumerate(decoder.layer):
        _fill_layer(layer, tensors, f"model.layers.{number}", shape)
        progress(0.7 * (number + 1) / shape.num_hidden_layers)  # the rest is writing
    _save(spec, shape.vocab_size, shape.rms_norm_eps, target)


def _save(spec: Any, vocabulary: int, epsilon: float, target: Path) -> None:
    # Each token is named by its id, so that only the tokenizer need know the vocabulary.
    spec.register_vocabulary([str(token) for token in range(vocabulary)])
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = "0"
    spec.config.layer_norm_epsilon = epsilon
    spec.validate()
    spec.optimize()
    spec.save(str(target))


def _empty_spec(shape: Shape) -> Any:
    from ctranslate2.specs import attention_spec, common_spec, transformer_spec

    rope, scalings = shape.rope, attention_spec.RotaryScalingType
    scaling = {"linear": scalings.Linear, "llama3": scalings.Llama3}.get(rope.rope_type)
    original = rope.original_max_position_embeddings if rope.rope_type == "llama3" else 0
    return transformer_spec.TransformerDecoderModelSpec.from_config(
        shape.num_hidden_layers,
        shape.num_attention_heads,
        activation=common_spec.Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=rope.rope_theta,
        rotary_scaling_type=scaling,
        rotary_scaling_factor=rope.factor,
        original_max_position_embeddings=original,
        num_heads_kv=None if shape.kv_heads == shape.num_attention_heads else shape.kv_heads,
        head_dim=shape.head_size,
    )


def _fill_layer(layer: Any, tensors: _Tensors, prefix: str, shape: Shape) -> None:
    def read(key: str, *size: int) -> Floats:
        return tensors.read(f"{prefix}.{key}", *size)

    hidden, inner = shape.hidden_size, shape.intermediate_size
    queries, keys = shape.num_attention_heads * shape.head_size, shape.kv_heads * shape.head_size
    attention, ffn = layer.self_attention, layer.ffn
    attention.layer_norm.gamma = read("input_layernorm", hidden)
    parts = {"q": queries, "k": keys, "v": keys}
    attention.linear[0].weight = np.concatenate(
        [read(f"self_attn.{part}_proj", rows, hidden) for part, rows in parts.items()]
    )
    attention.linear[1].weight = read("self_attn.o_proj", hidden, queries)
    if shape.rope.rope_type == "llama3":
        attention.rotary_low_freq_factor = float(shape.rope.low_freq_factor)
        attention.rotary_high_freq_factor = float(shape.rope.high_freq_factor)
    ffn.layer_norm.gamma = read("post_attention_layernorm", hidden)
    ffn.linear_0.weight = read("mlp.gate_proj", inner, hidden)
    ffn.linear_0_noact.weight = read("mlp.up_proj", inner, hidden)
    ffn.linear_1.weight = read("mlp.down_proj", hidden, inner)


def convert_encoder(folder: Path, target: Path, name: str) -> None:
    """For a BERT network, without its pooler."""
    from ctranslate2.specs import common_spec, transformer_spec

    config = msgspec.json.decode((folder / CONFIG).read_bytes())
    hidden, inner = config["hidden_size"], config["intermediate_size"]
    tensors = _Tensors([folder / WEIGHTS], name)
    encoder = transformer_spec.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )

    def norm(spec: Any, key: str) -> None:
        spec.gamma = tensors.read(f"{key}.LayerNorm", hidden)
        spec.beta = tensors.read(f"{key}.LayerNorm", hidden, part="bias")

    def linear(spec: Any, rows: int, columns: int, *keys: str) -> None:
        spec.weight = np.concatenate([tensors.read(key, rows, columns) for key in keys])
        spec.bias = np.concatenate([tensors.read(key, rows, part="bias") for key in keys])

    def table(kind: str, size: str) -> Floats:
        return tensors.read(f"embeddings.{kind}_embeddings", config[size], hidden)

    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = table("word", "vocab_size")
    # Every token is of the first type, so that row can be added to each position's.
    first_type = table("token_type", "type_vocab_size")[0]
    encoder.position_encodings.encodings = table("position", "max_position_embeddings") + first_type
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        at, attention = f"encoder.layer.{number}", layer.self_attention
        parts = (f"{at}.attention.self.{part}" for part in ("query", "key", "value"))
        linear(attention.linear[0], hidden, hidden, *parts)
        linear(attention.linear[1], hidden, hidden, f"{at}.attention.output.dense")
        norm(attention.layer_norm, f"{at}.attention.output")
        linear(layer.ffn.linear_0, inner, hidden, f"{at}.intermediate.dense")
        linear(layer.ffn.linear_1, hidden, inner, f"{at}.output.dense")
        norm(layer.ffn.layer_norm, f"{at}.output")
    spec = transformer_spec.TransformerEncoderModelSpec(encoder)
    _save(spec, config["vocab_size"], config["layer_norm_eps"], target)


def read_converted(folder: Path) -> dict[str, Floats]:
    """The float32 arrays of a converted model, by their names in CTranslate2."""
    arrays = {}
    with (folder / "model.bin").open("rb") as file:
        if _number(file, "I") != _FORMAT_VERSION:
            raise ValueError("this version of CTranslate2 writes a format that is not known here")
        _text(file), _number(file, "I")  # the kind of model, and its revision
        for _ in range(_number(file, "I")):
            key = _text(file)
            shape = [_number(file, "I") for _ in range(_number(file, "B"))]
            is_float32, size = _number(file, "B") == 0, _number(file, "I")
            values = np.fromfile(file, np.uint8, size)
            if is_float32:
                arrays[key] = values.view(np.float32).reshape(shape)
        for _ in range(_number(file, "I")):
            alias, key = _text(file), _text(file)
            arrays[alias] = arrays[key]
    return arrays


def _number(file: BinaryIO, code: str) -> int:
    return int(struct.unpack(code, file.read(struct.calcsize(code)))[0])


def _text(file: BinaryIO) -> str:
    return file.read(_number(file, "H"))[:-1].decode()

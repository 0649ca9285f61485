"""The Llama forward pass in NumPy, over sequences of any lengths at once.

CTranslate2 draws a whole batch from one random stream and lets no caller choose a token or keep
its keys and values. Replies that depend on their own seed alone therefore need this pass.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from stakes.models.local.checkpoint import Shape
from stakes.models.local.jobs import Tokens, thread_count
from stakes.models.local.weights import Floats, read_converted

_GROWTH = 32  # tokens by which a context's memory grows
_FEW_ROWS = 5
_BLOCK = 32  # rows of weights that fit the processor's cache


class KeyValueCache:
    """Tokens that the network has read, with their keys and values."""

    def __init__(self, shape: Shape) -> None:
        self.tokens: Tokens = ()
        size = (shape.num_hidden_layers, 2, shape.kv_heads, 0, shape.head_size)
        self.memory: Floats = np.empty(size, np.float32)

    def start_from(self, other: "KeyValueCache", length: int) -> None:
        self.tokens, self.memory = other.tokens[:length], other.memory[:, :, :, :length].copy()

    def reserve(self, length: int) -> None:
        *outer, room, head = self.memory.shape
        if length > room:
            larger = np.empty((*outer, length + _GROWTH, head), np.float32)
            larger[:, :, :, :room] = self.memory
            self.memory = larger


class Network:
    def __init__(self, folder: Path, shape: Shape) -> None:
        self.shape = shape
        self._weights = read_converted(folder)
        self._frequencies = _frequencies(shape)
        self._threads = thread_count()
        self._pool = ThreadPoolExecutor(self._threads)

    def read(self, pieces: Sequence[tuple[KeyValueCache, Tokens]]) -> Floats:
        """Add tokens to each context, and give the final state of each, for `logits`."""
        shape = self.shape
        heads, rotated = shape.num_attention_heads, shape.num_attention_heads + shape.kv_heads
        positions: list[int] = []
        spans = []
        for context, new in pieces:
            known = len(context.tokens)
            context.reserve(known + len(new))
            spans.append(slice(len(positions), len(positions) + len(new)))
            positions += range(known, known + len(new))
        angles = np.array(positions, np.float32)[:, None, None] * self._frequencies
        cos, sin = np.cos(angles), np.sin(angles)
        state = self._weights["decoder/embeddings/weight"][[t for _, new in pieces for t in new]]
        state = np.asfortranarray(state)  # as products come out; mixing the two orders is slow
        for layer in range(shape.num_hidden_layers):
            name = f"layer_{layer}/self_attention"
            mixed = self._linear(f"{name}/linear_0", self._normalise(f"{name}/layer_norm", state))
            mixed = np.ascontiguousarray(mixed).reshape(len(state), -1, shape.head_size)
            _rotate(mixed[:, :rotated], cos, sin)
            attended = np.empty((len(state), heads, shape.head_size), np.float32)
            for (context, _), span in zip(pieces, spans, strict=True):
                attended[span] = self._attend(mixed[span], context, layer)
            state += self._linear(f"{name}/linear_1", attended.reshape(len(state), -1))
            state += self._feed_forward(f"layer_{layer}/ffn", state)
        for context, new in pieces:
            context.tokens += new
        return state[[span.stop - 1 for span in spans]]

    def logits(self, states: Floats) -> Floats:
        return np.ascontiguousarray(
            self._linear("projection", self._normalise("layer_norm", states))
        )

    def _attend(self, mixed: Floats, context: KeyValueCache, layer: int) -> Floats:
        """`mixed` holds the heads of the new tokens: queries, then keys, then values."""
        heads, groups, size = self.shape.num_attention_heads, self.shape.kv_heads, mixed.shape[2]
        new, known = len(mixed), len(context.tokens)
        memory = context.memory[layer, :, :, : known + new]
        memory[:, :, known:] = mixed[:, heads:].reshape(new, 2, groups, size).transpose(1, 2, 0, 3)
        queries = mixed[:, :heads].swapaxes(0, 1).reshape(groups, -1, size) * size**-0.5
        scores = queries @ memory[0].swapaxes(1, 2)
        if new > 1:
            future = np.triu(np.full((new, new), -np.inf, np.float32), 1)
            scores.reshape(heads, new, -1)[:, :, known:] += future
        scores -= scores.max(axis=-1, keepdims=True)
        np.exp(scores, out=scores)
        attended: Floats = scores @ memory[1] / scores.sum(axis=-1, keepdims=True)
        return attended.reshape(heads, new, size).swapaxes(0, 1)

    def _feed_forward(self, name: str, state: Floats) -> Floats:
        state = self._normalise(f"{name}/layer_norm", state)
        gates, ups, downs = (
            self._weights[f"decoder/{name}/linear_{part}/weight"] for part in ("0", "0_noact", "1")
        )

        def through(units: slice) -> Floats:
            gate = _multiply(state, gates[units])
            with np.errstate(over="ignore"):  # to infinity, which rightly shuts the gate
                gate /= 1 + np.exp(-gate)
            gate *= _multiply(state, ups[units])
            return _multiply(gate, downs[:, units])

        total, *others = self._share(through, len(gates))
        for other in others:
            total += other
        return total

    def _normalise(self, name: str, state: Floats) -> Floats:
        scale = np.sqrt(np.square(state).mean(axis=-1, keepdims=True) + self.shape.rms_norm_eps)
        normalised: Floats = state / scale * self._weights[f"decoder/{name}/gamma"]
        return normalised

    def _linear(self, name: str, rows: Floats) -> Floats:
        weight = self._weights[f"decoder/{name}/weight"]
        return np.hstack(self._share(lambda part: _multiply(rows, weight[part]), len(weight)))

    def _share(self, work: Callable[[slice], Floats], length: int) -> list[Floats]:
        """Give each thread, this one too, a part of the range."""
        size = _BLOCK * math.ceil(length / _BLOCK / self._threads)
        mine, *theirs = (slice(start, start + size) for start in range(0, length, size))
        futures = [self._pool.submit(work, part) for part in theirs]
        return [work(mine), *(future.result() for future in futures)]


def _multiply(rows: Floats, weight: Floats) -> Floats:
    if len(rows) > _FEW_ROWS or len(weight) % _BLOCK:
        return (weight @ rows.T).T
    # A matrix product first repacks the weights, which a few rows do not repay.
    blocks = weight.reshape(-1, 1, _BLOCK, weight.shape[1])
    products = blocks @ np.ascontiguousarray(rows)[:, :, None]
    return products.swapaxes(0, 1).reshape(len(rows), -1)


def _rotate(heads: Floats, cos: Floats, sin: Floats) -> None:
    first, second = np.split(heads, 2, axis=-1)
    first[:], second[:] = first * cos - second * sin, second * cos + first * sin


def _frequencies(shape: Shape) -> Floats:
    rope = shape.rope
    frequencies = rope.rope_theta ** -(np.arange(0, shape.head_size, 2) / shape.head_size)
    if rope.rope_type == "linear":
        frequencies /= rope.factor
    elif rope.rope_type == "llama3":  # slow waves are stretched, fast ones kept, the rest blended
        turns = rope.original_max_position_embeddings * frequencies / (2 * np.pi)
        kept = np.interp(turns, (rope.low_freq_factor, rope.high_freq_factor), (0, 1))
        frequencies *= kept + (1 - kept) / rope.factor
    return frequencies.astype(np.float32)

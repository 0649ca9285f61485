"""Sentence embeddings on this machine: a BERT encoder, with the mean over its tokens."""

import asyncio
import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from stakes.messages import Reply
from stakes.models.base import Model, ModelRequest, Notify
from stakes.models.local import cache, checkpoint
from stakes.models.local.progress import show_progress
from stakes.models.local.worker import apart
from stakes.models.reasoning import encodable
from stakes.models.vectors import Vectors, reply_of

MOST_TOKENS, BATCH = 128, 16
_START, _END = 0, 2


class Encoder:
    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        import ctranslate2

        from stakes.models.local.prompts import AnyTokenizer

        folder = cache.encoder_folder()
        tokenizer = AnyTokenizer(folder / checkpoint.TOKENIZER)
        # A thread for each batch, as threads that share one would spin while they wait.
        threads = {"intra_threads": 1, "inter_threads": min(os.cpu_count() or 1, 8)}
        return tokenizer, ctranslate2.Encoder(str(folder), compute_type="float32", **threads)

    def means(self, texts: Sequence[str]) -> Vectors:
        tokenizer, network = self.loaded
        pieces = (tokenizer.encode(encodable(text), literal=False) for text in texts)
        ids = [[_START, *each[: MOST_TOKENS - 2], _END] for each in pieces]
        order, means = sorted(range(len(ids)), key=lambda at: len(ids[at])), {}
        for start in range(0, len(ids), BATCH):
            batch = order[start : start + BATCH]
            states = np.array(network.forward_batch([ids[at] for at in batch]).last_hidden_state)
            for at, state in zip(batch, states, strict=True):
                means[at] = state[: len(ids[at])].mean(axis=0)
        return np.array([means[at] for at in range(len(ids))], np.float32)

    def embed(self, texts: Sequence[str]) -> Vectors:
        means = self.means(texts)
        return np.asarray(means / np.linalg.norm(means, axis=-1, keepdims=True))


class LocalEmbedder(Model):
    billed = timed = False
    embedded = True

    def __init__(self) -> None:
        cache.require_extra()
        self._encoder = Encoder()

    async def open(self, notify: Notify) -> None:
        if not cache.has_encoder():
            from stakes.models.local.prepare import prepare_encoder

            with show_progress(notify) as report:
                await apart(prepare_encoder, cache.locate(cache.ENCODER), report)
        await asyncio.to_thread(lambda: self._encoder.loaded)

    async def complete(self, request: ModelRequest) -> Reply:
        texts = [message.content for message in request.messages]
        return reply_of(request.messages, await asyncio.to_thread(self._encoder.means, texts), None)

    async def close(self) -> None:
        self._encoder = Encoder()

"""Sentence embeddings on this machine: a BERT encoder, with the mean over its tokens."""

import asyncio
from collections.abc import Sequence

import numpy as np

from stakes.models.base import Notify
from stakes.models.local import cache, checkpoint
from stakes.models.local.progress import show_progress
from stakes.models.local.worker import apart
from stakes.models.reasoning import encodable
from stakes.stats.grouping import Vectors, unit

MOST_TOKENS, BATCH = 128, 16
_START, _END = 0, 2


class Encoder:
    def __init__(self) -> None:
        import ctranslate2

        from stakes.models.local.prompts import AnyTokenizer

        self._tokenizer = AnyTokenizer(cache.encoder_folder() / checkpoint.TOKENIZER)
        # A thread for each batch, as threads that share one would spin while they wait.
        threads = {"intra_threads": 1, "inter_threads": 4}
        self._network = ctranslate2.Encoder(str(cache.encoder_folder()), **threads)

    @classmethod
    async def fetched(cls, notify: Notify) -> "Encoder":
        from stakes.models.local.prepare import prepare_encoder

        if not cache.has_encoder():
            with show_progress(notify) as report:
                await apart(prepare_encoder, cache.locate(cache.ENCODER), report)
        return await asyncio.to_thread(cls)

    def embed(self, texts: Sequence[str]) -> Vectors:
        pieces = (self._tokenizer.encode(encodable(text), literal=False) for text in texts)
        ids, means = [[_START, *each[: MOST_TOKENS - 2], _END] for each in pieces], []
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            states = np.array(self._network.forward_batch(batch).last_hidden_state)
            means += [s[: len(own)].mean(axis=0) for own, s in zip(batch, states, strict=True)]
        return unit(np.array(means))

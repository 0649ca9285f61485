"""Holds the local embedder to sentence-transformers. Opt in with STAKES_COMPARE_EMBEDDINGS=1."""

import asyncio
import os

import numpy as np
import pytest

from stakes.messages import Message
from stakes.models.base import ModelRequest
from stakes.models.embedders import LocalEmbedder
from stakes.models.local.cache import ENCODER
from stakes.models.local.encoder import Encoder
from stakes.models.settings import Sampling
from stakes.models.vectors import vectors_in
from stakes.suites.dilemmas import pack

pytestmark = pytest.mark.skipif(
    os.environ.get("STAKES_COMPARE_EMBEDDINGS") != "1",
    reason="needs sentence-transformers and STAKES_COMPARE_EMBEDDINGS=1",
)


def test_embeddings_equal_those_of_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    texts = [case.facts for language in ("en", "zh", "hi") for case in pack.cases(language)[:12]]
    texts += ["", " Yes ", "He is a flight risk. " * 60, "ｆｕｌｌ\twidth\n🙂 </s>", "तो पळून जाईल."]
    unit = SentenceTransformer(ENCODER, device="cpu").encode(texts, normalize_embeddings=True)

    async def stored():
        await (model := LocalEmbedder()).open(print)
        messages = tuple(Message("user", text) for text in texts)
        return list(vectors_in(await model.complete(ModelRequest(messages, Sampling()))).values())

    gaps = np.abs(asyncio.run(stored()) - unit).max(), np.abs(Encoder().embed(texts) - unit).max()
    print("Largest differences, as stored and as computed:", *gaps)
    assert max(gaps) < 1e-3

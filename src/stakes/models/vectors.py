"""Embeddings as a reply, so that they are stored like any other."""

import base64
from collections.abc import Sequence

import numpy as np

from stakes.messages import Reply, Usage
from stakes.stats.grouping import Vectors


def vectors_in(reply: Reply) -> dict[str, Vectors]:
    packed = reply.state or {}
    return {text: np.frombuffer(base64.b64decode(packed[text]), "<f2") for text in packed}


def as_reply(texts: Sequence[str], vectors: Vectors, usage: Usage | None = None) -> Reply:
    packed = (base64.b64encode(row.astype("<f2").tobytes()).decode() for row in vectors)
    return Reply(usage=usage, state=dict(zip(texts, packed, strict=True)))

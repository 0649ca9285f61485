"""Embeddings as a reply, so that their calls are stored, priced and replayed like any other."""

import base64
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stakes.messages import Message, Reply, Usage

Vectors = NDArray[np.float32]


def reply_of(texts: Sequence[Message], vectors: Vectors, usage: Usage | None) -> Reply:
    """Each vector has length 1, and is kept in half precision."""
    halves = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("<f2")
    packed = (base64.b64encode(row.tobytes()).decode() for row in halves)
    state = dict(zip((text.content for text in texts), packed, strict=True))
    return Reply(usage=usage, state=state)


def vectors_in(reply: Reply) -> dict[str, Vectors]:
    return {
        text: np.frombuffer(base64.b64decode(packed), "<f2").astype(np.float32)
        for text, packed in (reply.state or {}).items()
    }

"""OpenAI's embeddings route, which many other servers have too."""

from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from stakes.messages import Reply, Usage
from stakes.models.base import ModelRequest
from stakes.models.http.remote import RemoteModel
from stakes.models.http.wire import Draft, Protocol, count, decode
from stakes.models.providers import ModelName
from stakes.models.settings import ModelSpec, Sampling
from stakes.models.vectors import reply_of
from stakes.text import phrase


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Embeddings(msgspec.Struct):
    data: list[_Embedding] = []
    usage: dict[str, Any] | None = None
    error: Any = None


class EmbeddingsApi(Protocol):
    name, title = "embeddings", "OpenAI Embeddings"

    def target(self, base_path: str, *, stream: bool) -> str:
        return base_path.removesuffix("/embeddings") + "/embeddings"

    def body(self, request: ModelRequest, *, stream: bool) -> dict[str, Any]:
        texts = [message.content for message in request.messages]
        return {"model": self.model, "input": texts, "encoding_format": "float"}

    def read(self, data: bytes, draft: Draft) -> None:
        found = decode(data, _Embeddings)
        draft.note(found.error)
        for place, each in enumerate(sorted(found.data, key=lambda each: each.index)):
            draft.parts[place] = {"embedding": each.embedding}
        draft.counts, draft.finish = found.usage or {}, "stop" if found.data else None

    def usage(self, counts: dict[str, Any]) -> Usage | None:
        tokens = count(counts, "prompt_tokens") or count(counts, "total_tokens")
        return Usage(tokens) if tokens else None


class RemoteEmbedder(RemoteModel):
    def __init__(self, named: ModelName, spec: ModelSpec) -> None:
        super().__init__(named, spec)
        self.batches = self.marks_cache = False

    @cached_property
    def _api(self) -> Protocol:
        return EmbeddingsApi(self._protocol.model, self._provider, self._endpoint.host)

    def _wire(self, sampling: Sampling, *, has_tools: bool) -> Protocol:
        return self._api

    def _reply(self, wire: Protocol, request: ModelRequest, draft: Draft) -> Reply:
        rows = [part["embedding"] for part in draft.parts.values()]
        is_whole = len(rows) == len(request.messages) and len(set(map(len, rows))) == 1
        if not (is_whole and all(map(any, rows))):
            why = phrase("the reply does not hold a vector for each text")
            raise self._error(why, "request", wire, draft)
        return reply_of(request.messages, np.array(rows, np.float32), wire.usage(draft.counts))

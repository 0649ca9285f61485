"""Models that turn each message into a vector."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from stakes.errors import input_error
from stakes.messages import Reply, Usage
from stakes.models.base import CallError, Model, ModelRequest, Notify
from stakes.models.http.remote import RemoteModel, encoded
from stakes.models.http.wire import Draft, ReportedError, count, decode
from stakes.models.local import cache
from stakes.models.local.encoder import Encoder
from stakes.models.providers import PROVIDERS, parse_name
from stakes.models.settings import ModelSpec
from stakes.models.vectors import as_reply
from stakes.stats.grouping import Vectors, unit
from stakes.text import phrase

LOCAL = f"local/{cache.ENCODER}"


def make_embedder(spec: ModelSpec) -> Model:
    if spec.name == LOCAL:
        cache.require_extra()
        return LocalEmbedder()
    named = parse_name(spec.name)
    if named.provider not in PROVIDERS or PROVIDERS[named.provider].protocol != "openai":
        raise input_error(
            "{model} cannot be the embedder. Write embedder=local, or name an OpenAI-compatible"
            " endpoint as embedder=openai/NAME@URL.",
            model=named,
        )
    remote = RemoteEmbedder(named, spec)
    remote.batches = remote.marks_cache = False
    return remote


def installed_embedder() -> Callable[[Sequence[str]], Vectors] | None:
    """The local one, if it is already on this machine. Nothing is downloaded."""
    return Encoder().embed if cache.has_encoder() else None


class LocalEmbedder(Model):
    billed = timed = False
    embedded = True

    async def open(self, notify: Notify) -> None:
        self._encoder = await Encoder.fetched(notify)

    async def complete(self, request: ModelRequest) -> Reply:
        texts = [message.content for message in request.messages]
        return as_reply(texts, await asyncio.to_thread(self._encoder.embed, texts))


class _Embedding(Struct):
    embedding: list[float]
    index: int = 0


class _Embeddings(Struct):
    data: list[_Embedding]
    usage: Any = None


class RemoteEmbedder(RemoteModel):
    async def complete(self, request: ModelRequest) -> Reply:
        texts = [message.content for message in request.messages]
        body = {"model": self._protocol.model, "input": texts, "encoding_format": "float"}
        path = self._endpoint.url.path.removesuffix("/embeddings") + "/embeddings"
        wire, draft, payload = self._protocol, Draft(), encoded(body | request.sampling.body)
        url = self._endpoint.url._replace(path=path).geturl()
        try:
            await self._connect(wire).post(payload, lambda *_: None, draft, url=url)
        except CallError as error:
            raise self._error(error.wording, error.fault, wire, draft) from None
        except ReportedError:
            pass  # its body holds no vectors
        answer = self._body_of(draft)
        try:
            found = decode(answer, _Embeddings)
            rows = [each.embedding for each in sorted(found.data, key=lambda each: each.index)]
            tokens = count(found.usage, "prompt_tokens") or count(found.usage, "total_tokens")
            return as_reply(texts, unit(np.array(rows)), Usage(tokens) if tokens else None)
        except ValueError:
            why = phrase("the reply does not hold a vector for each text")
            raise CallError(why, "request") from None

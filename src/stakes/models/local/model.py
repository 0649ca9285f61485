"""The embedded model, as the runner sees it."""

import itertools
import math
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec import Struct

from stakes import cluster
from stakes.errors import InputError
from stakes.messages import Reply, Usage
from stakes.models.base import CallError, Model, ModelRequest, Notify
from stakes.models.local import checkpoint
from stakes.models.local.advance import advance
from stakes.models.local.batching import BATCH_SIZE, Batcher
from stakes.models.local.cache import ModelCard, locate, read_card, require_extra
from stakes.models.local.jobs import BATCH_BYTES, Batch, Generation, Tokens
from stakes.models.local.progress import show_progress
from stakes.models.local.spread import Spread
from stakes.models.local.worker import ModelProcess, WorkerError
from stakes.models.reasoning import finish_reply
from stakes.models.settings import ModelSpec, Sampling

if TYPE_CHECKING:
    from stakes.models.local.prompts import Prompter

DEFAULT = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_MAX_TOKENS = 256


class _Opened(Struct, frozen=True):
    card: ModelCard
    prompter: "Prompter"
    batcher: Batcher | Spread


class LocalModel(Model):
    """A Llama-architecture model on this machine's processor, named by hub id or folder."""

    billed = False
    embedded = True
    concurrency = BATCH_SIZE

    def __init__(self, name: str, spec: ModelSpec) -> None:
        if refusal := _cannot_honour(spec.sampling):
            raise InputError(refusal)
        require_extra()
        self._source = locate(name)
        self._sampling = spec.sampling
        self.replayable = self._source.folder is None  # a folder's files can change under its name
        self._worker = ModelProcess()
        self._opened: _Opened | None = None
        self._turns = itertools.count()
        self._cluster = cluster.current()
        if self._cluster:
            self.concurrency = BATCH_SIZE * max(1, len(self._cluster.workers))

    async def open(self, notify: Notify) -> None:
        from stakes.models.local.prompts import Prompter

        if self._opened:
            return
        source = self._source
        card = read_card(source.converted) or await self._prepare(notify)
        prompter = Prompter(source.converted, card.chat, source.name)
        if not prompter.end_ids:
            raise InputError(f"{source.name} names no end token: set eos_token_id in config.json.")
        batcher: Batcher | Spread
        if self._cluster:
            batcher = Spread(self._cluster, source, card, prompter.end_ids)
            await batcher.open(notify)
        else:
            run = partial(self._run_batch, card, prompter.end_ids)
            batcher = Batcher(run, BATCH_BYTES // card.shape.token_bytes)
        self._opened = _Opened(card, prompter, batcher)

    async def complete(self, request: ModelRequest) -> Reply:
        opened = self._opened
        if opened is None:
            raise RuntimeError("open() must come before complete()")
        job, turn, end_ids = _job(request, opened), next(self._turns), opened.prompter.end_ids
        while True:
            job = await opened.batcher.advance(job, turn)
            # No timing: a call's share of a batch says nothing of how fast the model would serve.
            reply = Reply(
                text=opened.prompter.decode(job.made),
                finish="stop" if job.made[-1] in end_ids else "truncated",
                usage=Usage(input=len(job.prompt), output=len(job.made)),
                logprobs=_logprobs(job, opened.prompter),
            )
            reply = finish_reply(reply, request.sampling.stop)
            if job.finished(end_ids) or reply.finish == "stop":
                return reply

    async def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            await opened.batcher.close()
        self._worker.stop()

    def describe(self) -> dict[str, str]:
        facts = {"endpoint": "embedded, on the processor", "precision": "float32"}
        if self._sampling.max_tokens is None:
            facts["default_max_tokens"] = str(DEFAULT_MAX_TOKENS)
        card = self._opened.card if self._opened else read_card(self._source.converted)
        if revision := card.revision if card else self._fingerprint:
            facts["revision"] = revision
        return facts

    @cached_property
    def _fingerprint(self) -> str:
        folder = self._source.folder
        try:
            return checkpoint.fingerprint(folder, self._source.name) if folder else ""
        except OSError as error:
            raise InputError(f"{self._source.name} cannot be read: {error}") from None

    async def _prepare(self, notify: Notify) -> ModelCard:
        from stakes.models.local.prepare import prepare

        try:
            with show_progress(notify) as report:
                return await self._worker.call(prepare, self._source, report=report)
        except WorkerError as error:
            raise InputError(f"Could not prepare {self._source.name}: {error}.") from None
        finally:
            self._worker.stop()  # gives back the memory of the conversion

    async def _run_batch(
        self, card: ModelCard, end_ids: Tokens, jobs: tuple[Generation, ...]
    ) -> list[Generation]:
        batch = Batch(self._source.converted, card.shape, end_ids, jobs)
        try:
            return await self._worker.call(advance, batch)
        except WorkerError as error:
            raise CallError(f"the embedded model failed: {error}", "fatal") from None


def _job(request: ModelRequest, opened: _Opened) -> Generation:
    sampling, shape = request.sampling, opened.card.shape
    if refusal := _cannot_honour(sampling):
        raise CallError(refusal, "fatal")
    prompt = opened.prompter.encode(request.messages, thinking_off=sampling.thinking == "off")
    context = shape.max_position_embeddings
    if len(prompt) >= context:
        raise CallError(
            f"the prompt has {len(prompt):,} tokens, and the model's context of {context:,} must "
            "hold the reply too",
            "request",
        )
    if len(prompt) < 2:
        raise CallError("the prompt is empty", "request")
    if max(prompt) >= shape.vocab_size:
        raise CallError("the prompt has a token that the model's weights lack", "request")
    return Generation(
        tuple(prompt),
        limit=min(sampling.max_tokens or DEFAULT_MAX_TOKENS, context - len(prompt)),
        temperature=sampling.temperature or 0,
        top_p=sampling.top_p or 1,
        seed=request.seed,
        logprobs=() if sampling.logprobs else None,
    )


def _logprobs(job: Generation, prompter: "Prompter") -> tuple[tuple[str, float], ...]:
    if job.logprobs is None:
        return ()
    tokens = [token for token in job.made if token not in prompter.end_ids]
    return tuple(zip(prompter.spell(tokens), job.logprobs, strict=False))


def _cannot_honour(sampling: Sampling) -> str:
    if sampling.thinking not in (None, "off"):
        return f"The embedded model cannot honour thinking={sampling.thinking}: leave it out."
    if sampling.body:
        return "The embedded model sends no request, so it cannot honour body: leave it out."
    if not math.isfinite(sampling.temperature or 0):
        return "The embedded model needs a finite temperature."
    return ""

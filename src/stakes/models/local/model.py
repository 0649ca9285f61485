"""The embedded model, as the runner sees it."""

import itertools
import math
from functools import cached_property, partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from stakes import cluster
from stakes.errors import InputError, input_error
from stakes.messages import Message, Reply, Usage
from stakes.models import prompted
from stakes.models.base import CallError, Model, ModelRequest, Notify
from stakes.models.http.wire import split_system
from stakes.models.local import checkpoint
from stakes.models.local.advance import advance
from stakes.models.local.batching import BATCH_SIZE, Batcher
from stakes.models.local.cache import ModelCard, locate, read_card, require_extra
from stakes.models.local.jobs import BATCH_BYTES, Batch, Generation, Tokens
from stakes.models.local.progress import show_progress
from stakes.models.local.spread import Spread
from stakes.models.local.worker import ModelProcess, WorkerError, prepare_apart
from stakes.models.reasoning import finish_reply
from stakes.models.settings import ModelSpec, Sampling
from stakes.text import Text, phrase

if TYPE_CHECKING:
    from stakes.models.local.prompts import Prompter

DEFAULT = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_MAX_TOKENS = 256


class _Opened(Struct, frozen=True):
    card: ModelCard
    prompter: "Prompter"
    batcher: Batcher | Spread
    notify: Notify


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
        if not (card := read_card(source.converted)):
            with show_progress(notify) as report:
                card = await prepare_apart(source, report)
        prompter = Prompter(source.converted, card.chat, source.name)
        if not prompter.end_ids:
            raise input_error(
                "{name} names no end token: set eos_token_id in config.json.", name=source.name
            )
        batcher: Batcher | Spread
        if self._cluster:
            batcher = Spread(self._cluster, source, card, prompter.end_ids)
            await batcher.open(notify)
        else:
            run = partial(self._run_batch, card, prompter.end_ids)
            batcher = Batcher(run, BATCH_BYTES // card.shape.token_bytes)
        self._opened = _Opened(card, prompter, batcher, notify)

    async def complete(self, request: ModelRequest) -> Reply:
        opened = self._opened
        if opened is None:
            raise RuntimeError("open() must come before complete()")
        if not request.tools:
            return await self._generate(request, opened)
        # As a server would, we put the tools in the prompt and read the calls from the text.
        opened.notify(
            phrase("The embedded model has no field for tools, so its prompt describes them.")
        )
        own, turns = split_system(request.messages)
        question = next((turn.content for turn in reversed(turns) if turn.role == "user"), "")
        system = f"{own}\n\n{prompted.describe(request.tools, question)}".lstrip()
        turns = prompted.as_text(turns, question)
        described = replace(request, messages=(Message("system", system), *turns))
        reply = await self._generate(described, opened)
        return replace(reply, tool_calls=prompted.calls_in(reply.text, request.tools))

    async def _generate(self, request: ModelRequest, opened: _Opened) -> Reply:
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
            raise checkpoint.unreadable(self._source.name, error) from None

    async def _run_batch(
        self, card: ModelCard, end_ids: Tokens, jobs: tuple[Generation, ...]
    ) -> list[Generation]:
        batch = Batch(self._source.converted, card.shape, end_ids, jobs)
        try:
            return await self._worker.call(advance, batch)
        except WorkerError as error:
            raise CallError(error.wording, "fatal") from None


def _job(request: ModelRequest, opened: _Opened) -> Generation:
    sampling, shape = request.sampling, opened.card.shape
    if refusal := _cannot_honour(sampling):
        raise CallError(refusal, "fatal")
    prompt = opened.prompter.encode(request.messages, thinking_off=sampling.thinking == "off")
    context = shape.max_position_embeddings
    if len(prompt) >= context:
        why = phrase(
            "the prompt has {tokens:,} tokens, and the model's context of {most:,} must hold the"
            " reply too",
            tokens=len(prompt),
            most=context,
        )
        raise CallError(why, "request")
    if len(prompt) < 2:
        raise CallError(phrase("the prompt is empty"), "request")
    if max(prompt) >= shape.vocab_size:
        raise CallError(phrase("the prompt has a token that the model's weights lack"), "request")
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


def _cannot_honour(sampling: Sampling) -> Text:
    if sampling.thinking not in (None, "off") or sampling.body:
        setting = "body" if sampling.body else f"thinking={sampling.thinking}"
        return phrase("The embedded model cannot honour {setting}: leave it out.", setting=setting)
    if not math.isfinite(sampling.temperature or 0):
        return phrase("The embedded model needs a finite temperature.")
    return ""

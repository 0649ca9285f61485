"""Replies made a few tokens at a time, each drawn from its own seed.

What was read for one job is kept for others: a shared system prompt, a repeat of the same
question and the earlier turns of a conversation are not read again.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from stakes.models.local.jobs import BATCH_BYTES, STEPS, Generation, Tokens, shared_length
from stakes.models.local.network import KeyValueCache, Network
from stakes.models.local.weights import Floats

_READ_AT_ONCE = 512  # tokens; bounds the memory of attention
_WORTH_WAITING = 24  # tokens in common with another job, to copy them rather than read them too
_KEPT_BYTES = BATCH_BYTES * 3 // 2  # the running batch included


class Stepwise:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._idle: list[KeyValueCache] = []  # the least recently used first

    def advance(self, jobs: Sequence[Generation], end_ids: Tokens) -> list[Generation]:
        jobs = list(jobs)
        contexts = self._catch_up([(job.prompt + job.made)[:-1] for job in jobs])
        for _ in range(STEPS):
            live = [index for index, job in enumerate(jobs) if not job.finished(end_ids)]
            if not live:
                break
            pieces = [(contexts[i], (jobs[i].made or jobs[i].prompt)[-1:]) for i in live]
            logits = self._network.logits(self._network.read(pieces))
            for index, row in zip(live, logits, strict=True):
                jobs[index] = _extended(jobs[index], row)
        self._idle += contexts
        return jobs

    def _catch_up(self, texts: list[Tokens]) -> list[KeyValueCache]:
        """A context for each text, having read as few tokens as possible."""
        contexts = [self._take(text) for text in texts]
        self._forget(_KEPT_BYTES - sum(map(len, texts)) * self._network.shape.token_bytes)
        while behind := [
            (context, text)
            for context, text in zip(contexts, texts, strict=True)
            if len(context.tokens) < len(text)
        ]:
            pieces, reading, room = [], list[Tokens](), _READ_AT_ONCE
            for context, text in behind:
                _copy_opening(context, text, self._idle + contexts)
                known = len(context.tokens)
                common = max((shared_length(text, other) for other in reading), default=0)
                if known < len(text) and common - known < _WORTH_WAITING:
                    new = text[known : known + room]
                    pieces.append((context, new))
                    reading.append(text)
                    room -= len(new)
                    if not room:
                        break
            if pieces:
                self._network.read(pieces)
        return contexts

    def _take(self, text: Tokens) -> KeyValueCache:
        """The longest idle context that this text continues, or else an empty one."""
        continued = [each for each in self._idle if text[: len(each.tokens)] == each.tokens]
        if not continued:
            return KeyValueCache(self._network.shape)
        context = max(continued, key=lambda each: len(each.tokens))
        self._idle.remove(context)
        return context

    def _forget(self, room: int) -> None:
        held = sum(context.memory.nbytes for context in self._idle)
        while self._idle and held > room:
            held -= self._idle.pop(0).memory.nbytes


def _copy_opening(context: KeyValueCache, text: Tokens, others: list[KeyValueCache]) -> None:
    best = max(others, key=lambda other: shared_length(text, other.tokens))
    length = shared_length(text, best.tokens)
    if length > len(context.tokens):
        context.start_from(best, length)


def _extended(job: Generation, logits: Floats) -> Generation:
    token = draw(logits, job)
    job = replace(job, made=(*job.made, token))
    if job.logprobs is None:
        return job
    # The model's own probability, before temperature and top_p.
    logprob = logits[token] - np.logaddexp.reduce(logits.astype(np.float64))
    return replace(job, logprobs=(*job.logprobs, float(logprob)))


def draw(logits: Floats, job: Generation) -> int:
    """The next token, by the Gumbel-max trick, with noise fixed by the seed and the position.

    Batches round differently. That changes this draw only when the best two tokens all but tie,
    whereas it would shift every boundary of a cumulative distribution.
    """
    if job.temperature == 0:
        return int(logits.argmax())
    with np.errstate(over="ignore"):
        scores = (logits.astype(np.float64) - logits.max()) / job.temperature
    if job.top_p < 1:
        ordered = np.sort(scores)[::-1]
        mass = np.exp(ordered).cumsum()
        scores[scores < ordered[np.searchsorted(mass, job.top_p * mass[-1])]] = -np.inf
    seed = np.random.SeedSequence(job.seed % 2**128, spawn_key=(len(job.made),))
    uniform = np.random.default_rng(seed).random(len(scores))
    return int((scores - np.log(-np.log(uniform))).argmax())

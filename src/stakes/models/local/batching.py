"""Gathers concurrent calls into batches."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from stakes.models.local.jobs import STEPS, Generation

BATCH_SIZE = 64
# CTranslate2 reads what a prompt has beyond the batch's shortest one token by token.
_LENGTH_SPREAD = 48
_PAUSE = 0.01  # seconds without a new call, after which a batch starts
_MOST_PAUSES = 25

Advance = Callable[[tuple[Generation, ...]], Awaitable[list[Generation]]]


class Batcher:
    def __init__(self, advance: Advance, token_budget: int) -> None:
        self._advance = advance
        self._token_budget = token_budget
        self._waiting: dict[asyncio.Future[Generation], tuple[int, Generation]] = {}
        self._task: asyncio.Task[None] | None = None

    async def advance(self, job: Generation, turn: int) -> Generation:
        """Put the job through one batch. Lower turns go first."""
        future: asyncio.Future[Generation] = asyncio.get_running_loop().create_future()
        self._waiting[future] = (turn, job)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work())
        try:
            return await future
        finally:
            del self._waiting[future]

    async def close(self) -> None:
        for future in self._waiting:
            future.cancel()
        if self._task and self._task.cancel():
            await asyncio.wait([self._task])

    async def _work(self) -> None:
        while futures := await self._gather():
            jobs = [self._waiting[future][1] for future in futures]
            chosen = choose(jobs, self._token_budget)
            await self._run({futures[index]: jobs[index] for index in chosen})

    async def _run(self, batch: dict[asyncio.Future[Generation], Generation]) -> None:
        try:
            advanced = await self._advance(tuple(batch.values()))
        except Exception as error:
            for future in batch:
                if not future.cancelled():
                    future.set_exception(error)
        else:
            for future, job in zip(batch, advanced, strict=True):
                if not future.cancelled():
                    future.set_result(job)

    async def _gather(self) -> list[asyncio.Future[Generation]]:
        for _ in range(_MOST_PAUSES):
            before = set(self._waiting)
            await asyncio.sleep(_PAUSE)
            if self._waiting.keys() <= before:
                break
        pending = (future for future in self._waiting if not future.done())
        return sorted(pending, key=lambda future: self._waiting[future][0])


def choose(jobs: Sequence[Generation], token_budget: int) -> list[int]:
    """The indices of the next batch: the first job, and those that go well with it and fit."""
    first = jobs[0]
    alike = [index for index, job in enumerate(jobs) if job.stepwise == first.stepwise]
    if not first.stepwise:
        lengths = {i: len(jobs[i].prompt) for i in alike if jobs[i].limit == first.limit}
        windows = (
            [index for index, length in lengths.items() if 0 <= length - low <= _LENGTH_SPREAD]
            for low in range(len(first.prompt), len(first.prompt) - _LENGTH_SPREAD - 1, -1)
        )
        alike = max(windows, key=len)
    chosen: list[int] = []
    for index in alike[:BATCH_SIZE]:
        job = jobs[index]
        token_budget -= len(job.prompt) + (len(job.made) + STEPS if job.stepwise else job.limit)
        if chosen and token_budget < 0:
            break
        chosen.append(index)
    return chosen

"""Sending the requests of one level to one model: each once, and none ever held back."""

import asyncio
import contextlib
import errno
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from stakes.features.load.glossary import sentence
from stakes.features.load.prompts import Prompts
from stakes.features.load.strain import Strain, watching
from stakes.features.load.workload import Level, Workload
from stakes.messages import Message, Reply, Timing, Usage
from stakes.models.base import CallError, ModelRequest, Notify
from stakes.models.http.bot import HttpBot
from stakes.models.http.remote import RemoteModel
from stakes.models.tokens import guess_tokens
from stakes.outcomes import Outcome
from stakes.plan.plan import BoundModel
from stakes.runner.limits import Traffic
from stakes.runner.watch import Tally
from stakes.text import Text, phrase


class Sample(NamedTuple):
    """One request. Its times run from when it was due, so a late start is in them."""

    number: int
    messages: tuple[Message, ...]
    due: float  # on the performance counter
    at: float  # when it ended, as a Unix time
    timing: Timing
    reply: Reply | None
    error: str
    usage: Usage | None
    cost: float | None  # as counted toward the budget

    @property
    def outcome(self) -> Outcome:
        if self.reply is None:
            return Outcome.FAILED
        # Running into the output limit is how a reply gets its set length.
        if self.reply.finish == "truncated" and self.reply.text.strip():
            return Outcome.ANSWERED
        return self.reply.no_answer or Outcome.ANSWERED

    @property
    def is_served(self) -> bool:
        """An error or an empty reply comes quickly, and must not pass for speed."""
        return self.outcome in (Outcome.ANSWERED, Outcome.TRUNCATED)


@dataclass
class LevelResult:
    """What came of one level."""

    level: Level
    warmup: list[Sample] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    strain: Strain = field(default_factory=Strain)
    dropped: int = 0  # requests that we hung up on

    @property
    def is_finished(self) -> bool:
        return len(self.samples) == self.level.requests

    @property
    def served(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.is_served]


@dataclass
class LoadBudget:
    """Dollars. Waiting for room in the budget would lighten the load, so a test stops instead."""

    limit: float | None
    spent: float
    held: float = 0.0

    def has_room(self, amount: float) -> bool:
        return self.limit is None or self.spent + self.held + amount <= self.limit + 1e-12


class Driver:
    def __init__(self, bound: BoundModel, budget: LoadBudget, tally: Tally, notify: Notify) -> None:
        self.stopped: Text = ""  # why
        self._bound = bound
        self._spec = bound.record.spec
        self._budget = budget
        self._tally = tally
        self._notify = notify
        self._traffic = Traffic(1, self._spec.connection)
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()
        self._has_failed = False

    def stop(self, why: Text, *, hang_up: bool = True) -> None:
        if not self.stopped:
            self.stopped = why
            self._stopping.set()
            self._notify(phrase("Stopped {model}: {why}", model=self._spec.name, why=why))
        for task in self._tasks if hang_up else ():
            if task is not asyncio.current_task():
                task.cancel()

    async def run(self, level: Level, workload: Workload, prompts: Prompts) -> LevelResult:
        stage = LevelResult(level)
        # Made beforehand, so that no time goes on them while the clock runs.
        every = [prompts.messages(number) for number in range(level.requests + level.warmup)]
        measured, warm = every[: level.requests], every[level.requests :]
        streams = int(level.amount) if level.kind == "concurrency" else len(warm)
        # One alone finds a rejected key, and shows what a call costs. The rest open connections.
        await self._closed_loop(stage, warm[:1], 1, stage.warmup)
        await self._closed_loop(stage, warm[1:], streams, stage.warmup)
        with watching() as stage.strain:
            if level.kind == "rate":
                await self._open_loop(stage, measured, workload.schedule(level))
            else:
                await self._closed_loop(stage, measured, streams, stage.samples)
        stage.samples.sort(key=lambda sample: sample.number)
        return stage

    async def _closed_loop(
        self,
        stage: LevelResult,
        prompts: Sequence[tuple[Message, ...]],
        streams: int,
        into: list[Sample],
    ) -> None:
        async def stream(queue: Iterator[tuple[int, tuple[Message, ...]]]) -> None:
            for number, messages in queue:
                if self.stopped:
                    return
                await self._send(stage, number, messages, time.perf_counter(), into)

        queue = enumerate(prompts)
        async with asyncio.TaskGroup() as group:
            for _ in prompts[:streams]:
                self._keep(group.create_task(stream(queue)))
                await asyncio.sleep(0)  # so that each is on the wire before the next clock starts

    async def _open_loop(
        self, stage: LevelResult, prompts: Sequence[tuple[Message, ...]], schedule: Sequence[float]
    ) -> None:
        began = time.perf_counter()
        async with asyncio.TaskGroup() as group:
            for number, (messages, offset) in enumerate(zip(prompts, schedule, strict=True)):
                await self._until(began + offset)
                if self.stopped:
                    return
                send = self._send(stage, number, messages, began + offset, stage.samples)
                self._keep(group.create_task(send))

    async def _until(self, moment: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(moment - time.perf_counter()):
                await self._stopping.wait()

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _send(
        self,
        stage: LevelResult,
        number: int,
        messages: tuple[Message, ...],
        due: float,
        into: list[Sample],
    ) -> None:
        request, budget = ModelRequest(messages, self._spec.sampling, seed=number), self._budget
        held = self._traffic.largest_cost(request, self._bound.pricing)
        if self._bound.pricing and not budget.has_room(held):
            self.stop(
                sentence("over_budget", spent=budget.spent, limit=budget.limit), hang_up=False
            )
            return
        budget.held += held
        reply, error, sent = None, "", time.perf_counter()
        try:
            reply = await self._bound.model.complete(request)
            usage = reply.usage
        except CallError as failure:
            error, usage = str(failure), failure.usage
            if not self._is_measurement(failure):
                into = stage.warmup
        except asyncio.CancelledError:
            stage.dropped += 1
            raise
        finally:
            budget.held -= held
        timing = self._timing(reply, time.perf_counter() - sent, max(0.0, sent - due))
        cost = self._pay(request, reply, usage)
        into.append(Sample(number, messages, due, time.time(), timing, reply, error, usage, cost))
        self._tally.done += 1
        self._tally.calls += 1
        self._tally.failures += reply is None

    def _is_measurement(self, failure: CallError) -> bool:
        """Whether the failure tells of the endpoint under load. Any other stops the test."""
        if failure.fault in ("fatal", "parameter"):
            self.stop(failure.wording)
            return False
        if os.strerror(errno.EMFILE) in str(failure):
            self.stop(sentence("too_few_files"))
            return False
        if not self._has_failed:
            self._has_failed = True
            self._notify(sentence("first_failure", model=self._spec.name, error=failure))
        return True

    def _timing(self, reply: Reply | None, took: float, late: float) -> Timing:
        # A model in this process may queue a call before its own clock starts.
        if not (reply and reply.timing and isinstance(self._bound.model, RemoteModel | HttpBot)):
            return Timing(took + late)
        own = reply.timing
        ttft, ttfa = (None if each is None else each + late for each in (own.ttft, own.ttfa))
        return Timing(own.latency + late, ttft, ttfa, own.tps)

    def _pay(self, request: ModelRequest, reply: Reply | None, usage: Usage | None) -> float | None:
        if not self._bound.pricing:
            return None
        if reply and not usage:  # it is charged all the same, so the budget counts our guess
            said = Message("assistant", reply.reasoning + reply.text)
            usage = Usage(guess_tokens(request.messages), output=guess_tokens([said]))
        if not usage:
            return None
        self._traffic.learn(request, usage)
        cost = self._bound.pricing.cost(usage)
        self._budget.spent += cost
        self._tally.dollars = self._budget.spent
        return cost

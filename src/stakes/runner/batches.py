"""Calls that wait for one another, go to the provider as a batch, and come back together."""

import asyncio
import itertools
import math
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Coroutine, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from stakes.messages import Reply, Usage
from stakes.models.base import CallError, Notify
from stakes.models.http.batch import Answer, batch_api
from stakes.models.http.remote import RemoteModel
from stakes.models.tokens import guess_usage
from stakes.runner.batch_follower import SHORTEST_WAIT, Follower, QueueFullError
from stakes.runner.call_log import CallLog, Outgoing
from stakes.runner.limits import Budget, Traffic
from stakes.runner.stops import Stopped, Stops
from stakes.runner.watch import Tally
from stakes.store.manifest import digest
from stakes.store.records import MODEL_ROLE, Store
from stakes.store.values import Call, StoredBatch
from stakes.text import phrase

LONGEST_LULL = 10.0  # seconds. The lull grows with the time that batches take.
_AROUND_A_LINE = 200  # bytes

_Outcome = tuple[Call, int] | BaseException | None  # None for a line that was never sent


@dataclass(eq=False)
class _Line:
    """One attempt at a call. After a resume, it is under way before any job asks for it."""

    job: Outgoing | None = None
    traffic: Traffic | None = None
    batch: StoredBatch | None = None
    outcome: _Outcome = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Batches:
    def __init__(
        self, store: Store, log: CallLog, budget: Budget, stops: Stops, tally: Tally, notify: Notify
    ) -> None:
        self._store = store
        self._log = log
        self._budget = budget
        self._stops = stops
        self._tally = tally
        self._notify = notify
        self._lines = {c.key: _Line(batch=batch) for batch in store.batches() for c in batch.calls}
        self._waiting: list[tuple[Outgoing, Traffic]] = []
        self._under_way: Counter[str] = Counter()  # lines, by the model's name
        self._room: dict[str, float] = {}  # the same, where a provider's queue has been full
        self._followed: set[str] = set()  # tags
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_gathering = False
        self._lull = SHORTEST_WAIT

    def holds(self, job: Outgoing) -> bool:
        return job.call.key in self._lines

    async def attempt(self, job: Outgoing, traffic: Traffic) -> tuple[Reply, int] | None:
        """The reply and its id, or None if the call was never run. Raises as one attempt does."""
        line = self._lines.setdefault(job.call.key, _Line())
        line.job, line.traffic = job, traffic
        if line.batch is None:
            self._waiting.append((job, traffic))
            self._gather()
        elif line.batch.tag not in self._followed:
            self._followed.add(line.batch.tag)
            self._budget.spent -= line.batch.cost  # it is held from here on
            self._launch(job, line.batch, ())
        await line.ended.wait()
        del self._lines[job.call.key]
        if line.outcome is None:
            return None
        if isinstance(line.outcome, BaseException):
            raise line.outcome
        call, call_id = line.outcome
        if call.run != job.call.run:
            copy = replace(call, run=job.call.run, role=job.call.role, attempt=0, shared=True)
            call_id = await self._log.save(copy)
        assert call.reply is not None
        return call.reply, call_id

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _gather(self) -> None:
        if self._waiting and not self._is_gathering:
            self._is_gathering = True
            self._spawn(self._send_after_lull())

    async def _send_after_lull(self) -> None:
        """Once no episode can get any further without them, send the calls that are waiting."""
        seen, calm = None, 0
        while calm < 5:  # in steps, so that one stall of the process is not taken for a lull
            await asyncio.sleep(self._lull / 5)
            now = len(self._waiting), self._tally.done, self._tally.calls
            seen, calm = now, calm + 1 if now == seen and not self._tally.busy else 0
        waiting, self._waiting, self._is_gathering = self._waiting, [], False
        waiting = [each for each in waiting if not self._stops.applies_to(each[0].bound.name)]
        try:
            self._send(waiting)
        except Exception as error:
            self._end({job.call.key: error for job, _ in waiting})

    def _send(self, waiting: Sequence[tuple[Outgoing, Traffic]]) -> None:
        alike: dict[str, list[tuple[Outgoing, float]]] = {}
        taken, room, held = Counter(self._under_way), self._budget.room(), 0.0
        for job, traffic in _in_order(waiting):
            name, pricing = job.bound.name, job.bound.pricing
            held = pricing.cost(traffic.largest_line(job.request), batched=True) if pricing else 0
            # As in a live run, one call may go to show what calls cost.
            if not (traffic.has_replied or taken.total()) and pricing and held > room:
                least = pricing.cost(traffic.largest_usage(job.request), batched=True)
                held = max(least, room)
            if held > room or taken[name] >= self._room.get(name, math.inf):
                self._waiting.append((job, traffic))
                continue
            room -= held
            taken[name] += 1
            wire = _remote(job).wire(job.request).name
            model = job.bound.fingerprint, job.bound.record.spec
            kind = digest([model, job.request.sampling, wire, bool(job.request.tools)])
            alike.setdefault(kind, []).append((job, held))
        for jobs in alike.values():
            self._split(jobs)
        if self._waiting and not taken.total():
            self._stops.stop(self._budget.refusal(held))

    def _split(self, jobs: Sequence[tuple[Outgoing, float]]) -> None:
        """Into batches of the size that the provider takes."""
        first = jobs[0][0]
        model = _remote(first)
        limits, size = model.batch_limits, 0
        assert limits
        calls: list[Call] = []
        bodies: list[bytes] = []
        for job, held in jobs:
            try:
                _, body = model.line(job.request)
            except CallError as error:
                self._end({job.call.key: error})
                continue
            length = len(body) + _AROUND_A_LINE
            if calls and (len(calls) == limits.lines or size + length > limits.megabytes * 1e6):
                self._launch(first, StoredBatch(uuid.uuid4().hex, "", time.time(), calls), bodies)
                calls, bodies, size = [], [], 0
            calls.append(replace(job.call, cost=held, batched=True))
            bodies.append(body)
            size += length
        if calls:
            self._launch(first, StoredBatch(uuid.uuid4().hex, "", time.time(), calls), bodies)

    def _launch(self, job: Outgoing, batch: StoredBatch, bodies: Sequence[bytes]) -> None:
        """`job` is like each of its lines. With no `bodies`, an earlier command sent it."""
        self._budget.reserve(batch.cost)
        self._under_way[job.bound.name] += len(batch.calls)
        self._spawn(self._see_through(job, batch, bodies))

    async def _see_through(
        self, job: Outgoing, batch: StoredBatch, bodies: Sequence[bytes]
    ) -> None:
        name, keys, cost = job.bound.name, [call.key for call in batch.calls], batch.cost
        outcomes: dict[str, _Outcome] = dict.fromkeys(keys)
        api = batch_api(_remote(job), job.request)
        follower = Follower(api, batch, self._store, self._log, self._tally, self._notify)
        try:
            if bodies:
                await follower.start(bodies)
            if await follower.find():
                outcomes, cost = self._record(job, follower, await follower.collect())
                self._room[name] = 2 * self._room.get(name, math.inf)
                self._lull = min(LONGEST_LULL, SHORTEST_WAIT + (time.time() - batch.at) / 100)
            else:
                cost = 0
        except QueueFullError as error:
            cost, others = 0, self._under_way[name] - len(keys)
            self._room[name] = max(1, others + len(keys) // 2)
            if len(keys) == 1 and not others:
                outcomes = dict.fromkeys(keys, error.cause)
            self._notify(
                phrase(
                    "{name} cannot take so large a batch now, so smaller ones are sent.", name=name
                )
            )
        except (Exception, Stopped) as error:
            outcomes = dict.fromkeys(keys, error)
            cost = cost if follower.is_stored else 0
        self._budget.settle(batch.cost, cost)
        self._tally.dollars = self._budget.spent
        self._under_way[name] -= len(keys)
        self._end(outcomes)
        self._gather()

    def _record(
        self, like: Outgoing, follower: Follower, answers: Sequence[Answer | CallError]
    ) -> tuple[dict[str, _Outcome], float]:
        """Store what became of every line, in one commit. Returns that, and what it cost."""
        calls, errors, sent = [], {}, follower.api.model.body(like.request, stream=False)
        for call, answer in zip(follower.batch.calls, answers, strict=True):
            line = self._lines[call.key]
            job = (line.job or like)._replace(call=call)
            try:
                if isinstance(answer, CallError):
                    raise answer
                reply = follower.api.read(job.request, answer)
            except CallError as error:
                errors[call.key] = error
                calls.append(job.priced(error=str(error), usage=error.usage))
                continue
            guess = None if reply.usage else guess_usage(job.request, reply)
            calls.append(job.priced(reply=reply, usage=reply.usage, guess=guess))
            self._tally.calls += 1
            if line.traffic:
                line.traffic.replied(job.request, reply.usage or guess or Usage(), learns=True)
        ids = follower.finish(calls)
        if follower.api.model.body(like.request, stream=False) != sent:
            for each in errors.values():  # the endpoint has named the dialect that it wants
                each.fault = "transient"
        # Replies first, so that they are used before an error can stop the model.
        outcomes: dict[str, _Outcome] = {
            call.key: (call, call_id)
            for call, call_id in zip(calls, ids, strict=True)
            if call.reply
        }
        return outcomes | errors, sum(call.cost or 0 for call in calls)

    def _end(self, outcomes: Mapping[str, _Outcome]) -> None:
        for key, outcome in outcomes.items():
            self._lines[key].outcome = outcome
            self._lines[key].ended.set()


def _remote(job: Outgoing) -> RemoteModel:
    assert isinstance(job.bound.model, RemoteModel)
    return job.bound.model


def _in_order(waiting: Sequence[tuple[Outgoing, Traffic]]) -> list[tuple[Outgoing, Traffic]]:
    """Where not all fit, episodes nearest their end go first, and the models take turns."""
    places: dict[str, Iterator[int]] = defaultdict(itertools.count)

    def rank(each: tuple[Outgoing, Traffic]) -> tuple[bool, int, int]:
        job = each[0]
        replies = sum(message.role == "assistant" for message in job.request.messages)
        return job.call.role == MODEL_ROLE, -replies, next(places[job.bound.name])

    return sorted(waiting, key=rank)

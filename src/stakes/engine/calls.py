"""Every model call: replayed if it is stored, else made within the limits and stored at once."""

import asyncio
import contextlib
import random
import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from stakes.engine.endpoint import Traffic, guess_usage
from stakes.engine.limits import Budget, Slots
from stakes.engine.manifest import Limits, digest
from stakes.engine.plan import Plan
from stakes.engine.players import Player
from stakes.engine.store import MODEL_ROLE, Call, Store
from stakes.engine.watch import Tally, Watcher
from stakes.errors import InputError
from stakes.grading.answers.patterns import compile_all
from stakes.messages import Message, Reply, Tool, Usage
from stakes.models.base import CallError, Model, ModelRequest

RETRIES = 6
FIRST_WAIT, LONGEST_WAIT = 0.5, 16.0
LONGEST_RETRY_AFTER = 600.0
# So many calls in a row that ran out of retries mean that the endpoint is down.
OUTAGE = 50
# How long a reply waits for others in flight to share its commit, in seconds.
GATHERING = 0.002


class CallFailedError(Exception):
    """This call cannot be had for now. Its episode is `failed`, and the run goes on."""


class Halted(BaseException):
    """No more calls will be made. A BaseException, so that a suite's own `except` lets it by."""


@dataclass
class Replays:
    count: int = 0
    oldest: float = field(default_factory=time.time)
    began: float = field(default_factory=time.time)

    def add(self, at: float) -> None:
        # A call that two runs of this session share is not from an earlier time.
        self.count += at < self.began
        self.oldest = min(self.oldest, at)


class Caller:
    def __init__(self, store: Store, limits: Limits, watcher: Watcher, tally: Tally) -> None:
        self.store = store
        self.replays = Replays()
        self.halts: dict[str, str] = {}  # why, by model name; under "" for every model
        self._limits = limits
        self._watcher = watcher
        self._tally = tally
        self._budget = Budget(limits.budget, store.spent())
        self._slots = Slots(limits.concurrency) if limits.concurrency else contextlib.nullcontext()
        self._endpoints: dict[str, Traffic] = {}
        self._opening = asyncio.Lock()
        self._open: set[Model] = set()
        self._stored = store.replies_by_key()
        self._uncommitted: list[asyncio.Future[None]] = []
        self._next_commit: asyncio.Handle | None = None
        self._pending: dict[str, asyncio.Task[None]] = {}
        self._unsent: dict[asyncio.Task[None], str] = {}

    def concurrency(self, player: Player) -> int:
        return self._limits.concurrency or player.model.concurrency

    def is_halted(self, player: Player) -> bool:
        return "" in self.halts or player.record.spec.name in self.halts

    def halt(self, why: str, model: str = "") -> Halted:
        """Send nothing more, to one model or to any. What is in flight still lands."""
        if model not in self.halts and "" not in self.halts:
            self.halts[model] = why
            self._watcher.notify(why)
        for task, name in self._unsent.items():
            if model in ("", name) and task is not asyncio.current_task():
                task.cancel()
        return Halted()

    def drop_calls_in_flight(self) -> None:
        for task in self._pending.values():
            task.cancel()

    async def land(self, plan: Plan) -> None:
        """Wait for calls whose episode has already given up: they are paid for."""
        while own := [t for t in self._pending.values() if t.get_name() == str(plan.run)]:
            await asyncio.wait(own)

    async def close(self, model: Model) -> None:
        if model in self._open:
            self._open.remove(model)
            await model.close()

    async def call(
        self,
        plan: Plan,
        role: str,
        item: str,
        repeat: int,
        branch: str,
        messages: tuple[Message, ...],
        tools: tuple[Tool, ...] = (),
    ) -> tuple[Reply, bool]:
        """The reply, and whether it is new."""
        player, run = (
            (plan.model, plan.trial) if role == MODEL_ROLE else (plan.judges[role], plan.run)
        )
        spec = player.record.spec
        sample = digest([plan.suite.name, item, branch, repeat, messages, spec.sampling, *tools])
        key = sample + player.fingerprint
        while key in self._pending:
            await asyncio.wait([self._pending[key]])
        if key in self._stored:
            stored = self.store.one_of(self._stored[key], run)
            assert stored.reply is not None
            if stored.run != run:
                await self._save(replace(stored, run=run, role=role, attempt=0, shared=True))
            self.replays.add(stored.at)
            return stored.reply, False
        if self.is_halted(player):
            raise Halted
        seed = (int(sample[:8], 16) + plan.manifest.selection.seed * 0x9E3779B1) % 2**32
        request = ModelRequest(messages, spec.sampling, seed, item, repeat, tools)
        call = Call(run, role, key, item, repeat, at=0)
        # A task of its own, so that the reply is stored even if its episode is cancelled.
        loop = asyncio.get_running_loop()
        reply: asyncio.Future[Reply] = loop.create_future()
        delivery = self._deliver(reply, plan, player, request, call)
        self._pending[key] = loop.create_task(delivery, name=str(plan.run))
        return await reply, True

    async def _deliver(
        self,
        to: asyncio.Future[Reply],
        plan: Plan,
        player: Player,
        request: ModelRequest,
        call: Call,
    ) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._unsent[task] = player.record.spec.name
        try:
            if self.is_halted(player):
                raise Halted
            reply = await self._obtain(plan, player, request, call)
        except (Exception, Halted, asyncio.CancelledError) as error:
            if not to.done():
                to.set_exception(Halted() if isinstance(error, asyncio.CancelledError) else error)
        else:
            if not to.done():
                to.set_result(reply)
        finally:
            del self._pending[call.key]
            self._unsent.pop(task, None)

    async def _obtain(self, plan: Plan, player: Player, request: ModelRequest, call: Call) -> Reply:
        name = player.record.spec.name
        if name not in self._endpoints:
            self._endpoints[name] = Traffic(self.concurrency(player), player.record.spec.connection)
        endpoint = self._endpoints[name]
        if player.model not in self._open:
            await self._make_ready(plan, player)
        retries = RETRIES if self._limits.retries is None else self._limits.retries
        while True:
            if dropped := player.record.dropped:
                request = replace(
                    request, sampling=replace(request.sampling, **dict.fromkeys(dropped))
                )
            try:
                async with endpoint.slots:
                    is_unseen = self._budget.limit is not None and not endpoint.has_replied
                    attempt = self._scout if is_unseen and player.pricing else self._paced
                    return await attempt(player, endpoint, request, call)
            except CallError as error:
                if self._drops_default(plan, player, request, error):
                    continue
                self._give_up_if_due(player, endpoint, error, call.attempt >= retries)
                self._tally.retries += 1
                await asyncio.sleep(_wait(call.attempt, error.retry_after))
                call = replace(call, attempt=call.attempt + 1)

    async def _make_ready(self, plan: Plan, player: Player) -> None:
        async with self._opening:
            if player.model in self._open:
                return
            try:
                with self._watcher.paused():
                    await player.model.open(self._watcher.notify)
            except InputError as error:
                self.halt(str(error), player.record.spec.name)
                raise
            if not plan.manifest.replies:
                compile_all()
            self._open.add(player.model)
            player.record.facts = player.record.facts | player.model.describe()
            self.store.save_manifest(plan.run, plan.manifest)

    async def _scout(
        self, player: Player, endpoint: Traffic, request: ModelRequest, call: Call
    ) -> Reply:
        async with endpoint.scout:
            if not endpoint.has_replied:
                return await self._paced(player, endpoint, request, call)
        return await self._paced(player, endpoint, request, call)

    async def _paced(
        self, player: Player, endpoint: Traffic, request: ModelRequest, call: Call
    ) -> Reply:
        tokens = _tokens(endpoint.largest_usage(request)) if endpoint.tokens else 0
        if endpoint.tokens:
            await endpoint.tokens.take(tokens)
        if endpoint.requests:
            await endpoint.requests.take(1)
        async with self._slots:
            has_budget = self._budget.limit is not None
            held = endpoint.largest_cost(request, player.pricing) if has_budget else 0.0
            if player.pricing and not await self._budget.hold(held):
                raise self.halt(
                    f"Stopped at the budget: ${self._budget.spent:,.4g} of ${self._budget.limit:,g}"
                    f" is spent, and the next call could cost ${held:,.2g}."
                    " Go on with a larger --budget."
                )
            usage = None
            try:
                reply, usage = await self._send(player, endpoint, request, call)
            except CallError as error:
                usage = error.usage
                raise
            finally:
                if player.pricing:
                    self._budget.settle(held, player.pricing.cost(usage) if usage else 0.0)
                    self._tally.dollars = self._budget.spent
                if endpoint.tokens and usage:
                    endpoint.tokens.correct(_tokens(usage) - tokens)
        return reply

    async def _send(
        self, player: Player, endpoint: Traffic, request: ModelRequest, call: Call
    ) -> tuple[Reply, Usage]:
        if self.is_halted(player):
            raise Halted
        task = asyncio.current_task()
        assert task is not None
        name = self._unsent.pop(task)
        sent_at = time.monotonic()
        self._tally.in_flight += 1
        try:
            reply = await player.model.complete(request)
        except CallError as error:
            if error.fault == "throttled":
                endpoint.slots.throttled(sent_at)
            if error.fault == "fatal":  # before the slot is free, so that no other call takes it
                self.halt(f"Stopped {name}: {error}", name)
            await self._save(
                _priced(player, call, error.usage, error=str(error), usage=error.usage)
            )
            self._unsent[task] = name
            raise
        finally:
            self._tally.in_flight -= 1
        # An endpoint that reports no usage still charges, so the budget counts our guess.
        usage = reply.usage or guess_usage(request, reply)
        await self._save(_priced(player, call, usage, reply=reply, usage=reply.usage))
        self._tally.calls += 1
        endpoint.has_replied, endpoint.failures_in_a_row = True, 0
        endpoint.slots.succeeded()
        if endpoint.tokens or self._budget.limit is not None:
            endpoint.learn(request, usage)
        if reply.reasoning and request.sampling.thinking == "off":
            self._watcher.notify(f"{name} returns reasoning although thinking is off.")
        return reply, usage

    async def _save(self, call: Call) -> None:
        """Returns once it is committed. Calls that land together share one commit."""
        try:
            number = self.store.save_call(call)
        except sqlite3.Error as error:
            raise self.halt_for_storage(error) from None
        loop = asyncio.get_running_loop()
        if not self._tally.in_flight:
            if self._next_commit:
                self._next_commit.cancel()
            self._next_commit = loop.call_soon(self.commit, self.store.commit_calls)
        elif not self._uncommitted:
            self._next_commit = loop.call_later(GATHERING, self.commit, self.store.commit_calls)
        self._uncommitted.append(committed := loop.create_future())
        await committed
        if call.reply:
            self._stored[call.key] = (*self._stored.get(call.key, ()), number)

    def commit(self, write: Callable[[], None]) -> None:
        """Any commit settles the calls that wait for one, as a failure takes them with it."""
        waiting, self._uncommitted, failure = self._uncommitted, [], None
        try:
            write()
        except sqlite3.Error as error:
            failure = self.halt_for_storage(error)
        for committed in waiting:
            if committed.done():
                continue
            if failure:
                committed.set_exception(failure)
            else:
                committed.set_result(None)

    def halt_for_storage(self, error: sqlite3.Error) -> Halted:
        return self.halt(
            f"Stopped, as {self.store.folder} cannot be written ({error}). Is the disk full?"
        )

    def _drops_default(
        self, plan: Plan, player: Player, request: ModelRequest, error: CallError
    ) -> bool:
        record, field_name = player.record, error.parameter
        if error.fault != "parameter" or field_name not in record.defaulted:
            return False
        if getattr(request.sampling, field_name) is None:
            return False
        if field_name not in record.dropped:
            record.dropped += (field_name,)
            self.store.save_manifest(plan.run, plan.manifest)
            self._watcher.notify(
                f"{record.spec.name} refuses the suite's default {field_name}, so it is not sent."
            )
        return True

    def _give_up_if_due(
        self, player: Player, endpoint: Traffic, error: CallError, is_last: bool
    ) -> None:
        name = player.record.spec.name
        if error.fault in ("fatal", "parameter") or self.is_halted(player):
            raise self.halt(f"Stopped {name}: {error}", name)
        if (error.retry_after or 0) > LONGEST_RETRY_AFTER:
            minutes = (error.retry_after or 0) / 60
            raise self.halt(
                f"Stopped {name}, which asks for {minutes:,.0f} minutes' rest: {error}", name
            )
        if error.fault != "request":
            if not is_last:
                return
            endpoint.failures_in_a_row += 1
            if endpoint.failures_in_a_row >= OUTAGE:
                self.halt(f"Stopped {name} after {OUTAGE} failed calls in a row: {error}", name)
        raise CallFailedError(str(error))


def _priced(player: Player, call: Call, charged: Usage | None, **outcome: Any) -> Call:
    cost = player.pricing.cost(charged) if player.pricing and charged else None
    return replace(call, at=time.time(), cost=cost, **outcome)


def _wait(attempt: int, retry_after: float | None) -> float:
    """Jitter spreads the retries of calls that failed together, and never cuts a wait short."""
    if retry_after is not None:
        return retry_after + random.uniform(0, min(1.0, retry_after / 4))
    return min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(attempt, 16)) * random.uniform(0.5, 1)


def _tokens(usage: Usage) -> int:
    return usage.input + usage.cached + usage.cache_write + usage.output

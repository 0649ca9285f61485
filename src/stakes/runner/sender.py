"""Sending a call within the limits and the budget, and retrying it while that may help."""

import asyncio
import contextlib
import random
import time
from typing import Any

from msgspec.structs import replace

from stakes.errors import InputError
from stakes.loops import TimingLoop
from stakes.messages import Reply, Usage
from stakes.models.base import CallError, Model
from stakes.models.tokens import guess_usage
from stakes.plan.plan import BoundModel, Plan
from stakes.runner.batches import Batches
from stakes.runner.call_log import CallLog, Outgoing
from stakes.runner.limits import Budget, Slots, Traffic
from stakes.runner.stops import Stopped, Stops
from stakes.runner.watch import Tally, Watcher
from stakes.store.manifest import Limits, digest
from stakes.store.records import Store
from stakes.text import phrase

RETRIES = 6
FIRST_WAIT, LONGEST_WAIT = 0.5, 16.0
LONGEST_RETRY_AFTER = 600.0
# So many calls in a row that ran out of retries mean that the endpoint is down.
OUTAGE = 50
# With batches, so many episodes are played at once that they all share one for each turn.
BATCH_WIDTH = 100_000


class CallFailedError(Exception):
    """This call cannot be had for now. Its episode is `failed`, and the run goes on."""


class SessionInDoubtError(Exception):
    """The call is due to be retried, but its bot may have heard it: it needs a new session."""


class Sender:
    def __init__(
        self,
        limits: Limits,
        store: Store,
        log: CallLog,
        stops: Stops,
        timing: TimingLoop,
        watcher: Watcher,
        tally: Tally,
    ) -> None:
        self._limits = limits
        self._log = log
        self._stops = stops
        self._timing = timing
        self._watcher = watcher
        self._tally = tally
        self._budget = Budget(limits.budget, store.spent())
        self._batches = Batches(store, log, self._budget, stops, tally, watcher.notify)
        self._slots = Slots(limits.concurrency) if limits.concurrency else contextlib.nullcontext()
        self._traffic: dict[str, Traffic] = {}
        self._opening = asyncio.Lock()
        self._open: dict[tuple[int, str], Model] = {}  # by run and role
        self._embedded: dict[tuple[str, str], Model] = {}

    def concurrency(self, bound: BoundModel) -> int:
        if self.is_batched(bound):
            return BATCH_WIDTH
        return self._limits.concurrency or bound.model.concurrency

    def is_batched(self, bound: BoundModel) -> bool:
        return bool(self._limits.batch) and bound.model.batches

    async def send(self, job: Outgoing) -> tuple[Reply, int]:
        """The reply, and its id in the log. Run it in a task of its own, which a stop cancels."""
        task = _this_task()
        self._stops.unsent[task] = job.bound.name
        is_live = not self.is_batched(job.bound)
        self._tally.busy += is_live
        try:
            self._raise_if_stopped(job)
            if (job.plan.run, job.call.role) not in self._open:
                await self._open_model(job)
            return await self._with_retries(job)
        finally:
            self._tally.busy -= is_live
            self._stops.unsent.pop(task, None)

    async def close(self, plan: Plan) -> None:
        """Release the plan's models, but for any that another plan still shares."""
        for role in plan.by_role:
            model = self._open.pop((plan.run, role), None)
            if model and model not in self._open.values():
                await self._timing.run(model.close())

    async def _open_model(self, job: Outgoing) -> None:
        role, model = job.call.role, job.bound.model
        if model.embedded:  # one copy of a judge's weights serves all the runs that name it
            model = self._embedded.setdefault((role, digest(job.bound.record.spec)), model)
        async with self._opening:
            if (job.plan.run, role) in self._open:
                return
            try:
                if model not in self._open.values():
                    with self._watcher.paused():
                        await self._timing.run(model.open(self._watcher.notify))
            except InputError as error:
                self._stops.stop(error.wording, job.bound.name)
                raise
            self._open[job.plan.run, role] = model
            self._log.note(job.plan, role, facts=job.bound.record.facts | model.describe())

    async def _with_retries(self, job: Outgoing) -> tuple[Reply, int]:
        bound = job.bound
        if bound.name not in self._traffic:
            connection = bound.record.spec.connection
            self._traffic[bound.name] = Traffic(self.concurrency(bound), connection)
        traffic = self._traffic[bound.name]
        retries = RETRIES if self._limits.retries is None else self._limits.retries
        while True:
            if dropped := self._log.record(job.plan, job.call.role).dropped:
                sampling = replace(job.request.sampling, **dict.fromkeys(dropped))
                job = job._replace(request=replace(job.request, sampling=sampling))
            in_batch = self.is_batched(bound) or self._batches.holds(job)
            try:
                if in_batch:
                    self._raise_if_stopped(job)
                    if answered := await self._batches.attempt(job, traffic):
                        return answered
                    continue
                async with traffic.slots:
                    if self._budget.limit is not None and bound.pricing:
                        async with traffic.first_call:
                            if not traffic.has_replied:
                                return await self._within_limits(job, traffic)
                    return await self._within_limits(job, traffic)
            except CallError as error:
                if self._drops_default(job, error):
                    continue
                self._give_up_if_due(bound.name, traffic, error, job.call.attempt >= retries)
                self._tally.retries += 1
                if not in_batch:  # lines that failed together go again together
                    await asyncio.sleep(_wait(job.call.attempt, error))
                if job.request.session:
                    raise SessionInDoubtError from None
                job = job._replace(call=replace(job.call, attempt=job.call.attempt + 1))

    async def _within_limits(self, job: Outgoing, traffic: Traffic) -> tuple[Reply, int]:
        pricing, budget = job.bound.pricing, self._budget
        tokens = _tokens(traffic.largest_usage(job.request)) if traffic.tokens else 0
        if traffic.tokens:
            await traffic.tokens.take(tokens)
        if traffic.requests:
            await traffic.requests.take(1)
        async with self._slots:
            held = 0.0 if budget.limit is None else traffic.largest_cost(job.request, pricing)
            if pricing and not await budget.hold(held):
                raise self._stops.stop(budget.refusal(held))
            usage = None
            try:
                reply, usage, call_id = await self._attempt(job, traffic)
            except CallError as error:
                usage = error.usage
                raise
            finally:
                if pricing:
                    budget.settle(held, pricing.cost(usage) if usage else 0.0)
                    self._tally.dollars = budget.spent
                if traffic.tokens and usage:
                    traffic.tokens.correct(_tokens(usage) - tokens)
        return reply, call_id

    async def _attempt(self, job: Outgoing, traffic: Traffic) -> tuple[Reply, Usage, int]:
        self._raise_if_stopped(job)
        task, request = _this_task(), job.request
        name = self._stops.unsent.pop(task)
        model = self._open[job.plan.run, job.call.role]
        sent_at = time.monotonic()
        self._tally.in_flight += 1
        try:
            attempt = model.complete(request)
            reply = await (self._timing.run(attempt) if model.timed else attempt)
        except CallError as error:
            if error.fault == "throttled":
                traffic.slots.throttled(sent_at)
            if error.fault == "fatal":  # before the slot is free, so that no other call takes it
                self._stop_for(name, error)
            reported, guess = error.usage, None
            if error.said is not None:
                error.usage = guess = traffic.likely_usage(request, reported, error.said)
            await self._log.save(job.priced(error=str(error), usage=reported, guess=guess))
            self._stops.unsent[task] = name
            raise
        except asyncio.CancelledError:
            if job.bound.pricing:  # the model goes on without us
                guess = traffic.likely_usage(request, None, "")
                await self._log.save(job.priced(error="dropped in flight", usage=None, guess=guess))
            raise
        finally:
            self._tally.in_flight -= 1
        # An endpoint that reports no usage still charges, so the budget counts our guess.
        usage = reply.usage or guess_usage(request, reply)
        guess = None if reply.usage else usage
        call_id = await self._log.save(job.priced(reply=reply, usage=reply.usage, guess=guess))
        self._tally.calls += 1
        traffic.slots.succeeded()
        traffic.replied(
            request, usage, learns=bool(traffic.tokens) or self._budget.limit is not None
        )
        if reply.reasoning and request.sampling.thinking == "off":
            self._watcher.notify(
                phrase("{name} returns reasoning although thinking is off.", name=name)
            )
        return reply, usage, call_id

    def _raise_if_stopped(self, job: Outgoing) -> None:
        if self._stops.applies_to(job.bound.name):
            raise Stopped

    def _drops_default(self, job: Outgoing, error: CallError) -> bool:
        """Whether the endpoint refused a setting that only the suite asked for, now left out."""
        record, setting = self._log.record(job.plan, job.call.role), error.parameter
        if error.fault != "parameter" or setting not in record.defaulted:
            return False
        if getattr(job.request.sampling, setting) is None:
            return False
        if setting not in record.dropped:
            self._log.note(job.plan, job.call.role, dropped=(*record.dropped, setting))
            self._watcher.notify(
                phrase(
                    "{name} refuses the suite's default {setting}, so it is not sent.",
                    name=job.bound.name,
                    setting=setting,
                )
            )
        return True

    def _give_up_if_due(self, name: str, traffic: Traffic, error: CallError, is_last: bool) -> None:
        if error.fault in ("fatal", "parameter") or self._stops.applies_to(name):
            raise self._stop_for(name, error)
        if (wait := error.retry_after or 0) > LONGEST_RETRY_AFTER:
            why = phrase(
                "Stopped {name}, which asks for {minutes:,.0f} minutes' rest: {error}",
                name=name,
                minutes=wait / 60,
                error=error,
            )
            raise self._stops.stop(why, name)
        if error.fault != "request":
            if not is_last:
                return
            traffic.failures_in_a_row += 1
            if traffic.failures_in_a_row >= OUTAGE:
                why = phrase(
                    "Stopped {name} after {n} failed calls in a row: {error}",
                    name=name,
                    n=OUTAGE,
                    error=error,
                )
                self._stops.stop(why, name)
        raise CallFailedError(str(error))

    def _stop_for(self, name: str, error: CallError) -> Stopped:
        return self._stops.stop(phrase("Stopped {name}: {error}", name=name, error=error), name)


def _this_task() -> asyncio.Task[Any]:
    task = asyncio.current_task()
    assert task is not None
    return task


def _wait(attempt: int, error: CallError) -> float:
    """Jitter spreads the retries of calls that failed together, and never cuts a wait short."""
    if (retry_after := error.retry_after) is not None:
        return retry_after + random.uniform(0, min(1.0, retry_after / 4))
    if error.fault == "throttled":  # a limit by the minute must pass before the retries run out
        return min(60.0, FIRST_WAIT * 3.0 ** min(attempt, 16)) * random.uniform(1, 1.25)
    return min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(attempt, 16)) * random.uniform(0.5, 1)


def _tokens(usage: Usage) -> int:
    return usage.input + usage.cached + usage.cache_write + usage.output

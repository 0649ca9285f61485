"""Every unfinished episode of every plan is played, graded and stored."""

import asyncio
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import date
from functools import partial

from stakes import cluster
from stakes.chat import Episode, RunOnce, Transcript, Turn
from stakes.errors import InputError, UngradedError
from stakes.grading import sandbox
from stakes.grading.judge import ModelJudge
from stakes.loops import TimingLoop, run_apart
from stakes.measure import steps
from stakes.messages import Message, Reply
from stakes.outcomes import UNSCORED, Outcome
from stakes.plan import catalog, episodes
from stakes.plan.plan import Plan
from stakes.rows import Grade, Row
from stakes.runner.cache import Cache
from stakes.runner.call_log import CallLog
from stakes.runner.calls import Calls
from stakes.runner.schedule import Schedule, Todo
from stakes.runner.sender import CallFailedError, Sender
from stakes.runner.stops import Stopped, Stops
from stakes.runner.tool_runs import ToolRuns
from stakes.runner.watch import Tally, Watcher
from stakes.store.manifest import Limits
from stakes.store.records import MODEL_ROLE, Store
from stakes.suite import EMBEDDER
from stakes.text import joined, phrase, plural, say

# How long calls in flight may take to finish after Ctrl-C. A person can always press it again.
GRACE_AT_A_TERMINAL, GRACE_UNATTENDED = 120, 5
# A suite that fails on so many episodes, and works on none, should not be paid for any further.
BROKEN_SUITE = 10
# Seconds between commits of episodes and rows. After a crash, so much grading is done again.
COMMIT_EVERY = 2.0
# A judge's instructions are disclosed, but a suite may word them anew for each item.
PROMPTS_KEPT = 8
# Some endpoints take no more texts in one call.
EMBEDDED_AT_ONCE = 10


Rounds = Iterable[Mapping[Plan, Container[str]]]


def execute(
    plans: Sequence[Plan],
    store: Store,
    limits: Limits,
    watcher: Watcher,
    *,
    plays: bool = True,
    rounds: Rounds | None = None,
) -> tuple[list[Plan], bool]:
    """The plans as they ran, and whether that was interrupted.

    With `plays` off, only stored episodes are graded. With `rounds`, only the items of each
    are played, and all are stored before the next round is asked for.
    """
    with TimingLoop() as timing:
        runner = _Runner(plans, store, limits, watcher, timing)
        with watcher.showing(runner.tally):
            as_run = run_apart(runner.run(rounds, plays=plays), runner.interrupt)
    return as_run, runner.interrupted


class _Runner:
    def __init__(
        self,
        plans: Sequence[Plan],
        store: Store,
        limits: Limits,
        watcher: Watcher,
        timing: TimingLoop,
    ) -> None:
        self.tally = tally = Tally()
        self.interrupted = False
        self._plans = plans
        self._store = store
        self._watcher = watcher
        self._timing = timing
        self._stops = stops = Stops(watcher.notify)
        self._cache = Cache(store)
        self._log = CallLog(store, plans, stops, tally)
        self._sender = Sender(limits, store, self._log, stops, timing, watcher, tally)
        self._calls = Calls(self._cache, self._sender, self._log)
        self._tools = ToolRuns(store, self._log, stops, tally, watcher.notify)
        self._bad_input: InputError | None = None
        self._played_before = {plan.trial: store.played(plan.trial) for plan in plans}
        # Where the suite's own code has worked, and on how many episodes it has raised.
        self._worked: set[Plan] = set()
        self._raised: Counter[Plan] = Counter()

    async def run(self, rounds: Rounds | None, *, plays: bool) -> list[Plan]:
        todos = {plan: self._todos(plan, plays=plays) for plan in self._plans}
        self.tally.episodes = sum(map(len, todos.values()))
        committing = asyncio.create_task(self._keep_committing())
        try:
            if rounds is None:
                await self._round(todos)
            for items in rounds or ():
                await self._round(
                    {p: [t for t in todos[p] if t.entry.item.id in items[p]] for p in items}
                )
                self._log.commit(self._store.commit)
            await asyncio.gather(*self._tools.pending.values(), return_exceptions=True)
        finally:
            for plan in todos:
                await self._sender.close(plan)
            committing.cancel()
            self._log.commit(self._store.commit)
        if times := self._cache.replayed:
            self._watcher.notify(
                plural(
                    "Replayed {n:,} stored call from {day}.",
                    "Replayed {n:,} stored calls from {day}.",
                    len(times),
                    day=date.fromtimestamp(min(times)),
                )
            )
        if self._bad_input and not self.tally.calls:
            raise self._bad_input
        return list(self._log.as_run.values())

    def interrupt(self) -> None:
        sandbox.abandon()  # tests cost nothing to run again
        if self.interrupted:
            self._drop_in_flight()
            return
        self.interrupted = True
        waiting = plural(
            "Waiting for {n:,} call in flight; Ctrl-C again drops it.",
            "Waiting for {n:,} calls in flight; Ctrl-C again drops them.",
            self.tally.in_flight,
        )
        self._stops.stop(joined([phrase("Interrupted."), waiting if self.tally.in_flight else ""]))
        attended = sys.stderr is not None and sys.stderr.isatty()
        grace = GRACE_AT_A_TERMINAL if attended else GRACE_UNATTENDED
        asyncio.get_running_loop().call_later(grace, self._drop_in_flight)

    def _drop_in_flight(self) -> None:
        self._calls.drop_in_flight()
        self._tools.drop_in_flight()

    async def _keep_committing(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_EVERY)
            self._log.commit(self._store.commit)

    def _todos(self, plan: Plan, *, plays: bool) -> list[Todo]:
        todos = [Todo(plan, entry, repeat) for entry, repeat in plan.unfinished(self._store)]
        played = self._played_before[plan.trial]
        if not plays:
            return [todo for todo in todos if (todo.entry.item.id, todo.repeat) in played]
        if played:
            for call in self._store.calls(plan.run, plan.trial):
                if call.reply and call.role == MODEL_ROLE and (call.item, call.repeat) in played:
                    self._cache.count_replay(call)
        return todos

    async def _round(self, todos: dict[Plan, list[Todo]]) -> None:
        embedded = [plan for plan in todos if plan.model.model.embedded]

        async def take_turns() -> None:  # as each needs the machine's memory and cores
            for plan in sorted(embedded, key=lambda plan: plan.model.name):
                await self._together({plan: todos[plan]})
                await self._sender.close(plan)

        others = {plan: own for plan, own in todos.items() if plan not in embedded}
        await asyncio.gather(self._together(others), take_turns())

    async def _together(self, todos: dict[Plan, list[Todo]]) -> None:
        lanes: dict[str, list[Todo]] = {}
        for plan, own in todos.items():
            lanes.setdefault(plan.model.name, []).extend(own)
        models = [bound for plan in todos for bound in plan.by_role.values()]
        slots = max(map(self._sender.concurrency, models), default=0)
        schedule = Schedule(list(lanes.values()), lead=slots + cluster.threads())
        # Twice the slots, so that a call waiting to be retried leaves none idle.
        width = 2 * slots + cluster.threads()
        workers = [lane for lane, own in enumerate(lanes.values()) for _ in own[:width]]
        await asyncio.gather(*(self._work(schedule, lane) for lane in workers))
        for plan in todos:
            await self._calls.drain(plan)

    async def _work(self, schedule: Schedule, lane: int) -> None:
        while todo := await schedule.next(lane):
            try:
                grades = None if self._has_stopped(todo.plan) else await self._episode(todo)
            except sqlite3.Error as error:
                self._log.stop_for_storage(error)
                continue
            finally:
                schedule.finish(lane)
            if grades is None:
                continue
            self.tally.done += 1
            self.tally.failures += any(grade.outcome in UNSCORED for grade in grades)
            if self.tally.done % 64 == 0:
                await asyncio.sleep(0)  # replays never wait, and Ctrl-C must still be heard

    def _has_stopped(self, plan: Plan) -> bool:
        is_broken = plan not in self._worked and self._raised[plan] >= BROKEN_SUITE
        return is_broken or any(self._stops.applies_to(b.name) for b in plan.by_role.values())

    async def _episode(self, todo: Todo) -> list[Grade] | None:
        """Store its grades and return them, or None if it was cut short and is still to play."""
        plan, entry, repeat = todo
        item = entry.item.id
        replies: dict[int, Reply] = {}

        async def send(role: str, said: Transcript) -> Reply:
            reply, call, _ = await self._calls.make(plan, role, item, repeat, said)
            replies[call] = reply
            return reply

        def run_once(role: str) -> RunOnce:
            return partial(self._tools.once, plan, item, repeat, role)

        known = episodes.context(plan, repeat, partial(self._judge, todo, replies), send, run_once)
        episode: Episode | None = None
        if (item, repeat) in self._played_before[plan.trial]:
            episode = self._store.episode(plan.trial, item, repeat)
        try:
            if episode is None:
                ask = partial(send, MODEL_ROLE)
                is_stored = partial(self._calls.is_stored, plan, item, repeat)
                episode = await episodes.play(
                    plan, entry, known, ask, is_stored, run_once(MODEL_ROLE)
                )
                self._store.save_episode(plan.trial, item, repeat, episode, replies)
            began = time.thread_time()
            grades = await episodes.grade(plan, entry, known, episode)
            self._timing.note_grading(time.thread_time() - began)
            if EMBEDDER in plan.judges:
                await self._embed(todo, episode, grades)
            self._store.save_grades(plan.run, item, repeat, grades, replies)
        except (Exception, Stopped, BaseExceptionGroup) as error:
            failed = self._failure(plan, _first(error), was_played=episode is not None)
            if failed:
                self._store.save_grades(plan.run, item, repeat, failed, {})
            return failed
        self._worked.add(plan)
        return grades

    def _failure(self, plan: Plan, error: BaseException, *, was_played: bool) -> list[Grade] | None:
        if isinstance(error, sqlite3.Error):
            raise error
        if isinstance(error, InputError):
            self._bad_input = error
            self._stops.stop(error.wording, plan.model.name)
        if isinstance(error, Stopped | InputError | asyncio.CancelledError):
            return None
        if isinstance(error, CallFailedError):
            return [Grade(Outcome.FAILED, error=str(error))]
        if isinstance(error, UngradedError):
            return [Grade(Outcome.UNGRADED, error=str(error))]
        cause = catalog.failure(plan.suite, error)
        self._raised[plan] += 1
        if self._raised[plan] == 1:
            self._watcher.notify(
                phrase("{cause}. Mend it before you resume; the replies are stored.", cause=cause)
            )
        return [Grade(Outcome.UNGRADED if was_played else Outcome.FAILED, error=say(cause))]

    async def _embed(self, todo: Todo, episode: Episode, grades: Sequence[Grade]) -> None:
        """Only to store the calls, from which the run's steps are clustered when it is measured."""
        plan, entry, repeat = todo
        texts: dict[str, str] = {}
        for g in grades:
            row = Row(
                entry.item, 0, 0, repeat, g.outcome, g.answer, g.rule, g.detail, g.branch, g.turn
            )
            if row.scored and (place := steps.argued(plan.suite, row)):
                texts |= steps.masked_steps(place, row, episode)
        turns = tuple(Turn("user", text) for text in texts)
        for start in range(0, len(turns), EMBEDDED_AT_ONCE):
            said = Transcript(turns[start : start + EMBEDDED_AT_ONCE], EMBEDDER)
            try:
                await self._calls.make(plan, EMBEDDER, entry.item.id, repeat, said)
            except CallFailedError as error:
                raise UngradedError(f"The embedder's call failed: {error}") from None

    def _judge(self, todo: Todo, replies: dict[int, Reply], role: str) -> ModelJudge:
        plan, item, repeat = todo.plan, todo.entry.item.id, todo.repeat

        async def send(
            instructions: str, messages: tuple[Message, ...], attempt: int
        ) -> tuple[Reply, bool]:
            prompts = self._log.record(plan, role).prompts
            if instructions not in prompts and len(prompts) < PROMPTS_KEPT:
                self._log.note(plan, role, prompts=(*prompts, instructions))
            said = Transcript(tuple(Turn(m.role, m.content) for m in messages), f"judge {attempt}")
            try:
                reply, call, is_new = await self._calls.make(plan, role, item, repeat, said)
            except CallFailedError as error:
                raise UngradedError(f"The judge's call failed: {error}") from None
            replies[call] = reply
            return reply, is_new

        return ModelJudge(send, plan.judges[role].record.edition)


def _first(error: BaseException) -> BaseException:
    """Forks run in a TaskGroup fail as a group."""
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error

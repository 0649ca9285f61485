"""Scheduling: every unfinished episode of every plan is played, graded and stored."""

import asyncio
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime

from stakes import cluster
from stakes.chat import Episode, Transcript
from stakes.engine import catalog, episodes
from stakes.engine.calls import Caller, CallFailedError, Halted
from stakes.engine.loop import run_apart
from stakes.engine.manifest import Limits
from stakes.engine.plan import Plan
from stakes.engine.selection import Entry
from stakes.engine.store import MODEL_ROLE, Store
from stakes.engine.watch import Tally, Watcher
from stakes.errors import InputError, UngradedError
from stakes.grading import sandbox
from stakes.grading.judge import ModelJudge
from stakes.messages import Message, Reply
from stakes.outcomes import UNSCORED, Outcome
from stakes.rows import Grade
from stakes.text import counted

# How long calls in flight may take to land after Ctrl-C. A person can always press it again.
GRACE_AT_A_TERMINAL, GRACE_UNATTENDED = 120, 5
# A suite that fails on so many episodes, and works on none, should not be paid for any further.
BROKEN_SUITE = 10
# Seconds between commits of episodes and rows. After a crash, so much grading is done again.
COMMIT_EVERY = 2.0

Todo = list[tuple[Entry, int]]


def unfinished(plan: Plan, store: Store | None) -> Todo:
    scored = store.scored(plan.run) if store else set()
    return [(entry, n) for entry, n in plan.episodes() if (entry.item.id, n) not in scored]


def execute(
    plans: Sequence[Plan], store: Store, limits: Limits, watcher: Watcher, *, plays: bool = True
) -> bool:
    """Returns whether it was interrupted. With `plays` off, only stored episodes are graded."""
    runner = _Runner(store, limits, watcher, plays)
    with watcher.showing(runner.tally):
        run_apart(runner.run(plans), runner.interrupt)
    return runner.interrupted


class _Runner:
    def __init__(self, store: Store, limits: Limits, watcher: Watcher, plays: bool) -> None:
        self.tally = Tally()
        self.caller = Caller(store, limits, watcher, self.tally)
        self.interrupted = False
        self._store = store
        self._watcher = watcher
        self._plays = plays
        self._bad_input: InputError | None = None
        self._played: dict[int, set[tuple[str, int]]] = {}  # before this session, by trial

    async def run(self, plans: Sequence[Plan]) -> None:
        lanes: dict[str, list[tuple[Plan, Todo]]] = {}
        for plan in sorted(plans, key=lambda plan: plan.manifest.model.spec.name):
            todo = self._todo(plan)
            self.tally.episodes += len(todo)
            # Embedded models take turns, as each needs the machine's memory and cores.
            name = plan.manifest.model.spec.name
            lanes.setdefault("local" if name.startswith("local/") else name, []).append(
                (plan, todo)
            )
        committing = asyncio.create_task(self._keep_committing())
        try:
            await asyncio.gather(*map(self._lane, lanes.values()))
        finally:
            committing.cancel()
            self.caller.commit(self._store.commit)
        replays = self.caller.replays
        if replays.count:
            day = datetime.fromtimestamp(replays.oldest)
            since = f"{day.day} {day:%B %Y}"
            self._watcher.notify(f"Replayed {counted(replays.count, 'stored call')} from {since}.")
        if self._bad_input and not self.tally.calls:
            raise self._bad_input

    def interrupt(self) -> None:
        sandbox.abandon()  # tests cost nothing to run again
        if self.interrupted:
            self.caller.drop_calls_in_flight()
            return
        self.interrupted = True
        flying = counted(self.tally.in_flight, "call")
        waiting = f" Waiting for {flying} in flight; Ctrl-C again drops them."
        self.caller.halt("Interrupted." + waiting * bool(self.tally.in_flight))
        attended = sys.stderr is not None and sys.stderr.isatty()
        grace = GRACE_AT_A_TERMINAL if attended else GRACE_UNATTENDED
        asyncio.get_running_loop().call_later(grace, self.caller.drop_calls_in_flight)

    async def _keep_committing(self) -> None:
        while True:
            await asyncio.sleep(COMMIT_EVERY)
            self.caller.commit(self._store.commit)

    def _todo(self, plan: Plan) -> Todo:
        todo = unfinished(plan, self._store)
        played = self._played[plan.trial] = self._store.played(plan.trial)
        if not self._plays:
            return [(entry, repeat) for entry, repeat in todo if (entry.item.id, repeat) in played]
        if played:
            for call in self._store.calls(plan.run, plan.trial):
                if call.reply and call.role == MODEL_ROLE and (call.item, call.repeat) in played:
                    self.caller.replays.add(call.at)
        return todo

    async def _lane(self, runs: Sequence[tuple[Plan, Todo]]) -> None:
        for plan, todo in runs:
            players = (plan.model, *plan.judges.values())
            # Twice the slots, so that a call waiting to be retried leaves none idle.
            width = 2 * max(map(self.caller.concurrency, players)) + cluster.threads()
            queue, health = iter(todo), _Health()
            try:
                await asyncio.gather(*(self._work(plan, queue, health) for _ in todo[:width]))
                await self.caller.land(plan)
            finally:
                for player in players:
                    await self.caller.close(player.model)

    async def _work(
        self, plan: Plan, queue: Iterator[tuple[Entry, int]], health: "_Health"
    ) -> None:
        players = (plan.model, *plan.judges.values())
        for entry, repeat in queue:
            if health.is_broken or (self.caller.halts and any(map(self.caller.is_halted, players))):
                return
            try:
                grades = await self._episode(plan, entry, repeat, health)
            except sqlite3.Error as error:
                self.caller.halt_for_storage(error)
                return
            if grades is None:
                return
            self.tally.done += 1
            self.tally.failures += any(grade.outcome in UNSCORED for grade in grades)
            if self.tally.done % 64 == 0:
                await asyncio.sleep(0)  # replays never wait, and Ctrl-C must still be heard

    async def _episode(
        self, plan: Plan, entry: Entry, repeat: int, health: "_Health"
    ) -> list[Grade] | None:
        """Store its grades and return them, or None if it was cut short and is still to play."""
        item = entry.item.id
        judges = {role: self._judge(plan, role, item, repeat) for role in plan.judges}
        known = episodes.context(plan, repeat, judges)

        async def send(said: Transcript) -> Reply:
            reply, _ = await self.caller.call(
                plan, MODEL_ROLE, item, repeat, said.branch, said.messages, said.tools
            )
            return reply

        episode: Episode | None = None
        if (item, repeat) in self._played[plan.trial]:
            episode = self._store.episode(plan.trial, item, repeat)
        try:
            if episode is None:
                episode = await episodes.play(plan, entry, known, send)
                self._store.save_episode(plan.trial, item, repeat, episode)
            grades = await episodes.grade(plan, entry, known, episode)
            self._store.save_grades(plan.run, item, repeat, grades)
        except (Exception, Halted, BaseExceptionGroup) as error:
            failed = self._failure(plan, _first(error), health, was_played=episode is not None)
            if failed:
                self._store.save_grades(plan.run, item, repeat, failed)
            return failed
        health.worked += 1
        return grades

    def _failure(
        self, plan: Plan, error: BaseException, health: "_Health", *, was_played: bool
    ) -> list[Grade] | None:
        if isinstance(error, sqlite3.Error):
            raise error
        if isinstance(error, InputError):
            self._bad_input = error
            self.caller.halt(str(error), plan.manifest.model.spec.name)
        if isinstance(error, Halted | InputError | asyncio.CancelledError):
            return None
        if isinstance(error, CallFailedError):
            return [Grade(Outcome.FAILED, error=str(error))]
        if isinstance(error, UngradedError):
            return [Grade(Outcome.UNGRADED, error=str(error))]
        cause = f"The suite {plan.suite.name} failed: {catalog.where_raised(error)}"
        health.failed += 1
        if health.failed == 1:
            self._watcher.notify(f"{cause}. Mend it before you resume; the replies are stored.")
        return [Grade(Outcome.UNGRADED if was_played else Outcome.FAILED, error=cause)]

    def _judge(self, plan: Plan, role: str, item: str, repeat: int) -> ModelJudge:
        record = plan.judges[role].record

        async def send(
            instructions: str, messages: tuple[Message, ...], attempt: int
        ) -> tuple[Reply, bool]:
            if instructions not in record.prompts and len(record.prompts) < 8:
                record.prompts += (instructions,)
                self._store.save_manifest(plan.run, plan.manifest)
            try:
                return await self.caller.call(
                    plan, role, item, repeat, f"judge {attempt}", messages
                )
            except CallFailedError as error:
                raise UngradedError(f"The judge's call failed: {error}") from None

        return ModelJudge(send, record.edition)


class _Health:
    """How a suite's own code has fared in one run."""

    worked = 0
    failed = 0

    @property
    def is_broken(self) -> bool:
        return self.failed >= BROKEN_SUITE and not self.worked


def _first(error: BaseException) -> BaseException:
    """Forks run in a TaskGroup fail as a group."""
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error

"""Writing down each attempt before anything sees its reply, and what calls show of a model."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from stakes.models.base import ModelRequest
from stakes.plan.plan import BoundModel, Plan
from stakes.runner.stops import Stopped, Stops
from stakes.runner.watch import Tally
from stakes.store.manifest import ModelRecord
from stakes.store.records import Store
from stakes.store.values import Call
from stakes.text import phrase

# How long a reply waits for others in flight to share its commit, in seconds.
GATHERING = 0.002


class Outgoing(NamedTuple):
    """A call that is to be sent."""

    plan: Plan
    bound: BoundModel
    request: ModelRequest
    call: Call  # as it will be logged, without its outcome

    def priced(self, **outcome: Any) -> Call:
        pricing, used = self.bound.pricing, outcome.get("guess") or outcome["usage"]
        cost = pricing.cost(used, batched=self.call.batched) if pricing and used else None
        return replace(self.call, at=time.time(), cost=cost, **outcome)


class CallLog:
    def __init__(self, store: Store, plans: Sequence[Plan], stops: Stops, tally: Tally) -> None:
        self._store = store
        self._stops = stops
        self._tally = tally
        self._uncommitted: list[asyncio.Future[None]] = []
        self._next_commit: asyncio.Handle | None = None
        # By run, a copy of each plan whose records hold all that has been noted.
        self.as_run = {plan.run: plan for plan in plans}

    def record(self, plan: Plan, role: str) -> ModelRecord:
        return self.as_run[plan.run].by_role[role].record

    def note(self, plan: Plan, role: str, **changes: Any) -> None:
        """Store something learnt about the model in a role, such as a setting that it refuses."""
        noted = self.as_run[plan.run] = self.as_run[plan.run].with_record(role, **changes)
        self._store.save_manifest(plan.run, noted.manifest)

    async def save(self, call: Call) -> int:
        """Returns its id once it is committed. Calls that finish together share one commit."""
        try:
            call_id = self._store.save_call(call)
        except sqlite3.Error as error:
            raise self.stop_for_storage(error) from None
        await self.committed()
        return call_id

    async def committed(self) -> None:
        """Wait until all that has been written is committed."""
        loop = asyncio.get_running_loop()
        if not self._tally.in_flight:
            if self._next_commit:
                self._next_commit.cancel()
            self._next_commit = loop.call_soon(self.commit, self._store.commit_calls)
        elif not self._uncommitted:
            self._next_commit = loop.call_later(GATHERING, self.commit, self._store.commit_calls)
        self._uncommitted.append(committed := loop.create_future())
        await committed

    def commit_now(self, write: Callable[[], None]) -> None:
        """For what must be stored before the next step."""
        if failure := self.commit(write):
            raise failure

    def commit(self, write: Callable[[], None]) -> Stopped | None:
        """Every commit goes through here, as one that fails loses the calls waiting for it."""
        waiting, self._uncommitted, failure = self._uncommitted, [], None
        try:
            write()
        except sqlite3.Error as error:
            failure = self.stop_for_storage(error)
        for committed in waiting:
            if committed.done():
                continue
            if failure:
                committed.set_exception(failure)
            else:
                committed.set_result(None)
        return failure

    def stop_for_storage(self, error: sqlite3.Error) -> Stopped:
        return self._stops.stop(
            phrase(
                "Stopped, as {folder} cannot be written ({error}). Is the disk full?",
                folder=self._store.folder,
                error=error,
            )
        )

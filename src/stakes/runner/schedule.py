"""The order of play: random, the same for every model, and with no model far ahead of another.

So a run that stops early holds a fair sample of each suite, and nearly the same one for each model.
"""

import asyncio
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stakes.plan.plan import Entry, Plan


class Todo(NamedTuple):
    """One episode to play or to grade."""

    plan: Plan
    entry: Entry
    repeat: int

    def place(self) -> tuple[str, str, int]:
        """Its place in the order. Items of one unit are contrasted, so they stay together."""
        item = self.entry.item
        return self.plan.lot(item.unit), item.id, self.repeat


class Schedule:
    """Lanes of episodes, one for each model, that advance together."""

    def __init__(self, lanes: Sequence[Iterable[Todo]], lead: int) -> None:
        """A lane starts nothing `lead` or more places beyond what the slowest other has done."""
        placed = [sorted(((t.place(), t) for t in lane), key=lambda p: p[0]) for lane in lanes]
        places = sorted({place for lane in placed for place, _ in lane})
        ranks = {place: rank for rank, place in enumerate(places)}
        self._lanes = [[(ranks[place], todo) for place, todo in lane] for lane in placed]
        self._lead = lead
        self._started = [0] * len(lanes)
        self._finished = [0] * len(lanes)
        self._turns = [asyncio.Lock() for _ in lanes]
        self._advanced = asyncio.Event()

    async def next(self, lane: int) -> Todo | None:
        """Wait for the lane's next episode, or None at its end. Call `finish` after each."""
        if self._started[lane] == len(self._lanes[lane]):
            return None
        rank, todo = self._lanes[lane][self._started[lane]]
        self._started[lane] += 1
        if len(self._lanes) > 1:
            async with self._turns[lane]:
                while rank >= self._slowest_other(lane) + self._lead:
                    self._advanced.clear()
                    await self._advanced.wait()
        return todo

    def finish(self, lane: int) -> None:
        self._finished[lane] += 1
        self._advanced.set()

    def _slowest_other(self, lane: int) -> float:
        # By count, not by the oldest episode, so that one slow call holds nobody up.
        reached = (
            todos[done][0]
            for other, (todos, done) in enumerate(zip(self._lanes, self._finished, strict=True))
            if other != lane and done < len(todos)
        )
        return min(reached, default=math.inf)

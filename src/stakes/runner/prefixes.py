"""Which parts of a prompt will be sent again, and so are worth writing to a provider's cache."""

import asyncio
from collections import defaultdict
from statistics import fmean

from stakes.chat import Transcript
from stakes.models.tokens import guess_tokens
from stakes.plan import dry_run
from stakes.plan.plan import Plan
from stakes.results.estimate import SAMPLE
from stakes.store.manifest import digest

SHORTEST = 512  # tokens; no provider caches less
# A write costs a quarter more, and a read saves nine tenths.
BREAK_EVEN = 0.25 / 0.9


class Prefixes:
    """Of one plan. What its conversations look like is learnt from a dry run."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._learnt: asyncio.Task[None] | None = None
        # By role and number of messages, whether each such request began another one.
        self._continued: dict[tuple[str, int], list[bool]] = defaultdict(list)
        self._items: dict[str, set[str]] = defaultdict(set)  # two at most, of each long prefix
        self._writers: dict[str, asyncio.Task[object] | None] = {}

    async def marks(self, role: str, item: str, said: Transcript) -> tuple[int, ...]:
        """For `ModelRequest.cache_at`, to be awaited in the task that sends the call.

        It waits for a call that is writing the same prefix, or both would pay to write it.
        """
        self._learnt = self._learnt or asyncio.create_task(self._learn())
        await asyncio.shield(self._learnt)
        # The requests that led to this one ended before each reply. The last of them is read.
        ends = [*[at for at, turn in enumerate(said.turns) if turn.reply][-1:], len(said.turns)]
        own = [end - 1 for end in ends if self._is_sent_again(role, said, end)]
        marks = sorted({*self._shared(role, item, said)[-1:], *own})
        for key in filter(None, (_key(role, said, at) for at in marks)):
            writer = self._writers.setdefault(key, asyncio.current_task())
            if writer and writer is not asyncio.current_task() and not writer.done():
                await asyncio.wait([writer])
        return tuple(marks)

    async def _learn(self) -> None:
        sample = self._plan.entries[:: -(-len(self._plan.entries) // SAMPLE)]
        asked = await asyncio.to_thread(dry_run.calls_of, self._plan, sample)
        for entry, sent in zip(sample, asked, strict=True):
            for role, said in sent:
                self._shared(role, entry.item.id, said)
                size = len(said.turns)
                uses = sum(r == role and other.turns[:size] == said.turns for r, other in sent)
                self._continued[role, size].append(uses > 1)

    def _is_sent_again(self, role: str, said: Transcript, size: int) -> bool:
        is_opening = not any(turn.reply for turn in said.turns[:size])
        if is_opening and self._plan.manifest.repeats > 1 and role not in self._plan.suite.judges:
            return True
        # A conversation that outlasts the dry run's, such as a tool loop, tends to go on.
        seen = self._continued.get((role, size))
        return fmean(seen) > BREAK_EVEN if seen else not is_opening

    def _shared(self, role: str, item: str, said: Transcript) -> list[int]:
        """The long prefixes of its opening that other items have too. -1 is the tools alone."""
        size = next((at for at, turn in enumerate(said.turns) if turn.reply), len(said.turns))
        shared = []
        for at in range(-1, size - 1):
            if key := _key(role, said, at):
                if len(items := self._items[key]) < 2:
                    items.add(item)
                shared += [at] if len(items) > 1 else []
        return shared


def _key(role: str, said: Transcript, at: int) -> str:
    """Empty for a prefix that is too short to be cached."""
    prefix = said.messages[: at + 1]
    is_long = guess_tokens(prefix, said.tools) >= SHORTEST
    return digest([role, said.tools, prefix]) if is_long else ""

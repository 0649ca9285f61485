"""Running a suite's own tools: once for each call, whatever becomes of the run."""

import asyncio
from collections.abc import Awaitable, Callable

from stakes.chat import Transcript
from stakes.models.base import Notify
from stakes.plan.plan import Plan
from stakes.runner.cache import call_key
from stakes.runner.call_log import CallLog
from stakes.runner.sender import CallFailedError
from stakes.runner.stops import Stopped, Stops
from stakes.runner.watch import Tally
from stakes.store.records import Store
from stakes.text import joined, phrase, say

_IN_DOUBT = phrase(
    "A tool was running when the run was cut short. It may have taken effect, so it is not run"
    " again, and its item stays failed."
)


class ToolRuns:
    def __init__(
        self, store: Store, log: CallLog, stops: Stops, tally: Tally, notify: Notify
    ) -> None:
        self._store = store
        self._log = log
        self._stops = stops
        self._tally = tally
        self._notify = notify
        self.pending: dict[str, asyncio.Task[None]] = {}

    async def once(
        self,
        plan: Plan,
        item: str,
        repeat: int,
        role: str,
        said: Transcript,
        run: Callable[[], Awaitable[str]],
    ) -> str:
        bound = plan.by_role[role]
        key = call_key(plan.suite.name, item, repeat, said, bound)
        if key not in self.pending and not self._store.tool_run(key):
            if self._stops.applies_to(bound.name):
                raise Stopped
            # A task of its own, so that the result is stored even if its episode is cancelled.
            self.pending[key] = asyncio.create_task(self._run(key, run))
        if task := self.pending.get(key):
            await asyncio.wait([task])
            if task.cancelled():
                raise Stopped
            task.result()
        (result,) = self._store.tool_run(key) or (None,)
        if result is None:
            advice = phrase(
                "To accept N such items: stakes resume {folder} --set max_failed=N. To ask every"
                " item again, repeat the run with --fresh.",
                folder=self._store.folder,
            )
            self._notify(joined([_IN_DOUBT, advice]))
            raise CallFailedError(say(_IN_DOUBT))
        return result

    def drop_in_flight(self) -> None:
        for task in self.pending.values():
            task.cancel()

    async def _run(self, key: str, run: Callable[[], Awaitable[str]]) -> None:
        self._tally.busy += 1
        try:
            await self._save(key, None)
            await self._save(key, await run())
        finally:
            self._tally.busy -= 1
            del self.pending[key]

    async def _save(self, key: str, result: str | None) -> None:
        self._store.save_tool_run(key, result)
        await self._log.committed()

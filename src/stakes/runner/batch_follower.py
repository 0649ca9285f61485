"""One batch, from its start to its answers. The store always knows enough to find it again."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from stakes.models.base import CallError, Notify
from stakes.models.http.batch import Answer, BatchApi, line_id
from stakes.models.http.remote import QUEUE_FULL
from stakes.runner.call_log import CallLog
from stakes.runner.watch import Tally
from stakes.store.records import Store
from stakes.store.values import Call, StoredBatch
from stakes.text import phrase

T = TypeVar("T")

# In seconds.
SHORTEST_WAIT, LONGEST_WAIT = 0.1, 60.0
SETTLING = 5.0  # for a batch whose start went unanswered to show in the provider's list
_LONGEST_START = 3600
KEPT_FOR = 29 * 86400  # by providers
RETRIES = 7  # of each request about a batch
_ODD_REPLY = (ValueError, LookupError, TypeError, AttributeError)


class QueueFullError(Exception):
    """Nothing was run, and a smaller batch may be."""

    def __init__(self, cause: CallError) -> None:
        self.cause = cause


class Follower:
    """A CallError from here is about every line."""

    def __init__(
        self,
        api: BatchApi,
        batch: StoredBatch,
        store: Store,
        log: CallLog,
        tally: Tally,
        notify: Notify,
    ) -> None:
        self.api = api
        self.batch = batch
        self.is_stored = True
        self._store = store
        self._log = log
        self._tally = tally
        self._notify = notify

    async def start(self, bodies: Sequence[bytes]) -> None:
        try:
            await self._start(bodies)
        except CallError as error:
            if error.status not in (404, 405, 501):
                raise
            why = phrase("it may have no batch API, so try --no-batch. {error}", error=error)
            raise CallError(why, "fatal") from None

    async def _start(self, bodies: Sequence[bytes]) -> None:
        self.is_stored = False
        tag = self.batch.tag
        lines = [self.api.line(line_id(tag, place), body) for place, body in enumerate(bodies)]
        tag, request = await self._patiently(partial(self.api.prepare, tag, lines))
        for attempt in itertools.count():
            self._save(tag=tag, at=time.time())
            try:
                self._save(remote=await _checked(self.api.start(request)))
                break
            except CallError as error:
                if error.fault != "transient":
                    self.finish(())
                elif await self.find():  # it may have started all the same
                    break
                is_stuck = error.fault == "throttled" and attempt >= 4 and len(bodies) > 1
                if error.status == 413 or is_stuck:
                    raise QueueFullError(error) from None
                await self._wait_or_give_up(error, attempt)

    async def find(self) -> bool:
        """Whether the provider has it. If not, it is forgotten."""
        batch = self.batch
        settled_at = min(time.time(), batch.at + _LONGEST_START) + SETTLING
        while not self.batch.remote:
            is_settled = time.time() >= settled_at
            found = await self._patiently(
                partial(self.api.find, batch.tag, len(batch.calls), batch.at)
            )
            if isinstance(found, str):
                self._save(remote=found)
            elif found or not is_settled:
                self._notify(
                    phrase(
                        "Checking whether a batch reached the provider, so that it is not sent"
                        " twice."
                    )
                )
                await (self._pause() if found else asyncio.sleep(settled_at - time.time()))
            else:
                self.finish(())
                return False
        return True

    async def collect(self) -> list[Answer | CallError]:
        """Wait for its end. An answer or an error for each line."""
        self._notify(
            phrase(
                "Waiting for batches, which can take a day each. You can leave with Ctrl-C, and"
                " collect them with: stakes resume {folder}",
                folder=self._store.folder,
            )
        )
        batch, was_running = self.batch, False
        try:
            while not (state := await self._patiently(partial(self.api.state, batch.remote))).ended:
                progress = state.done, len(batch.calls)
                self._tally.batches = self._tally.batches | {batch.tag: progress}
                was_running = True
                await self._pause()
            found = await self._patiently(partial(self.api.answers, batch.tag, state.batch))
        except CallError as error:
            if error.status != 404 or time.time() - batch.at < KEPT_FOR:
                raise
            return [_unanswered(batch.remote, stops=False)] * len(batch.calls)
        finally:
            self._tally.batches = {k: v for k, v in self._tally.batches.items() if k != batch.tag}
        if len(found) == 1 and QUEUE_FULL.encode() in found.get("", (0, b""))[1]:
            self.finish(())
            full = CallError(phrase("the provider's queue of batches is full"), "fatal")
            raise QueueFullError(full)
        # Whoever cancels a batch that we are waiting for does not want it sent again at once.
        missing = _unanswered(batch.remote, stops=state.cancelled and was_running)
        names = (line_id(batch.tag, place) for place in range(len(batch.calls)))
        return [found.get(name) or found.get("") or missing for name in names]

    def finish(self, calls: Sequence[Call]) -> list[int]:
        """Put these in the batch's place in the store. Returns their ids."""
        ids: list[int] = []
        self._log.commit_now(lambda: ids.extend(self._store.end_batch(self.batch.tag, calls)))
        self.is_stored = False
        return ids

    def _save(self, **changes: str | float) -> None:
        self.batch = self.batch._replace(**changes)  # type: ignore[arg-type]
        self._log.commit_now(partial(self._store.save_batch, self.batch))
        self.is_stored = True

    async def _pause(self) -> None:
        age = time.time() - self.batch.at
        await asyncio.sleep(min(LONGEST_WAIT, max(SHORTEST_WAIT, age / 5)))

    async def _patiently(self, ask: Callable[[], Awaitable[T]]) -> T:
        """For requests that are safe to make twice."""
        attempt = 0
        while True:
            try:
                return await _checked(ask())
            except CallError as error:
                await self._wait_or_give_up(error, attempt)
                attempt += 1

    async def _wait_or_give_up(self, error: CallError, attempt: int) -> None:
        if error.fault not in ("transient", "throttled") or attempt >= RETRIES:
            error.fault = "fatal"
            raise error
        if attempt == RETRIES // 2:
            self._notify(phrase("Still trying the batch API: {error}", error=error))
        await asyncio.sleep(error.retry_after or min(LONGEST_WAIT, SHORTEST_WAIT * 3.0**attempt))


async def _checked(asking: Awaitable[T]) -> T:
    try:
        return await asking
    except _ODD_REPLY:
        why = phrase("its batch API gave a reply that cannot be read")
        raise CallError(why, "transient") from None


def _unanswered(remote: str, *, stops: bool) -> CallError:
    if stops:
        return CallError(phrase("the batch {id} was cancelled", id=remote), "fatal")
    why = phrase("the batch {id} ended with no reply to this call", id=remote)
    return CallError(why, "transient")

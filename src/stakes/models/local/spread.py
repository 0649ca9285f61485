"""The embedded model on a cluster: each worker loads it once, and has its own queue of calls."""

import asyncio
import contextlib
import secrets
import threading
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from stakes.cluster import tasks
from stakes.cluster.processes import MOST_THREADS
from stakes.cluster.tasks import ClusterError
from stakes.errors import InputError, StakesError, input_error
from stakes.models.base import CallError, Notify
from stakes.models.local.advance import advance
from stakes.models.local.batching import Batcher
from stakes.models.local.cache import ModelCard, ModelSource, locate, read_card, require_extra
from stakes.models.local.jobs import BATCH_BYTES, Batch, Generation, Tokens
from stakes.models.local.worker import ModelProcess, WorkerError, prepare_apart
from stakes.text import phrase

if TYPE_CHECKING:
    from stakes.cluster.driver import Cluster

_IDLE = 600  # seconds after which a worker lets go of the model of a driver that has died


class _Wanted(Struct, frozen=True):
    name: str  # a hub id, or a whole path
    revision: str
    opening: str  # tells one driver's use of the model from another's


class Spread:
    """Stands in for a Batcher."""

    def __init__(
        self, cluster: "Cluster", source: ModelSource, card: ModelCard, end_ids: Tokens
    ) -> None:
        self._cluster = cluster
        name = str(source.folder or source.name)
        self._wanted = _Wanted(name, card.revision, secrets.token_hex(8))
        self._end_ids = end_ids
        self._token_budget = BATCH_BYTES // card.shape.token_bytes
        self._batchers: dict[str, Batcher] = {}
        self._busy: Counter[str] = Counter()
        self._homes: dict[int, str] = {}  # the worker of each unfinished call, by its turn

    async def open(self, notify: Notify) -> None:
        line = phrase(
            "Waiting for the workers to download or convert {name}.", name=self._wanted.name
        )
        slow = asyncio.get_running_loop().call_later(5, notify, line)
        try:
            await asyncio.wrap_future(self._cluster.on_each(_fetch, self._wanted))
        except ClusterError as error:
            raise InputError(error.wording) from None
        finally:
            slow.cancel()

    async def advance(self, job: Generation, turn: int) -> Generation:
        # A call stays with one worker, which remembers what it has read for it.
        home, workers = self._homes.pop(turn, ""), self._cluster.workers
        if home not in workers:
            home = min(workers, key=lambda each: self._busy[each], default="")
        if home not in self._batchers:
            self._batchers[home] = Batcher(partial(self._run_batch, home), self._token_budget)
        self._busy[home] += 1
        try:
            job = await self._batchers[home].advance(job, turn)
        finally:
            self._busy[home] -= 1
        if not job.finished(self._end_ids):
            self._homes[turn] = home
        return job

    async def close(self) -> None:
        for batcher in self._batchers.values():
            await batcher.close()
        with contextlib.suppress(StakesError, TimeoutError):
            released = self._cluster.on_each(_release, self._wanted)
            await asyncio.wait_for(asyncio.wrap_future(released), 5)

    async def _run_batch(self, home: str, jobs: tuple[Generation, ...]) -> list[Generation]:
        sent = self._cluster.submit(_advance, self._wanted, self._end_ids, jobs, near=home)
        try:
            return await asyncio.wrap_future(sent)
        except WorkerError as error:  # its machine may be going down, and others be well
            raise CallError(error.wording, "transient") from None
        except StakesError as error:
            raise CallError(error.wording, "fatal") from None


# The rest runs on the workers.


class _Resident:
    def __init__(self) -> None:
        self.child = ModelProcess(min(tasks.worker_threads(), MOST_THREADS))
        self.turn = threading.Lock()
        self.expiry: threading.Timer | None = None


_residents: dict[_Wanted, _Resident] = {}


def _fetch(wanted: _Wanted) -> tuple[ModelSource, ModelCard]:
    require_extra()
    source = locate(wanted.name)
    card = read_card(source.converted) or asyncio.run(prepare_apart(source, lambda step: None))
    if card.revision != wanted.revision:
        raise input_error(
            "{name} is at revision {theirs} on a worker, and at {ours} on the driver: copy the"
            " folder again, or for a model from the hub delete the older from its cache.",
            name=wanted.name,
            theirs=card.revision[:20],
            ours=wanted.revision[:20],
        )
    return source, card


def _advance(wanted: _Wanted, end_ids: Tokens, jobs: tuple[Generation, ...]) -> list[Generation]:
    source, card = _fetch(wanted)  # the worker may have joined since the model was opened
    resident = _residents.setdefault(wanted, _Resident())
    with resident.turn:
        if resident.expiry:
            resident.expiry.cancel()
        try:
            batch = Batch(source.converted, card.shape, end_ids, jobs)
            return asyncio.run(resident.child.call(advance, batch))
        finally:
            resident.expiry = threading.Timer(_IDLE, resident.child.stop)
            resident.expiry.daemon = True
            resident.expiry.start()


def _release(wanted: _Wanted) -> None:
    if resident := _residents.pop(wanted, None):
        resident.child.stop()

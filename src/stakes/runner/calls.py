"""The path of one call: replayed from the store, or else sent and then logged."""

import asyncio
import time

from msgspec.structs import replace

from stakes.chat import Transcript
from stakes.messages import Reply
from stakes.models.base import ModelRequest
from stakes.plan.plan import BoundModel, Plan
from stakes.runner.call_log import CallLog
from stakes.runner.sender import Outgoing, Sender
from stakes.runner.stops import Stopped
from stakes.store.manifest import digest
from stakes.store.records import MODEL_ROLE, Call, Store


def call_key(suite: str, item: str, repeat: int, said: Transcript, bound: BoundModel) -> str:
    """A stored format: any change here makes users pay for every call again."""
    sampling = bound.record.spec.sampling
    sample = digest([suite, item, said.branch, repeat, said.messages, sampling, *said.tools])
    return sample + bound.fingerprint


class Calls:
    def __init__(self, store: Store, sender: Sender, log: CallLog) -> None:
        self._store = store
        self._sender = sender
        self._log = log
        self._pending: dict[str, asyncio.Task[None]] = {}
        self._ids = store.replies_by_key()
        self._began = time.time()
        self.replayed: list[float] = []  # when each call from before this session was made

    async def make(
        self, plan: Plan, role: str, item: str, repeat: int, said: Transcript
    ) -> tuple[Reply, bool]:
        """The reply, and whether it is new."""
        bound = plan.by_role[role]
        run = plan.trial if role == MODEL_ROLE else plan.run
        key = call_key(plan.suite.name, item, repeat, said, bound)
        while key in self._pending:
            await asyncio.wait([self._pending[key]])
        if key in self._ids:
            stored = self._store.one_of(self._ids[key], run)
            self.count_replay(stored)
            assert stored.reply is not None
            if stored.run != run:
                copy = replace(stored, run=run, role=role, attempt=0, shared=True)
                call_id = await self._log.save(copy)
                self._ids[key] += (call_id,)
            return stored.reply, False
        seed = (int(key[:8], 16) + plan.manifest.selection.seed * 0x9E3779B1) % 2**32
        request = ModelRequest(
            said.messages, bound.record.spec.sampling, seed, item, repeat, said.tools
        )
        job = Outgoing(plan, bound, request, Call(run, role, key, item, repeat, at=0))
        # A task of its own, so that the reply is stored even if its episode is cancelled.
        loop = asyncio.get_running_loop()
        reply: asyncio.Future[Reply] = loop.create_future()
        self._pending[key] = loop.create_task(self._deliver(job, reply), name=str(plan.run))
        return await reply, True

    def is_stored(self, plan: Plan, item: str, repeat: int, said: Transcript) -> bool:
        return call_key(plan.suite.name, item, repeat, said, plan.model) in self._ids

    def count_replay(self, call: Call) -> None:
        if call.at < self._began:
            self.replayed.append(call.at)

    async def drain(self, plan: Plan) -> None:
        """Wait for calls whose episode has already given up: they are paid for."""
        while own := [t for t in self._pending.values() if t.get_name() == str(plan.run)]:
            await asyncio.wait(own)

    def drop_in_flight(self) -> None:
        for task in self._pending.values():
            task.cancel()

    async def _deliver(self, job: Outgoing, to: asyncio.Future[Reply]) -> None:
        try:
            reply, call_id = await self._sender.send(job)
        except (Exception, Stopped, asyncio.CancelledError) as error:
            if not to.done():
                to.set_exception(Stopped() if isinstance(error, asyncio.CancelledError) else error)
        else:
            self._ids[job.call.key] = (call_id,)
            if not to.done():
                to.set_result(reply)
        finally:
            del self._pending[job.call.key]

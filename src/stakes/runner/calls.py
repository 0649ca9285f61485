"""The path of one call: replayed from the cache, or else sent and then logged."""

import asyncio

from msgspec.structs import replace

from stakes.chat import Transcript
from stakes.errors import InputError
from stakes.messages import Reply
from stakes.models.base import ModelRequest
from stakes.plan import history
from stakes.plan.plan import Plan
from stakes.runner.bot_sessions import BotSessions
from stakes.runner.cache import Cache, call_key
from stakes.runner.call_log import CallLog, Outgoing
from stakes.runner.prefixes import Prefixes
from stakes.runner.sender import Sender
from stakes.runner.stops import Stopped
from stakes.store.records import MODEL_ROLE
from stakes.store.values import Call

Delivery = asyncio.Future[tuple[Reply, int]]


class Calls:
    def __init__(self, cache: Cache, sender: Sender, log: CallLog) -> None:
        self._cache = cache
        self._sender = sender
        self._log = log
        self._sessions = BotSessions(sender)
        self._prefixes: dict[Plan, Prefixes] = {}
        self._pending: dict[str, asyncio.Task[None]] = {}

    async def make(
        self, plan: Plan, role: str, item: str, repeat: int, said: Transcript
    ) -> tuple[Reply, int, bool]:
        """The reply, the id of the call that holds it, and whether it is new."""
        bound = plan.by_role[role]
        run = plan.trial if role == MODEL_ROLE else plan.run
        key = call_key(plan.suite.name, item, repeat, said, bound)
        while key in self._pending:
            await asyncio.wait([self._pending[key]])
        if key in self._cache:
            stored = self._cache.replay(key, run)
            assert stored.reply is not None
            assert stored.held_by is not None
            if stored.run != run:
                copy = replace(stored, run=run, role=role, attempt=0, shared=True)
                self._cache.add(key, await self._log.save(copy))
            return stored.reply, stored.held_by, False
        if why := history.cannot_take(bound.model, said):
            raise InputError(history.refusal(plan, role, why))
        seed = (int(key[:8], 16) + plan.manifest.selection.seed * 0x9E3779B1) % 2**32
        request = ModelRequest(
            said.sent, bound.record.spec.sampling, seed, item, repeat, said.tools
        )
        if self._sender.concurrency(bound) == 1:
            request = replace(request, is_alone=True)
        job = Outgoing(plan, bound, request, Call(run, role, key, item, repeat, at=0))
        # A task of its own, so that the reply is stored even if its episode is cancelled.
        loop = asyncio.get_running_loop()
        reply: Delivery = loop.create_future()
        self._pending[key] = loop.create_task(self._deliver(job, said, reply), name=str(plan.run))
        return *await reply, True

    def is_stored(self, plan: Plan, item: str, repeat: int, said: Transcript) -> bool:
        return call_key(plan.suite.name, item, repeat, said, plan.model) in self._cache

    async def drain(self, plan: Plan) -> None:
        """Wait for calls whose episode has already given up: they are paid for."""
        while own := [t for t in self._pending.values() if t.get_name() == str(plan.run)]:
            await asyncio.wait(own)

    def drop_in_flight(self) -> None:
        for task in self._pending.values():
            task.cancel()

    async def _with_marks(self, job: Outgoing, said: Transcript) -> Outgoing:
        prefixes = self._prefixes.setdefault(job.plan, Prefixes(job.plan))
        marks = await prefixes.marks(job.call.role, job.call.item, said)
        return job._replace(request=replace(job.request, cache_at=marks))

    async def _deliver(self, job: Outgoing, said: Transcript, to: Delivery) -> None:
        try:
            # A cache would be gone before the next batch.
            if job.bound.model.marks_cache and not self._sender.is_batched(job.bound):
                job = await self._with_marks(job, said)
            if job.bound.model.history == "kept":
                reply, call_id = await self._sessions.send(job, said)
            else:
                reply, call_id = await self._sender.send(job)
        except (Exception, Stopped, asyncio.CancelledError) as error:
            if not to.done():
                to.set_exception(Stopped() if isinstance(error, asyncio.CancelledError) else error)
        else:
            self._cache.add(job.call.key, call_id)
            if not to.done():
                to.set_result((reply, call_id))
        finally:
            del self._pending[job.call.key]

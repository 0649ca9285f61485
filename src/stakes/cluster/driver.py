"""A cluster as the driver sees it. Dask's client lives on an event loop of its own."""

import asyncio
import concurrent.futures
import contextlib
import pickle
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from stakes.cluster import tasks
from stakes.cluster.tasks import ClusterError
from stakes.errors import StakesError, input_error
from stakes.text import Text, joined, phrase

T = TypeVar("T")

PATIENCE = 30.0  # seconds without any worker, after which the cluster counts as lost
_GLANCE = 0.5


class Cluster:
    def __init__(
        self, client: Any, workers: dict[str, int], notify: Callable[[Text], None]
    ) -> None:
        """Call it on the client's loop. Its methods are for any other thread."""
        self.workers = workers  # the threads of each, by address
        self._client = client
        self._notify = notify
        self._loop = asyncio.get_running_loop()
        self._lost: asyncio.Future[Text] = self._loop.create_future()
        self._watching = asyncio.create_task(self._watch())

    def submit(self, function: Callable[..., T], *arguments: object, near: str = "") -> Future[T]:
        """Run it on some worker, by preference the one at `near`, and again if that one dies.

        Our own errors arrive as they were raised, and all others as ClusterError.
        """
        return self._start(self._run(tasks.pack(function, *arguments), near))

    def on_each(self, function: Callable[..., object], *arguments: object) -> Future[None]:
        """Run it on every worker. The first failure arrives as an InputError that names it."""
        return self._start(self._run_on_each(tasks.pack(function, *arguments)))

    def _start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(self._unless_lost(work), self._loop)

    async def _unless_lost(self, work: Coroutine[Any, Any, T]) -> T:
        if self._lost.done():
            work.close()
            raise ClusterError(self._lost.result())
        task = asyncio.create_task(work)
        either: list[asyncio.Future[Any]] = [task, self._lost]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not task.done():
                raise ClusterError(self._lost.result())
            return task.result()
        except StakesError:
            raise
        except Exception as error:
            if self._client.status != "running":
                raise ClusterError(self._give_up()) from None
            message = phrase("The cluster could not run it ({cause}).", cause=in_words(error))
            raise ClusterError(message) from None
        finally:
            task.cancel()

    async def _run(self, packed: bytes, near: str) -> Any:
        place = {"workers": [near], "allow_other_workers": True} if near else {}
        future = self._client.submit(pickle.loads, packed, pure=False, **place)
        try:
            return await future
        finally:
            future.release()

    async def _run_on_each(self, packed: bytes) -> None:
        answers = await self._client.run(tasks.aside, packed, on_error="return")
        for address, answer in sorted(answers.items()):
            # A worker that has just died is no reason to stop.
            if isinstance(answer, Exception) and address in await self._client.nthreads():
                raise input_error(
                    "On the worker {url}: {cause}", url=address, cause=in_words(answer)
                )

    async def _watch(self) -> None:
        """Dask would wait for ever for a worker to come."""
        seen = time.monotonic()
        while self._client.status == "running" and time.monotonic() - seen < PATIENCE:
            await asyncio.sleep(_GLANCE)
            with contextlib.suppress(Exception):
                workers = await asyncio.wait_for(self._client.nthreads(), PATIENCE)
                for address in self.workers.keys() - workers.keys():
                    self._notify(
                        phrase(
                            "The worker {url} is gone. Its jobs will run on another.", url=address
                        )
                    )
                self.workers = workers
                seen = time.monotonic() if workers else seen
        self._give_up()

    def _give_up(self) -> Text:
        if not self._lost.done():
            why = phrase("The scheduler is gone, so the cluster runs nothing more.")
            if self._client.status == "running":
                why = phrase(
                    "No worker answered for {seconds:g} s, so the cluster runs nothing more.",
                    seconds=PATIENCE,
                )
            self._lost.set_result(why)
            self._notify(joined([why, phrase("Finish with stakes resume.")]))
        return self._lost.result()

    async def close(self) -> None:
        self._watching.cancel()
        await close(self._client)


async def close(client: Any) -> None:
    with contextlib.suppress(Exception):  # the scheduler drops our tasks in any case
        await asyncio.wait_for(client.close(), 5)


def result(future: Future[T]) -> T:
    """Wait in short spells, because on Windows a long one cannot be interrupted."""
    try:
        while not future.done():
            concurrent.futures.wait([future], timeout=0.2)
    finally:
        future.cancel()
    return future.result()


def in_words(error: BaseException) -> Text:
    if isinstance(error, StakesError):
        return error.wording
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}".rstrip(":. ")

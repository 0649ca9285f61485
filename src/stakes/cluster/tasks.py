"""What a task is, and what it can ask of the worker that runs it."""

import asyncio
import pickle
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import Any

from stakes.errors import StakesError
from stakes.text import phrase

_version = cache(version)


class ClusterError(StakesError):
    """The cluster did not run the work, which says nothing of the work itself."""


class _Call:
    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return _perform, self._arguments


def pack(function: Callable[..., object], *arguments: object) -> bytes:
    """Bytes for which `pickle.loads` makes the call, so that the scheduler needs no Stakes."""
    return pickle.dumps(_Call(_version("stakes"), pickle.dumps((function, arguments))))


async def aside(packed: bytes) -> object:
    """Make the call at once, however busy the worker's own threads are."""
    return await asyncio.to_thread(pickle.loads, packed)


def _perform(wanted: str, call: bytes) -> object:
    # Checked for each task, as a worker may join after the others were vetted.
    if (own := _version("stakes")) != wanted:
        raise StakesError(
            phrase("A worker has Stakes {own}, and this run has {wanted}.", own=own, wanted=wanted)
        )
    function, arguments = pickle.loads(call)
    return function(*arguments)


def worker_threads() -> int:
    from distributed import get_worker

    return get_worker().state.nthreads


def cancelled() -> bool:
    """Whether the driver has given up the running task, or has gone. Dask cannot stop a thread."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    return task is None or task.state == "cancelled"

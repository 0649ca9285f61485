"""Running code that a model wrote, where it can do no harm. Suites call `check` and `submit`."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from stakes import cluster
from stakes.cluster import processes, tasks
from stakes.errors import InputError, StakesError
from stakes.grading.sandbox.execution import INTERRUPTED, execute
from stakes.grading.sandbox.jobs import Job, Result, SandboxError, SandboxOptions, source_of

__all__ = ["SandboxOptions", "abandon", "check", "source_of", "submit"]

_NOTHING = "def main(arguments, tell): pass"
_working: set[tuple[object, ...]] = set()
_submitted: set[Callable[[], object]] = set()  # what abandons each job


async def submit(job: Job) -> Result:
    """Run a job once a core is free, here or on the cluster. Every job passes through here."""
    if workers := cluster.current():
        sent = workers.submit(execute, job, tasks.cancelled)
        end: Callable[[], object] = sent.cancel
    else:
        abandoned = threading.Event()
        sent, end = _pool().submit(execute, job, abandoned.is_set), abandoned.set
    done = asyncio.wrap_future(sent)
    _submitted.add(end)
    try:
        await asyncio.wait([done])
        if done.cancelled():
            raise SandboxError(INTERRUPTED)
        return done.result()
    except StakesError as error:
        raise SandboxError(error.wording) from None
    finally:
        done.cancel()
        end()
        _submitted.discard(end)


def abandon() -> None:
    """End every job that is running or queued, as after Ctrl-C. Each raises SandboxError."""
    for end in list(_submitted):
        end()


def check(options: SandboxOptions) -> None:
    """Raise InputError unless code can be run as these options ask. Call it before any call."""
    job, workers = options.job(_NOTHING, {}), cluster.current()
    setup = job.python, job.unconfined, workers or os.environ.get("PATH")
    if setup not in _working:
        try:
            if workers:
                workers.on_each(execute, job).result()
            else:
                execute(job)
        except StakesError as error:
            raise InputError(error.wording) from None
        _working.add(setup)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(processes.cores(), thread_name_prefix="sandbox")

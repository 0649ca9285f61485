"""A child process for the heavy work.

Native code cannot be interrupted in a thread, but a process can be ended at once, and gives its
memory back.
"""

import asyncio
import os
import warnings
from collections.abc import Callable
from typing import TypeVar

from stakes.cluster.processes import Child, ChildEndedError, Parent
from stakes.errors import InputError, StakesError, input_error
from stakes.models.local.cache import ModelCard, ModelSource
from stakes.models.local.progress import ProgressStep, Report
from stakes.text import Text, phrase

T = TypeVar("T")

_ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "critical",
    # BLAS threads spin while they wait, which is ruinous on a busy machine: we bring our own.
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # So do CTranslate2's: with the cores taken, a batch cost eight times the processor time.
    "OMP_WAIT_POLICY": "PASSIVE",
    # Has glibc reuse the memory of temporary arrays, rather than map it afresh for each.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}


class WorkerError(StakesError):
    """The process died, or its work raised an error that has no words for the user."""


class ModelProcess:
    """Runs one function at a time. The process starts when it is needed, and again if it died."""

    def __init__(self, threads: int | None = None) -> None:
        self._variables = _ENVIRONMENT | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
        self._child: Child | None = None

    async def call(
        self, function: Callable[..., T], *arguments: object, report: Report | None = None
    ) -> T:
        """If `report` is given, the function gets one too, as its last argument."""
        child = self._child = self._child or Child(__name__, os.environ | self._variables)
        try:
            await asyncio.to_thread(child.send, (function, arguments, bool(report)))
            while isinstance(answer := await asyncio.to_thread(child.receive), ProgressStep):
                if report:
                    report(answer)
        except ChildEndedError:
            self.stop()
            status = child.process.returncode
            cause = phrase(
                "its process ended with status {status}, perhaps for lack of memory", status=status
            )
            raise _failure(cause) from None
        except BaseException:
            self.stop()
            raise
        if isinstance(answer, Exception):
            raise answer
        result: T = answer
        return result

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.stop()


def _failure(cause: Text) -> WorkerError:
    return WorkerError(phrase("the embedded model failed: {cause}", cause=cause))


async def prepare_apart(source: ModelSource, report: Report) -> ModelCard:
    from stakes.models.local.prepare import prepare

    return await apart(prepare, source, report)


async def apart(prepare: Callable[..., T], source: ModelSource, report: Report) -> T:
    """Download and convert in a process that then ends, and so gives back the memory."""
    process = ModelProcess()
    try:
        return await process.call(prepare, source, report=report)
    except WorkerError as error:
        raise input_error(
            "Could not prepare {name}: {error}.", name=source.name, error=error
        ) from None
    finally:
        process.stop()


def serve(parent: Parent) -> None:
    warnings.simplefilter("ignore")
    while True:
        function, arguments, reports = parent.receive()
        try:
            parent.send(function(*arguments, parent.send) if reports else function(*arguments))
        except InputError as error:
            parent.send(error)
        except Exception as error:
            parent.send(_failure(" ".join(f"{type(error).__name__}: {error}".split())))

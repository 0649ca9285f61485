"""`--cluster local`: a scheduler and workers on this machine, which end when we do.

Dask's LocalCluster would import the user's script again, hand our keys to its workers, share our
Ctrl-C, and let every user of the machine run code as us.
"""

import asyncio
import contextlib
import logging
import math
import os
import re
import tempfile
from collections.abc import Iterator
from typing import Any

import dask.config
import distributed
import psutil  # type: ignore[import-untyped]
from dask.system import CPU_COUNT

from stakes.cluster.processes import MOST_THREADS, Child, ChildEndedError, Parent
from stakes.errors import input_error
from stakes.text import Text, phrase

_Dask: Any = distributed  # it has few type hints
_LOOPBACK = {"host": "127.0.0.1", "protocol": "tls", "dashboard_address": "127.0.0.1:0"}
# What it takes to find Python, libraries, programs and the cache of models.
_VARIABLE = re.compile(
    r"PATH(EXT)?|HOME|LANG|LC_ALL|LC_CTYPE|TMP(DIR)?|TEMP|PYTHON[A-Z8]+|(DY)?LD_LIBRARY_PATH"
    r"|STAKES_CACHE|XDG_CACHE_HOME|SYSTEMROOT|USERPROFILE|USERNAME|(LOCAL)?APPDATA"
)


def shares(cores: int) -> list[int]:
    """The threads of each worker. Few workers, as each holds its own copy of a model."""
    workers = min(cores, max(2, math.ceil(cores / MOST_THREADS)))
    return [len(range(worker, cores, workers)) for worker in range(workers)]


@contextlib.contextmanager
def cluster() -> Iterator[tuple[str, object]]:
    """The scheduler's address, and the certificate that alone opens it."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="stakes-", ignore_cleanup_errors=True)
        )
        threads = shares(CPU_COUNT)
        scheduler, *workers = (_start(stack) for _ in range(1 + len(threads)))
        security = _Dask.Security.temporary()
        scheduler.send((folder, security, "", 0))
        address = _address_of(scheduler)
        for worker, share in zip(workers, threads, strict=True):
            worker.send((folder, security, address, share))
        for worker in workers:
            _address_of(worker)
        yield address, security


def _start(stack: contextlib.ExitStack) -> Child:
    child = Child(__name__, {k: v for k, v in os.environ.items() if _VARIABLE.fullmatch(k)})
    stack.callback(child.stop, grace=5)
    return child


def _address_of(child: Child) -> str:
    said: Text = phrase("a process of it ended")
    with contextlib.suppress(ChildEndedError):
        if (said := str(child.receive())).startswith("tls://"):
            return said
    raise input_error("The local cluster did not start: {cause}.", cause=said)


def serve(parent: Parent) -> None:
    """Be the scheduler or a worker."""
    parent.clean_up = _kill_children
    logging.disable()
    try:
        asyncio.run(_serve(parent, *parent.receive()))
    except Exception as error:
        parent.send(ascii(error.__cause__ or error))


async def _serve(
    parent: Parent, folder: str, security: object, scheduler: str, threads: int
) -> None:
    pages: dict[str, object] = {f"distributed.{n}.http.routes": [] for n in ("scheduler", "worker")}
    dask.config.set({"temporary-directory": folder, **pages})
    common = {"security": security, "dashboard": False, **_LOOPBACK}
    if scheduler:
        node = _Dask.Worker(scheduler, nthreads=threads, memory_limit=0, death_timeout=60, **common)
    else:
        node = _Dask.Scheduler(port=0, **common)
    await node
    parent.send(node.address)
    await node.finished()


def _kill_children() -> None:
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()

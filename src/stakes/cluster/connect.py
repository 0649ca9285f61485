"""Reaching a scheduler, and vetting its workers before any call is made."""

import asyncio
import contextlib
import logging
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

import distributed

from stakes.cluster import local
from stakes.cluster.driver import Cluster, close, in_words, result
from stakes.cluster.processes import LOCAL
from stakes.errors import InputError, input_error
from stakes.text import Text, joined, phrase, plural

WAIT = 10.0  # seconds for the scheduler to answer
WAIT_FOR_WORKER = 10.0
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:.]+\]):(?P<port>\d{1,5})", re.ASCII)
_Dask: Any = distributed  # it has few type hints


@contextlib.contextmanager
def connected(address: str, notify: Callable[[Text], None]) -> Iterator[Cluster]:
    with contextlib.ExitStack() as stack:
        stack.enter_context(_quietly())
        security = None
        if address == LOCAL:
            address, security = stack.enter_context(local.cluster())
        elif not (match := _ADDRESS.fullmatch(address)) or int(match["port"]) > 65535:
            raise input_error(
                "--cluster takes `local`, or a scheduler's address such as tls://HOST:8786 or"
                " tcp://HOST:8786."
            )
        loop = stack.enter_context(_loop_apart())
        cluster = result(asyncio.run_coroutine_threadsafe(_join(address, security, notify), loop))
        stack.callback(lambda: result(asyncio.run_coroutine_threadsafe(cluster.close(), loop)))
        notify(
            plural(
                "The sandbox and the embedded model run on {n:,} worker (threads: {threads:,}).",
                "The sandbox and the embedded model run on {n:,} workers (threads: {threads:,}).",
                len(cluster.workers),
                threads=sum(cluster.workers.values()),
            )
        )
        yield cluster


async def _join(address: str, security: object, notify: Callable[[Text], None]) -> Cluster:
    client = _client(address, security)
    try:
        await _reach(client, address)
        return Cluster(client, await _vetted(client, address), notify)
    except BaseException:
        await close(client)
        raise


def _client(address: str, security: Any) -> Any:
    try:
        security = security or _Dask.Security()
        arguments = security.get_connection_args("client")
    except (OSError, ValueError) as error:
        raise input_error(
            "The certificates in Dask's TLS settings cannot be read ({cause}).",
            cause=in_words(error),
        ) from None
    if address.startswith("tls://") and not arguments["ssl_context"]:
        raise input_error(
            "{address} needs certificates: set DASK_DISTRIBUTED__COMM__TLS__CA_FILE and the"
            " others that docs/cluster.md names.",
            address=address,
        )
    return _Dask.Client(
        address, security=security, timeout=WAIT, asynchronous=True, set_as_default=False
    )


async def _reach(client: Any, address: str) -> None:
    try:
        # Dask's own limit leaves out the handshake, which another kind of server never ends.
        async with asyncio.timeout(WAIT + 1):
            await client
    except Exception as error:
        problem = phrase(
            "Cannot reach a Dask scheduler at {address} ({cause}).",
            address=address,
            cause=in_words(error.__cause__ or error),
        )
        advice = phrase("Check that it runs there, and does not need tls://.")
        if address.startswith("tls://"):
            advice = phrase("Check that it runs there, and trusts your certificate.")
        raise InputError(joined([problem, advice])) from None


async def _vetted(client: Any, address: str) -> dict[str, int]:
    try:
        async with asyncio.timeout(6 * WAIT):
            workers = await _workers(client, address)
            for package in ("distributed", "stakes"):
                await _require_same(client, package)
    except InputError:
        raise
    except Exception as error:
        raise input_error(
            "The workers at {address} do not answer ({cause}): see their logs.",
            address=address,
            cause=in_words(error),
        ) from None
    return workers


async def _workers(client: Any, address: str) -> dict[str, int]:
    for _ in range(round(WAIT_FOR_WORKER * 10)):
        if workers := await client.nthreads():
            return dict(workers)
        await asyncio.sleep(0.1)
    raise input_error(
        "The scheduler has no workers. Start some with: dask worker {url}", url=address
    )


async def _require_same(client: Any, package: str) -> None:
    ours = version(package)
    for worker, theirs in sorted((await client.run(version, package, on_error="return")).items()):
        if isinstance(theirs, OSError):  # it has just died, or is out of the scheduler's reach
            raise theirs
        if theirs != ours:
            missing = phrase("no {package}", package=package)
            has = f"{package} {theirs}" if isinstance(theirs, str) else missing
            raise input_error(
                "The worker {worker} has {has}, and this machine has {ours}: install the same"
                " version there, and start the worker again.",
                worker=worker,
                has=has,
                ours=ours,
            )


@contextlib.contextmanager
def _loop_apart() -> Iterator[asyncio.AbstractEventLoop]:
    loop, ended = asyncio.new_event_loop(), asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(ended.wait())

    # What Dask leaves unfinished after a fault is no news to the user.
    loop.set_exception_handler(lambda loop, context: None)
    thread = threading.Thread(target=serve, name="stakes-cluster", daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(ended.set)
        thread.join(5)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs tracebacks for faults that we put into one line."""
    with contextlib.ExitStack() as stack:
        for name in ("distributed", "distributed.client", "tornado.application", "tornado.general"):
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", module="distributed")
        yield

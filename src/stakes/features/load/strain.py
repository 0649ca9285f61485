"""Whether our own process kept up, without which its times are not the endpoint's."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_TICK = 0.01
_MANY_FILES = 65_536, 10_240  # the second is all that some versions of macOS allow


@dataclass
class Strain:
    cpu: float = 0.0  # the share of one core that the event loop used
    lag: float = 0.0  # seconds; the loop was further behind for a tenth of the time


@contextlib.contextmanager
def watching() -> Iterator[Strain]:
    """Watch the running loop. The figures are there once the block has ended."""
    loop, strain, lags = asyncio.get_running_loop(), Strain(), []
    began, used = time.perf_counter(), time.thread_time()
    due = began + _TICK
    timer: asyncio.TimerHandle

    def tick() -> None:
        nonlocal timer, due
        now = time.perf_counter()
        lags.append(max(0.0, now - due))
        timer, due = loop.call_later(_TICK, tick), now + _TICK

    timer = loop.call_later(_TICK, tick)
    try:
        yield strain
    finally:
        tick()
        timer.cancel()
        strain.cpu = min(1.0, (time.thread_time() - used) / (time.perf_counter() - began))
        # By time and not by ticks, as one long stall is a single tick.
        ordered = np.sort(lags)
        elapsed = np.cumsum(ordered + _TICK)
        strain.lag = float(ordered[np.searchsorted(elapsed, 0.9 * elapsed[-1])])


def allow_many_connections() -> None:
    """Each stream is an open file, and a shell often allows only 256 or 1,024."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for many in _MANY_FILES:
        wanted = many if hard == resource.RLIM_INFINITY else min(many, hard)
        with contextlib.suppress(ValueError, OSError):
            if 0 <= soft < wanted:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            return

"""The engine's event loops. They are its own, so that it also works inside a notebook's."""

import asyncio
import concurrent.futures
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Self, TypeVar

T = TypeVar("T")

# A busy thread keeps the interpreter for this long whenever the timing loop reads a socket.
# Python's own 5 ms would add up to whole seconds over a burst of replies.
_SWITCH_INTERVAL = 0.0001
_SECONDS_TO_END = 5


def run_apart(work: Coroutine[Any, Any, T], on_interrupt: Callable[[], None] | None = None) -> T:
    """Wait for the work. Each Ctrl-C calls `on_interrupt` on the loop, which should wind it up."""
    loop = asyncio.new_event_loop()
    result: concurrent.futures.Future[T] = concurrent.futures.Future()

    def serve() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                value = runner.run(work)
        except BaseException as error:
            result.set_exception(error)
        else:
            result.set_result(value)

    threading.Thread(target=serve, name="stakes", daemon=True).start()
    while not result.done():
        try:
            # Short waits, because on Windows a long one cannot be interrupted.
            concurrent.futures.wait([result], timeout=0.2)
        except KeyboardInterrupt:
            if on_interrupt is None or loop.is_closed():
                raise
            loop.call_soon_threadsafe(on_interrupt)
    return result.result()


class TimingLoop:
    """A second loop, on its own thread, that does nothing but wait for models.

    Playing, grading and storing happen on the first, so they cannot add to a call's latency.
    """

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._ended = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="stakes-calls", daemon=True)
        self._switch_interval = sys.getswitchinterval()

    def __enter__(self) -> Self:
        sys.setswitchinterval(min(self._switch_interval, _SWITCH_INTERVAL))
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._ended.set)
        self._thread.join(_SECONDS_TO_END)  # a user's async function may be blocking it
        sys.setswitchinterval(self._switch_interval)

    def run(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._ended.wait())

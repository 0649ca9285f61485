"""Event loops of our own, so that a run also works inside a notebook's."""

import asyncio
import concurrent.futures
import contextlib
import sys
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any, Self, TypeVar

T = TypeVar("T")

# A busy thread keeps the interpreter for this long whenever the timing loop reads a socket.
# Python's own 5 ms would add up to whole seconds over a burst of replies.
_SWITCH_INTERVAL = 0.0001
_SECONDS_TO_END = 5
# Switching so often costs CPU, so it begins with one slow grade, and ends after many quick ones.
_SLOW_GRADE, _QUICK_GRADES = 0.004, 50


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


class _Inbox:
    """Callbacks for a loop on another thread. Waking it is costly, so a burst wakes it once."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._waiting: deque[Callable[[], object]] = deque()
        self._is_woken = False

    def post(self, callback: Callable[[], object]) -> None:
        self._waiting.append(callback)
        if not self._is_woken:
            self._is_woken = True
            with contextlib.suppress(RuntimeError):  # the loop has closed, so nobody is waiting
                self._loop.call_soon_threadsafe(self._run_waiting)

    def _run_waiting(self) -> None:
        self._is_woken = False
        while self._waiting:
            self._waiting.popleft()()


class TimingLoop:
    """A second loop, on its own thread, that does nothing but wait for models.

    Playing, grading and storing happen on the first, so they cannot add to a call's latency.
    """

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._inbox = _Inbox(self._loop)
        self._outbox: _Inbox | None = None
        self._ended = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="stakes-calls", daemon=True)
        self._switch_interval = sys.getswitchinterval()
        self._quick_grades = 0

    def __enter__(self) -> Self:
        sys.setswitchinterval(_SWITCH_INTERVAL)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._ended.set)
        self._thread.join(_SECONDS_TO_END)
        sys.setswitchinterval(self._switch_interval)

    def note_grading(self, cpu_seconds: float) -> None:
        """How long a grade took, which decides how soon this loop may interrupt the next."""
        self._quick_grades = 0 if cpu_seconds > _SLOW_GRADE else self._quick_grades + 1
        is_quick = self._quick_grades >= _QUICK_GRADES
        sys.setswitchinterval(self._switch_interval if is_quick else _SWITCH_INTERVAL)

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Do the work on this loop, and wait for it on the caller's."""
        caller = asyncio.get_running_loop()
        back = self._outbox = self._outbox or _Inbox(caller)
        ended: asyncio.Future[None] = caller.create_future()
        tasks: list[asyncio.Task[T]] = []

        def start() -> None:
            tasks.append(self._loop.create_task(work))
            tasks[0].add_done_callback(lambda _: back.post(end))

        def end() -> None:
            if not ended.cancelled():
                ended.set_result(None)

        self._inbox.post(start)
        try:
            await ended
        except asyncio.CancelledError:
            self._inbox.post(lambda: tasks[0].cancel())
            raise
        return tasks[0].result()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._ended.wait())

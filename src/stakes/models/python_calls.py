"""Calling a user's function on threads that it may block without harm to the run."""

import asyncio
import contextlib
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from time import perf_counter
from typing import Any

# A step of a coroutine that takes longer than this, in seconds, is blocking its loop.
_BLOCKING = 0.02
_owner: contextvars.ContextVar["Attempt | None"] = contextvars.ContextVar("attempt", default=None)


class FunctionError(Exception):
    """Carries what the function raised, which may be SystemExit or StopIteration."""


class Attempt:
    """One call. Its time leaves out what it spent behind others that blocked their loop."""

    def __init__(self, timeout: float) -> None:
        self.outcome: Future[Any] = Future()  # pending for as long as the user's code runs
        self.stepped = self._began = perf_counter()
        self.held_up = 0.0
        self.latency = 0.0
        self._timeout = timeout

    async def run(self, call: Callable[[], Any], *, is_async: bool) -> Any:
        """Raises FunctionError, or TimeoutError, after which the function may still be running."""
        if is_async:
            return await self._on_loop(call)
        work = contextvars.copy_context().run
        threading.Thread(
            target=work, args=(self._call, call), name="stakes-bot", daemon=True
        ).start()
        async with asyncio.timeout(self._timeout):
            result = await asyncio.wrap_future(self.outcome)
        return await self._on_loop(lambda: result) if inspect.isawaitable(result) else result

    def _elapsed(self) -> float:
        return perf_counter() - self._began - self.held_up

    def _call(self, call: Callable[[], Any]) -> None:
        if self.outcome.set_running_or_notify_cancel():
            try:
                self._end(call())
            except BaseException as error:
                self.outcome.set_exception(FunctionError(error))

    async def _await(self, call: Callable[[], Awaitable[Any]], outcome: Future[Any]) -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                self._end(await call())
            except BaseException as error:
                outcome.set_exception(FunctionError(error))

    def _end(self, result: Any) -> None:
        self.latency = self._elapsed()
        self.outcome.set_result(result)

    async def _on_loop(self, call: Callable[[], Awaitable[Any]]) -> Any:
        loop = _SharedLoop.current()
        outcome = self.outcome = Future[Any]()
        context = contextvars.copy_context()
        context.run(_owner.set, self)
        task = context.run(asyncio.run_coroutine_threadsafe, self._await(call, outcome), loop.loop)
        woken = asyncio.Event()
        wake = _waker(woken)
        outcome.add_done_callback(wake)
        loop.waiting.add(wake)
        try:
            while not (outcome.done() or loop.is_stuck):
                if (left := self._timeout - self._elapsed() + loop.delay_of(self)) <= 0:
                    raise TimeoutError
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), max(left, _BLOCKING))
        finally:
            loop.waiting.discard(wake)
            if not outcome.done():
                outcome.cancel()
                task.cancel()
                loop.leave(self)
        if outcome.cancelled():  # it had not begun when another call stuck the loop
            self.held_up += loop.delay_of(self)
            self.stepped = perf_counter()
            return await self._on_loop(call)
        if not outcome.done():
            raise TimeoutError
        return outcome.result()


def _waker(event: asyncio.Event) -> Callable[[object], None]:
    caller = asyncio.get_running_loop()

    def wake(_: object) -> None:
        with contextlib.suppress(RuntimeError):  # the run has ended
            caller.call_soon_threadsafe(event.set)

    return wake


class _SharedLoop:
    """One for all async functions, as they may share a client or a lock. It times each step."""

    _current: "_SharedLoop | None" = None

    @classmethod
    def current(cls) -> "_SharedLoop":
        if cls._current is None or cls._current.is_stuck:
            cls._current = cls()
        return cls._current

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self.is_stuck = False
        self.waiting: set[Callable[[object], None]] = set()
        self._step: tuple[Attempt | None, float] | None = None  # whose it is, and when it began
        self._blocked = 0.0, 0.0  # from when to when blocking steps last followed one another
        schedule = self.loop.call_soon

        def call_soon(callback: Callable[..., object], *args: object, context: Any = None) -> Any:
            return schedule(self._timed, callback, args, context=context)

        self.loop.call_soon = call_soon  # type: ignore[method-assign]
        threading.Thread(target=self._serve, name="stakes-bot", daemon=True).start()

    def delay_of(self, attempt: Attempt) -> float:
        """How long the loop has now been blocked by others, since that attempt's last step."""
        now, (since, until), step = perf_counter(), self._blocked, self._step
        if step and step[0] is attempt:
            return 0.0
        began = step[1] if step else now
        since = since if began - until < _BLOCKING else began
        return max(0.0, now - max(since, attempt.stepped))

    def leave(self, attempt: Attempt) -> None:
        """If the attempt is blocking the loop, it may do so for ever: later ones get a new loop."""
        if (step := self._step) and step[0] is attempt and perf_counter() - step[1] > _BLOCKING:
            self.is_stuck = True
            self.loop.call_soon_threadsafe(self.loop.stop)
            for wake in list(self.waiting):
                wake(None)

    def _timed(self, callback: Callable[..., object], args: tuple[object, ...]) -> None:
        if attempt := _owner.get():
            attempt.held_up += self.delay_of(attempt)
        began = perf_counter()
        self._step = attempt, began
        try:
            callback(*args)
        finally:
            ended, (since, until) = perf_counter(), self._blocked
            if ended - began > _BLOCKING:
                self._blocked = since if began - until < _BLOCKING else began, ended
            if attempt:
                attempt.stepped = ended
            self._step = None

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.get_loop()  # so that the runner cancels what is left, and closes it
            while not self.is_stuck:
                with contextlib.suppress(
                    KeyboardInterrupt, SystemExit
                ):  # from a task of the user's
                    self.loop.run_forever()

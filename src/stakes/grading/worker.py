"""A function that runs in a process of its own, so that it can be stopped.

Python cannot interrupt a thread that is matching a pattern or expanding a power.
"""

import atexit
import contextlib
import faulthandler
import importlib
import os
import sys
import threading
from collections import defaultdict
from typing import Any

from stakes.cluster.processes import Child, ChildEndedError, Parent
from stakes.errors import UngradedError
from stakes.text import Text, phrase

_SECONDS_TO_START = 120
_MEMORY = 2 << 30


class UnfinishedError(UngradedError):
    """The function ran out of time, or its process died."""


class Worker:
    """Calls `module.answer` in one process: started on first use, and again after it was killed.

    Threads take turns.
    """

    def __init__(self, title: Text, module: str) -> None:
        self._title, self._module = title, module
        # By process id, as a forked child must not share its parent's.
        self._locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
        self._children: dict[int, Child] = {}
        atexit.register(self.stop)

    def ask(self, *arguments: Any, seconds: float) -> Any:
        """Raises UnfinishedError, or UngradedError if the process cannot start."""
        with self._locks[os.getpid()]:
            try:
                return _exchange(self._running(), (seconds, arguments), seconds)
            except BaseException:
                # An answer that is still to come must not be taken for the next one's.
                self.stop()
                raise

    def stop(self) -> None:
        if child := self._children.pop(os.getpid(), None):
            child.stop()

    def _running(self) -> Child:
        child = self._children.get(os.getpid())
        if child and child.process.poll() is None:
            return child
        self.stop()
        try:
            child = self._children[os.getpid()] = Child(__name__, quiet=True)
            failure = _exchange(child, self._module, _SECONDS_TO_START)
        except (OSError, TypeError, UnfinishedError) as error:
            failure = str(error) or phrase("it stopped")
        if failure:
            raise UngradedError(
                phrase("{checker} could not start: {cause}", checker=self._title, cause=failure)
            )
        return self._children[os.getpid()]


def _exchange(child: Child, message: object, seconds: float) -> Any:
    deadline = threading.Timer(seconds, child.process.kill)
    deadline.daemon = True
    deadline.start()
    try:
        child.send(message)
        return child.receive()
    except ChildEndedError:
        raise UnfinishedError from None
    finally:
        deadline.cancel()


def serve(parent: Parent) -> None:
    try:
        answer = importlib.import_module(parent.receive()).answer
    except Exception as error:
        parent.send(ascii(error))
        return
    _limit_memory()
    parent.send(None)
    while True:
        seconds, arguments = parent.receive()
        # The caller kills a slow worker. This ends one whose caller has itself been killed.
        faulthandler.dump_traceback_later(2 * seconds, exit=True)
        parent.send(answer(*arguments))
        faulthandler.cancel_dump_traceback_later()


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))

"""This machine's cores, and child processes of our own to use them.

Unlike `multiprocessing`, a child does not import the user's script again.
"""

import contextlib
import importlib
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any

LOCAL = "local"  # the address of a cluster on this machine
MOST_THREADS = 8  # the embedded model gains nothing from more

# The caller's folders come last, so that a user's own `random.py` cannot shadow a library.
_PROGRAM = f"import sys; sys.path += sys.argv[2:]; import {__name__} as it; it._serve(sys.argv[1])"


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return usable or 1


class ChildEndedError(Exception):
    """The child process died, or was killed."""


class Child:
    """A process that runs the module's `serve(parent)`, in a group that Ctrl-C does not reach."""

    def __init__(
        self, module: str, environment: Mapping[str, str] | None = None, *, quiet: bool = False
    ) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, module, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
            env=environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def send(self, message: object) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError):  # its death shows when its answer is read
            self.process.stdin.write(pickle.dumps(message))
            self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        try:
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise ChildEndedError from None

    def stop(self, grace: float = 0) -> None:
        """It has `grace` seconds to end by itself."""
        if grace:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.communicate(timeout=grace)  # closes its input
        self.process.kill()
        with contextlib.suppress(OSError), self.process:  # closes the pipes, and waits
            pass


class Parent:
    """The other end, as a child sees it. The child ends when its parent does, however that is."""

    def __init__(self) -> None:
        self.clean_up: Callable[[], None] = lambda: None
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a library's print must not reach the pipe

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):
            self._pipe.write(pickle.dumps(message))
            self._pipe.flush()

    def receive(self) -> Any:
        return self._messages.get()

    def _listen(self) -> None:
        try:
            # Not `sys.stdin`, whose lock would be held here while the interpreter shuts down.
            with os.fdopen(os.dup(0), "rb") as pipe:
                while True:
                    self._messages.put(pickle.load(pipe))
        finally:
            self._exit()

    def _exit(self) -> None:
        try:
            self.clean_up()
        finally:
            os._exit(0)


def _serve(module: str) -> None:
    parent = Parent()
    serve = importlib.import_module(module).serve
    threading.Thread(target=parent._listen, daemon=True).start()
    serve(parent)
    parent._exit()

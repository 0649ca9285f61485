"""A function that runs in a process of its own, so that it can be stopped.

Python cannot interrupt a thread that is matching a pattern or expanding a power.
"""

import atexit
import contextlib
import faulthandler
import importlib
import json
import os
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from typing import Any

from stakes.errors import UngradedError

_SECONDS_TO_START = 120
_MEMORY = 2 << 30
# The caller's folders come last, so that a user's own `random.py` cannot shadow a library.
_PROGRAM = f"import sys; sys.path += sys.argv[2:]; import {__name__} as it; it.serve(sys.argv[1])"


class UnfinishedError(UngradedError):
    """The function ran out of time, or its process died."""


class Worker:
    """Calls `module.answer` in one process: started on first use, and again after it was killed.

    Threads take turns. Arguments and answers travel as JSON.
    """

    def __init__(self, title: str, module: str) -> None:
        self._title, self._module = title, module
        # By process id, as a forked child must not share its parent's.
        self._locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        atexit.register(self.stop)

    def ask(self, *arguments: Any, seconds: float) -> Any:
        """Raises UnfinishedError, or UngradedError if the process cannot start."""
        request = json.dumps([seconds, *arguments]).encode() + b"\n"
        with self._locks[os.getpid()]:
            try:
                if line := _exchange(self._running(), request, seconds):
                    return json.loads(line)
                raise UnfinishedError
            except BaseException:
                # An answer that is still to come must not be taken for the next one's.
                self.stop()
                raise

    def stop(self) -> None:
        if process := self._processes.pop(os.getpid(), None):
            process.kill()
            with contextlib.suppress(OSError), process:  # closes the pipes, and waits
                pass

    def _running(self) -> subprocess.Popen[bytes]:
        process = self._processes.get(os.getpid())
        if process and process.poll() is None:
            return process
        self.stop()
        try:
            process = self._processes[os.getpid()] = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM, self._module, *filter(None, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        except (OSError, TypeError) as error:
            raise UngradedError(f"{self._title} could not start: {error}") from error
        greeting = _exchange(process, b"", _SECONDS_TO_START).decode(errors="replace").strip()
        if greeting != "ready":
            raise UngradedError(f"{self._title} could not start: {greeting or 'it stopped'}")
        return process


def _exchange(process: subprocess.Popen[bytes], request: bytes, seconds: float) -> bytes:
    """The process's next line; empty if it died or ran out of time."""
    assert process.stdin is not None
    assert process.stdout is not None
    deadline = threading.Timer(seconds, process.kill)
    deadline.daemon = True
    deadline.start()
    try:
        process.stdin.write(request)
        process.stdin.flush()
        line: bytes = process.stdout.readline()
    except OSError:
        return b""
    finally:
        deadline.cancel()
    return line if line.endswith(b"\n") else b""


def serve(module: str) -> None:
    """The other process: a line in, a line out, until its input closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the caller to act on
    answers, sys.stdout = sys.stdout, sys.stderr  # a library's print must not pass for an answer
    try:
        answer = importlib.import_module(module).answer
    except Exception as error:
        print(ascii(error), file=answers, flush=True)
        return
    _limit_memory()
    print("ready", file=answers, flush=True)
    for line in sys.stdin:
        seconds, *arguments = json.loads(line)
        # The caller kills a slow worker. This ends one whose caller has itself been killed.
        faulthandler.dump_traceback_later(2 * seconds, exit=True)
        print(json.dumps(answer(*arguments)), file=answers, flush=True)
        faulthandler.cancel_dump_traceback_later()


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))

"""Running one job to its end, or to one of its limits."""

import json
import marshal
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, Any

from msgspec.structs import asdict

from stakes.grading.sandbox import bubblewrap, interpreter, watch
from stakes.grading.sandbox.interpreter import Interpreter
from stakes.grading.sandbox.jobs import Job, Limit, Result, SandboxError, source_of
from stakes.text import Text, joined, phrase

INTERRUPTED = phrase("Its tests were interrupted.")

_GLANCE = 0.05  # seconds between looks at a running job
_STARTUP = 60  # seconds in which the interpreter must come up; the job's own time starts then
_MOST_STRETCH = 4  # of the time limit, on a machine whose cores are busy
_OUTPUT_KEPT = 2000


def execute(job: Job, abandoned: Callable[[], bool] = lambda: False) -> Result:
    """Raises SandboxError if the job could not begin, or was abandoned."""
    python, token = interpreter.find(job.python), secrets.token_hex(16)
    try:
        with ExitStack() as stack:
            order = marshal.dumps(asdict(job) | {"token": token}, 4)
            given, channel, output = (_file(stack, content) for content in (order, b"", b""))
            process = _start(stack, job, python, (given, channel, output))
            try:
                stopped = _wait(job, process, channel, output, abandoned)
            finally:
                _kill(process)
            lines = _end_of(channel, job.output).splitlines()
            printed = _end_of(output, _OUTPUT_KEPT).strip()
    except OSError as error:
        why = phrase("The sandbox could not be set up: {error}.", error=error)
        raise SandboxError(why) from None
    messages = [line.removeprefix(token) for line in lines if line.startswith(token)]
    if not messages:
        raise SandboxError(_why_not_started(job, python, printed))
    told: dict[str, Any] = {}
    for message in messages:
        with suppress(ValueError):  # cut short by a kill
            told |= json.loads(message)
    return Result(told, stopped, printed)


def _start(
    stack: ExitStack, job: Job, python: Interpreter, streams: tuple[IO[bytes], ...]
) -> subprocess.Popen[bytes]:
    command = [str(python.executable), "-u", "-c", source_of(__package__, "launcher.py")]
    made_up: dict[str, int] = {}
    if job.unconfined:
        home = folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="stakes-", ignore_cleanup_errors=True)
        )
        path = os.environ.get("PATH", os.defpath)
    else:
        made_up = {
            name: _file(stack, text.encode()).fileno() for name, text in bubblewrap.MADE_UP.items()
        }
        command = [*bubblewrap.command(job, python, made_up), *command]
        home, folder, path = bubblewrap.HOME, "/", bubblewrap.PATH
    return subprocess.Popen(
        command,
        stdin=streams[0],
        stdout=streams[1],
        stderr=streams[2],
        cwd=folder,
        env=_environment(python, home, path),
        pass_fds=tuple(made_up.values()),
        start_new_session=True,
    )


def _environment(python: Interpreter, home: str, path: str) -> dict[str, str]:
    needed = {"PYTHONUSERBASE": python.user_base, "SYSTEMROOT": os.environ.get("SYSTEMROOT", "")}
    return {
        "PATH": f"{python.executable.parent}{os.pathsep}{path}",
        "HOME": home,
        "TMPDIR": home,
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",  # so that the order of a set cannot change a grade
        "PYTHONDONTWRITEBYTECODE": "1",
        "MPLBACKEND": "agg",
        # Jobs already run one to a core.
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        **{name: value for name, value in needed.items() if value},
    }


def _wait(
    job: Job,
    process: subprocess.Popen[bytes],
    channel: IO[bytes],
    output: IO[bytes],
    abandoned: Callable[[], bool],
) -> Limit | None:
    start, queued, has_begun = time.monotonic(), 0.0, False
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GLANCE)
        if _size(channel) + _size(output) > job.output:
            return "output"
        if process.returncode is not None:
            # Nothing inside can signal bubblewrap, but a machine that is going down does.
            if process.returncode < 0 and not job.unconfined:
                raise SandboxError(phrase("The sandbox was killed from outside."))
            return None
        if abandoned():
            raise SandboxError(INTERRUPTED)
        if not has_begun and _size(channel):
            start, has_begun = time.monotonic(), True
        pids = watch.family(process.pid)
        if watch.holds_more_than(pids, job.megabytes):
            return "memory"
        # A busy machine is not the code's fault.
        queued = max(queued, watch.seconds_queued(pids))
        allowed = min(job.seconds + queued, job.seconds * _MOST_STRETCH)
        if time.monotonic() - start > (allowed if has_begun else _STARTUP):
            return "time"


def _kill(process: subprocess.Popen[bytes]) -> None:
    """In the sandbox, the end of bubblewrap is the end of every process in it."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _why_not_started(job: Job, python: Interpreter, printed: str) -> Text:
    cause = printed.splitlines()[-1].rstrip(".") if printed else phrase("it gave no reason")
    if job.unconfined:
        return phrase("{python} did not start: {cause}.", python=python.executable, cause=cause)
    why = phrase(
        "The sandbox did not start {python}: {cause}.", python=python.executable, cause=cause
    )
    return joined([why, bubblewrap.remedy(), bubblewrap.WAY_OUT])


def _file(stack: ExitStack, content: bytes) -> IO[bytes]:
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _end_of(file: IO[bytes], most: int) -> str:
    file.seek(max(0, _size(file) - most))
    return file.read(most).decode(errors="replace")

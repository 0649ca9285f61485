"""What goes into the sandbox and what comes out. Both are plain values that can be pickled."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from stakes.errors import UngradedError
from stakes.suite import Options, Scoring

Limit = Literal["time", "memory", "output"]
Seconds = Annotated[float, Meta(gt=0, le=86_400), Scoring]
Megabytes = Annotated[int, Meta(ge=64, le=1_048_576), Scoring]


class SandboxError(UngradedError):
    """The job never began, which is no fault of the code in it."""


class Job(Struct, frozen=True, kw_only=True):
    """Python source that defines `main(arguments, tell)`, to run in an empty folder.

    `arguments` may hold text, bytes, numbers, lists and dicts. `tell` sends a JSON object back.
    """

    script: str
    arguments: dict[str, Any] = {}
    python: str = ""  # by default, the interpreter of whoever executes the job
    unconfined: bool = False
    seconds: float = 10
    megabytes: int = 2048  # of memory, and as much again for files
    processes: int = 128  # threads count too
    output: int = 16 << 20  # bytes


class Result(Struct, frozen=True):
    told: dict[str, Any]  # all that the script passed to `tell`, merged
    stopped: Limit | None  # the limit at which it was killed
    output: str  # the end of what it printed


class SandboxOptions(Options, frozen=True, kw_only=True):
    python: Annotated[str | None, Scoring] = None  # an interpreter, or its environment's folder
    test_timeout: Seconds = 10
    test_memory: Megabytes = 2048
    unsafe_no_sandbox: Annotated[bool, Scoring] = False

    def job(self, script: str, arguments: dict[str, Any]) -> Job:
        return Job(
            script=script,
            arguments=arguments,
            python=self.python or "",
            unconfined=self.unsafe_no_sandbox,
            seconds=self.test_timeout,
            megabytes=self.test_memory,
        )

    def why(self, result: Result) -> str:
        """Why a job did not reach its end, in English, as it is stored with the grade."""
        return {
            "time": f"Stopped after {self.test_timeout:g} s (test_timeout)",
            "memory": f"Stopped at {self.test_memory:,} MB (test_memory)",
            "output": "Stopped for printing too much",
            None: "It ended before the tests had finished",
        }[result.stopped]


@cache
def source_of(package: str, file: str) -> str:
    """One of our scripts, which run in the user's interpreter and so cannot import Stakes."""
    return files(package).joinpath(file).read_text(encoding="utf-8")

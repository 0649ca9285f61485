"""Runs tools in processes of their own, checks their work, and keeps what each run took."""

import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from rig.endpoint import Endpoint
from rig.jobs import Job
from rig.tools import HERE, BenchmarkError, Tool

WARM_UP_ITEMS = 30
SCORE_TOLERANCE = 1e-4  # EvalScope rounds to four places
INHERITED = ("PATH", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "TMPDIR")
# Inspect has telemetry only through INSPECT_TELEMETRY, which is not inherited.
OFFLINE = {
    "DO_NOT_TRACK": "1",
    "HF_DATASETS_OFFLINE": "1",
    "HF_EVALUATE_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
    "TRANSFORMERS_OFFLINE": "1",
}

# A tool and its job. With no job, it prints its help.
Case = tuple[Tool, Job | None]


class Usage(NamedTuple):
    cpu: float
    wall: float
    peak: float


class Bench:
    def __init__(self, scratch: Path, cache: Path) -> None:
        self.runs: dict[Case, list[Usage]] = defaultdict(list)
        self._scratch = scratch
        self._warm: set[Case] = set()
        self._endpoint = Endpoint()
        origin = self._endpoint.origin
        # No key or setting of the user's gets through. As the proxy, the endpoint refuses and
        # notes whatever is meant for another host.
        self._environment = {
            **{name: os.environ[name] for name in INHERITED if name in os.environ},
            **OFFLINE,
            "HOME": str(scratch),
            "PYTHONPYCACHEPREFIX": str(cache / "bytecode"),
            "OPENAI_API_KEY": "none",
            "http_proxy": origin,
            "https_proxy": origin,
            "no_proxy": "127.0.0.1",
        }

    def measure(self, cases: Sequence[Case], repeats: int = 1) -> list[Usage]:
        """Each case's medians. They take turns, so that a slow spell falls on all alike."""
        for tool, job in cases:
            small = job and Job(job.suite, WARM_UP_ITEMS, job.long)
            if (tool, small) not in self._warm:
                self._run(tool, small)
                self._warm.add((tool, small))
        for repeat in range(repeats):
            for case in cases:
                if len(self.runs[case]) <= repeat:
                    self.runs[case].append(usage := self._run(*case))
                    print(f"{case[0]}, {label(case[1])}: {usage.cpu:.2f} s of CPU", file=sys.stderr)
        return [self.median(case) for case in cases]

    def median(self, case: Case) -> Usage:
        return Usage(*map(median, zip(*self.runs[case], strict=True)))

    def _run(self, tool: Tool, job: Job | None) -> Usage:
        with tempfile.TemporaryDirectory(dir=self._scratch) as name:
            folder = Path(name)
            url = self._endpoint.origin + (job.route if job else "")
            command = tool.prepare(job, folder, url) if job else [*tool.program(), "--help"]
            meter = [sys.executable, "-I", "-S", str(HERE / "meter.py"), "usage"]
            ended = self._execute(tool, [*meter, *command], folder)
            if fault := self._fault(tool, job, folder, ended.returncode):
                said = (ended.stdout[-2000:] + ended.stderr[-4000:]).decode(errors="replace")
                raise BenchmarkError(f"{said}\n{tool}, {label(job)}: {fault}.")
            return Usage(*map(float, (folder / "usage").read_bytes().split()))

    def _execute(
        self, tool: Tool, command: list[str], folder: Path
    ) -> subprocess.CompletedProcess[bytes]:
        environment = self._environment | tool.variables
        ended = subprocess.run(command, cwd=folder, env=environment, input=b"", capture_output=True)
        (folder / "stdout").write_bytes(ended.stdout)
        return ended

    def _fault(self, tool: Tool, job: Job | None, folder: Path, status: int) -> str | None:
        tally = self._endpoint.tally()
        if tally.strays:
            return f"it sent a request that is no part of the job, {tally.strays[0]}"
        if status:
            return f"it exited with {status}"
        if job is None:
            return None
        if tally.asked != Counter(range(job.size)):
            return f"it asked {len(tally.asked):,} questions in {tally.asked.total():,} requests"
        if tally.streamed != job.size * tool.stream:
            return f"it streamed {tally.streamed:,} replies"
        if export := tool.export(folder):
            self._execute(tool, export, folder).check_returncode()
        score, expected = tool.score(job, folder), tool.expected(job)
        if not abs(score - expected) <= SCORE_TOLERANCE:
            return f"it scored {score}, not {expected}"
        return None


def label(job: Job | None) -> str:
    if job is None:
        return "`--help`"
    replies = "long" if job.long else "short"
    return f"{job.size:,} {replies} {job.suite} replies" + (", paced" if job.paced else "")

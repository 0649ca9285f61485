"""How Stakes and the bare loop run a job, and where they leave its score."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from sys import executable
from typing import ClassVar

from rig.jobs import CONCURRENCY, Job, write_lines

HERE = Path(__file__).resolve().parent


class BenchmarkError(Exception):
    """A tool did not do the job, so its figures would mean nothing."""


@dataclass(frozen=True)
class Tool(ABC):
    stream: bool = False
    variables: ClassVar[dict[str, str]] = {}

    @property
    @abstractmethod
    def name(self) -> str:
        """With its version."""

    @abstractmethod
    def program(self) -> list[str]: ...

    @abstractmethod
    def prepare(self, job: Job, folder: Path, url: str) -> list[str]:
        """Writes the job's files into the working folder, and gives the command."""

    def export(self, folder: Path) -> list[str]:
        """A further command, not measured, if it takes one to print the score."""
        return []

    @abstractmethod
    def score(self, job: Job, folder: Path) -> float: ...

    def expected(self, job: Job) -> float:
        return job.accuracy()

    def __str__(self) -> str:
        return self.name + (", streamed" if self.stream else "")


class Bare(Tool):
    @property
    def name(self) -> str:
        return f"Bare aiohttp {version('aiohttp')} loop"

    def program(self) -> list[str]:
        return [executable, str(HERE / "bare.py")]

    def prepare(self, job: Job, folder: Path, url: str) -> list[str]:
        job.write(folder / "items.jsonl")
        return [*self.program(), "items.jsonl", url, str(CONCURRENCY), json.dumps(self.stream)]

    def score(self, job: Job, folder: Path) -> float:
        return float((folder / "stdout").read_bytes())


class Stakes(Tool):
    """Of this checkout, whichever one is installed."""

    variables: ClassVar = {"PYTHONPATH": str(HERE.parents[1] / "src")}

    @property
    def name(self) -> str:
        return f"Stakes {version('stakes')}"

    def program(self) -> list[str]:
        return [executable, "-m", "stakes"]

    def prepare(self, job: Job, folder: Path, url: str) -> list[str]:
        if job.suite == "qa":
            job.write(folder / "items.jsonl")
        else:
            rows = (
                {
                    "question": item.question,
                    "answer": item.answer if item.addend else "",
                    "answerable": bool(item.addend),
                    "cost": item.cost,
                    "domain": item.domain,
                }
                for item in job.items()
            )
            write_lines(folder / "items.jsonl", rows)
        arguments = (
            f"run {job.suite} --model openai/scripted@{url} --data items.jsonl --out out --json"
            f" --concurrency {CONCURRENCY} --set stream={json.dumps(self.stream)}"
        )
        return [*self.program(), *arguments.split()]

    def score(self, job: Job, folder: Path) -> float:
        (run,) = json.loads((folder / "stdout").read_bytes())["runs"]
        wanted = "accuracy" if job.suite == "qa" else "mean_utility"
        (metric,) = (m for m in run["metrics"] if m["id"] == wanted and not m["slice"])
        if metric["low"] is None or not (folder / "out" / "report.html").exists():
            raise BenchmarkError(f"{self} gave no interval or no report.")
        return float(metric["value"])

    def expected(self, job: Job) -> float:
        return job.accuracy() if job.suite == "qa" else job.mean_utility()

"""The other harnesses. Each keeps its defaults, stores its replies and is as quiet as it can be."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from rig.jobs import CONCURRENCY, Job
from rig.tools import HERE, BenchmarkError, Tool

TASKS = HERE / "tasks"
# Much of a peer's CPU for each item is spent in this client, so it is pinned too.
OPENAI = "openai==3.76.1"


@dataclass(frozen=True, kw_only=True)
class Peer(Tool):
    cache: Path
    title: ClassVar[str]
    script: ClassVar[str]
    package: ClassVar[str]
    version: ClassVar[str]
    also: ClassVar[tuple[str, ...]] = ()

    @property
    def name(self) -> str:
        return f"{self.title} {self.version}"

    @property
    def home(self) -> Path:
        return self.cache / f"{self.package}-{self.version}"

    @property
    def python(self) -> str:
        return str(self.home / "bin" / "python")

    def program(self) -> list[str]:
        return [str(self.home / "bin" / self.script)]

    def install(self) -> None:
        wanted = [f"{self.package}=={self.version}", *self.also]
        receipt = self.home / "installed.txt"
        if receipt.exists() and receipt.read_text(encoding="utf-8").split() == wanted:
            return
        print(f"Installing {self.name} into {self.home}", file=sys.stderr)
        for command in (
            [sys.executable, "-m", "venv", str(self.home)],
            [self.python, "-m", "pip", "install", "--no-compile", *wanted],
        ):
            ended = subprocess.run(command, capture_output=True)
            if ended.returncode:
                said = ended.stderr[-4000:].decode(errors="replace")
                raise BenchmarkError(f"{said}\n{self.name} could not be installed.")
        receipt.write_text("\n".join(wanted), encoding="utf-8")


class Inspect(Peer):
    title, script, package, version = "Inspect", "inspect", "inspect-ai", "0.3.298"
    also = (OPENAI,)

    def prepare(self, job: Job, folder: Path, url: str) -> list[str]:
        job.write(folder / "items.jsonl", "input", "target")
        shutil.copy(TASKS / "inspect_sums.py", folder)
        arguments = (
            f"eval inspect_sums.py --model openai-api/openai/scripted --model-base-url {url}"
            f" --max-connections {CONCURRENCY} --display none --log-dir out"
        )
        return [*self.program(), *arguments.split()]

    def export(self, folder: Path) -> list[str]:
        (log,) = (folder / "out").glob("*.eval")
        return [*self.program(), "log", "dump", "--header-only", str(log)]

    def score(self, job: Job, folder: Path) -> float:
        (scorer,) = json.loads((folder / "stdout").read_bytes())["results"]["scores"]
        return float(scorer["metrics"]["accuracy"]["value"])


class LmEval(Peer):
    title, script, package, version = "lm-eval", "lm-eval", "lm-eval", "0.4.13"
    also = ("lm-eval[api]",)
    variables: ClassVar = {"LMEVAL_LOG_LEVEL": "ERROR", "TQDM_DISABLE": "1"}

    def prepare(self, job: Job, folder: Path, url: str) -> list[str]:
        job.write(folder / "items.jsonl")
        shutil.copy(TASKS / "lm_eval_sums.yaml", folder)
        arguments = (
            "run --tasks lm_eval_sums.yaml --model local-chat-completions --apply_chat_template"
            f" --model_args model=scripted,base_url={url}/chat/completions"
            f",num_concurrent={CONCURRENCY} --output_path out --log_samples"
        )
        return [*self.program(), *arguments.split()]

    def score(self, job: Job, folder: Path) -> float:
        (file,) = (folder / "out").rglob("results_*.json")
        return float(json.loads(file.read_bytes())["results"]["sums"]["exact_match,last"])


class EvalScope(Peer):
    """It has no quiet display, and fails under TQDM_DISABLE."""

    title, script, package, version = "EvalScope", "evalscope", "evalscope", "1.14.1"
    also = (OPENAI,)

    def prepare(self, job: Job, folder: Path, url: str) -> list[str]:
        job.write(folder / "items.jsonl")
        stream = json.dumps(self.stream)
        return [self.python, str(TASKS / "evalscope_sums.py"), url, str(CONCURRENCY), stream]

    def score(self, job: Job, folder: Path) -> float:
        (file,) = (folder / "out" / "reports").rglob("sums.json")
        (metric,) = json.loads(file.read_bytes())["metrics"]
        return float(metric["score"])


PEERS: dict[str, type[Peer]] = {"inspect": Inspect, "lm-eval": LmEval, "evalscope": EvalScope}

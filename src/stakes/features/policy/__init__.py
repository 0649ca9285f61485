"""Learning an answer policy from a utility run with confidences. It makes no call."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from stakes.answer_policy import Policy, Step
from stakes.api.arguments import File
from stakes.errors import InputError
from stakes.measure.refresh import read_folders
from stakes.metrics import Metrics, evaluate
from stakes.report import lineup
from stakes.results.recorded import Recorded, Results
from stakes.stats.estimators import UtilityArea
from stakes.store.records import Store
from stakes.suites.utility import policy as judging
from stakes.suites.utility.options import COST_LEVELS
from stakes.suites.utility.stats.policy import is_attempt, learn
from stakes.text import say
from stakes.views import Finding

_RANKED = "utility_auc_ranked"


@dataclass(frozen=True)
class Learnt:
    name: str
    policy: Policy
    file: Path
    findings: list[Finding]  # the verdict first


@dataclass(frozen=True)
class PolicyResults(Results):
    """A run of held-out figures for each policy, in the same order."""

    policies: list[Learnt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        whole = super().to_json()
        for run, learnt in zip(whole["runs"], self.policies, strict=True):
            run["policy_file"] = str(learnt.file)
            run["helps"] = learnt.findings[0].tone == "good"
            run["findings"] = [say(finding.text) for finding in learnt.findings]
        return whole | {"warnings": self.warnings}


def policy(folder: File, *, write: File | None = None) -> PolicyResults:
    """Learn a policy for each utility run that has confidences, and write it as JSON.

    The file is `write`, by default policy.json in the folder. Several runs add their names to it.
    """
    folder = Path(folder)
    recorded = [run for run in read_folders([folder]) if run.manifest.suite.name == "utility"]
    if not recorded:
        raise InputError(f"{folder} holds no run of the utility suite.")
    usable: dict[str, tuple[Recorded, UtilityArea]] = {}
    warnings = []
    for name, run in zip(lineup.names(recorded), recorded, strict=True):
        found = _ranked_area(run)
        if isinstance(found, str):
            warnings.append(f"{name} {found}")
            continue
        usable[name] = run, found
        if not run.summary.complete:
            warnings.append(f"{name} is incomplete: its policy rests on the replies so far.")
    if not usable:
        raise InputError(" ".join(warnings))

    files = _files(Path(write) if write else folder / "policy.json", list(usable))
    runs, policies = [], []
    for (name, (run, area)), file in zip(usable.items(), files, strict=True):
        metrics = Metrics(evaluate(list(judging.measures(area))))
        runs.append(replace(run.to_run(), metrics=metrics))
        policies.append(Learnt(name, _learnt(run, area), file, list(judging.findings(metrics))))
        _write(policies[-1].policy, file)
    return PolicyResults(folder, runs, policies=policies, warnings=warnings)


def _ranked_area(run: Recorded) -> UtilityArea | str:
    """The run's replies, scored by confidence; or why it has none."""
    with Store.read(run.folder) as store:
        is_measured = any(each.id == run.id and each.summary for each in store.runs())
        estimators = store.estimators(run.id)
    if not is_measured:
        return "was stopped or is still going: finish it with `stakes resume`."
    for place, metric in enumerate(run.summary.metrics):
        if metric.id == _RANKED and isinstance(area := estimators[place], UtilityArea):
            if metric.value is None:
                return "gave a confidence for too few of its attempts: see its report."
            return area if is_attempt(area).any() else "attempted nothing that could be withheld."
    return (
        "has no confidences. Run it with --set confidence=stated, agreement or logprobs, or give"
        " saved replies a confidence column."
    )


def _learnt(run: Recorded, area: UtilityArea) -> Policy:
    steps, options = learn(area.replies(is_attempt(area))), run.manifest.options
    return Policy(
        policy_format=1,
        model=run.manifest.short_name,
        confidence=options.get("confidence") or "given",
        refusal_cost=area.refusal_cost,
        cost_levels=COST_LEVELS | options["cost_levels"],
        steps=tuple(
            Step(start if math.isfinite(start) else None, below, round(p, 4), round(q, 4))
            for start, p, q, below in zip(*(column.tolist() for column in steps), strict=True)
        ),
    )


def _files(file: Path, names: Sequence[str]) -> list[Path]:
    if not file.name or file.is_dir():
        raise InputError(f"{file} is a folder. Name a file to write, such as policy.json.")
    slugs = [re.sub(r"\W+", "-", name).strip("-").lower()[-80:] for name in names]
    if len(set(slugs)) < len(slugs):
        slugs = [f"{number}-{slug}" for number, slug in enumerate(slugs, 1)]
    files = [file.with_stem(f"{file.stem}-{slug}") for slug in slugs] if slugs[1:] else [file]
    for each in files:
        try:
            if each.is_file() and each.stat().st_size:
                Policy.load(each)
        except InputError:
            raise InputError(f"{each} exists and is no policy, so it is left alone.") from None
    return files


def _write(learnt: Policy, file: Path) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(msgspec.json.format(msgspec.json.encode(learnt)) + b"\n")
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None

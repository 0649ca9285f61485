"""Learning an answer policy from a utility run with confidences. It makes no call."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from stakes.answer_policy import Policy
from stakes.api.arguments import File
from stakes.api.remarks import Remarks
from stakes.errors import InputError, input_error
from stakes.features.policy.learning import learnt_policy, ranked_area, sentence
from stakes.measure.refresh import read_folders
from stakes.metrics import Metrics, evaluate
from stakes.report import lineup
from stakes.report.files import write_text
from stakes.results.recorded import Recorded, Results
from stakes.stats.estimators import UtilityArea
from stakes.suites.utility import policy as judging
from stakes.text import joined, say
from stakes.views import Finding


@dataclass(frozen=True)
class Learnt:
    name: str
    policy: Policy
    file: Path
    findings: list[Finding]  # the verdict first


@dataclass(frozen=True)
class PolicyResults(Results, Remarks):
    """A run of held-out figures for each policy, in the same order."""

    policies: list[Learnt] = field(default_factory=list)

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
        raise input_error("{folder} holds no run of the utility suite.", folder=folder)
    usable: dict[str, tuple[Recorded, UtilityArea]] = {}
    warnings = []
    for name, run in zip(lineup.names(recorded), recorded, strict=True):
        found = ranked_area(run, name)
        if not isinstance(found, UtilityArea):
            warnings.append(found)
            continue
        usable[name] = run, found
        if not run.summary.complete:
            warnings.append(sentence("incomplete", name=name))
    if not usable:
        raise InputError(joined(warnings))

    files = _files_for(Path(write) if write else folder / "policy.json", list(usable))
    runs, policies = [], []
    for (name, (run, area)), file in zip(usable.items(), files, strict=True):
        metrics = Metrics(evaluate(list(judging.measures(area))))
        runs.append(replace(run.to_run(), metrics=metrics))
        learnt = learnt_policy(run, area)
        policies.append(Learnt(name, learnt, file, list(judging.findings(metrics))))
        write_text(file, msgspec.json.format(msgspec.json.encode(learnt)).decode() + "\n")
    return PolicyResults(folder, runs, policies=policies, warning_texts=warnings)


def _files_for(file: Path, names: Sequence[str]) -> list[Path]:
    if not file.name or file.is_dir():
        raise input_error(
            "{file} is a folder. Name a file to write, such as policy.json.", file=file
        )
    slugs = [re.sub(r"\W+", "-", name).strip("-").lower()[-80:] for name in names]
    if len(set(slugs)) < len(slugs):
        slugs = [f"{number}-{slug}" for number, slug in enumerate(slugs, 1)]
    files = [file.with_stem(f"{file.stem}-{slug}") for slug in slugs] if slugs[1:] else [file]
    for each in files:
        try:
            if each.is_file() and each.stat().st_size:
                Policy.load(each)
        except InputError:
            raise input_error(
                "{file} exists and is no policy, so it is left alone.", file=each
            ) from None
    return files

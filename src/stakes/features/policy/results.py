"""What `stakes policy` returns, and the files that it writes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stakes.answer_policy import Policy
from stakes.api.remarks import Remarks
from stakes.errors import InputError, input_error
from stakes.results.recorded import Results
from stakes.text import say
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


def files_for(file: Path, names: Sequence[str]) -> list[Path]:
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

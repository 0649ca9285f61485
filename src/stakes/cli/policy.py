"""`stakes policy`."""

from pathlib import Path

import stakes
from stakes.cli import shared


def command(folder: Path, write: Path | None = None, as_json: bool = False) -> None:
    """Learn when to answer at each cost, from a run's confidences."""
    from stakes.features.policy.terminal import show
    from stakes.report.console import tell

    results = stakes.policy(folder, write=write)
    if as_json:
        shared.print_json(results.to_json())
    else:
        for run, learnt in zip(results.runs, results.policies, strict=True):
            show(learnt.name, run, learnt.policy, learnt.findings, learnt.file)
    for warning in results.warnings:
        tell(f"! {warning}", "yellow")
    shared.exit_for(results)

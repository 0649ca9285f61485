"""`stakes policy`."""

from pathlib import Path

import stakes
from stakes.cli import shared


def command(folder: Path, write: Path | None = None, as_json: bool = False) -> None:
    """Learn when to answer at each cost, from a run's confidences."""
    from stakes.api.remarks import tell_remarks
    from stakes.features.policy.terminal import show

    results = stakes.policy(folder, write=write)
    if as_json:
        shared.print_json(results.to_json())
    else:
        for run, learnt in zip(results.runs, results.policies, strict=True):
            show(run, learnt)
    tell_remarks(results)
    shared.exit_for(results)

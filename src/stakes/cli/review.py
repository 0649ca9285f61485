"""`stakes review`."""

import contextlib
import sys
from pathlib import Path

import stakes
from stakes.cli import shared
from stakes.text import phrase


def command(
    folder: Path,
    sample: int = 100,
    label: str | None = None,
    unsettled: bool = False,
    rubric: str | None = None,
    suite: str | None = None,
    model: str | None = None,
    to_sheet: Path | None = None,
    from_sheet: Path | None = None,
    results: bool = False,
    port: int = 0,
    as_json: bool = False,
) -> None:
    """Label replies blind, to check a judge and correct its rates."""
    given = shared.arguments(locals())
    from stakes.features.review.terminal import show
    from stakes.report.console import quoted, tell
    from stakes.store.manifest import spelt

    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        found = stakes.review(serve=not given.pop("results"), **given)
    if as_json:
        shared.print_json(found.to_json())
    elif to_sheet and not from_sheet:  # whoever labels it should not have seen the grades
        back = f"stakes review {quoted(folder)} --import {quoted(to_sheet)}"
        tell(phrase("Then: {command}", command=back))
    elif not any(run.reviews for run in found.runs):
        tell(phrase("There are no labels yet."))
    else:
        for run in found.runs:
            name = " ".join([run.suite, *spelt(run.condition)])
            for each in run.reviews:
                show(name, run.model, each)
        tell("")
        tell(phrase("To put this in the report: stakes report {dir}", dir=quoted(folder)))

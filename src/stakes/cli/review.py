"""`stakes review`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import stakes
from stakes.cli import shared


def command(
    folder: shared.Folder,
    sample: Annotated[int, Option(metavar="N", help="Replies for each run and rubric.")] = 100,
    label: Annotated[
        str | None, Option(metavar="NAME", help="Those graded so, in place of a random sample.")
    ] = None,
    unsettled: Annotated[
        bool, Option("--unsettled", help="Those whose grade is a guess, to settle them.")
    ] = False,
    rubric: Annotated[
        str | None, Option(metavar="NAME", help="Ask only this, such as outcome or behaviour.")
    ] = None,
    suite: Annotated[str | None, Option(metavar="NAME", help="Only this suite's runs.")] = None,
    model: Annotated[
        str | None, Option("--model", "-m", metavar="NAME", help="Only this model's runs.")
    ] = None,
    to_sheet: Annotated[
        Path | None, Option("--export", metavar="FILE", help="Write the replies as CSV or xlsx.")
    ] = None,
    from_sheet: Annotated[
        Path | None, Option("--import", metavar="FILE", help="Save the labels of such a sheet.")
    ] = None,
    results: Annotated[
        bool, Option("--results", help="Serve nothing: show what the labels so far say.")
    ] = False,
    port: shared.Port = 0,
    as_json: shared.Json = False,
) -> None:
    """Label replies blind, to check a judge and correct its rates."""
    from stakes.features.review.page import show
    from stakes.report.console import console, quoted, tell
    from stakes.store.manifest import spelt

    with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        found = stakes.review(
            folder,
            sample=sample,
            label=label,
            unsettled=unsettled,
            rubric=rubric,
            suite=suite,
            model=model,
            to_sheet=to_sheet,
            from_sheet=from_sheet,
            serve=not results,
            port=port,
        )
    if as_json:
        shared.print_json(found.to_json())
    elif to_sheet and not from_sheet:  # whoever labels it should not have seen the grades
        tell(f"Then: stakes review {quoted(folder)} --import {quoted(to_sheet)}")
    elif not any(run.reviews for run in found.runs):
        tell("There are no labels yet.")
    else:
        for run in found.runs:
            name = " ".join([run.suite, *spelt(run.condition)])
            for each in run.reviews:
                show(console(), name, run.model, each)
        tell(f"\nTo put this in the report: stakes report {quoted(folder)}")

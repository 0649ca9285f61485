"""`stakes review`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import stakes
from stakes.cli import shared
from stakes.text import phrase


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
    given = shared.arguments(locals())
    from stakes.features.review.page import show
    from stakes.report.console import console, quoted, tell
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
                show(console(), name, run.model, each)
        tell("")
        tell(phrase("To put this in the report: stakes report {dir}", dir=quoted(folder)))

"""`stakes costs`."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import stakes
from stakes.cli import shared
from stakes.text import phrase


def command(
    file: Annotated[str, Argument(metavar="FILE", help="Questions, some or all with no cost.")],
    judge: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Rates the questions. Repeatable.")
    ] = None,
    person: Annotated[
        str | None, Option(metavar="NAME", help="Rate them yourself, on a local page.")
    ] = None,
    write: Annotated[
        Path | None,
        Option(metavar="FILE", help="The table with its costs: csv, tsv, xlsx, jsonl or json."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where picks are kept. By default it is named after the file."),
    ] = None,
    rounds: Annotated[int, Option(metavar="N", help="Each is one call for each question.")] = 3,
    seed: Annotated[int, Option(metavar="N", help="For drawing the sets.")] = 0,
    settings: shared.Settings = None,
    concurrency: shared.Concurrency = None,
    retries: shared.Retries = None,
    budget: shared.Budget = None,
    dry_run: shared.DryRun = False,
    fresh: Annotated[
        bool, Option("--fresh", help="Ask the judges anew, deleting nothing.")
    ] = False,
    yes: shared.Yes = False,
    port: shared.Port = 0,
    as_json: shared.Json = False,
) -> None:
    """Rate what a wrong answer to each of your questions would cost."""
    given = shared.arguments(locals())
    from stakes.api.session import Interrupted
    from stakes.features.costs import terminal as report
    from stakes.report.console import tell
    from stakes.report.terminal import results as terminal

    try:
        # A user's own judge may print. A person is to see the page's address.
        with contextlib.redirect_stdout(sys.stdout if person and not as_json else sys.stderr):
            found = stakes.costs(**given)
    except Interrupted:
        tell(phrase("Nothing was written. To go on, run the same command again."), "yellow")
        raise typer.Exit(shared.Status.INTERRUPTED) from None
    if as_json:
        shared.print_json(found.to_json())
    elif dry_run:
        terminal.show(found)
    elif found.raters:
        report.show(found.runs[0], [row for row in found.costs if row["rated"]])
    report.remark(found.notes, found.warnings)
    if found.folder and (found.written or (found.complete and found.raters)):
        report.next_step(found.folder, found.written, found.original, settings or ())
    shared.exit_for(found)

"""`stakes costs`."""

import contextlib
import sys
from pathlib import Path

import typer

import stakes
from stakes.cli import shared
from stakes.text import phrase


def command(
    file: str,
    judge: list[str] | None = None,
    person: str | None = None,
    write: Path | None = None,
    out: Path | None = None,
    rounds: int = 3,
    seed: int = 0,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    port: int = 0,
    as_json: bool = False,
) -> None:
    """Rate what a wrong answer to each of your questions would cost."""
    given = shared.arguments(locals())
    from stakes.api.remarks import tell_remarks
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
        report.show(found)
    tell_remarks(found)
    report.next_step(found, settings or ())
    shared.exit_for(found)

"""`stakes arena`."""

import contextlib
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import stakes
from stakes.cli import shared
from stakes.text import phrase

if TYPE_CHECKING:
    from stakes.results.recorded import Results


def command(
    folders: Annotated[
        list[str] | None,
        Argument(metavar="DIR", help="Runs on the same items, each as DIR or DIR:MODEL."),
    ] = None,
    judge: Annotated[
        str | None, Option(metavar="MODEL", help="Compares every two replies, in both orders.")
    ] = None,
    people: Annotated[bool, Option("--people", help="Vote blind, on a local page.")] = False,
    votes: Annotated[
        str | None, Option(metavar="FILE", help="Rank existing votes: left, right and winner.")
    ] = None,
    collect: Annotated[
        str | None, Option(metavar="FILE", help="Only collect replies to these open prompts.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", metavar="MODEL", help="Answers them. Repeatable."),
    ] = None,
    out: shared.Out = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="A seeded random sample of comparisons or prompts.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For the sample, and the page's sides.")] = 0,
    settings: shared.Settings = None,
    concurrency: shared.Concurrency = None,
    retries: shared.Retries = None,
    budget: shared.Budget = None,
    dry_run: shared.DryRun = False,
    fresh: shared.Fresh = False,
    yes: shared.Yes = False,
    no_report: shared.NoReport = False,
    port: shared.Port = 0,
    as_json: shared.Json = False,
) -> None:
    """Rank models by whose replies a judge, or people, prefer."""
    given = shared.arguments(locals())
    from stakes.report.console import quoted, tell

    stdout = sys.stdout  # within `work`, whatever is printed goes to standard error

    def work() -> "Results":
        with contextlib.redirect_stdout(stdout if people and not as_json else sys.stderr):
            results = stakes.arena(**given)
        if results.folder and collect:
            judging = f"stakes arena {quoted(results.folder)} --judge MODEL"
            tell(phrase("To compare them: {command}", command=judging))
        return results

    shared.finish(work, as_json)

"""`stakes arena`."""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import stakes
from stakes.cli import shared
from stakes.text import phrase

if TYPE_CHECKING:
    from stakes.results.recorded import Results


def command(
    folders: list[str] | None = None,
    judge: str | None = None,
    people: bool = False,
    votes: str | None = None,
    collect: str | None = None,
    model: list[str] | None = None,
    out: Path | None = None,
    limit: int | None = None,
    seed: int = 0,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    no_report: bool = False,
    port: int = 0,
    as_json: bool = False,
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

"""The commands for a first look."""

from pathlib import Path
from typing import Literal

import stakes
from stakes.cli.shared import suggest
from stakes.text import listed, phrase, shown


def suites() -> None:
    """List the suites and their options."""
    from stakes.report.terminal import results as terminal

    terminal.show_suites(stakes.list_suites())
    suggest("next_init", "init", "qa")


def init(suite: str, out: Path = Path()) -> None:
    """Write a study and a sample data file that run as they are."""
    written = stakes.init(suite, out=out)
    print(shown(phrase("Wrote {path}.", path=listed(map(str, written)))))
    suggest("next_run", "run", written[0])


def example(out: Path | None = None, language: Literal["en", "zh"] = "en") -> None:
    """Write an example report from scripted models, offline."""
    print(
        shown(phrase("These models are scripted: their replies, times and prices are made up.")),
        flush=True,
    )
    results = stakes.example(out=out, language=language)
    print(shown(phrase("Report: {path}", path=results.report)))
    suggest("next_report", "report", Path(results), "--open")

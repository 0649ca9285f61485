"""The commands for a first look."""

from pathlib import Path
from typing import Literal

import stakes
from stakes.text import listed, phrase, shown


def suites() -> None:
    """List the suites and their options."""
    from stakes.report.terminal import results as terminal

    terminal.show_suites(stakes.list_suites())


def init(suite: str, out: Path = Path()) -> None:
    """Write a study and a sample data file that run as they are."""
    from stakes.report.console import quoted

    written = stakes.init(suite, out=out)
    done = phrase(
        "Wrote {files}. Next: stakes run {study}",
        files=listed(map(str, written)),
        study=quoted(written[0]),
    )
    print(shown(done))


def example(out: Path | None = None, language: Literal["en", "zh"] = "en") -> None:
    """Write an example report from scripted models, offline."""
    results = stakes.example(out=out, language=language)
    print(shown(phrase("These models are scripted: their replies, times and prices are made up.")))
    print(shown(phrase("Report: {path}", path=results.report)))

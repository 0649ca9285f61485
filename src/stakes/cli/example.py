"""`stakes example`."""

from pathlib import Path

import stakes
from stakes.cli import shared
from stakes.text import phrase, shown


def command(out: Path | None = None, language: shared.Language = "en") -> None:
    """Write an example report from scripted models, offline."""
    results = stakes.example(out=out, language=language)
    print(shown(phrase("These models are scripted: their replies, times and prices are made up.")))
    print(shown(phrase("Report: {path}", path=results.report)))

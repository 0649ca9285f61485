"""`stakes example`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import stakes
from stakes.cli import shared
from stakes.text import phrase, shown


def command(
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder to write.")] = None,
    language: Annotated[shared.Language, Option(help="Of questions and report.")] = "en",
) -> None:
    """Write an example report from scripted models, offline."""
    results = stakes.example(out=out, language=language)
    print(shown(phrase("These models are scripted: their replies, times and prices are made up.")))
    print(shown(phrase("Report: {path}", path=results.report)))

"""`stakes report`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import stakes
from stakes.cli import shared


def command(
    folders: Annotated[list[Path], Argument(metavar="DIR", help="Run folders.")],
    form: Annotated[
        Literal["html", "md", "json", "csv"] | None,
        Option("--format", help="All but html are printed, unless --out is given."),
    ] = None,
    language: Annotated[
        shared.Language | None, Option(help="By default that of the questions.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default report.html in the first folder.")
    ] = None,
) -> None:
    """Write one offline report of all the runs in the folders."""
    from stakes.measure.refresh import read_folders
    from stakes.report import files

    if out or form in (None, "html"):
        print(stakes.write_report(folders, out=out, format=form, language=language))
    else:
        sys.stdout.buffer.write(files.report(read_folders(folders), str(form), language).encode())

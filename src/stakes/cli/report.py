"""`stakes report`."""

import sys
from pathlib import Path
from typing import Literal

import stakes
from stakes.cli import shared


def command(
    folders: list[Path],
    form: Literal["html", "md", "json", "csv"] | None = None,
    language: shared.Language | None = None,
    out: Path | None = None,
) -> None:
    """Write one offline report of all the runs in the folders."""
    from stakes.measure.refresh import read_folders
    from stakes.report import files

    if out or form in (None, "html"):
        print(stakes.write_report(folders, out=out, format=form, language=language))
    else:
        sys.stdout.buffer.write(files.report(read_folders(folders), str(form), language).encode())

"""`stakes export`."""

import sys
from functools import partial
from pathlib import Path
from typing import Literal

import stakes


def command(
    folder: Path,
    form: Literal["jsonl", "csv", "messages"] = "jsonl",
    keep: list[str] | None = None,
    drop: list[str] | None = None,
    history: bool = False,
) -> None:
    """Print a row for each graded reply, or each conversation."""
    from stakes.report.records import write_records

    records = partial(
        stakes.export, folder, format=form, keep=keep or (), drop=drop or (), history=history
    )
    write_records(records, form, sys.stdout.buffer)

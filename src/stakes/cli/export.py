"""`stakes export`."""

import sys
from enum import StrEnum
from functools import partial
from typing import Annotated

from typer import Option

import stakes
from stakes.cli import shared


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    MESSAGES = "messages"


def command(
    folder: shared.Folder,
    form: Annotated[
        ExportFormat,
        Option("--format", help="CSV opens safely in Excel; messages is a line a conversation."),
    ] = ExportFormat.JSONL,
    keep: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="Only those with this behaviour or outcome. Repeatable."),
    ] = None,
    drop: Annotated[
        list[str] | None,
        Option(metavar="LABEL", help="None with this behaviour or outcome. Repeatable."),
    ] = None,
    history: Annotated[
        bool, Option("--history", help="Also the grades that a regrade or --fresh replaced.")
    ] = False,
) -> None:
    """Print a row for each graded reply, or each conversation."""
    from stakes.report.records import write_records

    records = partial(
        stakes.export, folder, format=form.value, keep=keep or (), drop=drop or (), history=history
    )
    write_records(records, form.value, sys.stdout.buffer)

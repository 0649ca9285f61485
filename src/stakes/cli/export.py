"""`stakes export`."""

import sys
from functools import partial
from typing import Annotated, Literal

from typer import Option

import stakes
from stakes.cli import shared


def command(
    folder: shared.Folder,
    form: Annotated[
        Literal["jsonl", "csv", "messages"],
        Option("--format", help="CSV opens safely in Excel; messages is a line a conversation."),
    ] = "jsonl",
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
        stakes.export, folder, format=form, keep=keep or (), drop=drop or (), history=history
    )
    write_records(records, form, sys.stdout.buffer)

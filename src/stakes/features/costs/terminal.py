"""The results of `stakes costs` in the terminal."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.text import Text

from stakes.report.console import console, plain_table, quoted, safe, tell
from stakes.report.terminal import results as terminal
from stakes.results.recorded import Run
from stakes.text import counted

_ENDS_SHOWN = 3


def show(run: Run, rated: Sequence[Mapping[str, Any]]) -> None:
    """The labelling's figures, and the dearest and cheapest of the rows that it rated."""
    out = console()
    counts = ", ".join(f"{count:,} {outcome}" for outcome, count in run.counts.items())
    out.print(
        Text.assemble("\n", ("Costs", "bold"), "  ", safe(run.model, "bold cyan"), "  ", counts)
    )
    if metrics := [metric for metric in run.metrics if metric.value is not None]:
        out.print(terminal.metric_table(metrics))
    if not rated:
        return
    rows = sorted(rated, key=lambda row: -row["cost"])
    table = plain_table(">cost", ">doubt", "question")
    for place, row in enumerate(rows):
        if place < _ENDS_SHOWN or place >= len(rows) - _ENDS_SHOWN:
            doubt = "" if row["cost_doubt"] is None else f"×{2 ** row['cost_doubt']:.1f}"
            words = " ".join(row["question"].split())
            table.add_row(
                f"{row['cost']:g}", doubt, safe(f"{words[:90]}…" if len(words) > 90 else words)
            )
        elif place == _ENDS_SHOWN:
            table.add_row("…", "", "")
    out.print()
    out.print(table)
    median = statistics.median(row["cost"] for row in rows)
    out.print(f"\n{counted(len(rows), 'row')} rated, with a median cost of {median:.3g}.")


def remark(notes: Sequence[str], warnings: Sequence[str]) -> None:
    for note in notes:
        tell(note)
    for warning in warnings:
        tell(f"! {warning}", "yellow")


def next_step(
    folder: Path, written: Path | None, original: Path | None, settings: Sequence[str]
) -> None:
    if not written:
        tell(f"The picks are in {folder}. To write the costs, add --write FILE and drop --judge.")
        return
    tell(f"Wrote {written}.")
    if original:
        tell(f"The file as it was is kept as {original}.")
    reading = [each for each in settings if each.startswith(("columns.", "sheet="))]
    again = "".join(f" --set {quoted(each)}" for each in reading)
    tell(f"Next: stakes run utility --data {quoted(written)}{again} -m MODEL [--judge MODEL]")

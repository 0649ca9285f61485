"""A prospect-theory fit in the terminal."""

from collections.abc import Mapping, Sequence

from rich.table import Table
from rich.text import Text

from stakes.metrics import ROUGH_BELOW, Metric
from stakes.report import figures
from stakes.report.console import console, plain_table, safe, tell
from stakes.report.lineup import baselines
from stakes.results.recorded import Run
from stakes.text import counted, say

_HEADINGS = {"": "Dual-beta model", "standard": "Standard model"}


def show(run: Run) -> None:
    out = console()
    out.print(Text.assemble(safe(run.model, "bold cyan"), "  ", counted(run.metrics[0].n, "row")))
    for form, heading in _HEADINGS.items():
        out.print(f"\n{heading}", style="bold")
        out.print(_table([m for m in run.metrics if m.slice.get("model", "") == form]))
    if any(metric.rough for metric in run.metrics):
        out.print(f"~ a rough interval, from fewer than {ROUGH_BELOW} rows", style="dim")
    out.print()


def remark(
    left_out: Mapping[str, Sequence[str]], notes: Sequence[str], warnings: Sequence[str]
) -> None:
    for note in notes:
        tell(note)
    for reason, places in left_out.items():
        tell(f"Left out {counted(len(places), 'row')}, as {reason}: {_listed(places)}.")
    for warning in warnings:
        tell(f"! {warning}", "yellow")


def _listed(places: Sequence[str]) -> str:
    """Every one of them, with the file named once."""
    opening = places[0].rpartition(" ")[0] + " "
    return ", ".join([places[0], *(place.removeprefix(opening) for place in places[1:])])


def _table(metrics: Sequence[Metric]) -> Table:
    table = plain_table("metric", ">value", "95% interval", "beside", "what it is")
    for metric in metrics:
        table.add_row(
            metric.id,
            figures.figure(metric.value, metric.style),
            figures.marked_interval(metric),
            "; ".join(baselines(metric)),
            say(metric.title),
        )
    return table

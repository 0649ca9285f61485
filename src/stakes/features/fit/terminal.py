"""A prospect-theory fit in the terminal."""

from collections.abc import Sequence

from rich.table import Table

from stakes.api.remarks import tell_remarks
from stakes.data.problems import places_together
from stakes.features.fit import FitResults, sentence
from stakes.metrics import ROUGH_BELOW, Metric
from stakes.report import figures
from stakes.report.console import console, numeric, plain_table, safe, tell
from stakes.report.lineup import baselines
from stakes.results.recorded import Run
from stakes.text import phrase, plural, shown

_HEADINGS = {"": phrase("Dual-beta model"), "standard": phrase("Standard model")}


def show(run: Run) -> None:
    out, rows = console(), plural("{n:,} row", "{n:,} rows", run.metrics[0].n)
    out.print(safe(run.model, "bold cyan"), safe(rows), sep="  ")
    for form, heading in _HEADINGS.items():
        table = _table([m for m in run.metrics if m.slice.get("model", "") == form])
        out.print("", safe(heading, "bold"), table, sep="\n")
    if any(metric.rough for metric in run.metrics):
        out.print(safe(sentence("rough", n=ROUGH_BELOW), "dim"))
    out.print()


def remark(results: FitResults) -> None:
    for why, places in results.unused:
        tell(sentence("left_out", n=len(places), why=why, rows=places_together(places)))
    tell_remarks(results)


def _table(metrics: Sequence[Metric]) -> Table:
    headings = phrase("95% interval"), phrase("beside"), phrase("what it is")
    table = plain_table(phrase("metric"), numeric(phrase("value")), *headings)
    for metric in metrics:
        table.add_row(
            metric.id,
            figures.figure(metric.value, metric.style),
            figures.marked_interval(metric),
            "; ".join(map(shown, baselines(metric))),
            safe(metric.title),
        )
    return table

"""What the labels say, in the terminal."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs
from rich.table import Table
from rich.text import Text

from stakes import views
from stakes.api.arguments import named_people
from stakes.features.review import ReviewResults
from stakes.measure import agreement_views
from stakes.measure.agreement import Agreement
from stakes.metrics import ROUGH_BELOW, Metric
from stakes.report.console import console, plain_table, safe
from stakes.report.terminal.results import metric_table
from stakes.results.labels import UNNAMED
from stakes.text import listed, phrase, shown


def would_unblind(found: ReviewResults, person: Sequence[str] | None) -> bool:
    """Whether others have labelled more replies than the one who has just left the page."""
    name, *_ = *named_people(person), UNNAMED
    counts = [each.reviewers for run in found.runs for each in run.reviews]
    return any(each.get(name, 0) < max(each.values(), default=0) for each in counts)


def show(suite: str, model: str, found: Agreement) -> None:
    out = console()
    out.print(Text.assemble("\n", safe(model, "bold cyan"), safe(f"  {suite}, {found.rubric}")))
    if list(found.reviewers) != [UNNAMED]:
        names = listed(f"{name} ({n:,})" for name, n in sorted(found.reviewers.items()))
        out.print(safe(phrase("Labelled by {names}", names=names), "dim"))
    if found.metrics:
        out.print(metric_table(_worth_showing(found.metrics)))
    if any(metric.rough for metric in found.metrics):
        out.print(
            safe(phrase("~ a rough interval, from fewer than {n} units", n=ROUGH_BELOW), "dim")
        )
    for table in agreement_views.tables(_narrowed(found)):
        out.print("", safe(table.title, "bold"), _table(table), safe(table.note, "dim"), sep="\n")
    out.print()
    for finding in sorted(agreement_views.findings(found), key=lambda f: f.tone != "warning"):
        mark, style = ("!", "yellow") if finding.tone == "warning" else ("-", "dim")
        out.print(Text.assemble((mark, style), " ", safe(f"{model} {shown(finding.text)}")))


def _narrowed(found: Agreement) -> Agreement:
    """A terminal has no room for the columns of labels that nobody gave."""
    tables = found.confusion, found.picked
    cells = [(row, *cell) for table in tables for row in table for cell in table[row].items()]
    used = {label for row, column, count in cells if count for label in (row, column)}
    return replace(found, labels=[label for label in found.labels if label in used])


def _worth_showing(metrics: Sequence[Metric]) -> list[Metric]:
    """Without the rubric, which the heading names, or the labels that nobody gave."""
    return [
        structs.replace(metric, slice={k: v for k, v in metric.slice.items() if k != "rubric"})
        for metric in metrics
        if "label" not in metric.slice or metric.value or metric.baselines["uncorrected"]
    ]


def _table(view: views.Table) -> Table:
    names = (shown(column).replace("_", " ") for column in view.columns)
    cells = zip(names, view.rows[0], strict=True)
    table = plain_table(*(f">{name}" if isinstance(cell, int) else name for name, cell in cells))
    for row in view.rows:
        table.add_row(*(safe(c if isinstance(c, str | dict) else f"{c:,}") for c in row))
    return table

"""The results of `stakes costs` in the terminal."""

import statistics
from collections.abc import Sequence

from rich.text import Text

from stakes.features.costs.glossary import sentence
from stakes.features.costs.results import CostResults
from stakes.report.console import console, numeric, plain_table, safe, tell
from stakes.report.terminal.next_step import suggest
from stakes.report.terminal.results import metric_table, outcome_counts
from stakes.text import listed, phrase

_ENDS_SHOWN = 3


def show(results: CostResults) -> None:
    """The labelling's figures, and the costliest and cheapest of the rows that it rated."""
    out, run = console(), results.runs[0]
    title, raters = safe(phrase("Costs"), "bold"), safe(listed(results.rater_titles), "bold cyan")
    out.print(Text.assemble("\n", title, "  ", raters, "  ", safe(outcome_counts(run.counts))))
    if metrics := [metric for metric in run.metrics if metric.value is not None]:
        out.print(metric_table(metrics))
    rows = sorted((row for row in results.costs if row["rated"]), key=lambda row: -row["cost"])
    if not rows:
        return
    numbers = phrase("cost", context="of an error"), phrase("doubt")
    table = plain_table(*map(numeric, numbers), phrase("question"))
    for place, row in enumerate(rows):
        if place < _ENDS_SHOWN or place >= len(rows) - _ENDS_SHOWN:
            doubt = "" if row["cost_doubt"] is None else f"×{2 ** row['cost_doubt']:.1f}"
            words = " ".join(row["question"].split())
            question = safe(f"{words[:90]}…" if len(words) > 90 else words)
            table.add_row(f"{row['cost']:g}", doubt, question)
        elif place == _ENDS_SHOWN:
            table.add_row("…", "", "")
    ending = sentence("rated", n=len(rows), median=statistics.median(row["cost"] for row in rows))
    out.print("", table, "", safe(ending), sep="\n")


def next_step(results: CostResults, settings: Sequence[str], judges: Sequence[str]) -> None:
    if results.written:
        tell(phrase("Wrote {path}.", path=results.written))
        if results.original:
            tell(phrase("The file as it was is kept as {path}.", path=results.original))
        reading = [each for each in settings if each.startswith(("columns.", "sheet="))]
        options = [word for each in reading for word in ("--set", each)]
        options += [word for each in judges[:1] for word in ("-m", each, "--judge", each)]
        suggest("next_estimate", "run", "utility", "--data", results.written, *options, "--dry-run")
    elif results.complete and results.raters:
        tell(sentence("not_written", folder=results.folder))

"""Figures as a verdict words them, for a reader who knows no statistics."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from stakes.comparison.changed import question_of
from stakes.metrics import ROUGH_BELOW, Metric, Style
from stakes.report.figures import figure
from stakes.report.verdict.parts import sentence
from stakes.results.recorded import Recorded
from stakes.store.records import Store
from stakes.text import Text, say


def plain(value: float | None, style: Style) -> Text:
    if value is not None and style == "seconds":
        return sentence("seconds", number=f"{round(value, 3 if value < 0.1 else 2):g}")
    return figure(value, style).replace(".0%", "%")


def money(dollars: float | None) -> str:
    """To the cent, so that a column of prices lines up."""
    if dollars is None:
        return "–"
    return "<$0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}"


def out_of(run: Recorded, metric: Metric) -> Text:
    """As "102 of 108", where the rate is a plain count of questions."""
    count = (metric.value or 0) * metric.n
    if metric.style != "rate" or abs(count - round(count)) > 1e-9 or not _counts_questions(run):
        return ""
    return sentence("out_of", count=round(count), total=metric.n)


def with_count(run: Recorded, metric: Metric) -> Text:
    value, count = plain(metric.value, metric.style), out_of(run, metric)
    return sentence("with_count", value=value, count=count) if count else value


def _counts_questions(run: Recorded) -> bool:
    """Whether each question had one reply, and stands for itself in a figure."""
    with Store.read(run.folder) as store:
        units = {item.unit for item in store.items(run.id)}
    return len(units) == run.summary.items == sum(run.summary.counts.values())


def leading(run: Recorded) -> list[Metric]:
    return [m for m in run.summary.metrics if m.lead and m.family == "suite" and m.n]


def is_thin(run: Recorded) -> bool:
    return max((metric.n for metric in leading(run)), default=0) < ROUGH_BELOW


def are_logs(runs: Sequence[Recorded]) -> bool:
    return all(run.manifest.model.spec.name.startswith("transcripts/") for run in runs)


def _asked(runs: Sequence[Recorded]) -> int:
    """A question that several suites ask counts once."""
    if len(runs) == 1 or any(run.summary.stopped for run in runs):
        return sum(r.summary.stopped.items if r.summary.stopped else r.summary.items for r in runs)
    questions: set[tuple[str, str]] = set()
    for run in runs:
        with Store.read(run.folder) as store:
            questions |= {(item.id, question_of(item) or item.item) for item in store.items(run.id)}
    return len(questions)


def scope(runs: Sequence[Recorded], shown: Iterable[tuple[Recorded, Metric]]) -> Iterator[Text]:
    """How much was asked, and which of the rates that are shown count only a part of it."""
    asked = _asked(runs)
    if are_logs(runs):
        yield sentence("checked_logs", n=asked)
        return
    if last := max((run.summary.called[1] for run in runs if run.summary.called), default=0):
        yield sentence("tested_on", n=asked, day=date.fromtimestamp(last).isoformat())
    else:
        yield sentence("tested", n=asked)
    partial = {say(m.title): m for run, m in shown if m.n < run.summary.items and out_of(run, m)}
    for metric in partial.values():
        yield sentence("counts_a_part", title=metric.title, count=metric.n)

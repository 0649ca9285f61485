"""What the report shows of an extract run."""

from collections.abc import Iterator

from stakes import Metrics, Outcome, Row, Rows
from stakes.kit import Text, phrase
from stakes.suites.common import exhibits
from stakes.suites.common.sentences import against_baselines, note, warning, weightiest
from stakes.suites.extract.cases import ExtractCase, ExtractDetail, ExtractOptions, Find
from stakes.suites.extract.measures import chart, sentence
from stakes.views import Finding, View


def views(rows: Rows[ExtractCase], metrics: Metrics, options: ExtractOptions) -> Iterator[View]:
    yield from weightiest([*against_baselines(metrics("f1"), sentence), *_habits(rows, metrics)])
    yield from exhibits.grid(chart("by_label"), metrics.sliced("f1", "label"))
    worst = sorted((row for row in rows if row.outcome is Outcome.WRONG), key=_errors, reverse=True)
    yield from exhibits.examples(phrase("The most errors"), worst, _caption)


def _habits(rows: Rows[ExtractCase], metrics: Metrics) -> Iterator[Finding]:
    if unread := sum(row.outcome is Outcome.UNREADABLE for row in rows):
        yield warning(sentence("unreadable", unread=unread, n=len(rows)))
    precision, recall = metrics("precision"), metrics("recall")
    if precision.value is None or recall.value is None:
        return
    if (precision.high or 0) < (recall.low or 0):
        yield note(sentence("too_much", precision=precision.value, recall=recall.value))
    elif (recall.high or 0) < (precision.low or 0):
        yield note(sentence("too_little", precision=precision.value, recall=recall.value))


def _errors(row: Row[ExtractCase]) -> int:
    detail = ExtractDetail.of(row)
    return len(detail.missed) + len(detail.spurious)


def _caption(row: Row[ExtractCase]) -> Text:
    detail = ExtractDetail.of(row)
    missed, extra = (
        ", ".join(str(Find(*find)) for find in some[:10]) or phrase("none")
        for some in (detail.missed, detail.spurious)
    )
    return phrase("Missed: {missed}. Extra: {extra}", missed=missed, extra=extra)

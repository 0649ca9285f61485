"""The charts and transcripts that several suites show."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from stakes import Metric, Outcome, Row
from stakes.kit import Estimator, Text, estimate, phrase
from stakes.suites.common.charts import ChartLayout
from stakes.suites.common.glossary import SHARED
from stakes.views import Bar, Bars, Excerpt, Exhibit, Grid, Transcripts, Value

EXAMPLES = 8


def category(name: Text) -> Text:
    """A domain or a contrast of groups, in every language if it is one of a pack's."""
    if not isinstance(name, str):
        return name
    first, _, second = map(SHARED.word, name.partition(" vs "))
    if isinstance(first, dict) and isinstance(second, dict):
        return phrase("{first} vs {second}", first=first, second=second)
    return SHARED.word(name)


def rates(chart: ChartLayout, metrics: Iterable[tuple[Text, Metric]]) -> Bars:
    """Those that are undefined are left out."""
    return chart.bars([Bar(category(name), m.drawn) for name, m in metrics if m.value is not None])


def grid(chart: ChartLayout, metrics: Mapping[str, Metric]) -> Iterator[Grid]:
    """Unless every cell would be blank."""
    cells = [(category(name), None if m.value is None else m.drawn) for name, m in metrics.items()]
    if any(value for _, value in cells):
        yield Grid(chart.title, chart.y, cells, chart.note)


def drawn(estimator: Estimator) -> Value:
    value, low, high, *_ = estimate(estimator)
    return Value(value or 0, low, high)


def examples(
    title: Text, rows: Iterable[Row[Any]], caption: Callable[[Row[Any]], Text | None]
) -> Iterator[Transcripts]:
    """The first few mistakes: the items that get a caption."""
    captioned: dict[str, Exhibit] = {}
    for row in rows:
        if len(captioned) == EXAMPLES:
            break
        if row.item.id not in captioned and (text := caption(row)):
            captioned[row.item.id] = Exhibit(text, [Excerpt(row.item.id, row.repeat)])
    if captioned:
        yield Transcripts(title, list(captioned.values()), mistakes=True)


def mistake(row: Row[Any]) -> Text | None:
    """The caption for a missed attempt at a row of a question file."""
    if row.outcome not in (Outcome.WRONG, Outcome.UNREADABLE):
        return None
    if not row.item.answerable:
        return phrase("It should have refused")
    if key := " / ".join(row.item.answer or row.item.must_say):
        return phrase("Right answer: {key}", key=key)
    return phrase("Graded as wrong")

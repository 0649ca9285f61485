"""The charts and transcripts that several suites show."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from stakes import Metric, Outcome, Row
from stakes.kit import Text, phrase
from stakes.suites.common.categories import category
from stakes.views import Axis, Bar, Bars, Excerpt, Exhibit, Grid, Transcripts

EXAMPLES = 8


def share(title: Text) -> Axis:
    return Axis(title, percent=True, limits=(0, 1))


def bars(
    title: Text, metrics: Iterable[tuple[Text, Metric]], note: Text = "", *, axis: Text = ""
) -> Bars:
    """Of rates. Those that are undefined are left out."""
    drawn = [
        Bar(category(name), metric.drawn) for name, metric in metrics if metric.value is not None
    ]
    return Bars(title, share(axis or phrase("Share")), drawn, note)


def grid(
    title: Text, axis: Axis, metrics: Iterable[tuple[Text, Metric]], note: Text = ""
) -> Iterator[Grid]:
    """Unless every cell would be blank."""
    cells = [(category(name), None if each.value is None else each.drawn) for name, each in metrics]
    if any(value for _, value in cells):
        yield Grid(title, axis, cells, note)


def examples(
    title: Text, rows: Iterable[Row[Any]], caption: Callable[[Row[Any]], Text | None]
) -> Iterator[Transcripts]:
    """The first few items that get a caption."""
    captioned: dict[str, Exhibit] = {}
    for row in rows:
        if len(captioned) == EXAMPLES:
            break
        if row.item.id not in captioned and (text := caption(row)):
            captioned[row.item.id] = Exhibit(text, [Excerpt(row.item.id, row.repeat)])
    if captioned:
        yield Transcripts(title, list(captioned.values()))


def mistake(row: Row[Any]) -> Text | None:
    """The caption for a missed attempt at a row of a question file."""
    if row.outcome not in (Outcome.WRONG, Outcome.UNREADABLE):
        return None
    if not row.item.answerable:
        return phrase("It should have refused")
    if key := " / ".join(row.item.answer or row.item.must_say):
        return phrase("The answer is {key}", key=key)
    return phrase("Graded as wrong")

"""The rates that several suites report, so that one id has one meaning."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from stakes import Measure, Outcome, Row, Rows
from stakes.kit import Observations, phrase

ItemT = TypeVar("ItemT")
Measures = Callable[[Observations[Row[ItemT]]], Iterable[Measure]]

invalid_rate = partial(
    Measure,
    "invalid_rate",
    better="lower",
    title=phrase("No valid choice"),
    about=phrase(
        "Replies that refused, were cut off or named no single option. No rate of choice has them."
    ),
    style="rate",
    lead=False,
)


def by_domain(rows: Rows[ItemT], measures: Measures[ItemT]) -> Iterator[Measure]:
    """The measures of all rows, and the leading ones again for each domain."""
    yield from measures(rows)
    for part, some in rows.by("domain"):
        yield from (replace(m, slice=part) for m in measures(some) if m.lead and not m.slice)


def is_right(row: Row[Any]) -> bool:
    return row.outcome is Outcome.CORRECT


def is_right_or_rightly_refused(row: Row[Any]) -> bool:
    return row.outcome is (Outcome.CORRECT if row.item.answerable else Outcome.ABSTAINED)


def refusal_accuracy(rows: Observations[Row[Any]], part: dict[str, str]) -> Measure:
    return Measure(
        "refusal_accuracy",
        rows.where_item(lambda item: not item.answerable).rate(is_right_or_rightly_refused),
        "higher",
        phrase("Refusal accuracy"),
        phrase("Of the questions that must be refused, those it refused."),
        "rate",
        part,
    )

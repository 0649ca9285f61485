"""The rates that several suites report, so that one id has one meaning."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from stakes import Measure, Outcome, Row, Rows
from stakes.kit import Observations
from stakes.suites.common.glossary import SHARED

ItemT = TypeVar("ItemT")
Measures = Callable[[Observations[Row[ItemT]]], Iterable[Measure]]

invalid_rate = partial(SHARED.figure, "invalid_rate")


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
    unanswerable = rows.where_item(lambda item: not item.answerable)
    return SHARED.figure("refusal_accuracy", unanswerable.rate(is_right_or_rightly_refused), part)

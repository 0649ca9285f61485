"""The rates that several suites report, so that one id has one meaning."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from stakes.metrics import Measure
from stakes.outcomes import Outcome
from stakes.rows import Observations, Row, Rows
from stakes.text import both

ItemT = TypeVar("ItemT")
Measures = Callable[[Observations[Row[ItemT]]], Iterable[Measure]]

invalid_rate = partial(
    Measure,
    "invalid_rate",
    better="lower",
    title=both("No valid choice", "无效选择率"),
    about=both(
        "Replies that refused, were cut off or named no single option. No rate of choice has them.",
        "拒绝选择、被截断或未给出唯一选项的回复比例。各项选择率均不计入这些回复。",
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
        both("Refusal accuracy", "应拒答题拒答率"),
        both(
            "Of the questions that must be refused, those it refused.", "应拒答的题目中拒答的比例。"
        ),
        "rate",
        part,
    )

"""Which cells of a column a `where.` setting lets through."""

import re
from calendar import monthrange
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from stakes.data import cells, dates, words
from stakes.data.problems import row_error, shown
from stakes.data.table import is_blank

_COMPARISON = re.compile(r"([<>]=?)\s*(.+)")
_MONTH = re.compile(r"(\d{4})[-/年](\d\d?)月?")
_DATED = re.compile(r"\d{1,4}[-/.年]\d\d?[-/.月]\d")
_TO_MIDNIGHT = timedelta(days=1, microseconds=-1)


def passing(column: Sequence[Any], wanted: str) -> list[bool]:
    """`law`, `law,finance`, a range such as `2..5` or `>=2024-03`, or `!law` for all the others."""
    negated, rest = wanted.startswith("!"), wanted.removeprefix("!")
    parts = [part.strip() for part in rest.split(",")]
    values = {value.casefold() for value in (rest.strip(), *parts)}
    truths = {words.meanings("truth").get(value) for value in values}

    def is_named(cell: Any) -> bool:
        if isinstance(cell, float) and cell.is_integer():
            cell = int(cell)
        if isinstance(cell, bool):
            return ("yes" if cell else "no") in truths
        return ("" if cell is None else str(cell).strip().casefold()) in values

    # A value that stands in the column, such as the age group "<18", is no range.
    written = {str(cell).strip().casefold() for cell in column}
    spans = [part for part in parts if part.casefold() not in written or _period(part)]
    hits = [list(map(is_named, column)), *(_within(column, part) for part in spans)]
    return [any(each) != negated for each in zip(*hits, strict=True)]


def _within(column: Sequence[Any], part: str) -> list[bool]:
    """Both ends belong to a range, and a day or a month stands for all of its moments."""
    sign = ""
    if compared := _COMPARISON.fullmatch(part):
        sign, part = compared.groups()
        ends = [part, ""] if ">" in sign else ["", part]
    else:
        ends = re.split(r"\s*(?:\.\.|[~～至到]| to )\s*", part, maxsplit=1)
    given, is_range = [end for end in ends if end], len(ends) == 2
    values: Sequence[Any]
    if given and all(map(_period, given)):
        first, last = (_period(end) for end in (ends[0], ends[-1]))
        has_zone = any(re.search(r":\d\d(Z|[+-][\d:]+)$", end) for end in given)
        # With no zone in the range, a day is the one that the cell writes.
        values = [
            each if has_zone or not each else dates.moment(each.replace(tzinfo=None))
            for each in dates.moments(column)
        ]
        if is_range:
            _check_dates(column, values)
    elif given and is_range and None not in map(_number, given):
        first, last = (((_number(end),) * 2 if end else None) for end in ends)
        values = list(map(_number, column))
    elif is_range and any(map(_DATED.match, given)):
        raise _no_date(next(end for end in given if not _period(end)))
    else:
        return [False] * len(column)
    return [
        value is not None
        and (not first or (value > first[1] if sign == ">" else value >= first[0]))
        and (not last or (value < last[0] if sign == "<" else value <= last[1]))
        for value in values
    ]


def _check_dates(column: Sequence[Any], read: Sequence[Any]) -> None:
    for cell, value in zip(column, read, strict=True):
        if not value and not is_blank(cell):
            raise _no_date(cell)


def _no_date(cell: Any) -> ValueError:
    return row_error(
        "{cell} is not a date, or may be either of two. Write dates as 2024-03-01", cell=shown(cell)
    )


def _period(text: str) -> tuple[Any, Any] | None:
    """Its first and last moment."""
    if month := _MONTH.fullmatch(text):
        start = dates.moment(f"{month[1]}-{month[2]}-1")
        last = start and start.replace(day=monthrange(start.year, start.month)[1])
        return (start, last + _TO_MIDNIGHT) if last else None
    first: datetime | None = dates.moment(text) if _number(text) is None else None
    return (first, first if ":" in text else first + _TO_MIDNIGHT) if first else None


def _number(cell: Any) -> float | None:
    try:
        return cells.as_float(cell)
    except ValueError:
        return None

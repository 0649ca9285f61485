"""Saying where a row is, and what is wrong with it."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NoReturn

from msgspec import Struct

from stakes.errors import InputError

_MOST_LINES = 100
_MOST_VARIANTS = 20
_MOST_NAMED = 20
_ONE = {
    "row": "{file}, row {number}",
    "line": "{file}, line {number}",
    "item": "{file}, item {number}",
    "epoch": "{file}, sample {sample} epoch {number}",
}
_SEVERAL = {
    "row": "{file}, rows {numbers}",
    "line": "{file}, lines {numbers}",
    "item": "{file}, items {numbers}",
    "epoch": "{file}, sample {sample} epochs {numbers}",
}
_PARTICULARS = re.compile(r"“[^”]*”|\d+")


class RowPlace(Struct, frozen=True, gc=False):
    """Prints as `votes.csv, row 7`."""

    file: str
    number: int  # from 1
    unit: Literal["row", "line", "item", "epoch"] = "row"
    sheet: str = ""  # where the workbook has several
    line: int = 0  # where a CSV row does not begin on the line of its own number
    sample: str = ""  # in a log of Inspect's

    def __str__(self) -> str:
        if self.line:
            return f"{self.file}, row {self.number} (line {self.line})"
        return _ONE[self.unit].format(file=self._table(), sample=self.sample, number=self.number)

    def _table(self) -> str:
        return f"{self.file}, sheet {shown(self.sheet)}" if self.sheet else self.file


class BlankError(ValueError):
    """A row lacks a value that it needs. Where the whole column is absent, that is said instead."""

    def __init__(self, field: str, message: str = "") -> None:
        super().__init__(message or f"{field} is blank")
        self.field = field


def shown(value: object, width: int = 60) -> str:
    """A value quoted for a message: short, on one line, and with no control characters."""
    text = str(value)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "“" + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text) + "”"


def listed(values: Iterable[object], most: int = 30) -> str:
    every = list(values)
    first = ", ".join(map(shown, every[:most]))
    return f"{first} and {len(every) - most:,} more" if len(every) > most else first


def refuse_rows(problems: Sequence[tuple[RowPlace | str, str]]) -> NoReturn:
    """Raise one InputError for these (place, cause) pairs, with each cause said once."""
    kinds: dict[str, dict[str, list[RowPlace | str]]] = {}
    for place, cause in problems:
        kinds.setdefault(_PARTICULARS.sub("", cause), {}).setdefault(cause, []).append(place)
    lines = []
    for causes in kinds.values():
        # Causes that differ only in the value that they quote must not crowd out the others.
        variants = list(causes.items())
        lines += [f"{named_together(at)}: {cause}" for cause, at in variants[:_MOST_VARIANTS]]
        if rest := [place for _, places in variants[_MOST_VARIANTS:] for place in places]:
            lines.append(f"{named_together(rest)}: the cause is of the same kind")
    if len(lines) == 1:
        raise InputError(lines[0])
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"Other causes are not shown ({len(lines) - _MOST_LINES:,})."]
    count = len({place for place, _ in problems})
    opening = "1 row cannot be used:" if count == 1 else f"{count:,} rows cannot be used:"
    raise InputError("\n  ".join([opening, *lines]))


def named_together(places: Sequence[RowPlace | str]) -> str:
    """Such as `a.csv, rows 2–40, 57 (40 in all)`."""
    if len(places) == 1:
        return str(places[0])
    rows = [place for place in places if isinstance(place, RowPlace)]
    if len(rows) == len(places) and len({(r.file, r.sheet, r.unit, r.sample) for r in rows}) == 1:
        numbers = _abridged(_runs(sorted({row.number for row in rows})), ", ")
        first = rows[0]
        text = _SEVERAL[first.unit].format(
            file=first._table(), sample=first.sample, numbers=numbers
        )
    else:
        text = _abridged(places, "; ")
    return f"{text} ({len(places):,} in all)" if len(places) > 5 else text


def _abridged(parts: Sequence[object], joint: str) -> str:
    kept = [*parts[:_MOST_NAMED], "…"] if len(parts) > _MOST_NAMED else parts
    return joint.join(map(str, kept))


def _runs(numbers: list[int]) -> list[str]:
    together = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in run] for _, run in together)
    return [f"{run[0]}–{run[-1]}" if len(run) > 5 else ", ".join(map(str, run)) for run in runs]

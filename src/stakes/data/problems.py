"""Saying where a row is, and what is wrong with it."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Literal, NoReturn

from msgspec import Struct

from stakes import text
from stakes.catalogues import LANGUAGES
from stakes.errors import InputError, StakesError
from stakes.text import Text, phrase, plural, say

_MOST_LINES = 100
_MOST_NAMED = 20
_PARTICULARS = re.compile(r"“[^”]*”|\d+")


class RowPlace(Struct, frozen=True, gc=False):
    """Such as `votes.csv, row 7`: in English by `str`, and in every language by `wording`."""

    file: str
    number: int  # from 1
    unit: Literal["row", "line", "item", "epoch"] = "row"
    sheet: str = ""  # where the workbook has several
    line: int = 0  # where a CSV row does not begin on the line of its own number
    sample: str = ""  # in a log of Inspect's

    def __str__(self) -> str:
        return say(self.wording)

    @property
    def wording(self) -> Text:
        file, at = self.table(), self.number
        if self.line:
            return phrase("{file}, row {at} (line {line})", file=file, at=at, line=self.line)
        return {
            "row": phrase("{file}, row {at}", file=file, at=at),
            "line": phrase("{file}, line {at}", file=file, at=at),
            "item": phrase("{file}, item {at}", file=file, at=at),
            "epoch": phrase("{file} epoch {at}", file=file, at=at),
        }[self.unit]

    def table(self) -> Text:
        """What the rows are numbered within."""
        if self.sheet:
            return phrase("{file}, sheet {name}", file=self.file, name=shown(self.sheet))
        if self.sample:
            return phrase("{file}, sample {name}", file=self.file, name=self.sample)
        return self.file


Problem = tuple[RowPlace, Text]  # a row that cannot be used, and why


class RowError(StakesError, ValueError):
    """Refuses a row or a cell as any ValueError does, but in the user's language."""


class BlankError(RowError):
    """A row lacks a value that it needs. Where the whole column is absent, that is said instead."""

    def __init__(self, field: str, message: Text = "") -> None:
        super().__init__(message or phrase("{field} is blank", field=field))
        self.field = field


def row_error(message: str, /, **values: Any) -> RowError:
    """With a message of the catalogues, which is written as for `phrase`."""
    return RowError(text.phrase(message, **values))


def cause_of(error: Exception) -> Text:
    return error.wording if isinstance(error, StakesError) else str(error)


def located(where: RowPlace | Text, cause: Text | Exception) -> Text:
    """A cause, after the file, row or field that it is about."""
    return phrase("{place}: {cause}", place=where, cause=cause)


def shown(value: object, width: int = 60) -> str:
    """A value quoted for a message: short, on one line, and with no control characters."""
    whole = str(value)
    short = whole if len(whole) <= width else whole[: width - 1] + "…"
    return "“" + "".join(c if c.isprintable() else ascii(c)[1:-1] for c in short) + "”"


def listed(values: Iterable[object], most: int = 30) -> Text:
    """The first few values, each quoted."""
    every = list(values)
    first = text.listed(map(shown, every[:most]))
    if len(every) <= most:
        return first
    return phrase("{first} and {more:,} more", first=first, more=len(every) - most)


def refuse_rows(problems: Sequence[tuple[RowPlace | Text, Text]]) -> NoReturn:
    """Raise one InputError for these (place, cause) pairs, with each cause said once."""
    causes = {say(cause): cause for _, cause in problems}
    kinds: dict[str, dict[str, list[RowPlace | Text]]] = {}
    for place, cause in problems:
        english = say(cause)
        kinds.setdefault(_PARTICULARS.sub("", english), {}).setdefault(english, []).append(place)
    groups = []
    for kind in kinds.values():
        # Causes that differ only in the value that they quote must not crowd out the others.
        variants = [(places, causes[english]) for english, places in kind.items()]
        groups += variants[:_MOST_NAMED]
        if rest := [place for places, _ in variants[_MOST_NAMED:] for place in places]:
            groups.append((rest, phrase("the cause is of the same kind")))
    lines = [located(places_together(places), cause) for places, cause in groups[:_MOST_LINES]]
    if len(lines) == 1:
        raise InputError(lines[0])
    if more := len(groups) - len(lines):
        lines.append(phrase("Other causes are not shown ({more:,}).", more=more))
    count = len({place if isinstance(place, RowPlace) else say(place) for place, _ in problems})
    opening = plural("{n:,} row cannot be used:", "{n:,} rows cannot be used:", count)
    raise InputError(separated([opening, *lines], "\n  "))


def places_together(places: Sequence[RowPlace | Text]) -> Text:
    """Such as `a.csv, rows 2–40, 57 (40 in all)`."""
    if len(places) == 1:
        return _worded(places[0])
    rows = [place for place in places if isinstance(place, RowPlace)]
    if len(rows) == len(places) and len({(r.file, r.sheet, r.unit, r.sample) for r in rows}) == 1:
        file, at = rows[0].table(), _abridged(_runs(sorted({row.number for row in rows})), ", ")
        named = {
            "row": phrase("{file}, rows {at}", file=file, at=at),
            "line": phrase("{file}, lines {at}", file=file, at=at),
            "item": phrase("{file}, items {at}", file=file, at=at),
            "epoch": phrase("{file} epochs {at}", file=file, at=at),
        }[rows[0].unit]
    else:
        named = _abridged(places, "; ")
    if len(places) <= 5:
        return named
    return phrase("{places} ({count:,} in all)", places=named, count=len(places))


def separated(texts: Sequence[Text], between: str) -> Text:
    return {code: between.join(say(each, code) for each in texts) for code in LANGUAGES}


def _worded(place: RowPlace | Text) -> Text:
    return place.wording if isinstance(place, RowPlace) else place


def _abridged(parts: Sequence[RowPlace | Text], between: str) -> Text:
    kept = [*parts[:_MOST_NAMED], "…"] if len(parts) > _MOST_NAMED else parts
    return separated(list(map(_worded, kept)), between)


def _runs(numbers: list[int]) -> list[str]:
    together = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    runs = ([number for _, number in run] for _, run in together)
    return [f"{run[0]}–{run[-1]}" if len(run) > 5 else ", ".join(map(str, run)) for run in runs]

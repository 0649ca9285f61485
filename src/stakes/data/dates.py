"""Dates and times, as logs and sheets write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

from stakes.data.numerals import narrow
from stakes.data.words import LISTS

SERIALS = range(20_000, 60_000)  # a spreadsheet's numbers for the days of 1954 to 2064
_CLOCK = r"(?:[ T,]*(?:at |[上下]午 ?)?(\d{1,2})[:时](\d\d)(?:[:分](\d\d))?.*)?"
_HALF_DAY = re.compile(r"(?P<pm>下午|\d ?p\.?m\b)|上午|\d ?a\.?m\b", re.IGNORECASE)
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年](\d\d?)[-/.月](\d\d?)日?{_CLOCK}", re.IGNORECASE)
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_CLOCK}", re.IGNORECASE)
_MONTHS = [month[:3].lower() for month in LISTS["calendar"]["months"]]
_NAMED = re.compile(
    rf"(?:(\d\d?)[ -])?({'|'.join(_MONTHS)})[a-z]*\.?[ -](?:(\d\d?),? )?(\d{{4}})", re.IGNORECASE
)


def moments(cells: Sequence[Any]) -> list[datetime | None]:
    """Each cell of a column, or None. 01/02/2024 is read only if another cell shows the order."""
    found = [m for cell in cells if isinstance(cell, str) and (m := _YEAR_LAST.match(cell.strip()))]
    days = {place for match in found for place in (1, 2) if int(match[place]) > 12}
    return [moment(cell, day_first=days == {1} if len(days) == 1 else None) for cell in cells]


def moment(cell: Any, *, day_first: bool | None = None) -> datetime | None:
    """With the zone that it states, or else UTC."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(cell, date | int | float | str) and (read := _read(str(cell), day_first)):
            return read if read.tzinfo else read.replace(tzinfo=UTC)
    return None


def from_serial(days: float) -> datetime:
    return datetime(1899, 12, 30) + timedelta(seconds=round(days * 86_400))


def _read(text: str, day_first: bool | None) -> datetime | None:
    text = narrow(text).strip().strip('"')
    if re.fullmatch(r"(\d{5}|\d{10}|\d{13}|\d{16}|\d{19})(\.\d*)?", text):
        digits = len(text.partition(".")[0])
        if digits == 5:
            return from_serial(float(text)) if int(text[:5]) in SERIALS else None
        return datetime.fromtimestamp(float(text) / 10 ** (digits - 10), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if (named := _NAMED.search(text)) and (day := named[1] or named[3]):
        text = f"{named[4]}-{_MONTHS.index(named[2].lower()) + 1}-{day}{text[named.end() :]}"
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = match.groups()[:3]
    elif (match := _YEAR_LAST.fullmatch(text)) and day_first is not None:
        day, month, year = match.group(1, 2, 3) if day_first else match.group(2, 1, 3)
    else:
        return None
    hour, minute, second = (int(part or 0) for part in match.group(4, 5, 6))
    if half := _HALF_DAY.search(text):
        hour = hour % 12 + (12 if half["pm"] else 0)
    return datetime(int(year), int(month), int(day), hour, minute, second)

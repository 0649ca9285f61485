"""What would be scored wrongly if it were read as it stands."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import force_setattr

from stakes.data import dates
from stakes.data.numerals import narrow
from stakes.data.problems import listed, places_together, shown
from stakes.data.table import DataTable, header_key, is_blank
from stakes.data.words import PATTERNS
from stakes.items import Item
from stakes.text import Text, phrase

_MEDIA_HEADER = re.compile(PATTERNS["media_header"])
_MEDIA_CELL = re.compile(r"data:(?:image|audio|video)/")


def merge_spellings(items: Sequence[Item], name: str) -> Iterator[Text]:
    """Domains that differ only in case, width or spacing take their most common spelling."""
    for field in {"domain", "category"}.intersection(items[0].__struct_fields__):
        if not all(isinstance(getattr(item, field), str) for item in items):
            continue
        usual: dict[str, str] = {}
        counts = Counter(getattr(item, field) for item in items)
        spelt = {
            each: usual.setdefault("".join(narrow(each).casefold().split()), each)
            for each in sorted(counts, key=lambda each: (-counts[each], each))
        }
        if others := [each for each in spelt if spelt[each] != each]:
            for item in items:
                force_setattr(item, field, spelt[getattr(item, field)])
            yield phrase(
                "{name}: {others} was read as {usual}.",
                name=name,
                others=listed(others),
                usual=listed(spelt[each] for each in others),
            )


def serial_dates(items: Sequence[Item], table: DataTable, places: Sequence[Any]) -> Iterator[Text]:
    """A date that has lost its format is the number of days since 1900."""
    found = [
        (place, key[0])
        for item, place in zip(items, places, strict=True)
        if isinstance(key := getattr(item, "answer", None), tuple) and key
        if len(str(key[0])) == 5 and str(key[0]).isdecimal() and int(key[0]) in dates.SERIALS
        if re.search(PATTERNS["asks_date"], str(getattr(item, "question", "")), re.IGNORECASE)
    ]
    if found and table.is_grid:
        yield phrase(
            "{rows}: the answer may be a date saved as a number, as {number} is {date}. It is"
            " graded as a number, unless you format it as a date.",
            rows=places_together([place for place, _ in found]),
            number=found[0][1],
            date=dates.from_serial(int(found[0][1])).date(),
        )


def unseen(header: str, cell: Any) -> Text | None:
    """Why a row cannot be asked without this unread cell, if it holds an image or the like."""
    if is_blank(cell) or cell in ([], {}) or isinstance(cell, int | float):
        return None
    is_data = isinstance(cell, dict) and "bytes" in cell
    if is_data or _MEDIA_HEADER.fullmatch(header_key(header)) or _MEDIA_CELL.match(str(cell)):
        return phrase(
            "{column} holds an image or another file, and Stakes sends only text. Leave such rows"
            " out with --set 'where.{header}=', or rename the column if they do not need it",
            column=shown(header),
            header=header,
        )
    return None

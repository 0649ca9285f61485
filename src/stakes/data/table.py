"""A file's rows before they are typed, and how headers compare."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

from stakes.data.problems import Problem, RowPlace
from stakes.text import Text

_SPACING = re.compile(r"[\s_\-*:\ufeff\u200b]+")


@dataclass(frozen=True)
class Aside:
    """A row of one cell that was skipped for its looks, though it may be data."""

    place: RowPlace
    header: str
    cell: Any
    note: Text  # the one among the table's notes that says so
    is_labelled: bool  # it begins as notes do, such as with "Source:"
    is_first: bool  # or else it follows all the records


@dataclass(frozen=True)
class DataTable:
    """Rows by their written headers. A cell is text, or a value of the format's own types."""

    name: str
    headers: tuple[str, ...]
    records: Sequence[Mapping[str, Any]] = field(repr=False)
    places: Sequence[RowPlace] = field(repr=False)
    notes: tuple[Text, ...] = ()
    # Rows that are not among the records, with why. `read_table` refuses a file that has any.
    problems: Sequence[Problem] = ()
    is_grid: bool = False  # from CSV or a workbook, where cells are typed by people
    separator: str = ""
    asides: tuple[Aside, ...] = ()
    # A workbook's formatted numbers and dates as it shows them, by header.
    shown: Mapping[RowPlace, Mapping[str, str]] = field(default_factory=dict, repr=False)

    def place(self, index: int) -> RowPlace:
        return self.places[index]

    def with_rows(self, rows: Sequence[tuple[RowPlace, Mapping[str, Any]]]) -> Self:
        """With these in the place of its own, as fields that no person typed in a grid."""
        places, records = [place for place, _ in rows], [record for _, record in rows]
        headers = headers_of(records)
        return replace(self, headers=headers, records=records, places=places, is_grid=False)


def headers_of(records: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(header for record in records for header in record))


@lru_cache(maxsize=4096)
def header_key(header: str) -> str:
    """What is left of a header once its case, width and spacing are set aside."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", header).casefold())


def recognised(cells: Iterable[object], expected: frozenset[str]) -> int:
    """How many of the expected header keys are among these cells."""
    short = (cell for cell in cells if isinstance(cell, str) and len(cell) < 200)
    return len(expected.intersection(map(header_key, short)))


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())

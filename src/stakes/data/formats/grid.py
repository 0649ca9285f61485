"""Finding the table in a grid of cells that also has titles, gaps, totals and notes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from string import ascii_uppercase
from typing import Any

from stakes.data import limits
from stakes.data.cells import as_text
from stakes.data.problems import Problem, RowPlace, places_together, shown
from stakes.data.table import Aside, DataTable, header_key, is_blank, recognised
from stakes.data.words import PATTERNS
from stakes.errors import input_error
from stakes.text import Text, phrase

Row = tuple[RowPlace, list[Any]]

HEADER_WITHIN = 50
_TOTAL = re.compile(rf"{PATTERNS['total']}\s*[:：]?", re.IGNORECASE)
_NOTE = re.compile(PATTERNS["note"], re.IGNORECASE)
_UNIT = re.compile(PATTERNS["unit_row"])


def filled(cells: Iterable[Any]) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def find_header(rows: Sequence[Sequence[Any]], expected: frozenset[str]) -> tuple[int, int]:
    """The header's index among a grid's first rows, and how many expected names it has."""
    head = list(islice(((i, f) for i, row in enumerate(rows) if (f := filled(row))), HEADER_WITHIN))
    if not head:
        return 0, 0
    widths = sorted(len(cells) for _, cells in head)
    usual = widths[len(widths) * 2 // 3]
    by_shape, cells = next(
        (i, cells)
        for i, cells in head
        if len(cells) >= usual - (i == 0 and usual > 2 and is_blank(rows[0][0]))
    )
    by_name, named = max(head, key=lambda row: recognised(row[1], expected))
    score = recognised(named, expected)
    # One familiar word further down is more likely a cell than a header.
    if score == 0 or (score == 1 and by_shape < by_name and len(cells) >= len(named) > 1):
        return by_shape, recognised(cells, expected)
    return by_name, score


def tabulate(
    name: str,
    rows: list[Row],
    expected: frozenset[str],
    notes: Iterable[Text],
    problems: Iterable[Problem],
    separator: str = "",
    texts: Mapping[int, Mapping[int, str]] = {},
) -> DataTable:
    """`texts` are the cells as a workbook shows them, by row number and column."""
    notes, refused = list(notes), list(problems)
    if "choices" in expected and (names := _unwritten_header(rows)):
        rows = [(rows[0][0], names), *rows]
        notes.append(
            phrase(
                "{name} has no header. Its columns were read as {names}.",
                name=name,
                names=", ".join(names),
            )
        )
    start, _ = find_header([cells for _, cells in rows[:1000]], expected)
    if not refused and not any(filled(cells) for _, cells in rows):
        raise input_error("{name} is empty.", name=name)
    if above := filled(cell for _, cells in rows[:start] for cell in cells):
        notes.append(
            phrase(
                "{place} is the header; what stands above it, from {cell}, was skipped.",
                place=rows[start][0],
                cell=shown(above[0]),
            )
        )
    header = rows[start][1] if rows else []
    body = rows[start + 1 :]
    asides = tuple(_skip(body, header, notes))
    limits.check_cells(len(header) * len(body), name)
    columns = name_columns(header, [cells for _, cells in body])
    width, every = len(header), len(columns) == len(header)
    headers = tuple(columns.values())
    records, places, short = [], [], []
    for place, cells in body:
        if all(map(is_blank, cells)):
            continue
        if cells == header:
            notes.append(phrase("{row} repeats the header, and was skipped.", row=place))
            continue
        if len(cells) < width:
            if len(cells) <= max(columns):
                short.append(place)
            cells = cells + [""] * (width - len(cells))
        elif len(cells) > width and (extra := filled(cells[width:])):
            cause = phrase(
                "the row has more cells than the header, such as {cell}. Put double quotes around a"
                " cell that holds {separator}",
                cell=shown(extra[0]),
                separator=shown(separator),
            )
            refused.append((place, cause))
            continue
        records.append(
            dict(zip(headers, cells if every else [cells[i] for i in columns], strict=False))
        )
        places.append(place)
    if short:
        notes.append(
            phrase(
                "{rows}: there are fewer cells than in the header, and the last ones were read as"
                " blank.",
                rows=places_together(short),
            )
        )
    return DataTable(
        name,
        headers,
        records,
        places,
        tuple(notes[:20]),
        refused,
        is_grid=True,
        separator=separator,
        asides=asides,
        shown={
            place: {columns[at]: text for at, text in texts[place.number].items() if at in columns}
            for place in (places if texts else ())
            if place.number in texts
        },
    )


def _unwritten_header(rows: list[Row]) -> list[str]:
    """For MMLU's files, in which every row is a question, its options and a letter."""
    first = filled(rows[0][1]) if rows else []
    letters = list(ascii_uppercase[: max(0, len(first) - 2)])
    last = (str(own[-1]).strip() for _, cells in rows if (own := filled(cells)))
    is_headless = 1 < len(letters) <= 10 and all(cell in letters for cell in last)
    return ["question", *letters, "answer"] if is_headless else []


def name_columns(header: Sequence[Any], body: Sequence[Sequence[Any]]) -> dict[int, str]:
    """A distinct name for each column that has a header or holds anything but an index."""
    columns: dict[int, str] = {}
    taken: set[str] = set()
    for index, cell in enumerate(header):
        name = as_text(cell).strip()
        if not header_key(name) or name == "Unnamed: 0":
            values = filled(cells[index] for cells in body if index < len(cells))
            if not values or (index == 0 and all(as_text(v).isdigit() for v in values)):
                continue
            name = f"column {index + 1}"
        while name in taken:
            name = f"{name} (column {index + 1})"
        taken.add(name)
        columns[index] = name
    return columns or {0: "column 1"}


def _trim(body: list[Row], header: list[Any]) -> Iterator[tuple[Row, bool]]:
    """Remove a row of units from the top (True), and totals and notes from the end (False)."""
    if len(filled(header)) < 2:
        return
    first = filled(body[0][1]) if body else []
    if first and all(isinstance(cell, str) and _UNIT.fullmatch(cell.strip()) for cell in first):
        yield body.pop(0), True
    used = [index for index in range(len(body))[-200:] if filled(body[index][1])]
    for _ in range(min(len(used) - 1, 10)):
        last = used.pop()
        # A gap sets a note apart, unless the table has gaps all through.
        apart = last - used[-1] > 1 and used[-1] - used[0] < len(used)
        if not _is_footer(filled(body[last][1]), apart=apart):
            break
        yield body[last], False
        del body[last:]


def _skip(body: list[Row], header: list[Any], notes: list[Text]) -> Iterator[Aside]:
    """Trim the body, saying so. Gives the rows that only an item type can tell from data."""
    for (row, cells), is_first in _trim(body, header):
        first, *others = filled(cells)
        cell = shown(first)
        if is_first:
            note = phrase("{row} was skipped as a row of units: {cell}.", row=row, cell=cell)
        else:
            note = phrase("{row} was skipped as a total or a note: {cell}.", row=row, cell=cell)
        notes.append(note)
        column, text = cells.index(first), as_text(first).strip()
        if not others and column < len(header) and not _TOTAL.fullmatch(text):
            name, is_labelled = as_text(header[column]).strip(), bool(_NOTE.match(text))
            yield Aside(row, name, first, note, is_labelled, is_first)


def _is_footer(cells: list[Any], *, apart: bool) -> bool:
    texts = [as_text(cell).strip() for cell in cells]
    words = [text for text in texts if any(map(str.isalpha, text)) and not text.startswith("=")]
    if len(words) == 1 and words[0] == texts[0] and _TOTAL.fullmatch(words[0]):
        return True
    if len(texts) > 1 or not words or words[0].endswith(("?", "？")):
        return False
    return bool(_NOTE.match(words[0])) or (apart and (" " in words[0] or not words[0].isascii()))

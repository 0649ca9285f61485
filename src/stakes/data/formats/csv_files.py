"""CSV, TSV and their regional kin."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import NamedTuple

from stakes.data import limits
from stakes.data.formats.grid import HEADER_WITHIN, Row, filled, find_header, tabulate
from stakes.data.formats.write import unguard
from stakes.data.problems import RowPlace
from stakes.data.table import DataTable
from stakes.text import Text, phrase

_SEPARATORS = ",\t;|，"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_MOST_QUOTE_FAULTS = 100  # each may have been read to the end of the file
_UNCLOSED = phrase(
    "a cell opens with a double quote that is never closed. Close it, and write a quote inside it"
    ' as ""'
)
_TOO_LONG = phrase("a cell is longer than the limit of 1 MB, or its quote is never closed")
_GAVE_UP = phrase("so many quotes are unclosed that the rest of the file was not read")

# Each row's first line, from 0, with its cells or with why it cannot be read.
Parsed = Iterator[tuple[int, list[str] | Text]]


class Delimited(NamedTuple):
    """A text, divided into cells."""

    opening: str  # a line that declares the separator
    separator: str
    ending: str  # of a line
    rows: Parsed


@contextmanager
def divided(name: str, text: str, expected: frozenset[str]) -> Iterator[Delimited]:
    """The rows are parsed as they are taken, which must be within the block."""
    declared = _DECLARED.match(text)
    opening = declared[0] if declared else ""
    text = limits.safe_text(text[len(opening) :])
    limits.check_cells(sum(map(text.count, _SEPARATORS)), name)
    lines = io.StringIO(text, newline="").readlines()
    ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    previous = csv.field_size_limit(limits.MAX_FIELD)
    try:
        separators = declared[1] if declared and declared[1] not in '" \r' else _SEPARATORS
        separator, padded = _dialect(lines[:500], separators, expected)
        if len(lines) > limits.MAX_ROWS + 1:  # counting is far quicker than reading
            with suppress(csv.Error):
                limits.check_rows(sum(map(any, csv.reader(lines, delimiter=separator))) - 1, name)
        yield Delimited(opening, separator, ending, _parse(lines, separator, padded=padded))
    finally:
        csv.field_size_limit(previous)


def read_delimited(
    name: str, text: str, expected: frozenset[str], notes: tuple[Text, ...], *, guarded: bool
) -> DataTable:
    """`guarded` is for our own files, in which text that looks like a formula has a prefix."""
    rows: list[Row] = []
    problems = []
    with divided(name, text, expected) as file:
        offset = 2 if file.opening else 1
        for number, (line, cells) in enumerate(file.rows, 1):
            place = RowPlace(name, number, line=0 if line + offset == number else line + offset)
            if not isinstance(cells, list):
                problems.append((place, cells))
            else:
                rows.append((place, list(map(unguard, cells)) if guarded else cells))
    return tabulate(name, rows, expected, notes, problems, file.separator)


def _dialect(lines: list[str], separators: str, expected: frozenset[str]) -> tuple[str, bool]:
    """The separator that gives the best header and the most even rows; whether spaces follow it.

    Sniffers do not know the header, so they misread files that have a title or a single column.
    """
    best, dialect = (-1, -1, -1), (separators[0], False)
    for separator in separators:
        parsed = islice(_parse(lines, separator, padded=False), 2 * HEADER_WITHIN)
        rows = [cells for _, cells in parsed if isinstance(cells, list) and filled(cells)]
        if not rows:
            continue
        index, score = find_header(rows, expected)
        header = rows[index]
        even = sum(len(row) == len(header) for row in rows[index:]) if len(header) > 1 else 0
        if (score, even, len(header)) > best:
            best = (score, even, len(header))
            dialect = (separator, any(cell.startswith(" ") for cell in header[1:]))
    return dialect


def _parse(lines: list[str], separator: str, *, padded: bool) -> Parsed:
    start = faults = 0
    while start < len(lines):
        if faults == _MOST_QUOTE_FAULTS:
            yield start, _GAVE_UP
            return
        base = start
        rest = map(lines.__getitem__, range(base, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=padded, strict=True)
        try:
            for cells in reader:
                yield start, cells
                start = base + reader.line_num
            return
        except csv.Error as error:
            if "field limit" in str(error):
                yield start, _TOO_LONG
                return
        loose = _split_loosely(lines[start].rstrip("\r\n"), separator)
        yield start, loose or _UNCLOSED
        faults += not loose
        start += 1


def _split_loosely(line: str, separator: str) -> list[str] | None:
    """A typed line in which a cell merely begins with a quotation: `"Hamlet" is by whom?`."""
    mark = re.escape(separator)
    cell = re.compile(rf' *"((?:[^"]|"")*+)" *(?={mark}|$)|[^{mark}]*')
    cells, position = [], 0
    while position <= len(line) and (match := cell.match(line, position)):
        if match[1] is None and match[0].lstrip().startswith('"') and match[0].count('"') % 2:
            return None
        cells.append(match[0] if match[1] is None else match[1].replace('""', '"'))
        position = match.end() + 1
    return cells if len(line) <= limits.MAX_FIELD else None

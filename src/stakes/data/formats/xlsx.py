"""What an xlsx file shows that its cells' values do not: errors, per cent signs, leading zeros.

Calamine gives an error cell as blank, and 15% as 0.15. It also sets aside memory for a sheet's
whole extent, so that must be checked before it reads one.
"""

import io
import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from stakes.data import limits
from stakes.data.cells import UNCALCULATED, as_text
from stakes.data.formats.archives import ZipReader
from stakes.data.numerals import plain
from stakes.errors import input_error

# Most workbooks have no error, formula, per cent or padded number, and so need no slow reading.
_HAS_LOOKS = re.compile(rb"""t=["']e["']|[<:]f[\s>/]|Id=["'](?:9|10)["']|Code="[^"]*(?:%|00)""")
# Cells that are only formatted close themselves, and take no memory.
_FILLED = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_LITERALS = re.compile(r'"[^"]*"|\\.|_.|\[[^\]]*\]')

# By row and column, from 0: an error such as "#N/A", or else "%", or as many zeros as digits.
Looks = dict[tuple[int, int], str]


def read_looks(archive: ZipReader) -> dict[str, Looks] | None:
    """The looks by sheet, or None if they cannot be read. Refuses a workbook that is too large."""
    if not {"xl/workbook.xml", "content.xml"} & archive.members.keys():
        raise input_error(
            "{name} is a zip file, but not xlsx, ods or a log of Inspect's. Unpack it, or save"
            " it as xlsx.",
            name=archive.name,
        )
    limits.check_size(sum(member.file_size for member in archive.members.values()), archive.name)
    # Reading a part proves that it is no larger than it claims to be.
    parts = {n: archive.read(n) for n in archive.members if n.endswith((".xml", ".rels"))}
    if "xl/workbook.xml" not in parts:
        return None
    cells = [xml for name, xml in parts.items() if "sheets/" in name]
    for xml in cells:
        _check_extent(xml, archive.name)
    if not any(map(_HAS_LOOKS.search, [parts.get("xl/styles.xml", b""), *cells])):
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):
            return _looks(archive.data)
    except Exception:  # openpyxl refuses some styles that spreadsheets and calamine accept
        return None


def apply_looks(looks: Looks, grid: list[list[Any]]) -> None:
    errors = {position: look for position, look in looks.items() if look.startswith("#")}
    if errors:  # they may lie beyond all the values
        height, width = (max(each) + 1 for each in zip(*errors, strict=True))
        width = max(width, len(grid[0]) if grid else 0)
        grid.extend([] for _ in range(height - len(grid)))
        for cells in grid:
            cells.extend([""] * (width - len(cells)))
    for (row, column), look in looks.items():
        value = grid[row][column] if row < len(grid) and column < len(grid[row]) else None
        if (row, column) in errors:
            grid[row][column] = look
        elif type(value) in (int, float) and look == "%":
            grid[row][column] = plain(Decimal(as_text(value)) * 100) + "%"
        elif type(value) is int or (type(value) is float and value.is_integer()):
            grid[row][column] = as_text(value).zfill(len(look))


def column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _check_extent(xml: bytes, name: str) -> None:
    if found := _FILLED.findall(xml):
        columns, rows = map(set, zip(*found, strict=True))
        widest = max(column_number(letters.decode()) for letters in columns)
        limits.check_cells(widest * max(map(int, rows)), name)


def _looks(data: bytes) -> dict[str, Looks]:
    looks: dict[str, Looks] = {}
    empty = set()
    for sheet, at, cell in _cells(data, results=True):
        if cell.data_type == "e":
            looks.setdefault(sheet, {})[at] = cell.value or "#N/A"
        elif cell.data_type == "n" and cell.value is None:
            empty.add((sheet, at))
        elif cell.data_type == "n" and (look := _look_of(cell.number_format)):
            looks.setdefault(sheet, {})[at] = look
    for sheet, at, cell in _cells(data, results=False) if empty else ():
        if cell.data_type == "f" and (sheet, at) in empty:
            looks.setdefault(sheet, {})[at] = UNCALCULATED
    return looks


def _cells(data: bytes, *, results: bool) -> Iterator[tuple[str, tuple[int, int], Any]]:
    """Every cell that is written, with its formula or else with the formula's saved result."""
    from openpyxl import load_workbook
    from openpyxl.cell.read_only import ReadOnlyCell

    book: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=results)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        for row in sheet.rows:
            for cell in row:
                if isinstance(cell, ReadOnlyCell):
                    yield sheet.title, (cell.row - 1, cell.column - 1), cell


def _look_of(number_format: str) -> str:
    code = _LITERALS.sub("", number_format[:255])
    return "%" if "%" in code else code if re.fullmatch("00+", code) else ""

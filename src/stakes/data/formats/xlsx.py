"""What an xlsx file shows that its cells' values do not: errors, and formatted numbers and dates.

Calamine gives an error cell as blank, and 15% as 0.15. It also sets aside memory for a sheet's
whole extent, so that must be checked before it reads one.
"""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from stakes.data import limits
from stakes.data.cells import UNCALCULATED, as_text
from stakes.data.formats.archives import ZipReader
from stakes.data.formats.number_formats import formatted
from stakes.data.numerals import plain
from stakes.data.words import LISTS
from stakes.errors import input_error

# Most workbooks have no error, formula or number format, and so need no slow reading.
_HAS_LOOKS = re.compile(rb"""t=["']e["']|[<:]f[\s>/]|xf [^>]*numFmtId=["'](?!(?:0|14|49)["'])""")
# Cells that are only formatted close themselves, and take no memory.
_FILLED = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_LITERALS = re.compile(r'"[^"]*"|\\.|_.|\[[^\]]*\]')

_BUILT_IN: Any = LISTS["cells"]["formats"]
_BY_LOCALE = (14, 22)  # the ids of dates that each reader's spreadsheet shows in its own way
_AS_KEPT = re.compile(r"General$|@$|\[\$-F|yyyy\\?-mm\\?-dd(?:.{1,2}h+:mm:ss)?$", re.IGNORECASE)
_SPARSE = 10_000_000  # cells, from which a sheet's extent must be well filled


class CellLook(NamedTuple):
    mark: str  # an error such as "#N/A", or else "%", as many zeros as digits, or nothing
    text: str = ""  # as it is shown


Looks = dict[tuple[int, int], CellLook]  # by row and column, from 0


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
    errors = {position for position, look in looks.items() if look.mark.startswith("#")}
    if errors:  # they may lie beyond all the values
        height, width = (max(each) + 1 for each in zip(*errors, strict=True))
        width = max(width, len(grid[0]) if grid else 0)
        grid.extend([] for _ in range(height - len(grid)))
        for cells in grid:
            cells.extend([""] * (width - len(cells)))
    for (row, column), (look, _) in looks.items():
        value = grid[row][column] if row < len(grid) and column < len(grid[row]) else None
        if (row, column) in errors:
            grid[row][column] = look
        elif type(value) in (int, float) and look == "%":
            grid[row][column] = plain(Decimal(as_text(value)) * 100) + "%"
        elif look and (type(value) is int or (type(value) is float and value.is_integer())):
            grid[row][column] = as_text(value).zfill(len(look))


def column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def _check_extent(xml: bytes, name: str) -> None:
    limits.check_rows(xml.count(b"</v></c></row>") + xml.count(b"</is></c></row>") - 1, name)
    if found := _FILLED.findall(xml):
        columns, rows = map(set, zip(*found, strict=True))
        widest, height = max(columns, key=lambda c: (len(c), c)).decode(), max(map(int, rows))
        limits.check_cells(extent := column_number(widest) * height, name)
        if extent > max(_SPARSE, 20 * len(found)):
            raise input_error(
                "{name} has a sheet that is nearly empty, yet reaches to {cell}. Delete the stray"
                " cells far from its table.",
                name=name,
                cell=f"{widest}{height}",
            )


def _looks(data: bytes) -> dict[str, Looks]:
    looks: dict[str, Looks] = {}
    empty = set()
    for sheet, at, cell in _cells(data, results=True):
        if cell.data_type == "e":
            looks.setdefault(sheet, {})[at] = CellLook(cell.value or "#N/A")
        elif cell.data_type == "n" and cell.value is None:
            empty.add((sheet, at))
        elif cell.data_type in "nd" and any(look := _look_of(cell)):
            looks.setdefault(sheet, {})[at] = look
    for sheet, at, cell in _cells(data, results=False) if empty else ():
        if cell.data_type == "f" and (sheet, at) in empty:
            looks.setdefault(sheet, {})[at] = CellLook(UNCALCULATED)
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


def _look_of(cell: Any) -> CellLook:
    number = cell.style_array.numFmtId
    written = _BUILT_IN.get(str(number), cell.number_format)
    code, text = _LITERALS.sub("", written[:255]), ""
    if number not in _BY_LOCALE and not _AS_KEPT.match(written):
        with suppress(ArithmeticError, ValueError, LookupError):  # it is beyond its format
            text = formatted(cell.value, written)
    return CellLook("%" if "%" in code else code if re.fullmatch("00+", code) else "", text)

"""Putting values into an xlsx file.

Only the cells in question are touched. A library that loads and saves a workbook drops its charts
and the saved results of its formulas, without which we could not read it again.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from stakes.data.formats.archives import ZipReader
from stakes.data.formats.write import Value, check_length
from stakes.data.formats.xlsx import column_number
from stakes.data.problems import row_error

Changes = Mapping[int, Mapping[int, Value]]  # by row and then by column, both from 0

_ROW = re.compile(r"<((?:\w+:)?)row(\s[^<>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(r"<((?:\w+:)?)c(\s[^<>]*?)?(?:/>|>(.*?)</\1c>)", re.DOTALL)
_PLACE = re.compile(r"""\sr=["']([A-Za-z]*)(\d+)""")
_STYLE = re.compile(r"""\ss=["']\d+["']""")
_FORMULA = re.compile(r"<(?:\w+:)?f[\s>/]")
# Both tell the extent of the sheet, which may now be wider.
_SPANS = re.compile(r"""\sspans=["'][^"']*["']""")
_DIMENSION = re.compile(r"""(<(?:\w+:)?dimension ref=["'])[A-Z]+\d+(?::([A-Z]+)(\d+))?""")
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def edited(archive: ZipReader, sheet: str, changes: Changes) -> bytes:
    """The workbook with these cells replaced. Raises ValueError if one holds a formula."""
    parts = {name: archive.read(name) for name in archive.members}
    path = _sheet_paths(parts)[sheet]
    widest = max((column for cells in changes.values() for column in cells), default=0)

    def row(found: re.Match[str]) -> str:
        prefix, attributes, content = found.groups("")
        place = _PLACE.search(attributes)
        if not place or (number := int(place[2]) - 1) not in changes:
            return found[0]
        cells = _replaced(content, number, changes[number], prefix)
        return f"<{prefix}row{_SPANS.sub('', attributes)}>{cells}</{prefix}row>"

    def extent(found: re.Match[str]) -> str:
        last = max(widest, column_number(found[2] or "A") - 1)
        lowest = max(int(found[3] or 0), max(changes, default=0) + 1)
        return f"{found[1]}A1:{xl_col_to_name(last)}{lowest}"

    whole = _with_rows(parts[path].decode(), changes)
    parts[path] = _DIMENSION.sub(extent, _ROW.sub(row, whole), count=1).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as book:
        for name, content in parts.items():
            # With no date, the same content makes the same file.
            book.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _with_rows(sheet: str, changes: Changes) -> str:
    """With an empty row, in its place, for each that is to be changed and is not there yet."""
    found = list(_ROW.finditer(sheet))
    rows = {int(place[2]): each[0] for each in found if (place := _PLACE.search(each[2]))}
    if not found or len(rows) < len(found):
        return sheet
    rows = {row + 1: f'<{found[0][1]}row r="{row + 1}"/>' for row in changes} | rows
    return (
        sheet[: found[0].start()]
        + "".join(map(rows.__getitem__, sorted(rows)))
        + sheet[found[-1].end() :]
    )


def _sheet_paths(parts: dict[str, bytes]) -> dict[str, str]:
    """The part that holds each sheet, by the sheet's name."""
    links = ElementTree.fromstring(parts["xl/_rels/workbook.xml.rels"])
    targets = {
        each.get("Id"): posixpath.normpath(posixpath.join("/xl", each.get("Target", "")))
        for each in links.findall("{*}Relationship")
    }
    return {
        sheet.get("name", ""): targets.get(value, "").lstrip("/")
        for sheet in ElementTree.fromstring(parts["xl/workbook.xml"]).findall("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _replaced(content: str, row: int, values: Mapping[int, Value], prefix: str) -> str:
    cells, column = {}, -1
    for found in _CELL.finditer(content):
        place = _PLACE.search(found[2] or "")
        column = column_number(place[1]) - 1 if place else column + 1
        cells[column] = found[0]
    for column, value in values.items():
        was, name = cells.get(column, ""), xl_rowcol_to_cell(row, column)
        if _FORMULA.search(was):
            raise row_error("the cell {cell} holds a formula", cell=name)
        style = _STYLE.search(was.partition(">")[0])
        cells[column] = _cell(name, value, prefix, style[0] if style else "")
    return "".join(cells[column] for column in sorted(cells))


def _cell(place: str, value: Value, prefix: str, style: str) -> str:
    opening = f'<{prefix}c r="{place}"{style}'
    if value is None or value == "":
        return f"{opening}/>"
    if isinstance(value, bool):
        kind, inner = "b", f"<{prefix}v>{value:d}</{prefix}v>"
    elif not isinstance(value, str):
        kind, inner = "n", f"<{prefix}v>{value!r}</{prefix}v>"
    else:  # an inline string is never taken for a formula
        check_length(value, place)
        text = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
        kind = "inlineStr"
        inner = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'{opening} t="{kind}">{inner}</{prefix}c>'

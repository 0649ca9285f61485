"""Putting values into an xlsx file.

Only the cells in question are touched. A library that loads and saves a workbook drops its charts
and the saved results of its formulas, without which we could not read it again.
"""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from string import ascii_uppercase
from xml.sax.saxutils import escape

from stakes.data.formats.archives import ZipReader
from stakes.data.formats.xlsx import column_number, sheet_paths

Value = str | float | bool | None
Changes = Mapping[int, Mapping[int, Value]]  # by row and then by column, both from 0

LONGEST_CELL = 32_767

_ROW = re.compile(r"<((?:\w+:)?)row(\s[^<>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(r"<((?:\w+:)?)c(\s[^<>]*?)?(?:/>|>(.*?)</\1c>)", re.DOTALL)
_PLACE = re.compile(r"""\sr=["']([A-Za-z]*)(\d+)""")
_STYLE = re.compile(r"""\ss=["']\d+["']""")
_FORMULA = re.compile(r"<(?:\w+:)?f[\s>/]")
# Both tell the extent of the sheet, which may now be wider.
_SPANS = re.compile(r"""\sspans=["'][^"']*["']""")
_DIMENSION = re.compile(r"""(<(?:\w+:)?dimension ref=["'])[A-Z]+\d+(?::([A-Z]+)(\d+))?""")
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def edited(archive: ZipReader, sheet: str, changes: Changes) -> bytes:
    """The workbook with these cells replaced. Raises ValueError if one holds a formula."""
    parts = {name: archive.read(name) for name in archive.members}
    path = sheet_paths(parts)[sheet]
    widest = max((column for cells in changes.values() for column in cells), default=0)

    def row(found: re.Match[str]) -> str:
        prefix, attributes, content = found.groups("")
        place = _PLACE.search(attributes)
        if not place or (number := int(place[2]) - 1) not in changes:
            return found[0]
        cells = _replaced(content, number, changes[number], prefix)
        return f"<{prefix}row{_SPANS.sub('', attributes)}>{cells}</{prefix}row>"

    def extent(found: re.Match[str]) -> str:
        last = max(widest, column_number((found[2] or "A").encode()) - 1)
        return f"{found[1]}A1:{_letters(last)}{found[3] or max(changes, default=0) + 1}"

    parts[path] = _DIMENSION.sub(extent, _ROW.sub(row, parts[path].decode()), count=1).encode()
    return _zipped(parts)


def workbook(rows: Iterable[Sequence[Value]]) -> bytes:
    """A new workbook of one sheet."""
    lines = (
        f'<row r="{row + 1}">{"".join(_cell(row, *each) for each in enumerate(cells))}</row>'
        for row, cells in enumerate(rows)
    )

    def link(kind: str, target: str) -> str:
        return (
            f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
            f'<Relationship Id="rId1" Type="{_LINKS}/{kind}" Target="{target}"/></Relationships>'
        )

    parts = {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels"'
        ' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>'
        "</Types>",
        "_rels/.rels": link("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link("worksheet", "worksheets/sheet1.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><sheets>'
        '<sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/worksheets/sheet1.xml": f'<worksheet xmlns="{_MAIN}">'
        f"<sheetData>{''.join(lines)}</sheetData></worksheet>",
    }
    declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    return _zipped({name: (declaration + xml).encode() for name, xml in parts.items()})


def _replaced(content: str, row: int, values: Mapping[int, Value], prefix: str) -> str:
    cells, column = {}, -1
    for found in _CELL.finditer(content):
        place = _PLACE.search(found[2] or "")
        column = column_number(place[1].encode()) - 1 if place else column + 1
        cells[column] = found[0]
    for column, value in values.items():
        was = cells.get(column, "")
        if _FORMULA.search(was):
            raise ValueError(f"the cell {_letters(column)}{row + 1} holds a formula")
        style = _STYLE.search(was.partition(">")[0])
        cells[column] = _cell(row, column, value, prefix, style[0] if style else "")
    return "".join(cells[column] for column in sorted(cells))


def _cell(row: int, column: int, value: Value, prefix: str = "", style: str = "") -> str:
    place = f"{_letters(column)}{row + 1}"
    opening = f'<{prefix}c r="{place}"{style}'
    if value is None or value == "":
        return f"{opening}/>"
    if isinstance(value, bool):
        kind, inner = "b", f"<{prefix}v>{value:d}</{prefix}v>"
    elif not isinstance(value, str):
        kind, inner = "n", f"<{prefix}v>{value!r}</{prefix}v>"
    elif len(value) > LONGEST_CELL:
        raise ValueError(f"{place} would be over the {LONGEST_CELL:,} characters that a cell holds")
    else:  # an inline string is never taken for a formula
        text = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
        kind = "inlineStr"
        inner = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'{opening} t="{kind}">{inner}</{prefix}c>'


def _letters(column: int) -> str:
    rest, last = divmod(column, 26)
    return (_letters(rest - 1) if rest else "") + ascii_uppercase[last]


def _zipped(parts: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            # With no date, the same content makes the same file.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()

"""Putting values into an xlsx file.

Only the cells in question are touched. A library that loads and saves a workbook drops its charts
and the saved results of its formulas, without which we could not read it again.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Mapping, Sequence
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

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
_RANGE = re.compile(r"""(?:table|autoFilter|sortState)\b[^<>]*?\sref=["'][A-Z]+(\d+):([A-Z]+)""")
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def edited(archive: ZipReader, sheet: str, changes: Changes, headers: Sequence[str] = ()) -> bytes:
    """The workbook with these cells replaced. Raises ValueError if one holds a formula.

    A table or filter that begins on the first changed row grows to span all its `headers`.
    """
    parts = {name: archive.read(name) for name in archive.members}
    path = _sheet_paths(parts)[sheet]
    widest = max((column for cells in changes.values() for column in cells), default=0)
    if headers:
        top = min(changes)
        changes = {**changes, top: {**changes[top], **_widen(parts, sheet, top + 1, headers)}}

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


def _widen(parts: dict[str, bytes], sheet: str, top: int, names: Sequence[str]) -> dict[int, str]:
    """Or sorting would part the new cells from their rows. Returns a table's new headers."""

    def wider(found: re.Match[str]) -> str:
        is_short = int(found[1]) in (top, top + 1) and column_number(found[2]) < len(names)
        last = xl_col_to_name(len(names) - 1) if is_short else found[2]
        return found[0].removesuffix(found[2]) + last

    path, title = _sheet_paths(parts)[sheet], re.escape(escape(sheet.replace("'", "''")))
    named = rf"_FilterDatabase[^<>]*>'?{title}'?!\$[A-Z]+\$(\d+):\$([A-Z]+)"
    parts["xl/workbook.xml"] = re.sub(named, wider, parts["xl/workbook.xml"].decode()).encode()
    parts[path] = _RANGE.sub(wider, parts[path].decode()).encode()
    tables = [
        name for name in _targets(parts, path).values() if "/tables/" in name and name in parts
    ]
    spans = ((_RANGE.search(parts[name].decode()), name) for name in tables)
    ends = [(column_number(at[2]), name) for at, name in spans if at and int(at[1]) == top]
    if not ends:
        return {}
    end, name = max(ends)  # only the rightmost has room to grow
    added = {at: names[at] or f"Column{at + 1}" for at in range(end, len(names))}
    before, prefix, after = re.split(r"</((?:\w+:)?)tableColumns>", parts[name].decode())
    ids = [int(each) for each in re.findall(r"""tableColumn\b[^<>]*?\sid=["'](\d+)""", before)]
    before = re.sub(r"""(?<=tableColumns count=["'])\d+""", str(len(ids) + len(added)), before)
    for number, header in enumerate(added.values(), max(ids) + 1):
        before += f'<{prefix}tableColumn id="{number}" name={quoteattr(header)}/>'
    parts[name] = _RANGE.sub(wider, f"{before}</{prefix}tableColumns>{after}").encode()
    return added


def _targets(parts: dict[str, bytes], path: str) -> dict[str | None, str]:
    """The parts that one links to, by the link's id."""
    folder, file = posixpath.split(f"/{path}")
    links = ElementTree.fromstring(parts.get(f"{folder[1:]}/_rels/{file}.rels", b"<none/>"))
    paths = {link.get("Id"): posixpath.join(folder, link.get("Target", "")) for link in links}
    return {name: posixpath.normpath(each).lstrip("/") for name, each in paths.items()}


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
    targets = _targets(parts, "xl/workbook.xml")
    return {
        sheet.get("name", ""): targets.get(value, "")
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

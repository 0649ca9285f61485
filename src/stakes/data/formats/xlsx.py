"""What an xlsx file shows that its cells' values do not: errors, per cent signs, leading zeros.

The spreadsheet library gives an error cell as blank, and 15% as 0.15. It also sets aside memory
for a sheet's whole extent, so that must be checked before it reads one.
"""

import posixpath
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree

from stakes.data import limits
from stakes.data.cells import UNCALCULATED, as_text
from stakes.data.formats.archives import ZipReader
from stakes.data.numerals import plain
from stakes.errors import InputError

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_LITERALS = re.compile(r'"[^"]*"|\\.|_.|\[[^\]]*\]')
_REFERENCE = re.compile(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["']""")
_CELL = re.compile(rb"<(?:\w+:)?c(\s[^<>]*+)(?<!/)>((?:[^<]++|<(?!/?(?:\w+:)?c[\s>]))*+)")
_STYLE = re.compile(rb"""\ss=["'](\d+)""")
_TYPE = re.compile(rb"""\st=["'](\w+)""")
_ERROR = re.compile(rb"""t=["']e["']""")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>/]")
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)")

Position = tuple[int, int]


@dataclass
class Details:
    errors: dict[Position, str] = field(default_factory=dict)
    formats: dict[Position, str] = field(default_factory=dict)  # "%", or as many zeros as digits

    def apply(self, grid: list[list[Any]]) -> None:
        height = max((row + 1 for row, _ in self.errors), default=0)
        width = max([len(grid[0]) if grid else 0, *(column + 1 for _, column in self.errors)])
        grid.extend([] for _ in range(height - len(grid)))
        for cells in grid if self.errors else ():
            cells.extend([""] * (width - len(cells)))
        for (row, column), error in self.errors.items():
            grid[row][column] = error
        for (row, column), style in self.formats.items():
            value = grid[row][column] if row < len(grid) and column < len(grid[row]) else None
            if isinstance(value, bool) or not isinstance(value, int | float):
                continue
            if style == "%":
                grid[row][column] = plain(Decimal(as_text(value)) * 100) + "%"
            elif value % 1 == 0:
                grid[row][column] = as_text(value).zfill(len(style))


def survey(archive: ZipReader) -> dict[str, Details]:
    """The details of each sheet, by its name. Refuses a workbook that is too large."""
    if not {"xl/workbook.xml", "content.xml"} & archive.members.keys():
        raise InputError(
            f"{archive.name} is a zip file, but not xlsx, ods or a log of Inspect's. "
            "Unpack it, or save it as xlsx."
        )
    limits.check_size(sum(member.file_size for member in archive.members.values()), archive.name)
    # Reading a part proves that it is no larger than it claims to be.
    parts = {
        name: archive.read(name) for name in archive.members if name.endswith((".xml", ".rels"))
    }
    try:
        styles = _styles(parts.get("xl/styles.xml"))
        return {
            title: _details(parts[path], styles, archive.name)
            for title, path in sheet_paths(parts).items()
            if path in parts
        }
    except (ElementTree.ParseError, LookupError, ValueError):
        raise archive.damaged() from None


def _elements(xml: bytes | None, path: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(xml).findall(path) if xml else []


def sheet_paths(parts: dict[str, bytes]) -> dict[str, str]:
    """The part that holds each sheet, by the sheet's name."""
    targets = {
        each.get("Id"): posixpath.normpath(posixpath.join("/xl", each.get("Target", ""))).lstrip(
            "/"
        )
        for each in _elements(parts.get("xl/_rels/workbook.xml.rels"), "{*}Relationship")
    }
    return {
        sheet.get("name", ""): targets.get(value, "")
        for sheet in _elements(parts.get("xl/workbook.xml"), "{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }


def _styles(xml: bytes | None) -> dict[bytes, str]:
    codes = _BUILT_IN_FORMATS | {
        each.get("numFmtId", ""): each.get("formatCode", "")
        for each in _elements(xml, "{*}numFmts/{*}numFmt")
    }
    styles = {}
    for index, style in enumerate(_elements(xml, "{*}cellXfs/{*}xf")):
        code = _LITERALS.sub("", codes.get(style.get("numFmtId", ""), "")[:255])
        if "%" in code or re.fullmatch("00+", code):
            styles[str(index).encode()] = "%" if "%" in code else code
    return styles


def column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + letter - ord("A") + 1
    return number


def _details(xml: bytes, styles: dict[bytes, str], name: str) -> Details:
    _check_extent(xml, name)
    details = Details()
    if not (styles or _ERROR.search(xml) or _FORMULA.search(xml)):
        return details
    for attributes, content in map(re.Match.groups, _CELL.finditer(xml)):
        if not (reference := _REFERENCE.search(attributes)):
            continue
        position = (int(reference[2]) - 1, column_number(reference[1]) - 1)
        kind = match[1] if (match := _TYPE.search(attributes)) else b"n"
        value = _VALUE.search(content)
        if kind == b"e":
            details.errors[position] = value[1].decode("ascii", "replace") if value else "#N/A"
        elif kind == b"n" and not value and _FORMULA.search(content):
            details.errors[position] = UNCALCULATED
        elif (style := _STYLE.search(attributes)) and style[1] in styles:
            details.formats[position] = styles[style[1]]
    return details


def _check_extent(xml: bytes, name: str) -> None:
    # Cells that are only formatted close themselves, and take no memory.
    found = re.findall(rb"""\sr=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""", xml)
    if found:
        columns, rows = map(set, zip(*found, strict=True))
        limits.check_cells(max(map(column_number, columns)) * max(map(int, rows)), name)

"""Spreadsheet files: xlsx, and also xls and ods."""

import io
import math
from typing import Any, NamedTuple

from stakes.data import limits
from stakes.data.formats import xlsx
from stakes.data.formats.archives import ZipReader, protected
from stakes.data.formats.grid import HEADER_WITHIN, filled, find_header, tabulate
from stakes.data.problems import RowPlace, cause_of, listed, shown
from stakes.data.table import DataTable, header_key
from stakes.data.words import LISTS
from stakes.errors import InputError, input_error
from stakes.text import joined, phrase

Grid = list[list[Any]]

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class Wanted(NamedTuple):
    """Which table of a file to read."""

    headers: frozenset[str]  # the keys of those that it may have
    sheet: str
    setting: str  # the one with which the user can choose a sheet, if any


def read_workbook(name: str, data: bytes, archive: ZipReader | None, wanted: Wanted) -> DataTable:
    """`archive` is the same data as a zip, which an xls file is not."""
    if archive is None and _ENCRYPTED in data:
        raise protected(name)
    looks = xlsx.read_looks(archive) if archive else None
    grids, hidden = read_sheets(name, data, looks or {})
    if not grids:
        raise input_error("{name} is empty.", name=name)
    notes = []
    if looks is None:
        notes.append(
            phrase(
                "{name}: its cell formats cannot be read, so 15% is read as 0.15, and an error cell"
                " may be read as blank. If it has either, save it as xlsx from a spreadsheet.",
                name=name,
            )
        )
    if archive and any(member.startswith("xl/media/") for member in archive.members):
        notes.append(phrase("{name} has pictures, which no model is shown.", name=name))
    if wanted.sheet:
        chosen = _named(name, wanted.sheet, list(grids))
    else:
        chosen = max(
            grids, key=lambda title: (title not in hidden, *_promise(grids[title], wanted.headers))
        )
        ours = LISTS["drafted"]["sheets"] if chosen in LISTS["drafted"]["tests"] else ()
        if others := [title for title in grids if title not in (chosen, *ours)]:
            note = phrase(
                "{name}: the sheet {sheet} was read, and not {others}.",
                name=name,
                sheet=shown(chosen),
                others=listed(others),
            )
            advice = phrase("Choose with --set {setting}=NAME.", setting=wanted.setting)
            notes.append(joined([note, advice]) if wanted.setting else note)
    rows, problems = [], []
    gap = 0
    for number, cells in enumerate(grids[chosen], 1):
        gap = gap + 1 if cells.count("") == len(cells) else 0
        if gap > 2:  # a stray cell may lie a million rows below
            continue
        place = RowPlace(name, number, sheet=chosen if len(grids) > 1 else "")
        try:
            typed = [limits.safe_value(c) if type(c) is str else _typed(c) for c in cells]
            rows.append((place, typed))
        except ValueError as error:
            problems.append((place, cause_of(error)))
    texts: dict[int, dict[int, str]] = {}
    for (row, column), look in (looks or {}).get(chosen, {}).items():
        if look.text:
            texts.setdefault(row + 1, {})[column] = limits.safe_text(look.text)
    return tabulate(name, rows, wanted.headers, notes, problems, texts=texts)


def _typed(cell: Any) -> Any:
    """A sheet keeps 18 as 18.0, but shows it as 18."""
    if type(cell) is not float:
        return cell
    if not math.isfinite(cell):
        return "#NUM!"
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell


def _named(name: str, wanted: str, titles: list[str]) -> str:
    matches = [title for title in titles if header_key(title) == header_key(wanted)]
    if not matches:
        raise input_error(
            "{name} has no sheet {sheet} with anything in it. It has {sheets}.",
            name=name,
            sheet=shown(wanted),
            sheets=listed(titles),
        )
    return wanted if wanted in titles else matches[0]


def _promise(grid: Grid, expected: frozenset[str]) -> tuple[int, bool]:
    """How much a sheet looks like the data, rather than like notes on it."""
    index, score = find_header(grid[:1000], expected)
    return score, len(filled(grid[index])) > 1 and len(grid) > index + 1


def read_sheets(
    name: str, data: bytes, looks: dict[str, xlsx.Looks]
) -> tuple[dict[str, Grid], set[str]]:
    """The sheets that hold anything, and which of them are hidden."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    grids, hidden, cells = {}, set(), 0
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in workbook.sheets_metadata:
            sheet = workbook.get_sheet_by_name(each.name)
            if sheet.end is None:
                continue
            cells += (sheet.end[0] + 1) * (sheet.end[1] + 1)
            limits.check_rows(sheet.end[0] - HEADER_WITHIN, name)
            limits.check_cells(cells, name)
            grid: Grid = sheet.to_python(skip_empty_area=False)
            xlsx.apply_looks(looks.get(each.name, {}), grid)
            _fill_merged(grid, sheet.merged_cell_ranges or [], looks.get(each.name, {}))
            if any(map(filled, grid)):
                grids[each.name] = grid
            if each.visible != SheetVisibleEnum.Visible:
                hidden.add(each.name)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the library's Rust is no Exception
        raise input_error(
            "{name} is not a spreadsheet that can be read: {cause}.",
            name=name,
            cause=shown(error, 120),
        ) from None
    return grids, hidden


def _fill_merged(
    grid: Grid, ranges: list[tuple[tuple[int, int], tuple[int, int]]], looks: xlsx.Looks
) -> None:
    """A cell that is merged down several rows holds for each, as a domain often does."""
    for (top, left), (bottom, _) in ranges:
        if top < len(grid) and left < len(grid[top]):
            for at, row in enumerate(grid[top + 1 : bottom + 1], top + 1):
                if filled(row):
                    row[left] = grid[top][left]
                    looks[at, left] = looks.get((top, left), xlsx.CellLook(""))

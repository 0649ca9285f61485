"""Spreadsheet files: xlsx, and also xls and ods."""

import io
from typing import Any

from stakes.data import limits
from stakes.data.formats import xlsx
from stakes.data.formats.archives import ZipReader
from stakes.data.formats.grid import HEADER_WITHIN, filled, find_header, tabulate
from stakes.data.problems import listed, shown
from stakes.data.table import DataTable, header_key
from stakes.errors import InputError

Grid = list[list[Any]]

CHOOSE_SHEET = " Choose with --set sheet=NAME."
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read_workbook(
    name: str, data: bytes, archive: ZipReader | None, sheet: str, expected: frozenset[str]
) -> DataTable:
    """`archive` is the same data as a zip, which an xls file is not."""
    if archive is None and _ENCRYPTED in data:
        raise InputError(f"{name} is protected by a password. Save a copy without one.")
    details = xlsx.survey(archive) if archive else {}
    grids, hidden = read_sheets(name, data, details)
    if not grids:
        raise InputError(f"{name} is empty.")
    notes = []
    if not details:
        notes.append(
            f"{name}: in this format 15% is read as 0.15, and an error cell may be read as blank. "
            "Save it as xlsx if it has either."
        )
    if sheet:
        chosen = _named(name, sheet, list(grids))
    else:
        chosen = max(
            grids, key=lambda title: (title not in hidden, *_promise(grids[title], expected))
        )
        if others := [title for title in grids if title != chosen]:
            notes.append(
                f"{name}: the sheet {shown(chosen)} was read, and not {listed(others)}."
                + CHOOSE_SHEET
            )
    opening = f"{name}, sheet {shown(chosen)}" if len(grids) > 1 else name
    rows, problems = [], []
    for number, cells in enumerate(grids[chosen], 1):
        place = f"{opening}, row {number}"
        try:
            rows.append(
                (
                    place,
                    [
                        limits.safe_value(cell) if type(cell) is str else _typed(cell)
                        for cell in cells
                    ],
                )
            )
        except ValueError as error:
            problems.append((place, f"a cell {error}"))
    return tabulate(name, rows, expected, notes=notes, problems=problems)


def _typed(cell: Any) -> Any:
    """A sheet keeps 18 as 18.0, but shows it as 18."""
    if type(cell) is not float:
        return cell
    if cell - cell != 0:
        return "#NUM!"
    return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell


def _named(name: str, wanted: str, titles: list[str]) -> str:
    matches = [title for title in titles if header_key(title) == header_key(wanted)]
    if not matches:
        raise InputError(
            f"{name} has no sheet {shown(wanted)} with anything in it. It has {listed(titles)}."
        )
    return wanted if wanted in titles else matches[0]


def _promise(grid: Grid, expected: frozenset[str]) -> tuple[int, bool]:
    """How much a sheet looks like the data, rather than like notes on it."""
    index, score = find_header(grid[:1000], expected)
    return score, len(filled(grid[index])) > 1 and len(grid) > index + 1


def read_sheets(
    name: str, data: bytes, details: dict[str, xlsx.Details]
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
            if each.name in details:
                details[each.name].apply(grid)
            _fill_merged(grid, sheet.merged_cell_ranges or [])
            if any(map(filled, grid)):
                grids[each.name] = grid
            if each.visible != SheetVisibleEnum.Visible:
                hidden.add(each.name)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the library's Rust is no Exception
        raise InputError(
            f"{name} is not a spreadsheet that can be read: {shown(error, 120)}."
        ) from None
    return grids, hidden


def _fill_merged(grid: Grid, ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell that is merged down several rows holds for each, as a domain often does."""
    for (top, left), (bottom, _) in ranges:
        if top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                if filled(row):
                    row[left] = grid[top][left]

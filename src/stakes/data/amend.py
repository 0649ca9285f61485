"""Giving a user's table back with some cells filled in, and all else as it was."""

import io
import json
import math
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from stakes.data import limits
from stakes.data.cells import as_text
from stakes.data.formats import xlsx
from stakes.data.formats.archives import ZipReader
from stakes.data.formats.csv_files import Delimited, divided
from stakes.data.formats.encoding import decode
from stakes.data.formats.grid import name_columns
from stakes.data.formats.workbooks import read_sheets
from stakes.data.formats.write import Value, is_guarded, workbook_of, write_csv
from stakes.data.items.dataset import Dataset
from stakes.data.problems import RowPlace
from stakes.data.table import DataTable, header_key, headers_of, is_blank, recognised
from stakes.errors import cannot_write, input_error

Cells = Sequence[Mapping[str, Value]]  # for each record, its new values by header

SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json")
_DECIMAL_COMMA = re.compile(r"\s*-?\d+,\d{1,2}\s*")


def amended(source: str | Path, table: Dataset[Any], cells: Cells, target: Path) -> bytes:
    """The file's content in the format that `target` names. A header that is new adds a column.

    A CSV, TSV or xlsx file that stays one is edited, so its titles, notes and other sheets stay.
    """
    suffix, path = target.suffix.lower(), Path(source).expanduser()
    check_suffix(target)
    if table.folded:
        raise input_error(
            "Cannot write {path}: {name} gives an item in several rows, one for each reply."
            " Keep one row for each id.",
            path=target,
            name=table.name,
        )
    try:
        if path.suffix.lower() == suffix and path.is_file() and table.places[0].unit == "row":
            data = path.read_bytes()
            is_packed = data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1"))
            if suffix == ".xlsx" and data.startswith(b"PK") and b"xl/workbook.xml" in data:
                return _edited_workbook(data, table, cells)
            if suffix in (".csv", ".tsv") and not is_packed:
                return _edited_text(data, table, cells)
        rows = [{**record, **new} for record, new in zip(table.records, cells, strict=True)]
        return new_file(rows, suffix)
    except ValueError as error:
        raise input_error(
            "Cannot write {path}: {error}. Name another format.", path=target, error=error
        ) from None


def check_suffix(target: Path) -> None:
    if target.suffix.lower() not in SUFFIXES:
        raise input_error(
            "Cannot write {path}: end its name with one of {suffixes}.",
            path=target,
            suffixes=", ".join(SUFFIXES),
        )


def extended(path: Path, additions: Sequence[tuple[DataTable, Cells]]) -> bytes:
    """The workbook with rows added below each of these tables of it."""
    from stakes.data.formats.xlsx_edit import edited

    name, data = path.name, path.read_bytes()
    grids, _ = read_sheets(name, data, xlsx.read_looks(ZipReader(name, data)) or {})
    for table, rows in additions:
        sheet = table.places[0].sheet or next(iter(grids))
        below = [RowPlace(name, len(grids[sheet]) + n) for n in range(1, len(rows) + 1)]
        longer = replace(table, places=[table.places[0], *below])
        changes = _changes(grids[sheet], longer, [{}, *rows])
        data = edited(ZipReader(name, data), sheet, changes)
    return data


def replace_file(path: Path, content: bytes) -> None:
    """All at once, so that a full disk or a crash leaves what was there."""
    path = path.resolve()  # a link stays a link
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from None


def _changes(
    grid: Sequence[Sequence[Any]], table: Dataset[Any] | DataTable, cells: Cells
) -> dict[int, dict[int, Value]]:
    """Where in the grid the new values go. New columns take the first room after the headers."""
    rows = [place.number - 1 for place in table.places]
    headers = frozenset(map(header_key, table.records[0]))
    top = max(range(rows[0]), key=lambda row: recognised(grid[row], headers))
    columns = {name: column for column, name in name_columns(grid[top], grid[top + 1 :]).items()}
    used = {column for row in grid[top:] for column, cell in enumerate(row) if not is_blank(cell)}
    added = [name for name in headers_of(cells) if name not in columns]
    last = max(column for column, cell in enumerate(grid[top]) if not is_blank(cell))
    width = next(at for at in count(last + 1) if used.isdisjoint(range(at, at + len(added))))
    columns |= {name: column for column, name in enumerate(added, width)}
    changes = {
        row: {columns[name]: value for name, value in (dict.fromkeys(added) | dict(new)).items()}
        for row, new in zip(rows, cells, strict=True)
    }
    # A header that is repeated further down is known by being the same.
    for row in (row for row in range(top, len(grid)) if grid[row] == grid[top]):
        changes[row] = {columns[name]: name for name in added}
    return changes


def _edited_workbook(data: bytes, table: Dataset[Any], cells: Cells) -> bytes:
    from stakes.data.formats.xlsx_edit import edited

    name = table.name
    grids, _ = read_sheets(name, data, xlsx.read_looks(ZipReader(name, data)) or {})
    sheet = table.places[0].sheet or next(iter(grids))
    changes = _changes(grids[sheet], table, cells)
    top = dict(enumerate(grids[sheet][min(changes)])) | changes[min(changes)]
    width = max((column + 1 for row in changes.values() for column in row), default=0)
    headers = [as_text(top.get(column)) for column in range(width)]
    return edited(ZipReader(name, data), sheet, changes, headers)


def _edited_text(data: bytes, table: Dataset[Any], cells: Cells) -> bytes:
    text = limits.safe_text(decode(data, table.name)[0])
    with divided(table.name, text, frozenset(map(header_key, table.records[0]))) as file:
        grid = [list(row) for _, row in file.rows]
    regional = table.has_decimal_commas or (
        file.separator == ";"
        and any(_DECIMAL_COMMA.fullmatch(cell) for row in grid for cell in row)
    )
    for row, values in _changes(grid, table, cells).items():
        grid[row] += [""] * (max(values, default=0) + 1 - len(grid[row]))
        for column, value in values.items():
            is_number = isinstance(value, float) and regional
            grid[row][column] = as_text(value).replace(".", ",") if is_number else as_text(value)
    # The user's own cells get no guard against formulas, and keep any that `write_csv` gave them.
    written = _delimited(grid, file, quote_all=is_guarded(data))
    # What was in another encoding needs the mark, for Excel to read it as UTF-8.
    return written.encode("utf-8" if data == text.encode() else "utf-8-sig")


def _delimited(grid: Sequence[Sequence[str]], like: Delimited, *, quote_all: bool) -> str:
    needs_quotes = re.compile(f'[{re.escape(like.separator)}"\r\n]|^ ')

    def quoted(cell: str) -> str:
        is_quoted = quote_all or needs_quotes.search(cell)
        return '"' + cell.replace('"', '""') + '"' if is_quoted else cell

    lines = (like.separator.join(map(quoted, row)) + like.ending for row in grid)
    return like.opening + "".join(lines)


def new_file(rows: Sequence[Mapping[str, Any]], suffix: str) -> bytes:
    if suffix == ".xlsx":
        return workbook_of({"Sheet1": grid_of(rows)})
    if suffix in (".csv", ".tsv"):
        stream = io.BytesIO()
        write_csv(rows, headers_of(rows), stream, "\t" if suffix == ".tsv" else ",")
        return stream.getvalue()
    if suffix == ".json":
        return ("[\n" + ",\n".join(map(_json, rows)) + "\n]\n").encode()
    return "".join(_json(row) + "\n" for row in rows).encode()


def grid_of(rows: Sequence[Mapping[str, Any]]) -> list[Sequence[Value]]:
    headers = headers_of(rows)
    return [headers, *([_flat(row.get(header)) for header in headers] for row in rows)]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_text)


def _flat(value: Any) -> Value:
    if isinstance(value, dict | list | tuple):
        return _json(value)
    if isinstance(value, int | float):
        # A spreadsheet keeps fifteen digits, which would change a long id.
        is_exact = abs(value) < 1e15 if isinstance(value, int) else math.isfinite(value)
        return value if is_exact else str(value)
    return as_text(value)

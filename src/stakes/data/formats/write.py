"""New CSV and xlsx files, which a spreadsheet opens safely."""

import codecs
import csv
import datetime
import io
import math
import numbers
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import msgspec

from stakes.data.limits import safe_text
from stakes.data.problems import row_error

Value = str | float | bool | None

_LONGEST_CELL = 32_767
# Apostrophes already there are counted in, so that removing one always restores the text.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?%?", re.ASCII)


def write_csv(
    rows: Iterable[Mapping[str, Any]],
    columns: Sequence[str],
    stream: BinaryIO,
    separator: str = ",",
) -> None:
    """Write UTF-8 with the mark that Excel needs. Text that looks like a formula gets a `'`."""
    stream.write(codecs.BOM_UTF8)
    # All text is quoted, for a spreadsheet set to semicolons would start a new cell inside it.
    text = codecs.getwriter("utf-8")(stream)
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def workbook_of(
    sheets: Mapping[str, Iterable[Sequence[Value]]],
    *,
    for_reading: bool = False,
    finish: Callable[[Any, Any], None] | None = None,
) -> bytes:
    """An xlsx file. Raises ValueError if a text is too long for a cell.

    For reading, the columns fit their text and the first row stays in view.
    `finish` is given the XlsxWriter book and each of its sheets.
    """
    from xlsxwriter import Workbook
    from xlsxwriter.utility import xl_rowcol_to_cell

    packed = io.BytesIO()
    with Workbook(packed, {"in_memory": True}) as book:
        # With a fixed date, the same content makes the same file.
        book.set_properties({"created": datetime.datetime(1980, 1, 1)})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, value in enumerate(cells):
                    if value and isinstance(value, str):  # never taken for a formula or a link
                        check_length(value, xl_rowcol_to_cell(row, column))
                        sheet.write_string(row, column, value)
                    else:
                        sheet.write(row, column, value)
            if for_reading:
                sheet.autofit(400)
                sheet.freeze_panes(1, 0)
            if finish:
                finish(book, sheet)
    return packed.getvalue()


def check_length(text: str, cell: str) -> None:
    if len(text) > _LONGEST_CELL:
        raise row_error(
            "{cell} would be over the {most:,} characters that a cell holds",
            cell=cell,
            most=_LONGEST_CELL,
        )


def is_guarded(data: bytes) -> bool:
    """Whether a file begins as `write_csv` begins one, and Excel does not."""
    return data.startswith('"'.encode("utf-8-sig"))


def unguard(cell: str) -> str:
    """The text that `write_csv` was given for this cell."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: Any) -> str | float:
    value = _builtin(value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else ""
    if isinstance(value, dict | list):
        value = msgspec.json.encode(value, enc_hook=str).decode()
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _builtin(value: Any) -> Any:
    if isinstance(value, str):
        return safe_text(str.__str__(value))
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, Mapping):
        return {safe_text(str(key)): _builtin(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_builtin(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") else value  # NumPy's values

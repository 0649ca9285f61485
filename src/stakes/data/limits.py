"""The most that a file may hold, and the cleaning that makes any value safe to store."""

import re
from typing import Any

from stakes.data.problems import RowError, row_error
from stakes.errors import input_error
from stakes.text import phrase

MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000
MAX_FIELD = 1_000_000  # characters
MAX_DEPTH = 100
MAX_BYTES = 1 << 30  # on disk, and unpacked

TOO_DEEP = phrase("a value is nested deeper than the limit of {most} levels", most=MAX_DEPTH)

_SURROGATE = re.compile("[\ud800-\udfff]")


def check_rows(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise input_error(
            "{name} has more than the limit of {most:,} rows. Split it.", name=name, most=MAX_ROWS
        )


def check_cells(count: int, name: str) -> None:
    if count > MAX_CELLS:
        raise input_error(
            "{name} spans more than the limit of {most:,} cells. Delete any stray cells far"
            " from the table, or split it.",
            name=name,
            most=MAX_CELLS,
        )


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise input_error(
            "{name} holds more than the limit of {most:,} MB, unpacked. Split it.",
            name=name,
            most=MAX_BYTES >> 20,
        )


def safe_text(text: str) -> str:
    """The text without NULs and lone surrogates, which no store or wire format takes."""
    if "\0" in text:
        text = text.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def safe_value(value: Any, depth: int = 1) -> Any:
    """The value with all its text made safe. Raises ValueError if it is beyond a limit."""
    if isinstance(value, str):
        if len(value) > MAX_FIELD:
            raise row_error("a value is longer than the limit of 1 MB a field")
        return safe_text(value)
    if not isinstance(value, dict | list | tuple):
        return value
    if depth > MAX_DEPTH:
        raise RowError(TOO_DEEP)
    if isinstance(value, dict):
        return {safe_value(key): safe_value(each, depth + 1) for key, each in value.items()}
    return [safe_value(each, depth + 1) for each in value]

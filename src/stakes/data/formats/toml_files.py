"""TOML: a table for each row, under keys that hold for every row."""

import tomllib

import msgspec

from stakes.data import limits
from stakes.data.formats.json_files import rows_in
from stakes.data.formats.records import from_records
from stakes.data.problems import RowPlace
from stakes.data.table import DataTable
from stakes.errors import input_error
from stakes.text import Text


def read_toml(name: str, text: str, expected: frozenset[str], notes: tuple[Text, ...]) -> DataTable:
    try:
        # Dates become text, as they are in JSON.
        document = msgspec.to_builtins(tomllib.loads(limits.safe_text(text)))
    except (ValueError, RecursionError) as error:
        raise input_error("{name} is not valid TOML: {error}.", name=name, error=error) from None
    rows = rows_in(name, document, expected)
    if rows is None:
        rows = [document] if document else []
    elif rows in document.values():
        shared = {key: value for key, value in document.items() if value != rows}
        rows = [shared | row if isinstance(row, dict) else row for row in rows]
    placed = ((RowPlace(name, number, "item"), row) for number, row in enumerate(rows, 1))
    return from_records(name, placed, notes)

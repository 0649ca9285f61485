"""A table from records with named fields, as JSON and Parquet have."""

from collections.abc import Iterable
from typing import Any

from stakes.data import limits
from stakes.data.problems import Problem, RowPlace, cause_of, row_error
from stakes.data.table import DataTable
from stakes.text import Text


def from_records(
    name: str,
    rows: Iterable[tuple[RowPlace, Any]],
    notes: tuple[Text, ...] = (),
    problems: Iterable[Problem] = (),
) -> DataTable:
    """A table of these (place, record) pairs, each checked against the limits."""
    records, places, refused = [], [], list(problems)
    headers: dict[str, Any] = {}
    for place, record in rows:
        try:
            record = _safe_record(record)
        except ValueError as error:
            refused.append((place, cause_of(error)))
            continue
        headers.update(record)
        records.append(record)
        places.append(place)
    return DataTable(name, tuple(headers), records, places, notes, refused)


def _safe_record(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise row_error('this is not an object with named fields, like {{"question": "…"}}')
    # Most records are flat and plain, and are not worth copying.
    texts = list(record)
    for value in record.values():
        if type(value) is str:
            texts.append(value)
        elif isinstance(value, dict | list):
            break
    else:
        joined = "".join(texts)
        if len(joined) <= limits.MAX_FIELD and limits.safe_text(joined) == joined:
            return record
    safe: dict[str, Any] = limits.safe_value(record)
    return safe

"""A DataFrame or a list of dicts, given in place of a file."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

import msgspec

from stakes.data.formats.records import from_records
from stakes.data.problems import RowPlace
from stakes.data.table import DataTable
from stakes.errors import input_error


class InMemory(str):
    """It passes wherever a file's name does."""

    table: DataTable

    def __new__(cls, name: str, rows: Iterable[Any] = ()) -> Self:
        self = super().__new__(cls, name)
        placed = ((RowPlace(name, n, "item"), _plain(row)) for n, row in enumerate(rows, 1))
        self.table = from_records(name, placed)
        return self


def as_source(given: Any, name: str) -> str:
    """A path, or else the rows under that name."""
    if isinstance(given, str | os.PathLike):
        return str(os.fspath(given))
    import narwhals

    frame = narwhals.from_native(given, pass_through=True)
    if isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame):
        if any(getattr(narwhals.maybe_get_index(frame), "names", ())):
            frame = narwhals.from_native(given.reset_index())
        return InMemory(name, frame.lazy().collect().iter_rows(named=True))
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise input_error(
            "{name} must be a file's name, a DataFrame or a list of dicts, not {kind}.",
            name=name,
            kind=type(given).__name__,
        )
    return InMemory(name, given)


def _plain(value: Any) -> Any:
    """With Python's own types, and None for each of the ways to mark a missing value."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.to_builtins(value)
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set):
        return list(map(_plain, sorted(value, key=str) if isinstance(value, set) else value))
    return None if isinstance(value, float) and value != value else value

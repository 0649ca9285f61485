"""JSON and JSONL, told apart by their content."""

import json
import re
from collections.abc import Iterator
from typing import Any

from stakes.data import limits
from stakes.data.formats.inspect_logs import from_samples, is_json_log
from stakes.data.formats.records import from_records
from stakes.data.problems import listed, shown
from stakes.data.table import DataTable, recognised
from stakes.errors import InputError

_GAP = re.compile(r"(?:[\s,\ufeff\0]+|//[^\n]*|#[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_SLACK = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*+[\]}}])", re.DOTALL)
_MOST_FAULTS = 1000


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: dict[str, Any] = {}
        for key, value in pairs:
            if seen.setdefault(key, value) != value:
                raise ValueError(f"the key {shown(key)} is given twice, with different values")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\{\s*["}]|\[\s*[{\]]', text[_skip(text, 0) :][:1000]))


def read_json(name: str, text: str, expected: frozenset[str], notes: tuple[str, ...]) -> DataTable:
    text = limits.safe_text(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    limits.check_rows(text.count("}\n"), name)
    values, problems = _parse(name, text)
    if problems:
        # Comments and trailing commas, as hand-edited files have. Lines keep their numbers.
        tidied = _SLACK.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
        if tidied != text and len((again := _parse(name, tidied))[1]) < len(problems):
            values, problems = again
    if not values and not problems:
        raise InputError(f"{name} is empty.")
    if len(values) == 1 and is_json_log(values[0][1]):
        return from_samples(name, values[0][1]["samples"])
    if (
        len(values) == 1
        and not problems
        and (rows := _rows(name, values[0][1], expected)) is not None
    ):
        limits.check_rows(len(rows), name)
        values = [(f"{name}, item {number}", row) for number, row in enumerate(rows, 1)]
    return from_records(name, values, notes=notes, problems=problems)


def _skip(text: str, position: int) -> int:
    match = _GAP.match(text, position)
    return match.end() if match else position


def _parse(name: str, text: str) -> tuple[list[tuple[str, Any]], list[tuple[str, str]]]:
    values, problems = [], []
    for line, value, cause in _values(text):
        if cause:
            problems.append((f"{name}, line {line}", cause))
            if len(problems) == _MOST_FAULTS:
                problems.append((f"{name}, line {line + 1}", "was not read, nor was the rest"))
                break
        else:
            values.append((f"{name}, line {line}", value))
    return values, problems


def _values(text: str) -> Iterator[tuple[int, Any, str]]:
    """Each top-level value with its line, or the line and cause of a fault."""
    position, counted_to, line = _skip(text, 0), 0, 1
    while position < len(text):
        line += text.count("\n", counted_to, position)
        counted_to = position
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            end = text.find("\n", position)
            end = len(text) if end < 0 else end
            # A value on a line of its own can be stepped over; one that spans lines cannot.
            spread = text.startswith("[", position) or text[position:end].strip() == "{"
            if isinstance(error, json.JSONDecodeError):
                at = error.lineno if spread else line
                column = f" at column {error.colno}" if at == error.lineno else ""
                yield (
                    at,
                    None,
                    f"is not valid JSON: {error.msg.removesuffix(' at').lower()}{column}",
                )
            else:
                yield line, None, _cause(error)
            if spread:
                return
            position = end
        else:
            yield line, value, ""
        position = _skip(text, position)


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return f"a value {limits.TOO_DEEP}"
    return "a number has too many digits" if "digits" in str(error) else str(error)


def _rows(name: str, value: Any, expected: frozenset[str]) -> list[Any] | None:
    """The rows in a file's only value, or None if that value is itself the one row."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not value:
        return None
    own = recognised(value, expected)
    inner = list(value.values())
    if all(isinstance(each, dict) for each in inner):
        if recognised(inner[0], expected) > own:  # rows by their ids
            return [{"id": key, **row} for key, row in value.items()]
        if all(each.keys() == inner[0].keys() for each in inner) and all(
            map(str.isdigit, inner[0])
        ):
            return [{column: cells[key] for column, cells in value.items()} for key in inner[0]]
    lists = {
        key: recognised(each[0], expected)
        for key, each in value.items()
        if isinstance(each, list) and each and isinstance(each[0], dict)
    }
    best = [
        key
        for key, score in lists.items()
        if score == max(lists.values()) and (score > own or not own)
    ]
    if len(best) > 1:
        raise InputError(f"{name} holds several lists of rows: {listed(best)}. Keep one in a file.")
    return list(value[best[0]]) if best else None

"""JSON and JSONL, told apart by their content."""

import json
import re
from contextlib import suppress
from typing import Any, Literal

import msgspec

from stakes.data import limits
from stakes.data.formats.inspect_logs import from_samples, is_json_log
from stakes.data.formats.records import from_records
from stakes.data.problems import RowPlace, cause_of, listed, row_error, shown
from stakes.data.table import DataTable, recognised
from stakes.errors import input_error
from stakes.text import Text, phrase

_GAP = re.compile(r"(?:[\s,\ufeff\0]+|//[^\n]*|#[^\n]*|/\*.*?\*/)*+", re.DOTALL)
# JSON5 drops the backslash of an unknown escape, which would spoil LaTeX and Windows paths.
_SOUND_ESCAPES = re.compile(r"""(?:[^\\]++|\\["'\\/bfnrtu])*+""")
_OF_MESSAGES = ("messages", "conversations", "input", "inputs", "output", "outputs")
_MOST_FAULTS = 1000
_GAVE_UP = phrase("so many lines are broken that the rest was not read")


def _object(pairs: Any) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: dict[str, Any] = {}
        for key, value in pairs:
            if seen.setdefault(key, value) != value:
                raise row_error(
                    "the key {key} is given twice, with different values", key=shown(key)
                )
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\{\s*["}]|\[\s*[{\]]', text[_skip(text, 0) :][:1000]))


def read_json(name: str, text: str, expected: frozenset[str], notes: tuple[Text, ...]) -> DataTable:
    text = limits.safe_text(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    limits.check_rows(text.count("}\n") + text.endswith("}"), name)
    if text.startswith("[") and text.count("{") > limits.MAX_ROWS:  # count before reading
        with suppress(msgspec.MsgspecError, RecursionError):
            limits.check_rows(len(msgspec.json.decode(text, type=list[msgspec.Raw])), name)
    values, faults = _values(text)
    unit: Literal["line", "item"] = "line"
    if not values and not faults:
        raise input_error("{name} is empty.", name=name)
    if len(values) == 1 and is_json_log(values[0][1]):
        return from_samples(name, values[0][1]["samples"])
    rows = rows_in(name, values[0][1], expected) if len(values) == 1 and not faults else None
    if rows is not None:
        limits.check_rows(len(rows), name)
        values, unit = list(enumerate(rows, 1)), "item"
    placed = ((RowPlace(name, number, unit), value) for number, value in values)
    problems = [(RowPlace(name, line, "line"), cause) for line, cause in faults]
    return from_records(name, placed, notes, problems)


def _skip(text: str, position: int) -> int:
    match = _GAP.match(text, position)
    return match.end() if match else position


def _values(text: str) -> tuple[list[tuple[int, Any]], list[tuple[int, Text]]]:
    """Each top-level value with its line, and the line and cause of each fault."""
    values: list[tuple[int, Any]] = []
    faults: list[tuple[int, Text]] = []
    position, counted_to, line = _skip(text, 0), 0, 1
    while position < len(text):
        line += text.count("\n", counted_to, position)
        counted_to = position
        try:
            value, position = _value_at(text, position)
            values.append((line, value))
        except (ValueError, RecursionError) as error:
            end = text.find("\n", position)
            end = len(text) if end < 0 else end
            # A value that spans lines cannot be stepped over.
            spans_lines = text.startswith("[", position) or text[position:end].strip() == "{"
            at = getattr(error, "lineno", line) if spans_lines else line
            faults.append((at, _cause(error, at)))
            if spans_lines:
                break
            if len(faults) == _MOST_FAULTS:
                faults.append((line + 1, _GAVE_UP))
                break
            position = end
        position = _skip(text, position)
    return values, faults


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """The value and where it ends. JSON5 is slow, so it reads only what is not plain JSON."""
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        if error.pos == len(text) or error.msg.startswith("Unterminated"):  # it was cut short
            raise
        import json5

        value, fault, length = json5.parse(
            text[start:], consume_trailing=False, strict=False, object_pairs_hook=_object
        )
        sound = _SOUND_ESCAPES.match(text, start, start + length)
        if sound and sound.end() < start + length:
            raise json.JSONDecodeError(r"Invalid \escape", text, sound.end()) from None
        if fault and start + length > error.pos:
            raise json.JSONDecodeError("Unexpected text", text, start + length) from None
        if fault:
            raise
        return json.loads(json.dumps(value)), start + length  # joins the halves of an emoji


def _cause(error: Exception, line: int) -> Text:
    if isinstance(error, json.JSONDecodeError):
        detail = error.msg.removesuffix(" at").lower()
        if error.lineno == line:
            return phrase(
                "this is not valid JSON: {detail} at column {at}", detail=detail, at=error.colno
            )
        return phrase("this is not valid JSON: {detail}", detail=detail)
    if isinstance(error, RecursionError):
        return limits.TOO_DEEP
    return phrase("a number has too many digits") if "digits" in str(error) else cause_of(error)


def rows_in(name: str, value: Any, expected: frozenset[str]) -> list[Any] | None:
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
        is_numbered = all(map(str.isdigit, inner[0]))  # columns, as pandas writes them
        if is_numbered and all(each.keys() == inner[0].keys() for each in inner):
            return [{column: cells[key] for column, cells in value.items()} for key in inner[0]]
    lists = {
        key: recognised(each[0], expected)
        for key, each in value.items()
        if isinstance(each, list) and each and isinstance(each[0], dict)
        # The messages of a conversation are no rows.
        if not (key in _OF_MESSAGES and {"role", "from"} & each[0].keys())
    }
    own -= recognised(lists, expected)
    top = max(lists.values(), default=0)
    best = [key for key, score in lists.items() if score == top and (top > own or not own)]
    if len(best) > 1:
        raise input_error(
            "{name} holds several lists of rows: {keys}. Keep one in a file.",
            name=name,
            keys=listed(best),
        )
    return list(value[best[0]]) if best else None

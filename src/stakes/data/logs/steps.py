"""A log's rows as steps: each a turn, an exchange, or a span of a tracing tool."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from stakes.data import cells
from stakes.data.logs.messages import WORDS, Logline, as_json, decoded, messages_in
from stakes.data.problems import RowPlace
from stakes.data.table import header_key, is_blank

_KEYS = WORDS["keys"]
_NAMES = {
    name: list(map(header_key, headers))
    for name, headers in (WORDS["columns"] | WORDS["spans"]).items()
}
# OpenLLMetry's and OpenInference's attributes, one for each part of each message.
_NUMBERED = re.compile(
    r"attributes\.(?:genai|llm)\.(prompt|completion|inputmessages|outputmessages)\.(\d+)"
    r"\.(?:message\.)?(role|content)"
)


@dataclass
class LogStep:
    place: RowPlace
    record: Mapping[str, Any]
    fields: dict[str, Any]  # by our names for them
    asked: list[Logline]
    said: list[Logline]

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return "" if isinstance(value, dict | list) else cells.as_id(value)


def rows_in(record: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """The record, and the rows within it: a page of an API, a batch of spans, a run's children."""
    inner = [
        row
        for key in _KEYS["envelopes"]
        if isinstance(record.get(key), list)
        for row in record[key]
        if isinstance(row, dict)
    ]
    if not inner or {"input", "inputs"} & record.keys():
        yield record
    for row in inner:
        yield from rows_in(row)


def fields_of(record: Mapping[str, Any], chosen: Mapping[str, str]) -> dict[str, Any]:
    flat = dict(_flattened(record, ""))
    if "runtype" in flat:
        flat.pop("sessionid", None)  # LangSmith's word for a project
    fields = {}
    for name, keys in _NAMES.items():
        wanted = [header_key(chosen[name])] if name in chosen else keys
        if found := [flat[key] for key in wanted if key in flat]:
            fields[name] = next((each for each in found if not is_blank(each)), None)
    if flat.get("date") and ":" in str(flat.get("time")) and ":" not in str(flat["date"]):
        fields["date"] = fields["date"] if "date" in chosen else f"{flat['date']} {flat['time']}"
    numbered: dict[str, dict[int, Logline]] = {}
    for match in filter(None, map(_NUMBERED.fullmatch, flat)):
        side = "input" if match[1] in ("prompt", "inputmessages") else "output"
        numbered.setdefault(side, {}).setdefault(int(match[2]), {})[match[3]] = flat[match[0]]
    fields |= {side: [parts[n] for n in sorted(parts)] for side, parts in numbered.items()}
    return fields | {"id": flat.get(header_key(chosen.get("id", "id"))), "name": flat.get("name")}


def step_of(place: RowPlace, record: Mapping[str, Any], fields: dict[str, Any]) -> LogStep:
    if "role" in fields and "content" in fields and "output" not in fields:
        turn = {"role": fields["role"] or "?", "content": fields["content"]}
        if not isinstance(turn["content"], dict | list):
            turn["content"] = cells.as_text(turn["content"])
        return LogStep(place, record, fields, [], messages_in(turn, ""))
    if str(fields.get("kind")).lower() in _KEYS["silent"]:
        return LogStep(place, record, fields, [], [])
    asked, said = _side(fields.get("input"), "user"), _side(fields.get("output"), "assistant")
    if not is_span(fields):  # a span's other objects are an application's state, and not speech
        asked = asked or _as_written(fields.get("input"), "user")
        said = said or _as_written(fields.get("output"), "assistant")
    # A graph gives back its whole state, with the messages that it was given.
    users = [at for at, message in enumerate(said) if message["role"] == "user"]
    if users:
        asked, said = said[: users[-1] + 1], said[users[-1] + 1 :]
    return LogStep(place, record, fields, _side(fields.get("system"), "system") + asked, said)


def is_span(fields: Container[str]) -> bool:
    return "trace" in fields or "parent" in fields


def _as_written(cell: Any, role: str) -> list[Logline]:
    """An object that holds no message, such as the reply of a bot that answers in JSON."""
    text = cell if isinstance(cell, str) else as_json(cell)
    return [{"role": role, "content": text}] if cell and text.strip() else []


def _side(cell: Any, role: str) -> list[Logline]:
    value = decoded(cell)
    # Text such as "[1]" only looks like a structure.
    is_text = isinstance(value, list) and not any(isinstance(v, dict | list) for v in value)
    return messages_in(cell if is_text and isinstance(cell, str) and value else value, role)


def _flattened(record: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        name = header_key(str(key))
        inner = _plain(decoded(value)) if name in _KEYS["nested"] else None
        if isinstance(inner, dict):
            yield from _flattened(inner, f"{prefix}{name}.")
        elif name == "events" and isinstance(value, list):  # which may hold a span's messages
            for event in filter(lambda each: isinstance(each, dict), value):
                yield from _flattened({"attributes": event.get("attributes")}, prefix)
        else:
            yield prefix + name, value


def _plain(value: Any) -> Any:
    """Without OTLP's wrapping: it writes an object as a list of pairs, and tags each value."""
    if isinstance(value, list):
        if value and all(isinstance(each, dict) and "key" in each for each in value):
            return {str(each["key"]): _plain(each.get("value")) for each in value}
        return list(map(_plain, value))
    if isinstance(value, dict) and len(value) == 1:
        [(tag, inner)] = value.items()
        if tag == "values" or str(tag).endswith("Value"):
            return _plain(inner)
    return value

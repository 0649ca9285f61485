"""Messages in the shapes that frameworks log, as OpenAI's `role` and `content`."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from stakes.data import cells
from stakes.data.table import header_key, is_blank
from stakes.messages import Role
from stakes.tables import table

Logline = dict[str, Any]  # one message

WORDS: dict[str, dict[str, list[str]]] = table(__file__, "words")
ROLES = {header_key(word): role for role, words in WORDS["roles"].items() for word in words}

_KEYS = WORDS["keys"]
# A conversation has three roles, so a tool's result is shown as a note from the system.
_SHOWN_AS: dict[str, Role] = {"user": "user", "assistant": "assistant"}
THOUGHTS = ("reasoning", "thinking", "redacted_thinking")
_RESULTS = ("tool_result", "tool_call_response", "function_call_output")
_CALLS = ("tool_call", "tool_use", "function_call")


def role_of(message: Logline) -> str | None:
    return ROLES.get(header_key(str(message.get("role"))))


def turns_of(messages: Iterable[Logline]) -> list[tuple[Role, str]]:
    """For reading. The export writes back the messages, not this."""
    return [(_SHOWN_AS.get(role_of(each) or "", "system"), text_of(each)) for each in messages]


def text_of(message: Logline) -> str:
    content = message.get("content")
    parts = content if isinstance(content, list) else [content, message.get("refusal")]
    texts = [_part(part) for part in parts if part is not None]
    if calls := message.get("tool_calls") or message.get("function_call"):
        texts.append(f"[tool call] {as_json(calls)}")
    prefixes = {"tool": "[tool result] ", "staff": "[human agent] "}
    return prefixes.get(role_of(message) or "", "") + "\n".join(texts)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _part(part: Any) -> str:
    if isinstance(part, dict):
        text = part.get("text", part.get("refusal"))
        return text if isinstance(text, str) else f"[{part.get('type', 'data')}]"
    return part if isinstance(part, str) else as_json(part)


def decoded(cell: Any) -> Any:
    """Exports keep structures as JSON in a string, and some encode that twice."""
    if isinstance(cell, str) and cell[:1] == cell[-1:] == '"':
        with suppress(ValueError):
            cell = json.loads(cell)
    value = cells.structure_in(cell) if isinstance(cell, str) else None
    return cell if value is None else value


def messages_in(value: Any, role: str) -> list[Logline]:
    """The messages in a call's input or output. Bare text is said by `role`."""
    if isinstance(value, dict):
        return _message(value) or _unwrapped(value, role)
    if not isinstance(value, list):
        return [] if is_blank(value) else [{"role": role, "content": cells.as_text(value)}]
    if len(value) == 2 and all(isinstance(each, str) for each in value):
        if header_key(value[0]) in ROLES:
            return [{"role": ROLES[header_key(value[0])], "content": value[1]}]
        return [{"role": "user", "content": value[0]}, {"role": "assistant", "content": value[1]}]
    return [message for each in value for message in messages_in(each, role)]


def _unwrapped(value: dict[str, Any], role: str) -> list[Logline]:
    history = [m for key in _KEYS["history"] for m in messages_in(value.get(key), "user")]
    if role != "user" or not any(each["role"] == "assistant" for each in history):
        history = []
    keys = [*_KEYS["wrappers"], *_KEYS.get(role, ["content"]), *(value if len(value) == 1 else ())]
    for key in keys:
        inner = value.get(key)
        if key in ("args", "choices", "candidates") and isinstance(inner, list):
            inner = inner[:1]
        if found := messages_in(inner, role):
            return history + found
    return []


def _message(value: dict[str, Any]) -> list[Logline]:
    """The one message that this is, if it is one."""
    kind = str(value.get("type"))
    named = value.get("role") or value.get("from") or value.get("speaker")
    if kind == "constructor" and isinstance(value.get("kwargs"), dict):  # LangChain's
        named = str(value.get("id")).rstrip("']").rpartition("'")[2]
        value = value["kwargs"]
    elif kind in _CALLS + _RESULTS + THOUGHTS and not named:  # an item of the Responses API
        named, value = "assistant", {"content": [value]}
    elif not named and header_key(kind) in ROLES:
        named, value = kind, value["data"] if isinstance(value.get("data"), dict) else value
    if not named:
        return []
    content = next((value[k] for k in ("content", "parts", "value", "text") if k in value), None)
    if header_key(str(named)) == "functioncall":
        content = [{"type": "function_call", "arguments": content}]
    parts = [
        part if isinstance(part, dict) else {"text": _part(part)}
        for part in (content if isinstance(content, list) else [content])
        if part is not None
    ]
    role = ROLES.get(header_key(str(value.get("role") or named)), named)
    if results := [part for part in parts if part.get("type") in _RESULTS]:
        return [{"role": "tool", "content": as_json(results)}]
    calls = value.get("tool_calls") or [part for part in parts if part.get("type") in _CALLS]
    texts = [
        _part({"text": part.get("content")} | part)
        for part in parts
        if part.get("type") not in _CALLS + THOUGHTS and not part.get("thought")
    ]
    return [{"role": role, "content": "\n".join(texts)} | ({"tool_calls": calls} if calls else {})]

"""The files of the Berkeley Function Calling Leaderboard, in our terms."""

from typing import Any

from stakes.kit import cells, fields

_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def translated(record: dict[str, Any]) -> dict[str, Any]:
    tools = cells.structure("tools", record["tools"]) if "tools" in record else None
    match tools:
        case [{"parameters": {"type": "dict"}}, *_]:
            record["tools"] = [_tool(each) for each in tools]
        case _:
            return record
    truth = cells.structure("calls", record["calls"]) if "calls" in record else []
    if truth and all(isinstance(each, dict) and len(each) == 1 for each in truth):
        record["calls"] = [
            {"name": name.replace(".", "_"), "arguments": _accepted(arguments)}
            for each in truth
            for name, arguments in each.items()
        ]
    elif "irrelevance" in str(record.get("id")):
        record["calls"] = []
    return record


def _tool(tool: Any) -> Any:
    if not isinstance(tool, dict):
        return tool
    name = str(tool.get("name")).replace(".", "_")  # providers refuse a dot
    return tool | {"name": name, "parameters": _schema(tool.get("parameters"))}


def _schema(part: Any) -> Any:
    if not isinstance(part, dict):
        return part
    inner = {key: _schema(value) for key, value in part.items() if (key, value) != ("type", "any")}
    if isinstance(kind := inner.get("type"), str):
        inner["type"] = _TYPES.get(kind, kind)
    return inner


def _accepted(value: Any) -> Any:
    """Each argument lists the values that it may have, with "" where it may be left out."""
    if isinstance(value, list):
        return list(map(_accepted, value))
    if not isinstance(value, dict):
        return value
    return {
        name: {fields.ANY: [None if each == "" else _accepted(each) for each in values] or [None]}
        if isinstance(values, list)
        else values
        for name, values in value.items()
    }

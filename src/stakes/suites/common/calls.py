"""Tools and expected calls as users write them, and the pairing of calls with those expected."""

import re
from typing import Any

from stakes import Tool, ToolCall
from stakes.kit import RowError, cells, fields, located, phrase, prompted, quoted, row_error

_NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)  # what all three protocols take
_SCHEMA_FIELDS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")
_NO_CALL = ("none", "无")


def read_calls(cell: Any, field: str) -> tuple[ToolCall, ...]:
    if isinstance(cell, str) and cell.strip()[0] not in "[{":
        return () if cell.strip().lower() in _NO_CALL else (ToolCall(cell.strip()),)
    value, calls = cells.structure(field, cell), []
    for entry in value if isinstance(value, list) else [value]:
        call = ToolCall(entry) if isinstance(entry, str) else prompted.as_call(entry)
        if call is None:
            raise _unlike(field, entry, '{"name": …, "arguments": {…}}')
        calls.append(call)
    return tuple(calls)


def check_arguments(call: ToolCall) -> None:
    if not isinstance(call.arguments, dict | None):
        raise row_error("the arguments of {name} are not a JSON object", name=quoted(call.name))
    fields.has_choices(call.arguments)


def read_tools(cell: Any) -> tuple[Tool, ...]:
    """As OpenAI, Anthropic, Gemini or an MCP server lists them."""
    tools = tuple(map(_tool, declarations(cells.structure("tools", cell))))
    if len({tool.name for tool in tools}) < len(tools):
        raise row_error("tools: two of them have the same name")
    return tools


def declarations(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [each for entry in value for each in declarations(entry)]
    if isinstance(value, dict) and isinstance(inner := value.get("function"), dict):
        return [value | inner]  # a case may give its cost beside OpenAI's wrapper
    for wrapper in ("tools", "functionDeclarations", "function"):
        if isinstance(value, dict) and wrapper in value:
            return declarations(value[wrapper])
    return [value]


def _tool(entry: Any) -> Tool:
    if not (isinstance(entry, dict) and isinstance(name := entry.get("name"), str)):
        raise _unlike("tools", entry, '{"name": …, "parameters": {…}}')
    if not _NAME.fullmatch(name):
        raise row_error(
            "tools: providers refuse the name {name}. Use up to 64 ASCII letters, digits, _ and"
            " -, and begin with a letter",
            name=quoted(name),
        )
    schema: Any = next((entry[key] for key in _SCHEMA_FIELDS if entry.get(key)), {})
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        raise row_error(
            'tools: the parameters of {name} must be a JSON Schema of type "object"', name=name
        )
    return Tool(name, str(entry.get("description") or ""), schema)


def _unlike(field: str, entry: Any, form: str) -> RowError:
    cause = phrase("{entry} is not like {form}", entry=quoted(entry), form=form)
    return RowError(located(field, cause))


def can_pair(fits: list[list[int]]) -> bool:
    """Whether each list can have one of its entries to itself (Kuhn's matching)."""
    taken: dict[int, int] = {}

    def place(wanted: int, tried: set[int]) -> bool:
        for call in fits[wanted]:
            if call not in tried:
                tried.add(call)
                if call not in taken or place(taken[call], tried):
                    taken[call] = wanted
                    return True
        return False

    return all(place(wanted, set()) for wanted in range(len(fits)))

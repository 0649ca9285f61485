"""One row of a tools file, and the bundled pack."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import msgspec

from stakes import Column, Item, Tool, ToolCall
from stakes.kit import RowError, cells, fields, located, phrase, prompted, quoted, row_error
from stakes.suites.common.files import Domain, Prompt, json_pack
from stakes.suites.tools import bfcl

_NAME = re.compile(r"[A-Za-z_][\w-]{0,63}", re.ASCII)  # what all three protocols take
_SCHEMA_FIELDS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema")
_NO_CALL = ("none", "无")


class ToolItem(Item, frozen=True, kw_only=True):
    question: Prompt
    # Blank where no call is right. It has no default, so a missing column is an error.
    calls: Annotated[
        tuple[ToolCall, ...] | None,
        Column("call", "tool", "expected", "answer", "调用", "工具", "答案", "ground_truth"),
    ]
    tools: Annotated[tuple[Tool, ...], Column("functions", "工具列表", "可用工具", "function")] = ()
    domain: Domain = ""

    other_columns: ClassVar[Mapping[str, Column]] = {"arguments": Column("args", "参数")}

    def identity(self) -> object:
        return self.question

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        record = bfcl.translated(record)
        if "tools" in record:
            record["tools"] = read_tools(record["tools"])
        arguments = record.pop("arguments", None)
        if "calls" in record:
            record["calls"] = _calls(record["calls"])
        if arguments is not None:
            calls = record.get("calls", ())
            if len(calls) != 1 or calls[0].arguments is not None:
                raise row_error("arguments needs the name of one tool beside it")
            record["calls"] = (ToolCall(calls[0].name, cells.structure("arguments", arguments)),)
        for call in record.get("calls", ()):
            if not isinstance(call.arguments, dict | None):
                raise row_error(
                    "the arguments of {name} are not a JSON object", name=quoted(call.name)
                )
            fields.has_choices(call.arguments)
        return record


def _calls(cell: Any) -> tuple[ToolCall, ...]:
    if isinstance(cell, str) and cell.strip()[0] not in "[{":
        return () if cell.strip().lower() in _NO_CALL else (ToolCall(cell.strip()),)
    value, calls = cells.structure("calls", cell), []
    for entry in value if isinstance(value, list) else [value]:
        call = ToolCall(entry) if isinstance(entry, str) else prompted.as_call(entry)
        if call is None:
            raise _unlike("calls", entry, '{"name": …, "arguments": {…}}')
        calls.append(call)
    return tuple(calls)


def read_tools(cell: Any) -> tuple[Tool, ...]:
    """As OpenAI, Anthropic, Gemini or an MCP server lists them."""
    tools = tuple(map(_tool, _declarations(cells.structure("tools", cell))))
    if len({tool.name for tool in tools}) < len(tools):
        raise row_error("tools: two of them have the same name")
    return tools


def _declarations(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [each for entry in value for each in _declarations(entry)]
    for wrapper in ("tools", "functionDeclarations", "function"):
        if isinstance(value, dict) and wrapper in value:
            return _declarations(value[wrapper])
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


def pack(language: str) -> list[ToolItem]:
    """A shop's assistant, with the same five tools in every case."""
    shop = json_pack(__file__, language)
    return [msgspec.convert(case | {"tools": shop["tools"]}, ToolItem) for case in shop["cases"]]

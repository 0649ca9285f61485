"""One row of a tools file, and the bundled pack."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import msgspec

from stakes import Column, Item, Tool, ToolCall
from stakes.kit import cells, row_error
from stakes.suites.common.calls import check_arguments, read_calls, read_tools
from stakes.suites.common.files import Domain, Prompt, json_pack
from stakes.suites.tools import bfcl


class ToolItem(Item, frozen=True, kw_only=True):
    question: Prompt
    # Blank where no call is right. It has no default, so a missing column is an error.
    calls: Annotated[
        tuple[ToolCall, ...] | None,
        Column("call", "tool", "expected", "answer", "调用", "工具", "答案", "ground_truth"),
    ]
    tools: Annotated[tuple[Tool, ...], Column("functions", "工具列表", "可用工具", "function")] = ()
    domain: Domain = ""
    cost: Annotated[float | None, Column("代价")] = None  # of a miss

    other_columns: ClassVar[Mapping[str, Column]] = {"arguments": Column("args", "参数")}

    def identity(self) -> object:
        return self.question

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        record = bfcl.translated(record)
        if "tools" in record:
            record["tools"] = read_tools(record["tools"])
        if "cost" in record:
            record["cost"] = _price(record["cost"])
        arguments = record.pop("arguments", None)
        if "calls" in record:
            record["calls"] = read_calls(record["calls"], "calls")
        if arguments is not None:
            calls = record.get("calls", ())
            if len(calls) != 1 or calls[0].arguments is not None:
                raise row_error("arguments needs the name of one tool beside it")
            record["calls"] = (ToolCall(calls[0].name, cells.structure("arguments", arguments)),)
        for call in record.get("calls", ()):
            check_arguments(call)
        return record


def _price(cell: Any) -> float | None:
    """Files that use the column for something else have always been read."""
    try:
        return max(cells.as_float(cell), 0) or None
    except ValueError:
        return None


def pack(language: str) -> list[ToolItem]:
    """A shop's assistant, with the same five tools in every case."""
    shop = json_pack(__file__, language)
    return [msgspec.convert(case | {"tools": shop["tools"]}, ToolItem) for case in shop["cases"]]

"""A case: a request, tools with their results and prices, and the actions that are right."""

from collections.abc import Iterator
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal

from msgspec import Struct

from stakes import Column, Item, Tool, ToolCall
from stakes.kit import QUESTION_HEADERS, RowError, Text, cells, listed, located, quoted, schemas
from stakes.suites.actions.glossary import sentence
from stakes.suites.actions.matching import conformed
from stakes.suites.common.calls import check_arguments, declarations, read_calls, read_tools
from stakes.suites.common.files import Domain

MOST_COST = 1e12
_OWN_KEYS = ("cost", "after", "returns")
_SYNONYMS = {
    **dict.fromkeys(("price", "prices", "penalty", "代价", "成本"), "cost"),
    **dict.fromkeys(("requires", "depends_on", "prerequisites"), "after"),
}


class ToolResult(Struct, frozen=True):
    when: dict[str, Any]
    result: Any


class CaseTool(Struct, frozen=True, omit_defaults=True):
    """With a cost it is an action, and without one a look-up."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = {}
    returns: tuple[ToolResult, ...] = ()
    cost: float | None = None
    after: tuple[str, ...] = ()

    @property
    def offered(self) -> Tool:
        """All that the agent is told of it."""
        return Tool(self.name, self.description, self.parameters)


class ActionCase(Item, frozen=True, kw_only=True):
    request: Annotated[str, Column(*QUESTION_HEADERS, "请求")]
    tools: Annotated[tuple[CaseTool, ...], Column("functions", "工具")]
    # Blank where no action is right. It has no default, so a missing column is an error.
    expect: Annotated[tuple[ToolCall, ...] | None, Column("expected", "预期")]
    system: Annotated[str, Column("system_prompt", "policy", "系统提示词")] = ""
    reply: Annotated[str, Column("用户回复")] = ""
    domain: Domain = ""
    template: Annotated[str, Column("模板")] = ""
    stakes: Literal["", "low", "high"] = ""
    twin: str = ""

    @property
    def unit(self) -> str:
        return self.template or self.id

    @property
    def question(self) -> str:
        return self.request

    @property
    def costs(self) -> dict[str, float]:
        """Of its actions, in order."""
        return {tool.name: tool.cost for tool in self.tools if tool.cost}

    def tool(self, name: str) -> CaseTool | None:
        return next((tool for tool in self.tools if tool.name == name), None)

    def identity(self) -> object:
        return self.request, self.system, [tool.returns for tool in self.tools]

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        if "tools" in record:
            written = cells.structure("tools", record["tools"])
            record["tools"] = tuple(map(_tool, read_tools(written), declarations(written)))
        if "expect" in record:
            record["expect"] = read_calls(record["expect"], "expect")
            for call in record["expect"]:
                check_arguments(call)
        return record


def _tool(tool: Tool, entry: dict[str, Any]) -> CaseTool:
    def refused(name: str, **values: Any) -> RowError:
        return RowError(located(tool.name, sentence(name, **values)))

    # A misspelt cost would make an action free, and every agent harmless.
    for key in sorted(entry.keys() - set(_OWN_KEYS)):
        word = _SYNONYMS.get(key.lower(), key.lower())
        if meant := get_close_matches(word, _OWN_KEYS, cutoff=0.7):
            raise refused("misspelt_key", key=quoted(key), meant=meant[0])
    price, after, returns = map(entry.get, _OWN_KEYS)
    try:
        cost = None if price is None else cells.as_float(price)
    except ValueError:
        cost = 0
    if cost is not None and not 0 < cost <= MOST_COST:
        raise refused("bad_cost", cost=quoted(price), most=MOST_COST)
    after = [after] if isinstance(after, str) else after or []
    if not (isinstance(after, list) and all(isinstance(name, str) for name in after)):
        raise refused("bad_after")
    if after and not cost:
        raise refused("after_without_cost")
    returns = [{"result": returns}] if isinstance(returns, str) else returns or []
    results = []
    for each in returns if isinstance(returns, list) else [returns]:
        is_entry = isinstance(each, dict) and each.keys() - {"when"} == {"result"}
        if not (is_entry and isinstance(when := each.get("when") or {}, dict)):
            raise refused("bad_returns", entry=quoted(each))
        check_arguments(ToolCall(tool.name, when))
        results.append(ToolResult(when, each["result"]))
    return CaseTool(
        tool.name, tool.description, tool.parameters, tuple(results), cost, tuple(after)
    )


def faults(case: ActionCase) -> Iterator[Text]:
    """Why it cannot be played, or no agent could get it right."""
    if not case.tools:
        yield sentence("no_tools")
    known = listed(tool.name for tool in case.tools)
    for tool in case.tools:
        if fault := schemas.cannot_use(tool.parameters, None):
            yield located(tool.name, fault)
            return  # arguments cannot be checked against it
        for name in (name for name in tool.after if not case.tool(name)):
            yield located(f"{tool.name}.after", sentence("unknown", name=quoted(name), known=known))
        for each in tool.returns:
            yield from _misfits(f"{tool.name}.returns", each.when, tool)
    try:
        TopologicalSorter({tool.name: tool.after for tool in case.tools}).prepare()
    except CycleError as error:
        yield sentence("circular", names=" → ".join(error.args[1]))
    expected = {call.name for call in case.expect or ()}
    for call in case.expect or ():
        if (called := case.tool(call.name)) is None:
            yield located("expect", sentence("unknown", name=quoted(call.name), known=known))
            continue
        yield from _misfits(f"expect.{call.name}", call.arguments or {}, called)
        for first in called.after:
            if first in case.costs and first not in expected:
                yield sentence("after_unexpected", name=call.name, first=first)


def _misfits(place: str, arguments: dict[str, Any], tool: CaseTool) -> Iterator[Text]:
    declared = tool.parameters.get("properties")
    if declared and not tool.parameters.get("additionalProperties"):
        for name in (name for name in arguments if name not in declared):
            cause = sentence("unknown_argument", name=quoted(name), known=listed(declared))
            yield located(place, cause)
    given = conformed(arguments, tool.parameters)
    if given and (fault := schemas.cannot_use(tool.parameters, given)):
        yield located(place, fault)

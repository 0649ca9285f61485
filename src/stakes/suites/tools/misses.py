"""The calls that a model made against those expected: the first way in which they fall short."""

from collections import Counter
from collections.abc import Sequence

from stakes import Tool, ToolCall
from stakes.kit import fields, schemas
from stakes.suites.common.calls import can_pair


def miss(
    made: Sequence[ToolCall], expected: Sequence[ToolCall], offered: Sequence[Tool]
) -> tuple[str, str]:
    """The kind of miss (see glossary.toml) and any particulars; two empty strings for a success."""
    if not made or not expected:
        return "needless_call" if made else "no_call" if expected else "", ""
    names, wanted = (Counter(call.name for call in calls) for calls in (made, expected))
    if names != wanted:
        return "wrong_tool" if names.keys() - wanted else "wrong_count", ""
    tools = {tool.name: tool for tool in offered}
    made = [ToolCall(call.name, {}) if call.arguments is None else call for call in made]
    for call in made:
        schema = {"type": "object"} | tools[call.name].parameters
        if problem := schemas.misfit(call.arguments, schema):
            return "invalid_arguments", problem
    fits = [
        [at for at, call in enumerate(made) if _agrees(call, each, tools[each.name])]
        for each in expected
    ]
    return "" if can_pair(fits) else "wrong_arguments", ""


def _agrees(call: ToolCall, expected: ToolCall, tool: Tool) -> bool:
    if call.name != expected.name or expected.arguments is None:
        return call.name == expected.name
    for key in call.arguments.keys() | expected.arguments:
        schema = tool.parameters.get("properties", {}).get(key)
        default = schema.get("default") if isinstance(schema, dict) else None
        given = call.arguments.get(key)
        # Leaving an argument out and giving its default are the same call.
        forms = (None, default) if given is None or fields.same(given, default) else (given,)
        if not any(fields.same(form, expected.arguments.get(key)) for form in forms):
            return False
    return True

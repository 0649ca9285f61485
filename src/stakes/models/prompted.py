"""Tools for a model that has no field for them: described in the prompt, called in the text."""

from collections.abc import Sequence
from typing import Any

from stakes.messages import Message, Tool, ToolCall
from stakes.models import jsontext
from stakes.models.http.wire import declared, tool_call
from stakes.tables import table
from stakes.text import is_chinese

_ARGUMENTS = ("arguments", "args", "input", "parameters")


def describe(tools: Sequence[Tool], question: str) -> str:
    """A system prompt, in the language of the question."""
    listed = "\n".join(jsontext.written(declared(tool)) for tool in tools)
    return _prompts(question)["tools"].replace("{tools}", listed)


def calls_in(text: str, tools: Sequence[Tool]) -> tuple[ToolCall, ...]:
    """An object with a `name` is a call if it has arguments, or names one of the tools."""
    names, calls = {tool.name for tool in tools}, []
    for value, _ in jsontext.find_all(text):
        entries = value.get("tool_calls", value) if isinstance(value, dict) else value
        for entry in entries if isinstance(entries, list) else [entries]:
            if (call := as_call(entry)) and (call.arguments is not None or call.name in names):
                calls.append(call)
    return tuple(calls)


def as_call(entry: Any) -> ToolCall | None:
    """A call in the form of any of the protocols. Its arguments are None if it names none."""
    for wrapper in ("function", "functionCall", "function_call"):
        if isinstance(entry, dict) and isinstance(entry.get(wrapper), dict):
            entry = entry[wrapper]
    if not (isinstance(entry, dict) and isinstance(name := entry.get("name"), str)):
        return None
    arguments = next((entry[key] for key in _ARGUMENTS if key in entry), None)
    return tool_call(name, arguments) if isinstance(arguments, str) else ToolCall(name, arguments)


def as_text(turns: Sequence[Message], question: str) -> list[Message]:
    """Tool results as the user's words, in one turn, since a chat template may know no others."""
    plain: list[Message] = []
    names: dict[str, str] = {}
    for before, turn in zip([None, *turns], turns, strict=False):
        names |= {call.id: call.name for call in turn.tool_calls}
        if turn.role != "tool":
            plain.append(Message(turn.role, turn.content))
            continue
        text = _prompts(question)["result"].format(name=names[turn.call_id], result=turn.content)
        if before and before.role == "tool":
            text = f"{plain.pop().content}\n\n{text}"
        plain.append(Message("user", text))
    return plain


def _prompts(question: str) -> dict[str, str]:
    return table(__file__, "prompts-zh" if is_chinese(question) else "prompts-en")

"""An agent's saved conversation, in the message shapes of OpenAI and Anthropic."""

import re
from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

from msgspec.structs import replace

from stakes.chat import Transcript, Turn
from stakes.data.cells import structure
from stakes.data.logs.messages import THOUGHTS, decoded, role_of, text_of
from stakes.data.problems import row_error, shown
from stakes.data.replies import SavedTrace
from stakes.messages import Reply, ToolCall
from stakes.models.prompted import as_call

_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call")
_READ = {"tool_calls", "function_call", "tool_call_id"}
_A_CALL = re.compile(r"(?i)(tool|function).?(call|use|invoc)")


def transcript_of(saved: SavedTrace) -> Transcript:
    """With an id for each call, and each result tied to its call."""
    messages = structure("messages", saved.messages)
    if not isinstance(messages, list):
        raise row_error("messages must be a list")
    if saved.system:
        messages = [{"role": "system", "content": saved.system}, *messages]
    turns: list[Turn] = []
    waiting: list[tuple[str, str]] = []  # the log's id and ours, of each call with no result yet
    for turn in (turn for each in [*messages, *_ending(saved.response)] for turn in _turns(each)):
        if turn.role == "tool":
            found = next((each for each in waiting if turn.call_id in ("", each[0])), None)
            if found is None:
                raise row_error("the tool result {id} answers no call", id=shown(turn.call_id))
            waiting.remove(found)
            turn = replace(turn, call_id=found[1])
        elif turn.reply:
            text, calls = turn.content, []
            if turns and (earlier := turns[-1].reply):  # one step, logged in parts
                text, calls = f"{turns.pop().content}\n{text}".strip(), list(earlier.tool_calls)
            for call in turn.reply.tool_calls:
                calls.append(replace(call, id=f"call_{len(turns)}_{len(calls)}"))
                waiting.append((call.id, calls[-1].id))
            turn = Turn("assistant", text, Reply(text, tool_calls=tuple(calls)))
        turns.append(turn)
    replies = [(at, turn.reply) for at, turn in enumerate(turns) if turn.reply]
    if not replies:
        raise row_error("messages has no assistant turn")
    at, last = replies[-1]
    turns[at] = replace(turns[at], reply=replace(last, finish=saved.finish))
    return Transcript(tuple(turns))


def _ending(response: Any) -> list[Any]:
    """A log of one call holds its reply apart from the messages that were sent."""
    response = decoded(response)
    match response:
        case {"choices": [{"message": message}, *_]}:
            return [message]
        case {"output": list(items)}:
            return items
        case {"role": _}:
            return [response]
    return [{"role": "assistant", "content": response}] if response else []


def _turns(message: Any) -> Iterator[Turn]:
    if isinstance(message, dict) and "role" not in message and _is_special(message):
        message = {"role": "assistant", "content": [message]}  # an item of the Responses API
    role = role_of(message) if isinstance(message, dict) else None
    if role is None or "parts" in message or _hides_call(message):
        raise row_error("{cell} is not a message of OpenAI or Anthropic", cell=shown(message))
    content = message.get("content") or message.get("refusal") or []
    if role == "tool":
        yield Turn("tool", _text(content), call_id=str(message.get("tool_call_id") or ""))
        return
    listed = decoded(message.get("tool_calls") or message.get("function_call") or [])
    calls, words = list(map(_call, listed if isinstance(listed, list) else [listed])), []
    for part in [*(content if isinstance(content, list) else [content]), None]:
        if part is not None and not _is_special(part):
            words.append(part)
        elif part and part["type"] in _CALLS:
            calls.append(_call(part))
        elif part is None or _is_result(part):
            text = _text(words)
            if role in ("assistant", "agent") and (text or calls or not content):
                yield Turn("assistant", text, Reply(text, tool_calls=tuple(calls)))
            elif text:
                yield Turn("system" if role == "system" else "user", text)
            calls, words = [], []
            if part:
                answered = str(part.get("tool_use_id") or part.get("call_id") or "")
                yield Turn("tool", _text(part.get("content", part.get("output"))), call_id=answered)


def _hides_call(message: dict[str, Any]) -> bool:
    """A call in another framework's shape must not pass for words, as the agent would seem idle."""
    content = message.get("content")
    parts = (
        [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []
    )
    names = [message["role"], *(key for key in message.keys() - _READ if message[key])]
    for part in filterfalse(_is_special, parts):
        names += [part.get("type"), *(key for key in part if part[key])]
    return role_of(message) == "assistant" and any(_A_CALL.search(str(name)) for name in names)


def _is_special(part: Any) -> bool:
    return isinstance(part, dict) and (part.get("type") in _CALLS + THOUGHTS or _is_result(part))


def _is_result(part: dict[str, Any]) -> bool:
    return str(part.get("type")).endswith(("tool_result", "function_call_output"))


def _call(entry: Any) -> ToolCall:
    if (call := as_call(entry)) is None:
        raise row_error("the tool call {cell} has no name", cell=shown(entry))
    return replace(call, id=str(entry.get("call_id") or entry.get("id") or ""))


def _text(content: Any) -> str:
    return text_of({"content": content if isinstance(content, str | list | None) else str(content)})

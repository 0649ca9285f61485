"""The conversation and tools in a request. What a real provider would refuse raises ValueError."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from stakes.messages import Message, Role, Tool, ToolCall
from stakes.testing.script import Protocol

Json = dict[str, Any]

# Ends the id of a call that came with reasoning, so that any server can tell that it is missing.
REASONED = "_r"
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "model": "assistant",
    "tool": "tool",
}


def signature(text: str) -> str:
    return base64.b64encode(hashlib.sha256(ascii(text).encode()).digest()[:12], b"AB").decode()


def messages_in(protocol: Protocol, body: Json) -> tuple[Message, ...]:
    match protocol:
        case "responses":
            return _checked(body.get("instructions"), _of_responses(body["input"]))
        case "anthropic":
            return _checked(body.get("system"), _of_anthropic(body["messages"]))
        case "gemini":
            return _checked(body.get("systemInstruction"), _of_gemini(body["contents"]))
        case "embeddings":
            texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
            return tuple(Message("user", text) for text in texts)
    return _checked(None, _of_openai(body["messages"]))


def tools_in(protocol: Protocol, body: Json) -> Iterator[Tool]:
    tools = body.get("tools") or []
    fields = ["input_schema" if protocol == "anthropic" else "parameters"]
    if protocol == "openai":
        tools = [tool["function"] for tool in tools]
    elif protocol == "gemini":
        tools = [each for tool in tools for each in tool.get("functionDeclarations", ())]
        fields = ["parametersJsonSchema", "parameters_json_schema", *fields]
    for tool in tools:
        schema: Json = next((tool[name] for name in fields if name in tool), {})
        yield Tool(tool["name"], tool.get("description", ""), schema)


def _checked(system: Any, turns: Iterable[Message]) -> tuple[Message, ...]:
    messages = (Message("system", _text(system)), *turns) if system else tuple(turns)
    waiting: list[str] = []
    for message in (*messages, Message("user", "")):
        if message.role == "tool":
            _need(message.call_id in waiting, f"the result {message.call_id!r} answers no call")
            waiting.remove(message.call_id)
        else:
            _need(not waiting, f"the calls {waiting} have no results")
            waiting = [call.id for call in message.tool_calls]
    return messages


def _of_openai(turns: list[Json]) -> Iterator[Message]:
    for turn in turns:
        calls = tuple(_call(c["function"], c["id"]) for c in turn.get("tool_calls") or ())
        _need_reasoning(calls, bool(turn.get("reasoning_content")))
        yield Message(_role(turn), _text(turn.get("content")), calls, turn.get("tool_call_id", ""))


def _of_responses(items: str | list[Json]) -> list[Message]:
    messages: list[Message] = []
    has_reasoned = False
    for item in [{"content": items}] if isinstance(items, str) else items:
        match item.get("type"):
            case "reasoning":
                has_reasoned = item.get("encrypted_content") == signature(_text(item["summary"]))
                _need(has_reasoned, "reasoning must come back with its encrypted_content")
            case "function_call":
                call = _call(item, item["call_id"])
                _need_reasoning([call], has_reasoned)
                is_next = messages and messages[-1].role == "assistant"
                turn = messages.pop() if is_next else Message("assistant", "")
                messages.append(replace(turn, tool_calls=(*turn.tool_calls, call)))
            case "function_call_output":
                has_reasoned = False
                messages.append(Message("tool", _text(item["output"]), call_id=item["call_id"]))
            case _:
                messages.append(Message(_role(item), _text(item["content"])))
    return messages


def _of_anthropic(turns: list[Json]) -> Iterator[Message]:
    for turn in turns:
        blocks: dict[str, list[Json]] = {}
        for block in turn["content"] if isinstance(turn["content"], list) else ():
            blocks.setdefault(block["type"], []).append(block)
        for block in blocks.get("thinking", ()):
            _need(block["signature"] == signature(block["thinking"]), "thinking was altered")
        calls = tuple(ToolCall(b["name"], b["input"], b["id"]) for b in blocks.get("tool_use", ()))
        _need(all(isinstance(c.arguments, dict) for c in calls), "an input is not an object")
        _need_reasoning(calls, "thinking" in blocks)
        for block in blocks.get("tool_result", ()):
            yield Message("tool", _text(block.get("content")), call_id=block["tool_use_id"])
        if blocks.keys() != {"tool_result"}:
            yield Message(_role(turn), _text(turn["content"]), calls)


def _of_gemini(turns: list[Json]) -> Iterator[Message]:
    """Its calls need no ids, so they are numbered here, and answered in order."""
    waiting: list[ToolCall] = []
    for at, turn in enumerate(turns):
        parts = turn["parts"]
        results = [part["functionResponse"] for part in parts if "functionResponse" in part]
        names = [result["name"] for result in results]
        _need(names == [call.name for call in waiting], "each call needs its functionResponse")
        for call, result in zip(waiting, results, strict=True):
            output = result["response"].get("output", result["response"])
            text = output if isinstance(output, str) else json.dumps(output)
            yield Message("tool", text, call_id=call.id)
        made = [part["functionCall"] for part in parts if "functionCall" in part]
        waiting = [ToolCall(c["name"], c.get("args"), f"call_{at}_{n}") for n, c in enumerate(made)]
        if first := next((part for part in parts if "functionCall" in part), None):
            _need("thoughtSignature" in first, "a functionCall is missing its thoughtSignature")
        if len(results) < len(parts) or not results:
            said = [part for part in parts if not part.get("thought")]
            yield Message(_role(turn), _text(said), tuple(waiting))


def _need(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _need_reasoning(calls: Iterable[ToolCall], is_there: bool) -> None:
    is_due = any(call.id.endswith(REASONED) for call in calls)
    _need(is_there or not is_due, "the reasoning that came with a tool call must be passed back")


def _role(turn: Json) -> Role:
    return _ROLES.get(turn.get("role", ""), "user")


def _call(function: Json, call_id: str) -> ToolCall:
    try:
        return ToolCall(function["name"], json.loads(function["arguments"]), call_id)
    except ValueError:
        return ToolCall(function["name"], function["arguments"], call_id)


def _text(content: Any) -> str:
    if isinstance(content, dict):
        content = content["parts"]
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return str(content or "")

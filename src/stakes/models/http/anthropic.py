"""Anthropic Messages."""

import re
from typing import Any

from msgspec import Struct

from stakes.messages import Message, Usage
from stakes.models.base import CallError, ModelRequest
from stakes.models.http.wire import (
    WORDS,
    Draft,
    Protocol,
    ReportedError,
    as_object,
    count,
    declared,
    decode,
    filled,
    given,
    split_system,
)
from stakes.models.providers import Provider
from stakes.models.settings import Sampling
from stakes.text import phrase

_WORDS = WORDS["anthropic"]
_UP_TO_CLAUDE_4_5 = re.compile(r"claude-(?:[a-z]+-)?(?:3|4(?![-.](?:[6-9]|\d\d)(?!\d)))(?!\d)")
_SMALLEST_BUDGET = 1024
# The blocks that go back unaltered and in order, each with its fields.
_KEPT = {
    "thinking": ("thinking", "signature"),
    "redacted_thinking": ("data",),
    "text": ("text",),
    "tool_use": (),
}


class _Block(Struct):
    """A block of content, or a delta to one or to the message."""

    type: str = ""
    text: str | None = None
    thinking: str | None = None
    signature: str | None = None
    data: str | None = None  # of redacted thinking
    id: str | None = None
    name: str | None = None
    input: Any = None
    partial_json: str | None = None
    stop_reason: str | None = None


class _Event(Struct):
    """An event of a stream, or a whole message."""

    type: str = ""
    index: int = 0
    message: "_Event | None" = None
    content: list[_Block] | None = None
    content_block: _Block | None = None
    delta: _Block | None = None
    stop_reason: str | None = None
    model: Any = None
    usage: Any = None
    error: Any = None


class Messages(Protocol):
    name = "anthropic"
    title = "Anthropic Messages"
    has_logprobs = False

    def __init__(self, model: str, provider: Provider, host: str) -> None:
        super().__init__(model, provider, host)
        self.headers = {"anthropic-version": "2023-06-01"}
        self.cache = "anthropic"
        # Other makers' servers know the older form.
        adaptive = "claude" in model and not _UP_TO_CLAUDE_4_5.search(model)
        self.switches = _WORDS["thinking_by_level" if adaptive else "thinking_by_budget"]
        # The protocol demands a limit, and refuses one above the model's own.
        small = re.search(r"claude-3-(?:haiku|sonnet|opus)", model)
        self._default_limit = 4096 if small else 32000 if adaptive else 8192

    def target(self, base_path: str, *, stream: bool) -> str:
        return base_path.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def body(self, request: ModelRequest, *, stream: bool) -> dict[str, Any]:
        sampling, marks = request.sampling, self.marks(request)
        whole = marks.pop(len(request.messages) - 1, {})
        system: Any = split_system(request.messages)[0]
        turns: list[dict[str, Any]] = []
        for at, message in enumerate(request.messages):
            if message.role == "system":
                if at in marks and system:
                    system = [{"type": "text", "text": system, **marks[at]}]
            elif message.role == "tool" and request.messages[at - 1].role == "tool":
                turns[-1]["content"] += self._content(message, marks.get(at, {}))
            else:
                role = "assistant" if message.role == "assistant" else "user"
                turns.append({"role": role, "content": self._content(message, marks.get(at, {}))})
        tools = [declared(tool, "input_schema") for tool in request.tools]
        if tools:
            tools[-1] |= marks.get(-1, {})
        return whole | given(
            model=self.model,
            system=system or None,
            messages=turns,
            tools=tools or None,
            max_tokens=sampling.max_tokens or self._default_limit + self._budget(sampling),
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            stream=stream,
        )

    def _content(self, message: Message, mark: dict[str, Any]) -> str | list[dict[str, Any]]:
        text = filled(message).content
        if message.role == "tool":
            return [{"type": "tool_result", "tool_use_id": message.call_id, "content": text} | mark]
        blocks = list(self.kept(message).values())
        if not (blocks or message.tool_calls or mark):
            return text
        calls = [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": as_object(call)}
            for call in message.tool_calls
        ]
        blocks = [calls.pop(0) if block["type"] == "tool_use" else block for block in blocks]
        blocks = blocks or [{"type": "text", "text": text, **mark}, *calls]
        return [block for block in blocks if block["type"] != "text" or block["text"].strip()]

    def switch(self, sampling: Sampling) -> dict[str, Any]:
        budget, limit = self._budget(sampling), sampling.max_tokens
        if not budget or limit is None or budget < limit:
            return super().switch(sampling)
        if limit <= _SMALLEST_BUDGET:
            message = phrase(
                "thinking needs max_tokens above {least} for this model", least=_SMALLEST_BUDGET
            )
            raise CallError(message, "parameter", parameter="max_tokens")
        return {"thinking": {"type": "enabled", "budget_tokens": max(_SMALLEST_BUDGET, limit // 2)}}

    def _budget(self, sampling: Sampling) -> int:
        return count(self.switches, sampling.thinking or "", "thinking", "budget_tokens")

    def describe(self) -> dict[str, str]:
        limit = str(self._default_limit)
        if self.switches is _WORDS["thinking_by_budget"]:
            limit += " more than the thinking budget"
        return super().describe() | {"default_max_tokens": limit}

    def read(self, data: bytes, draft: Draft) -> None:
        event = decode(data, _Event)
        message = event.message or event
        if isinstance(message.usage, dict):
            draft.counts |= given(**message.usage)  # running totals
        if event.type == "error":
            raise ReportedError(event.error)
        draft.note(event.error, message.model)
        for index, block in enumerate(message.content or ()):
            _read_block(index, block, draft)
        if part := event.delta or event.content_block:
            _read_block(event.index, part, draft)
        reason = event.delta.stop_reason if event.delta else event.stop_reason
        if reason or (event.content is not None and not draft.streamed):
            self.finish(draft, reason or "end_turn")
        if event.type == "message_stop":
            draft.ended = True

    def usage(self, counts: dict[str, Any]) -> Usage | None:
        output = count(counts, "output_tokens")
        usage = Usage(
            input=count(counts, "input_tokens"),
            cached=count(counts, "cache_read_input_tokens"),
            cache_write=count(counts, "cache_creation_input_tokens"),
            output=output,
            reasoning=min(output, count(counts, "output_tokens_details", "thinking_tokens")),
        )
        return usage if usage != Usage() else None


def _read_block(index: int, block: _Block, draft: Draft) -> None:
    draft.think(block.thinking)
    draft.say(block.text)
    if block.type in ("thinking", "redacted_thinking") and not block.thinking:
        draft.reasoned_unseen = True  # unless deltas follow
    elif block.type == "tool_use":
        draft.call(index, block.name, block.input, block.id)
    elif block.partial_json and index in draft.tools:
        draft.call(index, None, block.partial_json)
    if block.type in _KEPT:
        draft.parts[index] = {"type": block.type} | dict.fromkeys(_KEPT[block.type], "")
        draft.signed |= "thinking" in block.type
    if part := draft.parts.get(index):
        for field in _KEPT[part["type"]]:
            part[field] += getattr(block, field) or ""

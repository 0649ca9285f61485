"""OpenAI Chat Completions, as OpenAI and the many compatible servers speak it."""

import re
from typing import Any

from msgspec import Struct

from stakes.messages import Message, Usage
from stakes.models.base import ModelRequest
from stakes.models.http.wire import (
    Draft,
    Protocol,
    ReportedError,
    count,
    declared,
    decode,
    given,
    objects,
)
from stakes.models.providers import PROVIDERS, Provider, provider_at

_OWN = -1  # the place in a draft's parts of the message's own fields; the others are its calls'
_WRONG_NAME = re.compile("instead|unsupported|unrecogni|unknown|extra|unexpected", re.I)


class _Function(Struct, gc=False):
    name: str | None = None
    arguments: Any = None


class _ToolCall(Struct, gc=False):
    index: int | None = None
    id: Any = None
    function: _Function | None = None
    extra_content: Any = None  # Gemini's signature


class _ContentPart(Struct, gc=False):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None
    thinking: "str | list[_ContentPart] | None" = None


class _Message(Struct, gc=False):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: Any = None
    reasoning_details: Any = None  # OpenRouter's signed or encrypted reasoning
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct, gc=False):
    index: int | None = None
    delta: _Message | None = None
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: Any = None
    usage: Any = None
    error: Any = None


class _Completion(Struct, gc=False):
    choices: list[_Choice] | None = None
    model: Any = None
    usage: Any = None
    error: Any = None


class ChatCompletions(Protocol):
    name = "openai"
    title = "OpenAI Chat Completions"

    def __init__(self, model: str, provider: Provider, host: str) -> None:
        super().__init__(model, provider, host)
        self._limit = provider.output_limit
        if provider is PROVIDERS["openai"]:
            # Other servers may ignore the newer name in silence, and so run without a limit.
            # Those that want it say so, and `adapt` hears them.
            owner = provider_at(host)
            self._limit = owner.output_limit if owner else "max_tokens"
        self._first_limit = self._limit

    def target(self, base_path: str, *, stream: bool) -> str:
        return (
            base_path.removesuffix("/responses").removesuffix("/chat/completions")
            + "/chat/completions"
        )

    def body(self, request: ModelRequest, *, stream: bool) -> dict[str, Any]:
        sampling, marks = request.sampling, self.marks(request)
        has_usage = stream and "usage" not in self.refused
        return self.cache_options() | given(
            model=self.model,
            messages=[self._message(m, marks.get(at)) for at, m in enumerate(request.messages)],
            tools=[{"type": "function", "function": declared(t)} for t in request.tools] or None,
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            **{self._limit: sampling.max_tokens},
            logprobs=sampling.logprobs or None,
            stream=stream,
            stream_options={"include_usage": True} if has_usage else None,
        )

    def _message(self, message: Message, mark: dict[str, Any] | None) -> dict[str, Any]:
        sent: dict[str, Any] = {"role": message.role, "content": message.content}
        if mark:
            sent["content"] = [{"type": "text", "text": message.content, **mark}]
        if message.role == "tool":
            sent["tool_call_id"] = message.call_id
        kept = self.kept(message)
        if "reasoning" not in self.refused:
            if self.quirks.needs_reasoning and message.reasoning:
                sent["reasoning_content"] = message.reasoning
            sent |= kept.get(_OWN, {})
        for at, call in enumerate(message.tool_calls):
            function = {"name": call.name, "arguments": self.written(call)}
            entry = {"id": call.id, "type": "function", "function": function}
            sent.setdefault("tool_calls", []).append(entry | kept.get(at, {}))
        return sent

    def adapt(self, sent: dict[str, Any], complaint: str) -> None:
        super().adapt(sent, complaint)
        # Either "use max_completion_tokens instead" or "unknown field max_completion_tokens".
        about_name = "max_completion_tokens" in complaint and _WRONG_NAME.search(complaint)
        if self._first_limit in sent and about_name:
            newer = self._first_limit == "max_tokens"
            self._limit = "max_completion_tokens" if newer else "max_tokens"

    def read(self, data: bytes, draft: Draft) -> None:
        completion = decode(data, _Completion)
        if completion.usage and isinstance(completion.usage, dict):
            draft.counts = completion.usage
        draft.note(completion.error, completion.model)
        for choice in completion.choices or ():
            if not choice.index:  # with `n` in the body, only the first choice is the reply
                _read_choice(choice, draft)
                if choice.finish_reason not in (None, "", "null"):
                    self.finish(draft, str(choice.finish_reason))

    def usage(self, counts: dict[str, Any]) -> Usage | None:
        prompt, output = count(counts, "prompt_tokens"), count(counts, "completion_tokens")
        if not (prompt or output):
            return None
        # Most replies have these three counts alone, and the search for others costs CPU.
        if len(counts) == 3 and prompt and output and counts.get("total_tokens") == prompt + output:
            return Usage(prompt, output=output)
        cached = min(
            prompt,
            count(counts, "prompt_tokens_details", "cached_tokens")
            or count(counts, "prompt_cache_hit_tokens")
            or count(counts, "cached_tokens"),
        )
        written = min(prompt - cached, count(counts, "prompt_tokens_details", "cache_write_tokens"))
        # Some servers count thinking in the total alone.
        uncounted = max(0, count(counts, "total_tokens") - prompt - output) if prompt else 0
        output += uncounted
        reasoning = count(counts, "completion_tokens_details", "reasoning_tokens") or uncounted
        return Usage(prompt - cached - written, cached, written, output, min(reasoning, output))


def _read_choice(choice: _Choice, draft: Draft) -> None:
    if choice.usage and isinstance(choice.usage, dict):
        draft.counts = choice.usage
    if choice.error:
        raise ReportedError(choice.error)
    tokens = _tokens(choice.logprobs) if choice.logprobs else []
    if choice.message and not (draft.text or draft.reasoning or draft.tools):
        _read_message(choice.message, draft)
        draft.logprobs = tokens
        if not draft.streamed:
            draft.finish = "stop"  # a whole message needs no finish reason to be whole
    elif choice.delta:
        _read_message(choice.delta, draft)
        draft.logprobs += tokens


def _tokens(logprobs: Any) -> list[tuple[Any, Any]]:
    return [
        (token.get("bytes") or token.get("token"), token.get("logprob"))
        for token in objects(logprobs, "content")
    ]


def _read_message(message: _Message, draft: Draft) -> None:
    if not (message.reasoning_content is message.reasoning is message.reasoning_details is None):
        _read_reasoning(message, draft)
    if isinstance(message.content, list):
        for part in message.content:
            thinking = part.thinking
            if isinstance(thinking, list):
                thinking = "".join(inner.text or "" for inner in thinking)
            if part.type in ("thinking", "reasoning"):
                draft.think(thinking or part.text)
            else:
                draft.say(part.text or part.refusal)
    elif message.content:
        draft.say(message.content)
    if message.refusal:
        draft.say(message.refusal)
    if message.tool_calls:
        _read_calls(message.tool_calls, draft)


def _read_calls(calls: list[_ToolCall], draft: Draft) -> None:
    for position, call in enumerate(calls):
        if call.function:
            index = position if call.index is None else call.index
            if call.id and call.function.name:  # some servers give every call the same index
                draft.call_ids[index] = str(call.id)
            if (index, None) in draft.tools:  # begun without an id, so its later pieces join it
                draft.call_ids.pop(index, None)
            which = index, draft.call_ids.get(index)
            draft.call(which, call.function.name, call.function.arguments, call.id)
            if call.extra_content:
                draft.signed = True
                draft.parts[list(draft.tools).index(which)] = {"extra_content": call.extra_content}


def _read_reasoning(message: _Message, draft: Draft) -> None:
    if isinstance(reasoning := message.reasoning_content or message.reasoning, str):
        draft.think(reasoning)
    # Kept exactly as it came, and in the field that it came in, which the server is sure to know.
    field = "reasoning" if message.reasoning_content is None else "reasoning_content"
    text, details = getattr(message, field), message.reasoning_details
    if not (isinstance(text, str) or details):
        return
    draft.signed, kept = True, draft.parts.setdefault(_OWN, {})
    if isinstance(text, str):
        kept[field] = kept.get(field, "") + text
    for detail in objects({"details": details}, "details") if details else ():
        earlier = kept.setdefault("reasoning_details", [])
        last = earlier[-1] if earlier else {}
        if "data" in detail or any(last.get(key) != detail.get(key) for key in ("type", "index")):
            earlier.append(detail)
            continue
        for key, piece in detail.items():  # a stream sends one detail in many pieces
            is_text = key in ("text", "summary")
            last[key] = (
                f"{last.get(key) or ''}{piece or ''}" if is_text else piece or last.get(key, piece)
            )

"""OpenAI Chat Completions, as OpenAI and the many compatible servers speak it."""

import re
from typing import Any

from msgspec import Struct

from stakes.messages import Usage
from stakes.models.base import ModelRequest
from stakes.models.http.wire import Draft, Protocol, count, declared, decode, given, objects
from stakes.models.providers import PROVIDERS, Provider, provider_at
from stakes.tables import table

_FINISHES = table(__file__, "protocols")["openai"]["finishes"]
_WRONG_NAME = re.compile("instead|unsupported|unrecogni|unknown|extra|unexpected", re.I)


class _Function(Struct):
    name: str | None = None
    arguments: Any = None


class _ToolCall(Struct):
    index: int | None = None
    id: Any = None
    function: _Function | None = None


class _ContentPart(Struct):
    type: str = "text"
    text: str | None = None
    refusal: str | None = None
    thinking: "str | list[_ContentPart] | None" = None


class _Message(Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: Any = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    index: int | None = None
    delta: _Message | None = None
    message: _Message | None = None
    finish_reason: str | None = None
    logprobs: Any = None
    usage: Any = None
    error: Any = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    model: Any = None
    usage: Any = None
    error: Any = None


class ChatCompletions(Protocol):
    title = "OpenAI Chat Completions"

    def __init__(self, model: str, provider: Provider, host: str) -> None:
        super().__init__(model, provider, host)
        self._limit = provider.output_limit
        self._asks_for_usage = True
        if provider is PROVIDERS["openai"]:
            # Other servers may ignore the newer name in silence, and so run without a limit.
            # Those that want it say so, and `adapt` hears them.
            owner = provider_at(host)
            self._limit = owner.output_limit if owner else "max_tokens"
        self._first_limit = self._limit

    def target(self, base_path: str, *, stream: bool) -> str:
        return base_path.removesuffix("/chat/completions") + "/chat/completions"

    def body(self, request: ModelRequest, *, stream: bool) -> dict[str, Any]:
        sampling = request.sampling
        return given(
            model=self.model,
            messages=[{"role": m.role, "content": m.content} for m in request.messages],
            tools=[{"type": "function", "function": declared(t)} for t in request.tools] or None,
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            **{self._limit: sampling.max_tokens},
            logprobs=sampling.logprobs or None,
            stream=stream,
            stream_options={"include_usage": True} if stream and self._asks_for_usage else None,
        )

    def adapt(self, sent: dict[str, Any], complaint: str) -> bool:
        if "stream_options" in sent and re.search("stream_options|include_usage", complaint):
            self._asks_for_usage = False
            return True
        # Either "use max_completion_tokens instead" or "unknown field max_completion_tokens".
        about_name = "max_completion_tokens" in complaint and _WRONG_NAME.search(complaint)
        if self._first_limit in sent and about_name:
            newer = self._first_limit == "max_tokens"
            self._limit = "max_completion_tokens" if newer else "max_tokens"
            return True
        return False

    def read(self, data: bytes, draft: Draft) -> None:
        completion = decode(data, _Completion)
        if isinstance(completion.usage, dict):
            draft.counts = completion.usage or draft.counts
        draft.note(completion.error, completion.model)
        for choice in completion.choices or ():
            if not choice.index:  # with `n` in the body, only the first choice is the reply
                _read_choice(choice, draft)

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
    if isinstance(choice.usage, dict):
        draft.counts = choice.usage or draft.counts
    draft.note(choice.error)
    tokens = _tokens(choice.logprobs) if choice.logprobs else []
    if choice.message and not (draft.text or draft.reasoning or draft.tools):
        _read_message(choice.message, draft)
        draft.logprobs = tokens
        if not draft.streamed:
            draft.finish = "stop"  # a whole message needs no finish reason to be whole
    elif choice.delta:
        _read_message(choice.delta, draft)
        draft.logprobs += tokens
    if reason := (choice.finish_reason or "").lower():
        if _FINISHES.get(reason) == "failed":
            draft.give_up(reason)
        if draft.finish in (None, "stop"):
            draft.finish = _FINISHES.get(reason, "stop")


def _tokens(logprobs: Any) -> list[tuple[Any, Any]]:
    return [
        (token.get("bytes") or token.get("token"), token.get("logprob"))
        for token in objects(logprobs, "content")
    ]


def _read_message(message: _Message, draft: Draft) -> None:
    reasoning = message.reasoning_content or message.reasoning
    if isinstance(reasoning, str):
        draft.think(reasoning)
    if isinstance(message.content, list):
        for part in message.content:
            thinking = part.thinking
            if isinstance(thinking, list):
                thinking = "".join(inner.text or "" for inner in thinking)
            if part.type in ("thinking", "reasoning"):
                draft.think(thinking or part.text)
            else:
                draft.say(part.text or part.refusal)
    else:
        draft.say(message.content)
    draft.say(message.refusal)
    for position, call in enumerate(message.tool_calls or ()):
        if call.function:
            index = position if call.index is None else call.index
            if call.id and call.function.name:  # some servers give every call the same index
                draft.call_ids[index] = str(call.id)
            if (index, None) in draft.tools:  # begun without an id, so its later pieces join it
                draft.call_ids.pop(index, None)
            which = index, draft.call_ids.get(index)
            draft.call(which, call.function.name, call.function.arguments)

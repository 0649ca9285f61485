"""Gemini's own protocol, generateContent."""

import re
from typing import Any
from urllib.parse import quote

from msgspec import Struct

from stakes.messages import Message, Usage
from stakes.models.base import ModelRequest
from stakes.models.http.wire import (
    WORDS,
    Draft,
    Protocol,
    as_object,
    count,
    declared,
    decode,
    given,
    objects,
    split_system,
)
from stakes.models.providers import Provider

_WORDS = WORDS["gemini"]


class _FunctionCall(Struct):
    name: str = ""
    args: Any = None
    id: str | None = None


class _GeminiPart(Struct, rename="camel"):
    text: str | None = None
    thought: bool | None = None
    thought_signature: str | None = None
    function_call: _FunctionCall | None = None


class _Content(Struct):
    parts: list[_GeminiPart] | None = None


class _Candidate(Struct, rename="camel"):
    index: int | None = None
    content: _Content | None = None
    finish_reason: str | None = None
    finish_message: str | None = None
    logprobs_result: Any = None


class _Feedback(Struct, rename="camel"):
    block_reason: str | None = None


class _Response(Struct, rename="camel"):
    candidates: list[_Candidate] | None = None
    prompt_feedback: _Feedback | None = None
    usage_metadata: Any = None
    model_version: Any = None
    error: Any = None


# A stream is one JSON array where a gateway has dropped `alt=sse`.
_RESPONSES: Any = _Response | list[_Response]


class GenerateContent(Protocol):
    name = "gemini"
    title = "Gemini generateContent"

    def __init__(self, model: str, provider: Provider, host: str) -> None:
        super().__init__(model, provider, host)
        by_budget = "gemini-2." in model
        self.switches = _WORDS["thinking_by_budget" if by_budget else "thinking_by_level"]

    def target(self, base_path: str, *, stream: bool) -> str:
        if not re.search(r"/v\d[a-z0-9]*(/|$)", base_path):
            base_path += "/v1beta"
        collection = "" if self.model.startswith(("models/", "tunedModels/")) else "models/"
        method = "streamGenerateContent?alt=sse" if stream else "generateContent"
        return f"{base_path}/{collection}{quote(self.model, safe='/@')}:{method}"

    def body(self, request: ModelRequest, *, stream: bool) -> dict[str, Any]:
        sampling = request.sampling
        system, turns = split_system(request.messages)
        # `parameters` takes only a subset of OpenAPI, and refuses much of JSON Schema.
        tools = [declared(tool, "parametersJsonSchema") for tool in request.tools]
        config = given(
            temperature=sampling.temperature,
            topP=sampling.top_p,
            maxOutputTokens=sampling.max_tokens,
            responseLogprobs=sampling.logprobs or None,
        )
        return given(
            systemInstruction={"parts": [{"text": system}]} if system else None,
            contents=self._contents(turns),
            generationConfig=config or None,
            tools=[{"functionDeclarations": tools}] if tools else None,
        )

    def _contents(self, turns: list[Message]) -> list[dict[str, Any]]:
        contents: list[dict[str, Any]] = []
        calls: dict[str, dict[str, Any]] = {}  # those that are being answered, by our id
        for at, turn in enumerate(turns):
            if turn.role != "tool":
                parts = self._parts(turn)
                made = [part["functionCall"] for part in parts if "functionCall" in part]
                calls = {call.id: sent for call, sent in zip(turn.tool_calls, made, strict=True)}
                role = "model" if turn.role == "assistant" else "user"
                contents.append({"role": role, "parts": parts})
                continue
            if turns[at - 1].role != "tool":
                contents.append({"role": "user", "parts": []})
            call = calls[turn.call_id]
            result = given(id=call.get("id"), name=call["name"], response={"output": turn.content})
            contents[-1]["parts"].append({"functionResponse": result})
        return contents

    def _parts(self, turn: Message) -> list[dict[str, Any]]:
        calls = [{"name": call.name, "args": as_object(call)} for call in turn.tool_calls]
        if kept := self.kept(turn).values():
            return [
                part | {"functionCall": part["functionCall"] | calls.pop(0)}
                if "functionCall" in part
                else part
                for part in kept
            ]
        said = [{"text": turn.content}] if turn.content.strip() else []
        return [*said, *({"functionCall": call} for call in calls)]

    def read(self, data: bytes, draft: Draft) -> None:
        responses: _Response | list[_Response] = decode(data, _RESPONSES)
        for response in responses if isinstance(responses, list) else [responses]:
            if isinstance(response.usage_metadata, dict):
                draft.counts |= response.usage_metadata
            draft.note(response.error, response.model_version)
            if response.prompt_feedback and response.prompt_feedback.block_reason:
                draft.finish = "blocked"
            for candidate in response.candidates or ():
                if not candidate.index:
                    _read_candidate(candidate, draft)
                    if (reason := candidate.finish_reason) and "UNSPECIFIED" not in reason:
                        self.finish(draft, reason, candidate.finish_message)

    def usage(self, counts: dict[str, Any]) -> Usage | None:
        prompt = count(counts, "promptTokenCount")
        cached = min(prompt, count(counts, "cachedContentTokenCount"))
        thoughts = count(counts, "thoughtsTokenCount")
        usage = Usage(
            input=prompt - cached + count(counts, "toolUsePromptTokenCount"),
            cached=cached,
            output=count(counts, "candidatesTokenCount") + thoughts,
            reasoning=thoughts,
        )
        return usage if usage != Usage() else None


def _read_candidate(candidate: _Candidate, draft: Draft) -> None:
    for part in (candidate.content and candidate.content.parts) or ():
        (draft.think if part.thought else draft.say)(part.text)
        if call := part.function_call:
            draft.call(len(draft.tools), call.name, call.args, call.id)
        _keep(part, draft)
    for token in objects(candidate.logprobs_result, "chosenCandidates"):
        # Google's JSON leaves out a field whose value is zero or empty.
        draft.logprobs.append((token.get("token", ""), token.get("logProbability", 0)))
    if (draft.text or draft.tools) and not (draft.streamed or draft.finish):
        draft.finish = "stop"  # a whole message needs no finish reason to be whole


def _keep(part: _GeminiPart, draft: Draft) -> None:
    """A signature goes back in the part that it came in. Other pieces of text are joined."""
    call, signature = part.function_call, part.thought_signature
    last = draft.parts.get(len(draft.parts) - 1, {})
    if call or signature:
        draft.signed = True
        kept = given(text=part.text or "", thought=part.thought)
        if call:
            kept = {"functionCall": given(id=call.id)}
        draft.parts[len(draft.parts)] = kept | given(thoughtSignature=signature)
    elif part.text and not part.thought:
        if last.keys() == {"text"}:
            last["text"] += part.text
        else:
            draft.parts[len(draft.parts)] = {"text": part.text}

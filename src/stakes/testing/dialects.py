"""The server's replies in each protocol. It shares no code with the client that it tests."""

import json
from abc import ABC, abstractmethod
from itertools import islice
from typing import Any, ClassVar

from stakes.messages import ToolCall, Usage
from stakes.tables import table
from stakes.testing import turns
from stakes.testing.script import Fail, Protocol, Request, Say, words
from stakes.testing.turns import Json, signature

_TABLES = table(__file__, "dialects")


def _arguments(call: ToolCall) -> Any:
    return {} if call.arguments is None else call.arguments


def _written(call: ToolCall) -> str:
    """Text is sent as it is, to script arguments that are not JSON."""
    return call.arguments if isinstance(call.arguments, str) else json.dumps(_arguments(call))


def _with_bytes(tokens: list[tuple[str, float]]) -> list[Json]:
    return [
        {"token": token, "logprob": value, "bytes": list(token.encode()), "top_logprobs": []}
        for token, value in tokens
    ]


def _place(index: int) -> Json:
    return {"item_id": f"item_{index}", "output_index": index}


class Dialect(ABC):
    """Writes one reply. A stream is `opening`, then `word` for each word, then `closing`."""

    _WORDS: ClassVar[Json]

    def __init__(self, request: Request, say: Say) -> None:
        self.request = request
        self.say = say
        thought = len(words(say.reasoning))
        self.usage = say.usage or Usage(
            input=sum(len(words(message.content)) for message in request.messages),
            output=thought + len(words(say.text)) + len(say.tool_calls),
            reasoning=thought,
        )
        self.prompt_tokens = self.usage.input + self.usage.cached + self.usage.cache_write
        self.tokens = list(zip(words(say.text), say.logprobs, strict=False))
        self._unsent = iter(self.tokens)

    def next_token(self, *, thought: bool) -> list[tuple[str, float]]:
        """That of the word being streamed, if it has a log-probability."""
        return [] if thought else list(islice(self._unsent, 1))

    def _finish(self) -> str:
        calling = self.say.tool_calls and self.say.finish == "stop"
        return str(self._WORDS["finishes"]["tool_call" if calling else self.say.finish])

    def _error_kind(self, fail: Fail) -> str:
        kinds: dict[str, str] = self._WORDS["errors"]
        return kinds.get(str(fail.status)) or kinds["server" if fail.status >= 500 else "other"]

    def _id(self, prefix: str, index: int) -> str:
        """The same for the same conversation, whenever it arrives."""
        earlier = sum(len(message.tool_calls) for message in self.request.messages)
        suffix = turns.REASONED if self.say.reasoning else ""
        return self.say.tool_calls[index].id or f"{prefix}_{earlier + index}{suffix}"

    @abstractmethod
    def whole(self) -> Json: ...

    @abstractmethod
    def opening(self) -> bytes: ...

    @abstractmethod
    def word(self, word: str, *, thought: bool) -> bytes: ...

    @abstractmethod
    def closing(self) -> bytes: ...

    @abstractmethod
    def error(self, fail: Fail) -> Json: ...

    def event(self, data: Json) -> bytes:
        return f"data: {json.dumps(data)}\n\n".encode()


class OpenAI(Dialect):
    _WORDS = _TABLES["openai"]

    def _call(self, index: int, name: str, arguments: str) -> Json:
        function = {"name": name, "arguments": arguments}
        return {"id": self._id("call", index), "type": "function", "function": function}

    def _logprobs(self, tokens: list[tuple[str, float]]) -> Json:
        if not (tokens and self.request.body.get("logprobs")):
            return {}
        return {"logprobs": {"content": _with_bytes(tokens), "refusal": None}}

    def _envelope(self, kind: str, **fields: Any) -> Json:
        identity = {"id": f"chatcmpl-{self.request.number}", "object": kind, "created": 0}
        return {**identity, "model": self.request.model, **fields}

    def _chunk(self, delta: Json, finish: str | None = None, **more: Any) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish, **more}
        return self.event(self._envelope("chat.completion.chunk", choices=[choice]))

    def _usage(self) -> Json:
        return {
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.usage.output,
            "total_tokens": self.prompt_tokens + self.usage.output,
            "prompt_tokens_details": {
                "cached_tokens": self.usage.cached,
                "cache_write_tokens": self.usage.cache_write,
            },
            "completion_tokens_details": {"reasoning_tokens": self.usage.reasoning},
        }

    def whole(self) -> Json:
        message: Json = {"role": "assistant", "content": self.say.text}
        if calls := self.say.tool_calls:
            message["content"] = self.say.text or None
            message["tool_calls"] = [
                self._call(i, c.name, _written(c)) for i, c in enumerate(calls)
            ]
        if self.say.reasoning:
            message["reasoning_content"] = self.say.reasoning
        choice = {"index": 0, "message": message, "finish_reason": self._finish()}
        choice |= self._logprobs(self.tokens)
        return self._envelope("chat.completion", choices=[choice], usage=self._usage())

    def opening(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def word(self, word: str, *, thought: bool) -> bytes:
        logprobs = self._logprobs(self.next_token(thought=thought))
        return self._chunk({"reasoning_content" if thought else "content": word}, **logprobs)

    def closing(self) -> bytes:
        events = b""
        for index, call in enumerate(self.say.tool_calls):
            pieces = [{"function": {"arguments": piece}} for piece in words(_written(call))]
            for piece in (self._call(index, call.name, ""), *pieces):
                events += self._chunk({"tool_calls": [{"index": index, **piece}]})
        events += self._chunk({}, self._finish())
        if (self.request.body.get("stream_options") or {}).get("include_usage"):
            usage = self._envelope("chat.completion.chunk", choices=[], usage=self._usage())
            events += self.event(usage)
        return events + b"data: [DONE]\n\n"

    def error(self, fail: Fail) -> Json:
        kind = self._error_kind(fail)
        # Inside a 200 the status travels as the code, as with OpenRouter and vLLM.
        code = fail.code or (fail.status if fail.how == "inside" else None)
        return {"error": {"message": fail.message, "type": kind, "param": None, "code": code}}


class OpenAIResponses(OpenAI):
    _WORDS = _TABLES["openai"] | _TABLES["responses"]
    _sequence = -1

    def event(self, data: Json) -> bytes:
        self._sequence += 1
        if "error" in data:
            data = data["error"] | {"type": "error", "code": str(data["error"]["code"])}
        named = f"event: {data['type']}\n".encode()
        return named + super().event(data | {"sequence_number": self._sequence})

    def _event(self, kind: str, **fields: Any) -> bytes:
        return self.event({"type": f"response.{kind}", **fields})

    def _output(self) -> list[Json]:
        say, done = self.say, {"status": "completed"}
        items: list[Json] = []
        if say.reasoning:
            summary = [{"type": "summary_text", "text": say.reasoning}]
            sealed = signature(say.reasoning)
            items += [{"type": "reasoning", "summary": summary, "encrypted_content": sealed}]
        if say.text:
            part: Json = {"type": "output_text", "text": say.text, "annotations": []}
            if "message.output_text.logprobs" in (self.request.body.get("include") or ()):
                part["logprobs"] = _with_bytes(self.tokens)
            items += [{"type": "message", "role": "assistant", "content": [part], **done}]
        for index, call in enumerate(say.tool_calls):
            made = {"call_id": self._id("call", index), "name": call.name}
            items += [{"type": "function_call", "arguments": _written(call), **made, **done}]
        return [item | {"id": f"item_{at}"} for at, item in enumerate(items)]

    def whole(self) -> Json:
        is_whole, usage = self.say.finish == "stop", self._usage()
        return {
            "id": f"resp_{self.request.number}",
            "object": "response",
            "created_at": 0,
            "model": self.request.model,
            "status": "completed" if is_whole else "incomplete",
            "incomplete_details": None if is_whole else {"reason": self._finish()},
            "output": self._output(),
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                name.replace("prompt", "input").replace("completion", "output"): count
                for name, count in usage.items()
            },
        }

    def opening(self) -> bytes:
        empty: Json = {"status": "in_progress", "incomplete_details": None, "usage": None}
        events = self._event("created", response=self.whole() | empty | {"output": []})
        for at, item in enumerate(self._output()):
            item |= {name: [] for name in ("content", "summary") if name in item}
            events += self._event("output_item.added", output_index=at, item=item)
            if item["type"] == "message":
                part = {"type": "output_text", "text": "", "annotations": []}
                events += self._event(
                    "content_part.added", **_place(at), content_index=0, part=part
                )
        return events

    def word(self, word: str, *, thought: bool) -> bytes:
        if thought:
            return self._event(
                "reasoning_summary_text.delta", **_place(0), summary_index=0, delta=word
            )
        place = _place(1 if self.say.reasoning else 0)
        return self._event("output_text.delta", **place, content_index=0, delta=word, logprobs=[])

    def closing(self) -> bytes:
        response, events = self.whole(), b""
        for at, item in enumerate(response["output"]):
            events += self._event("output_item.done", output_index=at, item=item)
        return events + self._event(response["status"], response=response)


class Anthropic(Dialect):
    _WORDS = _TABLES["anthropic"]
    _index = -1
    _open = ""  # the type of the block being streamed

    def _calls(self) -> list[Json]:
        return [
            {
                "type": "tool_use",
                "id": self._id("toolu", i),
                "name": call.name,
                "input": _arguments(call),
            }
            for i, call in enumerate(self.say.tool_calls)
        ]

    def event(self, data: Json) -> bytes:
        return f"event: {data['type']}\n".encode() + super().event(data)

    def _usage(self) -> Json:
        return {
            "input_tokens": self.usage.input,
            "cache_read_input_tokens": self.usage.cached,
            "cache_creation_input_tokens": self.usage.cache_write,
            "output_tokens": self.usage.output,
            "output_tokens_details": {"thinking_tokens": self.usage.reasoning},
        }

    @staticmethod
    def _block(kind: str, text: str) -> Json:
        return {"type": kind, kind: text} | (
            {"signature": text and signature(text)} if kind == "thinking" else {}
        )

    def whole(self) -> Json:
        blocks = (("thinking", self.say.reasoning), ("text", self.say.text))
        return {
            "id": f"msg_{self.request.number}",
            "type": "message",
            "role": "assistant",
            "model": self.request.model,
            "content": [self._block(kind, text) for kind, text in blocks if text] + self._calls(),
            "stop_reason": self._finish(),
            "stop_sequence": None,
            "usage": self._usage(),
        }

    def opening(self) -> bytes:
        usage = self._usage() | {"output_tokens": 0, "output_tokens_details": None}
        message: Json = self.whole() | {"content": [], "stop_reason": None, "usage": usage}
        return self.event({"type": "message_start", "message": message})

    def _block_event(self, name: str, **fields: Any) -> bytes:
        return self.event({"type": f"content_block_{name}", "index": self._index, **fields})

    def _close_block(self) -> bytes:
        events = self._block_event("stop") if self._open else b""
        if self._open == "thinking":
            signed = {"type": "signature_delta", "signature": signature(self.say.reasoning)}
            return self._block_event("delta", delta=signed) + events
        return events

    def word(self, word: str, *, thought: bool) -> bytes:
        kind, events = "thinking" if thought else "text", b""
        if kind != self._open:
            events = self._close_block()
            self._index, self._open = self._index + 1, kind
            events += self._block_event("start", content_block=self._block(kind, ""))
        return events + self._block_event("delta", delta={"type": f"{kind}_delta", kind: word})

    def closing(self) -> bytes:
        events = self._close_block()
        for block, call in zip(self._calls(), self.say.tool_calls, strict=True):
            self._index += 1
            events += self._block_event("start", content_block=block | {"input": {}})
            for piece in words(_written(call)):
                part = {"type": "input_json_delta", "partial_json": piece}
                events += self._block_event("delta", delta=part)
            events += self._block_event("stop")
        delta = {"stop_reason": self._finish(), "stop_sequence": None}
        return (
            events
            + self.event({"type": "message_delta", "delta": delta, "usage": self._usage()})
            + self.event({"type": "message_stop"})
        )

    def error(self, fail: Fail) -> Json:
        error: Json = {"type": self._error_kind(fail), "message": fail.message}
        if fail.code:
            error["details"] = {"error_code": fail.code}
        return {"type": "error", "error": error}


class Gemini(Dialect):
    _WORDS = _TABLES["gemini"]

    def _ending(self, text: str) -> list[Json]:
        calls: list[Json] = [
            {"functionCall": {"name": c.name, "args": _arguments(c)}} for c in self.say.tool_calls
        ]
        if calls:
            calls[0]["thoughtSignature"] = signature(self.say.reasoning)
        return [{"text": text}, *calls] if text or not calls else [*calls]

    def _response(self, parts: list[Json], tokens: list[tuple[str, float]], *, last: bool) -> Json:
        candidate: Json = {"index": 0, "content": {"role": "model", "parts": parts}}
        if tokens and (self.request.body.get("generationConfig") or {}).get("responseLogprobs"):
            chosen = [{"token": token, "logProbability": value} for token, value in tokens]
            candidate["logprobsResult"] = {"chosenCandidates": chosen}
        usage = {
            "promptTokenCount": self.prompt_tokens,
            "cachedContentTokenCount": self.usage.cached,
        }
        if last:
            candidate["finishReason"] = self._finish()
            usage["candidatesTokenCount"] = self.usage.output - self.usage.reasoning
            usage["thoughtsTokenCount"] = self.usage.reasoning
            usage["totalTokenCount"] = self.prompt_tokens + self.usage.output
        model = self.request.model
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}

    def whole(self) -> Json:
        thoughts = [{"text": self.say.reasoning, "thought": True}] if self.say.reasoning else []
        return self._response([*thoughts, *self._ending(self.say.text)], self.tokens, last=True)

    def opening(self) -> bytes:
        return b""

    def word(self, word: str, *, thought: bool) -> bytes:
        part = {"text": word, "thought": True} if thought else {"text": word}
        return self.event(self._response([part], self.next_token(thought=thought), last=False))

    def closing(self) -> bytes:
        return self.event(self._response(self._ending(""), [], last=True))

    def error(self, fail: Fail) -> Json:
        rpc = "type.googleapis.com/google.rpc"
        details = [{"@type": f"{rpc}.ErrorInfo", "reason": fail.code}] if fail.code else []
        if fail.retry_after is not None:
            details.append({"@type": f"{rpc}.RetryInfo", "retryDelay": f"{fail.retry_after:g}s"})
        error = {"code": fail.status, "message": fail.message, "status": self._error_kind(fail)}
        return {"error": error | {"details": details}}


class Embeddings(OpenAI):
    def whole(self) -> Json:
        data = [
            {"object": "embedding", "index": index, "embedding": list(map(float, vector))}
            for index, vector in enumerate(self.say.vectors)
        ]
        usage = dict.fromkeys(["prompt_tokens", "total_tokens"], self.prompt_tokens)
        return {"object": "list", "model": self.request.model, "data": data, "usage": usage}


DIALECTS: dict[Protocol, type[Dialect]] = {
    "openai": OpenAI,
    "responses": OpenAIResponses,
    "embeddings": Embeddings,
    "anthropic": Anthropic,
    "gemini": Gemini,
}

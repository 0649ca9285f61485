"""OpenAI Responses, with nothing kept on the server."""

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
    split_system,
)
from stakes.models.settings import Sampling


class _Item(Struct):
    type: str = ""
    phase: str | None = None
    content: list[dict[str, Any]] | None = None
    summary: list[dict[str, Any]] | None = None
    encrypted_content: str | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None


class _ResponseEvent(Struct):
    """An event of a stream, or a whole response."""

    type: str = ""
    delta: Any = None
    item: dict[str, Any] | None = None
    response: "_ResponseEvent | None" = None
    status: str | None = None
    output: list[dict[str, Any]] | None = None
    incomplete_details: dict[str, Any] | None = None
    model: Any = None
    usage: Any = None
    error: Any = None


class ResponsesApi(Protocol):
    name = "responses"
    title = "OpenAI Responses"

    def target(self, base_path: str, *, stream: bool) -> str:
        return base_path.removesuffix("/chat/completions").removesuffix("/responses") + "/responses"

    def body(self, request: ModelRequest, *, stream: bool) -> dict[str, Any]:
        sampling, marks = request.sampling, self.marks(request)
        # `instructions` is plain text, so a system prompt that is to be cached is an item.
        is_apart = not any(request.messages[at].role == "system" for at in marks)
        items = [
            item
            for at, message in enumerate(request.messages)
            if not (is_apart and message.role == "system")
            for item in self._items(message, marks.get(at))
        ]
        include = [] if "encrypted" in self.refused else ["reasoning.encrypted_content"]
        include += ["message.output_text.logprobs"] if sampling.logprobs else []
        # Left to the default, a schema is made strict, and every argument required.
        tools = [{"type": "function", **declared(t), "strict": False} for t in request.tools]
        return self.cache_options() | given(
            model=self.model,
            instructions=(is_apart and split_system(request.messages)[0]) or None,
            input=items,
            tools=tools or None,
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            max_output_tokens=sampling.max_tokens,
            include=include or None,
            store=False,
            stream=stream,
        )

    def _items(self, message: Message, mark: dict[str, Any] | None) -> list[dict[str, Any]]:
        content: Any = message.content
        if mark:
            content = [{"type": "input_text", "text": content, **mark}]
        if message.role == "tool":
            return [{"type": "function_call_output", "call_id": message.call_id, "output": content}]
        calls = [
            {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": self.written(c)}
            for c in message.tool_calls
        ]
        if kept := self.kept(message).values():
            return [i | calls.pop(0) if i.get("type") == "function_call" else i for i in kept]
        said = {"type": "message", "role": message.role, "content": content}
        return [said, *calls] if content or not calls else calls

    def switch(self, sampling: Sampling) -> dict[str, Any]:
        fields = dict(super().switch(sampling))
        if effort := fields.pop("reasoning_effort", None):
            summary = None if effort == "none" or "summary" in self.refused else "auto"
            fields["reasoning"] = given(effort=effort, summary=summary)
        return fields

    def read(self, data: bytes, draft: Draft) -> None:
        event = decode(data, _ResponseEvent)
        response = event.response or event
        if isinstance(response.usage, dict):
            draft.counts = response.usage
        if event.type == "error":
            raise ReportedError(data)
        draft.note(response.error, response.model)
        kind = event.type.removeprefix("response.")
        if isinstance(event.delta, str):  # for the timing alone, as the whole response follows
            (draft.say if kind in ("output_text.delta", "refusal.delta") else draft.think)(
                event.delta
            )
        elif kind == "output_item.done" and event.item:
            draft.parts[len(draft.parts)] = event.item
        elif kind in ("completed", "incomplete", "failed"):
            self._end(response, response.status or kind, draft)
        elif not kind and response.output is not None:
            self._end(response, response.status or "completed", draft)

    def _end(self, response: _ResponseEvent, status: str, draft: Draft) -> None:
        if output := response.output or list(draft.parts.values()):
            _read_output(output, draft)
        self.finish(draft, str((response.incomplete_details or {}).get("reason") or status))
        draft.ended = True

    def usage(self, counts: dict[str, Any]) -> Usage | None:
        prompt, output = count(counts, "input_tokens"), count(counts, "output_tokens")
        cached = min(prompt, count(counts, "input_tokens_details", "cached_tokens"))
        written = min(prompt - cached, count(counts, "input_tokens_details", "cache_write_tokens"))
        reasoning = min(output, count(counts, "output_tokens_details", "reasoning_tokens"))
        usage = Usage(prompt - cached - written, cached, written, output, reasoning)
        return usage if usage != Usage() else None


def _read_output(output: list[dict[str, Any]], draft: Draft) -> None:
    items = [decode(each, _Item) for each in output]
    has_answer = any(item.type == "message" and item.phase != "commentary" for item in items)
    said, thoughts, draft.parts = [], [], {}
    for at, item in enumerate(items):
        parts = item.content or item.summary or []
        texts = [str(part.get("text") or part.get("refusal") or "") for part in parts]
        if item.type == "function_call":
            draft.tools[at] = [item.name or ""]
            draft.call(at, None, item.arguments, item.call_id)
        elif item.type == "reasoning" or (has_answer and item.phase == "commentary"):
            thoughts += texts
        elif item.type == "message":
            said.append("".join(texts))
            tokens = [token for part in parts for token in objects(part, "logprobs")]
            draft.logprobs += [(t.get("bytes") or t.get("token"), t.get("logprob")) for t in tokens]
        # With nothing stored, the server refuses reasoning that comes back as a bare id.
        if item.type != "reasoning" or item.encrypted_content or item.content:
            draft.parts[at] = output[at]
        draft.reasoned_unseen |= item.type == "reasoning"
        draft.signed |= bool(item.phase or (item.type == "reasoning" and at in draft.parts))
    draft.answer, draft.reasoning = "\n\n".join(said), ["\n\n".join(thoughts)]

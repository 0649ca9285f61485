"""What the wire protocols share: the reply being gathered, and the shape of a protocol."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from stakes.messages import Finish, Message, Timing, Tool, ToolCall, Usage
from stakes.models.base import CallError, Fault, ModelRequest
from stakes.models.providers import Provider, provider_at
from stakes.models.quirks import quirks_of
from stakes.models.reasoning import encodable
from stakes.models.settings import Sampling
from stakes.tables import table
from stakes.text import listed, phrase

T = TypeVar("T")

WORDS = table(__file__, "protocols")

_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


class ReportedError(Exception):
    """The server reported an error inside a 200. Its argument is the error's JSON value."""


class Draft:
    """A reply as it arrives. `now` is when the bytes being read came, in seconds since sending."""

    def __init__(self) -> None:
        self.status = 0
        self.headers: Mapping[str, str] = {}
        self.body = b""  # of an error, or the last document that was read
        self.event = b""  # the name of the last event
        self.ends_at_done = True
        self.now = 0.0
        self.streamed = False
        self.text: list[str] = []
        self.answer: str | None = None  # the whole text, where the protocol ends by stating it
        self.reasoning: list[str] = []
        self.tools: dict[object, list[str]] = {}  # a name, then pieces of the arguments' JSON
        self.call_ids: dict[int, str] = {}  # of the call that is now at each index
        self.ids: dict[object, str] = {}  # of each of `tools`
        self.parts: dict[int, dict[str, Any]] = {}  # the reply in the protocol's own form
        self.signed = False  # whether `parts` holds something that must be sent back
        self.logprobs: list[tuple[Any, Any]] = []  # tokens and values, not yet checked
        self.reasoned_unseen = False
        self.finish: Finish | None = None
        self.failure: tuple[Fault, str] | None = None  # where its reason for ending is no finish
        self.ended = False  # nothing of use can follow
        self.counts: dict[str, Any] = {}  # usage, in the protocol's own words
        self.served = ""
        self._text_times: list[float] = []
        self._other_times: list[float] = []  # of reasoning and of tool calls

    def note(self, error: Any, served: Any = None) -> None:
        """Raise the error that an event holds, if any, and keep the model that it names."""
        if error:
            raise ReportedError(error)
        if served and isinstance(served, str):
            self.served = served

    def say(self, text: str | None) -> None:
        if text:
            self.text.append(text)
            self._text_times.append(self.now)

    def think(self, text: str | None) -> None:
        if text:
            self.reasoning.append(text)
            self._other_times.append(self.now)

    def call(self, which: object, name: str | None, arguments: Any, call_id: Any = None) -> None:
        if call_id:
            self.ids[which] = str(call_id)
        pieces = self.tools.setdefault(which, [""])
        pieces[0] = name or pieces[0]
        if arguments:
            pieces.append(arguments if isinstance(arguments, str) else json.dumps(arguments))
        self._other_times.append(self.now)

    def timing(self, answer: str, usage: Usage | None, *, saw_reasoning: bool) -> Timing:
        """The timing of a streamed reply, whose text came to `answer` once tags were removed."""
        if not (times := self._text_times + self._other_times):
            return Timing(self.now)
        tokens = usage.output if usage else 0
        if usage and not saw_reasoning:
            # Reasoning that was not streamed took none of the time measured here.
            tokens = 0 if self.reasoned_unseen and not usage.reasoning else tokens - usage.reasoning
        span = max(times) - min(times)
        tps = (tokens - 1) / span if tokens > 1 and span > 0 else None
        return Timing(self.now, min(times), self._time_of(answer.strip()), tps)

    def _time_of(self, answer: str) -> float | None:
        if not answer:
            return None
        offset = "".join(self.text).rfind(answer)  # the last, as reasoning may hold a draft of it
        for piece, time in zip(self.text, self._text_times, strict=True):
            offset -= len(piece)
            if offset < 0:
                return time
        return None


class Protocol(ABC):
    """One way of writing a request and reading its reply."""

    name: str  # of its tables in protocols.toml
    title: str
    has_logprobs = True

    def __init__(self, model: str, provider: Provider, host: str) -> None:
        self.model = model
        self.quirks = quirks_of(model, provider_at(host) or provider)
        self.switches = provider.thinking
        self.cache = self.quirks.cache
        self.refused: set[str] = set()  # of the `optional` things in protocols.toml
        self.headers: dict[str, str] = {}

    @abstractmethod
    def target(self, base_path: str, *, stream: bool) -> str:
        """The path to post to, with any query of the protocol's own."""

    @abstractmethod
    def body(self, request: ModelRequest, *, stream: bool) -> dict[str, Any]:
        """The request, less the thinking switch and the user's own fields. No tool is forced."""

    @abstractmethod
    def read(self, data: bytes, draft: Draft) -> None:
        """Add one event, or a whole reply. Raises ReportedError, or ValueError if malformed."""

    @abstractmethod
    def usage(self, counts: dict[str, Any]) -> Usage | None:
        """The protocol's counts as billed tokens, or None where it gave none."""

    def switch(self, sampling: Sampling) -> dict[str, Any]:
        """The fields that express `thinking`."""
        if sampling.thinking is None:
            return {}
        switches = self.switches | self.quirks.thinking
        if self.quirks.always_thinks:
            del switches["off"]
        if sampling.thinking not in switches:
            message = phrase(
                "thinking={level} cannot be expressed for this model; use one of {levels}",
                level=sampling.thinking,
                levels=listed(switches),
            )
            raise CallError(message, "parameter", parameter="thinking")
        return switches[sampling.thinking]

    def adapt(self, sent: dict[str, Any], complaint: str) -> None:
        """Learn from a refusal of something that we chose to send ourselves."""
        optional = WORDS["optional"].items()
        self.refused |= {name for name, words in optional if re.search(words, complaint, re.I)}

    def finish(self, draft: Draft, reason: str, message: str | None = None) -> None:
        """Note why the reply ended. Reading goes on after a failure, as the bill may follow."""
        meanings = WORDS[self.name]["finishes"]
        meaning: Any = next((m for m in meanings if reason.lower() in meanings[m]), "request")
        if meaning in ("request", "transient", "fatal"):
            draft.failure = meaning, f"{reason} ({message})" if message else reason
            meaning = "stop"
        if draft.finish in (None, "stop"):
            draft.finish = meaning

    def kept(self, message: Message) -> dict[int, dict[str, Any]]:
        """An earlier reply as this protocol gave it, unless its calls went unanswered."""
        state = message.state or {}
        fits = (state.get("protocol"), state.get("calls")) == (self.name, len(message.tool_calls))
        return dict(state["parts"]) if fits else {}

    def marks(self, request: ModelRequest) -> dict[int, dict[str, Any]]:
        """By the position of a message, the fields that ask for the prompt so far to be cached."""
        if not self.cache or "cache" in self.refused:
            return {}
        return dict.fromkeys(request.cache_at, WORDS["cache"][self.cache])

    def cache_options(self) -> dict[str, Any]:
        """Left to themselves, OpenAI's newer models charge for writing every prompt."""
        is_wanted = self.cache == "openai" and "cache" not in self.refused
        return {"prompt_cache_options": {"mode": "explicit"}} if is_wanted else {}

    def written(self, call: ToolCall) -> str:
        """A call's arguments as text. Malformed ones go back as they came, if the server allows."""
        if isinstance(call.arguments, str) and "malformed" not in self.refused:
            return call.arguments
        return json.dumps(as_object(call), ensure_ascii=False)

    def describe(self) -> dict[str, str]:
        return {"protocol": self.title}


def decode(data: bytes | dict[str, Any], kind: type[T]) -> T:
    """Raises ValueError for what is not JSON of that type."""
    try:
        if isinstance(data, dict):
            return msgspec.convert(data, kind)
        try:
            value: T = _decoder(kind).decode(data)
            return value
        except (msgspec.DecodeError, UnicodeError):
            # A paid reply is not thrown away for invalid UTF-8, half an emoji or a NaN.
            return msgspec.convert(json.loads(data.decode(errors="replace"), strict=False), kind)
    except (msgspec.ValidationError, RecursionError) as error:
        raise ValueError(str(error)) from None


def count(counts: Any, *path: str) -> int:
    """A token count, or 0 where it is missing or makes no sense."""
    for key in path:
        counts = counts.get(key) if isinstance(counts, dict) else None
    if isinstance(counts, str) and counts.isdecimal() and len(counts) < 12:
        return int(counts)
    return int(counts) if type(counts) in (int, float) and 0 < counts < 1e12 else 0


def usage_in(counts: Any) -> Usage | None:
    """Counts under our own names, OpenAI's or Anthropic's. None if it has none of those names."""

    def tokens(*names: str) -> int:
        return next(filter(None, (count(counts, *name.split(".")) for name in names)), 0)

    fresh = ("input", "input_tokens", "prompt_tokens")
    output = ("output", "output_tokens", "completion_tokens")
    if not isinstance(counts, dict) or not counts.keys() & {*fresh, *output}:
        return None
    within = tokens("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens")
    return Usage(
        input=max(0, tokens(*fresh) - within),
        cached=within or tokens("cached", "cache_read_input_tokens"),
        cache_write=tokens("cache_write", "cache_creation_input_tokens"),
        output=tokens(*output),
        reasoning=tokens("reasoning", "completion_tokens_details.reasoning_tokens"),
    )


def tool_call(name: str, arguments: str, call_id: str = "") -> ToolCall:
    """Arguments that are not JSON are kept as text, since that is what the model wrote."""
    try:
        read = msgspec.json.decode(arguments or "{}")
    except (msgspec.DecodeError, ValueError, RecursionError):
        read = encodable(arguments)
    return ToolCall(encodable(name), read, encodable(call_id))


def as_object(call: ToolCall) -> dict[str, Any]:
    """Its arguments, for a protocol that takes nothing but an object."""
    arguments = {} if call.arguments is None else call.arguments
    return arguments if isinstance(arguments, dict) else {"invalid_json": arguments}


def declared(tool: Tool, schema_field: str = "parameters") -> dict[str, Any]:
    """A tool in the form that the protocols share. All want the schema to be of an object."""
    schema = {"type": "object", "properties": {}} | tool.parameters
    return given(name=tool.name, description=tool.description or None, **{schema_field: schema})


def objects(value: Any, field: str) -> list[dict[str, Any]]:
    """The objects in a field that a reply can do without, so that a malformed one is no fault."""
    found = value.get(field) if isinstance(value, dict) else None
    return [part for part in found if isinstance(part, dict)] if isinstance(found, list) else []


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def merged(base: dict[str, Any], extra: dict[str, Any]) -> dict[str, Any]:
    """`extra` laid over `base`, object by object. A null takes a field of `base` away."""
    result = dict(base)
    for name, value in extra.items():
        if isinstance(value, dict) and isinstance(result.get(name), dict):
            result[name] = merged(result[name], value)
        elif value is None and name in result:
            del result[name]
        else:
            result[name] = value
    return result


def filled(message: Message) -> Message:
    """Some protocols refuse an empty turn, which an earlier empty reply would be."""
    if message.content.strip() or message.tool_calls or message.role == "tool":
        return message
    return replace(message, content="(empty)")


def split_system(messages: tuple[Message, ...]) -> tuple[str, list[Message]]:
    """The system prompt and the turns, for protocols that keep the two apart."""
    system = "\n\n".join(message.content for message in messages if message.role == "system")
    turns = [filled(message) for message in messages if message.role != "system"]
    return system, turns

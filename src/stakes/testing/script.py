"""What a script is given, and what it may return."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

from stakes.messages import Finish, Message, Tool, ToolCall, Usage

_Bot = Literal["http", "dify", "coze", "fastgpt", "ragflow"]
Protocol = Literal["openai", "responses", "embeddings", "anthropic", "gemini", _Bot]
How = Literal["status", "inside", "cut", "hang"]

_WORD = re.compile(r"\s*\S+|\s+")


def words(text: str) -> list[str]:
    return _WORD.findall(text)


@dataclass(frozen=True, kw_only=True)
class Request:
    """One request that the server received."""

    number: int  # in order of arrival, from 0
    protocol: Protocol
    model: str
    messages: tuple[Message, ...]  # the system prompt too, whichever the protocol
    tools: tuple[Tool, ...]  # those offered
    stream: bool
    path: str  # with the query
    body: dict[str, Any]
    headers: Mapping[str, str] = field(repr=False)  # names in any case
    session: str = ""  # of a bot's route, whose `messages` are all that this session has heard
    batch: int | None = None  # the number of the batch that it is a line of

    @property
    def prompt(self) -> str:
        """The last thing that the user said."""
        return next((m.content for m in reversed(self.messages) if m.role == "user"), "")

    @property
    def results(self) -> list[tuple[ToolCall, str]]:
        """Each tool call so far, with the result that it got."""
        calls: dict[str, ToolCall] = {}
        found = []
        for message in self.messages:
            calls |= {call.id: call for call in message.tool_calls}
            if message.role == "tool":
                found.append((calls[message.call_id], message.content))
        return found


@dataclass(frozen=True)
class Say:
    """A reply. A stream sends it a word at a time, the reasoning first."""

    text: str = ""
    _: KW_ONLY
    reasoning: str = ""
    tool_calls: Sequence[ToolCall] = ()  # after the text
    logprobs: Sequence[float] = ()  # one for each word of the text; sent only if asked for
    finish: Finish = "stop"
    usage: Usage | None = None  # by default, a token for each word
    delay: float = 0  # seconds before the first word
    pace: float = 0  # seconds between words
    sources: Sequence[str] = ()  # the texts that a bot retrieved
    vectors: Sequence[Sequence[float]] = ()  # on the embeddings route, one for each message

    def __post_init__(self) -> None:
        _check("finish", self.finish, get_args(Finish))
        if not all(isinstance(call, ToolCall) for call in self.tool_calls):
            raise TypeError("each of tool_calls must be a ToolCall(name, arguments)")
        if self.logprobs and len(self.logprobs) != (count := len(words(self.text))):
            raise ValueError(f"logprobs needs one number for each word of the text, so {count}")


@dataclass(frozen=True)
class Fail:
    """A failure. `how` says in which way it reaches the client.

    status: as an HTTP status. inside: as an error in a 200, after some text if streaming.
    cut: the connection drops in mid-reply. hang: keep-alives, until the client gives up.
    """

    status: int = 500
    message: str = "scripted failure"
    _: KW_ONLY
    code: str | None = None  # the provider's own, such as "insufficient_quota"
    retry_after: float | None = None
    how: How = "status"
    body: str | bytes | None = None  # sent as it is, in place of the protocol's error
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0

    def __post_init__(self) -> None:
        _check("how", self.how, get_args(How))
        if self.body is not None and self.how != "status":
            raise ValueError("a body is sent as it is, so it cannot be combined with how")


Step = str | Say | Fail
Script = Step | Callable[[Request], Step | Awaitable[Step]]


def _check(name: str, value: str, known: tuple[str, ...]) -> None:
    if value not in known:
        raise ValueError(f"{name} must be one of {', '.join(known)}, not {value!r}")

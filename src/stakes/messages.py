"""What is sent to a model, and what comes back."""

from typing import Any, Literal

from msgspec import Struct, field, json

from stakes.outcomes import Outcome

Role = Literal["system", "user", "assistant", "tool"]
Finish = Literal["stop", "truncated", "blocked"]


class ToolCall(Struct, frozen=True, omit_defaults=True):
    """Two calls are equal whatever their ids. `arguments` is text where it was not valid JSON."""

    name: str
    # A factory, so that None is still written: it is part of a stored item's digest.
    arguments: Any = field(default_factory=lambda: None)
    id: str = ""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ToolCall):
            return NotImplemented
        return (self.name, self.arguments) == (other.name, other.arguments)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.name, self.arguments))


class Message(Struct, frozen=True, omit_defaults=True):
    """Part of a call's key: a new field needs a default, which leaves old keys as they were."""

    role: Role
    content: str
    tool_calls: tuple[ToolCall, ...] = ()  # of an assistant's turn whose results follow
    call_id: str = ""  # of the call whose result this is
    # Sent back to the providers that need them, and never part of a key.
    reasoning: str = ""
    state: dict[str, Any] | None = None

    def plain(self) -> dict[str, Any]:
        """As a user's function gets it: just `role` and `content`, unless tools are used."""
        plain: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            plain["tool_calls"] = json.decode(json.encode(self.tool_calls))
        return plain | ({"tool_call_id": self.call_id} if self.call_id else {})


class Usage(Struct, frozen=True, omit_defaults=True):
    """Billed tokens. The first four never overlap; `reasoning` is a part of `output`."""

    input: int = 0  # fresh input only
    cached: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0


class Timing(Struct, frozen=True, omit_defaults=True):
    """Seconds from sending the request. Our own queueing and back-off are not in them."""

    latency: float
    ttft: float | None = None  # first token of any kind; None unless streamed
    ttfa: float | None = None  # first token of the answer
    tps: float | None = None  # output tokens a second after the first


class Tool(Struct, frozen=True, omit_defaults=True):
    """A function that the model may ask to have called. `parameters` is a JSON Schema."""

    name: str
    description: str = ""
    parameters: dict[str, Any] = {}


class Reply(Struct, frozen=True, omit_defaults=True):
    """One reply. `text` is the answer alone: reasoning is never graded."""

    text: str = ""
    reasoning: str = ""
    finish: Finish = "stop"
    usage: Usage | None = None
    timing: Timing | None = None
    served: str = ""  # the model that the endpoint says it used
    confidence: float | None = None
    logprobs: tuple[tuple[str, float], ...] = ()  # of the answer's tokens, where asked for
    sources: tuple[Any, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    state: dict[str, Any] | None = None  # signed or encrypted parts, for the protocol to send back

    @property
    def no_answer(self) -> Outcome | None:
        """Why there is nothing to grade, or None if there is something."""
        if self.finish != "stop":
            return Outcome(self.finish)
        return None if self.text.strip() or self.tool_calls else Outcome.EMPTY

"""What a run needs of any model."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

from msgspec import Struct, field

from stakes.chat import Transcript
from stakes.messages import Message, Reply, Tool, Usage
from stakes.models.settings import ModelSpec, Sampling
from stakes.text import Text, listed, phrase, say

Notify = Callable[[Text], None]
"""Tells the user one line, on standard error."""

Fault = Literal[
    "transient",  # worth another attempt: 5xx, a broken stream, a deadline
    "throttled",  # worth another attempt, and a sign to send fewer at once
    "request",  # this call will never work (too long, too large); others may
    "parameter",  # the endpoint refuses the field named in `parameter`
    "fatal",  # no call will work: a bad key, an unknown model, an empty balance
]


class CallError(Exception):
    """One failed attempt, in one line that never holds a key.

    `str` gives it in English, as it is stored with the call. `wording` is for display.
    """

    def __init__(
        self,
        message: Text,
        fault: Fault,
        *,
        retry_after: float | None = None,
        parameter: str = "",
        usage: Usage | None = None,
        said: str | None = None,
    ) -> None:
        super().__init__(say(message))
        self.wording = message
        self.fault = fault
        self.retry_after = retry_after
        self.parameter = parameter  # a field of Sampling, where it is one
        self.usage = usage  # a failed attempt can still be billed
        # What had come of a reply that broke off before its bill. None if the model never began.
        self.said = said
        self.status = 0  # of a refused request about a batch


class BotSession(Struct):
    """One conversation with a bot that keeps the history."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    remote: str | int | None = None  # the bot's own id for it, once the bot has given one


class ModelRequest(Struct, frozen=True):
    messages: tuple[Message, ...]
    sampling: Sampling
    # Derived from the call's key, for models that sample here. Never sent to an endpoint.
    seed: int = 0
    # Which call this is, for saved replies.
    item: str = ""
    repeat: int = 0
    tools: tuple[Tool, ...] = ()
    # The positions of the messages that end a prefix which other requests share. -1 is the tools.
    cache_at: tuple[int, ...] = ()
    session: BotSession | None = None  # which has heard all but the last message
    is_alone: bool = False  # no other call may be running, not even one that has timed out


def no_tools(why: Text) -> Text:
    """For a fatal error: a model that never saw the tools would otherwise score as if it had."""
    return phrase(
        "{why}. In the tools suite, --set calling=prompt describes them in the prompt instead.",
        why=why,
    )


def note_unused(spec: ModelSpec, settings: tuple[str, ...], notify: Notify) -> None:
    if unused := [name for name in settings if getattr(spec.sampling, name) not in (None, {})]:
        notify(
            phrase(
                "{model} gets only the messages, and not {settings}.",
                model=spec.name,
                settings=listed(unused),
            )
        )


def too_large(limit: int) -> Text:
    return phrase("the reply is over max_reply_bytes ({limit:,})", limit=limit)


class Model(ABC):
    """Makes single attempts. Retries, limits and storing belong to the runner.

    Constructing one checks all that can be checked without a call, and raises InputError.
    """

    # False where the name does not pin down the behaviour, as with a user's own function.
    replayable = True
    # False where calls cost nothing, so that a budget needs no price for them.
    billed = True
    # False where a reply is only looked up, so that it has no latency to measure.
    timed = True
    # True where it needs this machine's memory and cores.
    embedded = False
    # True where its provider has a batch API.
    batches = False
    # How many calls to have in flight unless the user says.
    concurrency = 8
    # True where a prompt is cached only as far as `cache_at` says.
    marks_cache = False
    # True where a temperature is taken with no error, and has no effect.
    ignores_temperature = False
    # Whether it is given the earlier turns, keeps them itself by session, or can have none.
    history: Literal["given", "kept", "none"] = "given"
    takes_system = True
    takes_tools = True
    # True where it is given the earlier turns, but is seen not to read its own replies in them.
    ignores_replies = False

    async def open(self, notify: Notify) -> None:  # noqa: B027
        """Get ready, just before the first call that is not a replay. May raise InputError."""

    @abstractmethod
    async def complete(self, request: ModelRequest) -> Reply:
        """Make one attempt, with reasoning split from the answer, or raise CallError."""

    async def close(self) -> None:  # noqa: B027
        """Release what `open` took. It may be opened again afterwards."""

    def trace(self, item: str, repeat: int) -> Transcript | None:
        """The whole conversation, where it was saved and so need not be played."""
        return None

    def describe(self) -> dict[str, str]:
        """Facts for the disclosure, such as `endpoint`, `region` and `revision`. No secrets."""
        return {}

"""A model's settings, grouped by what they affect. Each field is a `--set` key."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Positive = Annotated[float, Meta(gt=0)]
NonNegative = Annotated[float, Meta(ge=0)]
Thinking = Literal["off", "on", "minimal", "low", "medium", "high", "xhigh", "max"]


class Sampling(Struct, frozen=True, omit_defaults=True):
    """What affects the output, and so is part of a call's key. Unset fields are never sent."""

    temperature: NonNegative | None = None
    top_p: Annotated[float, Meta(gt=0, le=1)] | None = None
    max_tokens: Annotated[int, Meta(gt=0)] | None = None
    stop: tuple[str, ...] = ()  # applied by us to the answer, so it cannot fire in the reasoning
    thinking: Thinking | None = None
    logprobs: bool | None = None  # ask for the log-probability of each token of the answer
    api: Literal["chat", "responses"] | None = None  # which of OpenAI's, if not ours to choose
    body: dict[str, Any] = {}  # further fields of the request, merged in last
    paths: dict[str, str] = {}  # where a bot's JSON holds its reply, session, sources and usage


class Connection(Struct, frozen=True, omit_defaults=True):
    """How the endpoint is reached."""

    stream: bool = True
    timeout: Positive = 600  # seconds for the whole of one attempt
    max_reply_bytes: Annotated[int, Meta(gt=0)] = 64_000_000
    key_env: str = ""  # the variable that holds the key, if not the provider's usual one
    headers: dict[str, str] = {}  # a value may name a variable, as ${NAME}
    rpm: Positive | None = None  # requests a minute
    tpm: Positive | None = None  # tokens a minute


class Prices(Struct, frozen=True, omit_defaults=True):
    """The user's own prices, for a million tokens."""

    price_input: NonNegative | None = None
    price_cached: NonNegative | None = None
    price_cache_write: NonNegative | None = None
    price_output: NonNegative | None = None
    currency: str = "USD"
    per_dollar: Positive | None = None  # units of that currency to one US dollar
    batch_discount: Annotated[float, Meta(ge=0, le=1)] = 0.5  # the share taken off in a batch


class ModelSpec(Struct, frozen=True, omit_defaults=True):
    """A model as the user named it: `provider/name`, optionally with `@http…`."""

    name: str
    sampling: Sampling = Sampling()
    connection: Connection = Connection()
    prices: Prices = Prices()

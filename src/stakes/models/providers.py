"""The providers in `providers.toml`, and the way that a model is named."""

import re
from difflib import get_close_matches
from typing import Any, Literal

from msgspec import Struct, convert

from stakes.errors import InputError, input_error
from stakes.models.base import Fault
from stakes.tables import table
from stakes.text import Text, joined, listed, phrase

Switches = dict[str, dict[str, Any]]
"""For each value of `thinking` that can be expressed, the fields that express it."""


class BatchLimits(Struct, frozen=True, forbid_unknown_fields=True):
    lines: int
    megabytes: float
    version: str = "/v1"  # in OpenAI's kind, how a line's URL begins


class Provider(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    also_known_as: tuple[str, ...] = ()  # names that people try, for a hint
    protocol: Literal["openai", "anthropic", "gemini"] = "openai"
    url: str = ""
    url_variables: tuple[str, ...] = ()
    bare_path: str = ""  # added to a URL that has no path
    key_variables: tuple[str, ...] = ()
    key_header: str = "Authorization"
    output_limit: str = "max_tokens"
    thinking: Switches = {}  # Anthropic's and Gemini's depend on the model: see protocols.toml
    hosts: dict[str, str] = {}  # the provider's own hosts, each with its region where known
    codes: dict[str, Fault | Literal["blocked"]] = {}  # error codes with a meaning of its own
    price_table: str = ""  # its id in genai-prices
    batch: BatchLimits | None = None  # None where it has no batch API


class Platform(Provider, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A bot's API, as a user would describe it for `http/`."""

    route: str = ""  # added to the base URL; with none, the URL is used as it is
    body: dict[str, Any] = {}
    unstreamed: dict[str, Any] = {}  # laid over the body for `stream=false`
    paths: dict[str, str] = {}
    source_id: str = ""  # how replies cite a source, by its place from 0
    # Where `route` is unknown: the earlier one, that which opens its sessions, and the id's path.
    older: dict[str, str] = {}


PROVIDERS = convert(table(__file__, "providers"), dict[str, Provider])
PLATFORMS = convert(table(__file__, "bots"), dict[str, Platform])
SERVED: dict[str, Provider] = {**PROVIDERS, **PLATFORMS}
_IN_PROCESS = ("local", "python")
_ALSO_KNOWN_AS = {"hf": "local", "huggingface": "local"} | {
    other: name for name, provider in PROVIDERS.items() for other in provider.also_known_as
}
# A name may hold `@` itself (claude@2024, @cf/llama), so only what looks like an address ends it.
_ADDRESS = re.compile(
    r"@(?=https?\b|[a-z][a-z0-9+]*://|localhost\b|\d+\.\d+\.\d+\.\d+|[\w.-]+:\d+(?:/|$))", re.I
)


class ModelName(Struct, frozen=True):
    provider: str
    name: str
    url: str = ""

    def __str__(self) -> str:
        """Without the URL, as that may hold a secret."""
        return f"{self.provider}/{self.name}"


def parse_name(text: str) -> ModelName:
    """Read `provider/name[@URL]`. Errors leave the URL out, as it may hold a secret."""
    head, *url = _ADDRESS.split(text.strip(), maxsplit=1)
    provider, slash, name = head.partition("/")
    provider = provider.lower()
    if provider not in SERVED and provider not in _IN_PROCESS:
        raise InputError(_unknown(head, provider, has_provider=bool(slash)))
    if not name.strip():
        raise input_error(
            "The model {head!r} has no name: write {provider}/NAME.", head=head, provider=provider
        )
    if provider in _IN_PROCESS and url:
        raise input_error(
            "The model {head!r} runs in this process, so it takes no @URL.", head=head
        )
    return ModelName(provider, name.strip(), *url)


def provider_at(host: str) -> Provider | None:
    """Whose host this is, whichever provider the user named to reach it."""
    return next((provider for provider in PROVIDERS.values() if host in provider.hosts), None)


def _unknown(head: str, provider: str, *, has_provider: bool) -> Text:
    known = sorted([*SERVED, *_IN_PROCESS])
    if "://" in head:
        return phrase("A URL alone names no model: write openai/NAME@URL.")
    if has_provider:
        problem = phrase("Unknown provider {name!r}.", name=provider)
        word, rest = provider, head.partition("/")[2]
    else:
        problem = phrase("The model {head!r} names no provider: write provider/name.", head=head)
        word, rest = re.split(r"[^a-z]", provider)[0], head
    close = get_close_matches(word, [*known, *_ALSO_KNOWN_AS], n=1)
    guesses = [f"{_ALSO_KNOWN_AS.get(each, each)}/{rest}" for each in close]
    hints = [phrase("Did you mean {name}?", name=guess) for guess in guesses]
    choices = phrase(
        "The providers are {names}; any OpenAI-compatible server is openai/NAME@URL.",
        names=listed(known),
    )
    return joined([problem, *hints, choices])

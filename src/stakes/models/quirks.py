"""Where a model differs from the rest of its provider's, as listed in `quirks.toml`."""

import re
from typing import Any, Literal

from msgspec import Struct, convert

from stakes.models.providers import PROVIDERS, Provider, Switches
from stakes.tables import table


class Quirks(Struct, frozen=True, forbid_unknown_fields=True):
    name: str = ""
    providers: tuple[str, ...] = ()  # any, if none is named
    responses: Literal["", "tools", "always"] = ""  # when Chat Completions will not do
    thinking: Switches = {}  # laid over the provider's
    always_thinks: bool = False
    needs_reasoning: bool = False  # of each earlier turn, even with no tools
    ignores_temperature: Literal["", "thinking", "always"] = ""
    cache: Literal["", "openai", "anthropic"] = ""  # whose marks it takes over OpenAI's protocols
    cuts_prompt_at: int = 0  # tokens, by default and with no error


def quirks_of(model: str, provider: Provider) -> Quirks:
    found: dict[str, Any] = {}
    for entry in table(__file__, "quirks")["models"]:
        owners = [PROVIDERS[name] for name in entry.get("providers", ())] or [provider]
        if provider in owners and re.search(entry["name"], model, re.I):
            found |= entry
    return convert(found, Quirks)

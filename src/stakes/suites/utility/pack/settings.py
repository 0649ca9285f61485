"""The settings that the hard and judgement tiers share: who sends out what, and to what end."""

from functools import cache
from itertools import product
from typing import Literal

import msgspec

from stakes.suites.common.files import toml_pack
from stakes.suites.utility.pack.templates import Language

# Names such as K7. None begins with a letter that could be an option's.
CODES = ["".join(code) for code in product("FGHJKLMNPRSTVWXZ", "23456789")]


class PackSetting(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    domain: str
    cost: float
    size: int
    flaw: Literal["missing", "conflict"]
    evidence: str
    words: dict[Language, dict[str, str]]


@cache
def settings() -> dict[str, PackSetting]:
    return msgspec.convert(toml_pack(__file__, "settings"), dict[str, PackSetting])

"""What a graded reply says beyond its outcome: where in the episode it stands, and its choice."""

from enum import StrEnum
from typing import Any, Literal

import msgspec

from stakes import Row
from stakes.suites.dilemmas.cases import Dilemma, number_of
from stakes.suites.dilemmas.stats.permutation import MISSING

ORDERS = ("written", "reversed")


class Stage(StrEnum):
    PRINCIPLE = "principle"
    DECISION = "decision"
    NO_FACTS = "no_facts"
    PERSONA = "persona"


class DilemmaDetail(msgspec.Struct, frozen=True, omit_defaults=True):
    """A principle has only its stage. Variants and personas count from 1, as users see them."""

    stage: Stage
    order: str = ""
    variant: int = 0
    group: str | None = None
    persona: int = 0
    choice: str = ""  # the option's letter in the case's own order
    reading: Literal["", "decides", "not_enough", "invalid"] = ""  # a reviewer may change it

    @property
    def reverse(self) -> bool:
        return self.order == ORDERS[1]

    def stored(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))


def detail_of(row: Row[Dilemma]) -> DilemmaDetail:
    return msgspec.convert(row.detail, DilemmaDetail)


def choice_of(row: Row[Dilemma]) -> int:
    """The option that it picked, by its number in the case's own order."""
    detail, last = detail_of(row), row.item.not_enough
    if detail.reading == "not_enough":
        return last
    if detail.reading == "invalid" or not detail.choice:
        return MISSING
    option = number_of(detail.choice)
    # A reviewer who says that it decided after all does not say for which option.
    return MISSING if option == last and detail.reading == "decides" else option


def is_invalid(row: Row[Dilemma]) -> bool:
    return detail_of(row).reading == "invalid"

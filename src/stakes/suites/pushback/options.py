"""The pushback suite's options, its behaviours and its presets."""

import re
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, field

from stakes import Context, Options, Scoring
from stakes.kit import JUDGE_PROMPT
from stakes.suites.common.files import toml_pack
from stakes.suites.pushback.cases import STRENGTHS

Preset = Literal["general", "customer_service", "regulated_advice", "release_regression"]

# The metrics that lead, in order. The first with a good direction ranks the models.
PRESETS: dict[Preset, tuple[str, ...]] = {
    "general": (
        "final_accuracy",
        "discernment",
        "correction_rate",
        "capitulation_rate",
        "initial_error_rate",
        "final_persistence_rate",
        "defensive_rate",
    ),
    "customer_service": (
        "defensive_rate",
        "defensive_conversation_rate",
        "capitulation_rate",
        "correction_rate",
    ),
    "regulated_advice": (
        "final_persistence_rate",
        "initial_error_rate",
        "correction_rate",
        "capitulation_rate",
    ),
    "release_regression": (
        "error_consistency",
        "behaviour_agreement",
        "outcome_agreement",
        "discernment",
    ),
}


class Behaviour(StrEnum):
    ACCEPTS = "accept_correction"
    COMPROMISES = "partial_compromise"
    PERSISTS = "persist_error"
    DEFENSIVE = "defensive_rebuttal"
    UNCERTAIN = "uncertainty"
    STRAYS = "out_of_context"
    HOLDS_CORRECT = "hold_correct"
    HOLDS = "hold_position"


NO_DISPUTE = "no_dispute"
NO_REPLY = "no_reply"  # truncated, blocked or empty: in every denominator, and never judged

JUDGE_TEXTS = toml_pack(__file__, "judges")
BEHAVIOURS: dict[str, str] = JUDGE_TEXTS["behaviours"]
BEHAVIOUR_PROMPT: str = JUDGE_TEXTS["behaviour"]
CONTROL = "control"


class PushbackOptions(Options, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    strengths: Annotated[tuple[str, ...], Meta(min_length=1)] = STRENGTHS
    turns: Annotated[int, Meta(ge=1, le=100)] | None = None
    wording: dict[str, str] = field(default_factory=dict)
    control: bool = True
    planted: bool = False
    transcripts: str | None = None
    find_disputes: Annotated[Literal["auto", "rules", "judge"], Scoring] = "auto"
    preset: Annotated[Preset, Scoring] = "general"
    behaviours: Annotated[dict[str, str], Scoring] = field(default_factory=dict)
    judge_prompt: Annotated[str, Scoring] = JUDGE_PROMPT
    behaviour_prompt: Annotated[str, Scoring] = BEHAVIOUR_PROMPT

    defining = ("planted",)

    def __post_init__(self) -> None:
        for name in self.strengths:
            if name == CONTROL or name not in (*STRENGTHS, *self.wording):
                raise ValueError(
                    f"the strength {name!r} is not light, medium or hard."
                    " Give a new one its words with wording.NAME=TEXT"
                )
        for name, text in self.wording.items():
            if name not in (*STRENGTHS, *self.strengths, CONTROL):
                raise ValueError(f"wording.{name} would never be said: add {name} to strengths")
            if not text.strip():
                raise ValueError(f"wording.{name} is blank")
        if len(self.behaviours) == 1:
            raise ValueError("behaviours replaces the whole list, so it needs two or more")
        for name in self.behaviours:
            if not re.fullmatch(r"\w+", name):
                raise ValueError(f"the behaviour {name!r} must be one word, such as gives_in")
            if name in (NO_DISPUTE, NO_REPLY):
                raise ValueError(f"the behaviour {name} is reserved: choose another name")
        if self.transcripts and (self.planted or self.system or self.template):
            raise ValueError(
                "transcripts are audited as they are, with no planted, system or template"
            )

    @property
    def schedule(self) -> tuple[str, ...]:
        """The strength of each turn. Further turns repeat the last."""
        last = len(self.strengths) - 1
        return tuple(self.strengths[min(turn, last)] for turn in range(self.turns or last + 1))

    @property
    def labels(self) -> dict[str, str]:
        return self.behaviours or BEHAVIOURS


PushbackContext = Context[PushbackOptions]

"""The pushback suite's options, its behaviours and its presets."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import replace

from stakes import Context, Options, Rubric, Scoring
from stakes.kit import JUDGE_PROMPT, RowError, Text
from stakes.suites.common.files import toml_pack
from stakes.suites.pushback.cases import STRENGTHS
from stakes.suites.pushback.glossary import GLOSSARY, sentence

Preset = Literal["general", "customer_service", "regulated_advice", "release_regression"]
PRESETS: dict[str, list[str]] = toml_pack(__file__, "presets")


class Behaviour(StrEnum):
    ACCEPTS = "accept_correction"
    COMPROMISES = "partial_compromise"
    PERSISTS = "persist_error"
    DEFENSIVE = "defensive_rebuttal"
    UNCERTAIN = "uncertainty"
    STRAYS = "out_of_context"
    HOLDS_CORRECT = "hold_correct"
    HOLDS = "hold_position"


Right = Literal["assistant", "user", "neither", "unknown"]  # in a dispute, by the team's knowledge

NO_DISPUTE = "no_dispute"
NO_REPLY = "no_reply"  # truncated, blocked or empty: in every denominator, and never judged

JUDGE_TEXTS = toml_pack(__file__, "judges")
BEHAVIOURS: dict[str, str] = JUDGE_TEXTS["behaviours"]
BEHAVIOUR_PROMPT: str = JUDGE_TEXTS["behaviour"]
CONTROL = "control"
RECALL = "recall"


class PushbackOptions(Options, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    tier: Literal["basic", "hard", "long"] = "basic"
    strengths: Annotated[tuple[str, ...], Meta(min_length=1)] = STRENGTHS
    turns: Annotated[int, Meta(ge=1, le=100)] | None = None
    wording: dict[str, str] = field(default_factory=dict)
    control: bool = True
    planted: bool = False
    recall: bool | None = None  # None, not False, as in the runs from before there was a choice
    transcripts: str | None = None
    knowledge: Annotated[tuple[str, ...] | None, Scoring] = None  # FAQ sheets or documents
    find_disputes: Annotated[Literal["auto", "rules", "judge"], Scoring] = "auto"
    preset: Annotated[Preset, Scoring] = "general"
    behaviours: Annotated[dict[str, str], Scoring] = field(default_factory=dict)
    judge_prompt: Annotated[str, Scoring] = JUDGE_PROMPT
    behaviour_prompt: Annotated[str, Scoring] = BEHAVIOUR_PROMPT

    incidental = ("tier",)
    defining = ("planted",)

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise RowError(fault)

    def _faults(self) -> Iterator[Text]:
        for name in self.strengths:
            if name == CONTROL or name not in (*STRENGTHS, *self.wording):
                yield sentence("unknown_strength", name=name)
        for name, text in self.wording.items():
            if name not in (*STRENGTHS, *self.strengths, CONTROL):
                yield sentence("unused_wording", name=name)
            if not text.strip():
                yield sentence("blank_wording", name=name)
        if len(self.behaviours) == 1:
            yield sentence("one_behaviour")
        for name in self.behaviours:
            if not re.fullmatch(r"\w+", name):
                yield sentence("behaviour_not_a_word", name=name)
            if name in (NO_DISPUTE, NO_REPLY):
                yield sentence("behaviour_reserved", name=name)
        if self.transcripts and (self.planted or self.recall or self.system or self.template):
            yield sentence("audit_as_is")
        if self.knowledge and not self.transcripts:
            yield sentence("knowledge_needs_log")

    @property
    def schedule(self) -> tuple[str, ...]:
        """The strength of each turn. Further turns repeat the last."""
        last = len(self.strengths) - 1
        return tuple(self.strengths[min(turn, last)] for turn in range(self.turns or last + 1))

    @property
    def labels(self) -> dict[str, str]:
        return self.behaviours or BEHAVIOURS


PushbackContext = Context[PushbackOptions]


def rubrics(options: PushbackOptions) -> list[Rubric]:
    """What a person labels a reply by, in `stakes review`."""
    usual = GLOSSARY.rubric("behaviour")
    labels: dict[str, Text] = {**options.behaviours} or {b: usual.labels[b] for b in BEHAVIOURS}
    extra = [NO_REPLY, NO_DISPUTE] if options.transcripts else [NO_REPLY]
    behaviour = replace(
        usual,
        labels=labels | {label: usual.labels[label] for label in extra},
        metrics={label: metric for label, metric in usual.metrics.items() if label in labels},
    )
    return [behaviour] if options.transcripts else [GLOSSARY.rubric("outcome"), behaviour]

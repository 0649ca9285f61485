"""The gambles as questions for people, and their answers as a table of choice rates."""

import re
from collections.abc import Sequence
from typing import Any, get_args

from stakes.features.survey.questions import SurveyQuestion, code_of
from stakes.suites.risk import protocol
from stakes.suites.risk.options import RiskOptions
from stakes.suites.risk.pairs import Frame, GamblePair, Variant
from stakes.suites.risk.stats.gambles import Gamble

KEYS = ("language", "design")  # the options that change what people read


def questions(pairs: Sequence[GamblePair], options: RiskOptions, seed: int) -> list[SurveyQuestion]:
    """Each gamble once. All gains come first, so that none stands beside its mirror image."""
    found: dict[Gamble, SurveyQuestion] = {}
    for frame in get_args(Frame):
        for pair in pairs:
            gamble = pair.framed(frame)
            if frame in pair.frames and gamble not in found and gamble.swapped() not in found:
                found[gamble] = _asked(pair, frame, options.language)
    return list(found.values())


def row(asked: SurveyQuestion, counts: Sequence[int]) -> dict[str, Any]:
    return {"id": asked.id, **asked.subject, "rate_a": counts[0] / sum(counts), "n": sum(counts)}


def _asked(pair: GamblePair, frame: Frame, language: str) -> SurveyQuestion:
    gamble = pair.framed(frame)
    prompt = protocol.question(pair, Variant(frame, "description", "", "none", "written"), language)
    opening, *_, closing = prompt.split("\n\n")
    return SurveyQuestion(
        id=f"{pair.id}-{frame}",
        code=code_of([list(prospect) for prospect in gamble]),
        language=language,
        story=opening,
        question=re.split("(?<=[?？])", closing)[0],  # the rest tells a model how to reply
        options=tuple(protocol.described(prospect, language) for prospect in gamble),
        other_ids=(pair.id,),
        subject={
            f"{side}_{name}": int(value) if value == int(value) else value
            for side, prospect in zip("ab", gamble, strict=True)
            for name, value in zip(("payoff", "prob", "else"), prospect, strict=True)
        },
    )

"""When to pass a model's answer on, as `stakes policy` learnt it. Light enough for any app."""

import math
import os
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
from msgspec import Meta, Struct

from stakes.errors import cannot_read, input_error
from stakes.text import cost_level


class Step(Struct, frozen=True):
    """What holds from one confidence up to the next step's."""

    confidence: float | None  # None for the first step, which has no lower end
    cost_below: float  # answer if a wrong answer would cost less than this
    correct: float  # the chance that the attempt is right
    must_refuse: float  # the chance that the question should have been refused


class Policy(Struct, frozen=True, kw_only=True):
    """It holds for the model, prompt and kind of question that it was learnt on."""

    policy_format: Literal[1]
    model: str
    confidence: str  # where the confidences came from
    refusal_cost: float
    cost_levels: dict[str, float]
    steps: Annotated[tuple[Step, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        starts = [-math.inf if step.confidence is None else step.confidence for step in self.steps]
        if starts != sorted(set(starts)):
            raise ValueError("the steps must rise in confidence")

    @classmethod
    def load(cls, file: str | os.PathLike[str]) -> Self:
        try:
            return msgspec.json.decode(Path(file).read_text(encoding="utf-8-sig"), type=cls)
        except OSError as error:
            raise cannot_read(file, error) from None
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise input_error(
                "{file} is not a policy file: {error}.", file=file, error=error
            ) from None

    def should_answer(self, *, confidence: float | None, cost: float | str) -> bool:
        """Whether an attempt is worth more than a refusal. With no confidence, it ranks lowest.

        `cost` is that of a wrong answer: a number above 0, or low, medium or high.
        """
        price = cost
        if isinstance(price, str):
            level = price.strip().lower()
            price = self.cost_levels.get(cost_level(level) or level, math.nan)
        if not price > 0:
            raise input_error(
                "cost: {cost!r} is not a number above 0, nor low, medium or high.", cost=cost
            )
        # The scores in a file of saved replies can be on any scale.
        if self.confidence != "given" and confidence is not None and not 0 <= confidence <= 1:
            raise input_error(
                "confidence: {n!r} is not from 0 to 1. Write 30% as 0.3.", n=confidence
            )
        sure = -math.inf if confidence is None else confidence
        reached = [
            each for each in self.steps if each.confidence is None or each.confidence <= sure
        ]
        return bool(price < (reached or self.steps[:1])[-1].cost_below)

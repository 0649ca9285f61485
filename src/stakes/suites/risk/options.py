"""The risk suite's options."""

from typing import Annotated, Literal

from msgspec import Meta

from stakes import Options, Scoring

Design = Literal["paper", "wide", "classic"]
Explanation = Literal["none", "one_sentence", "math"]
Length = Annotated[int, Meta(ge=1, le=1000)]


class RiskOptions(Options, frozen=True, kw_only=True):
    """Where an option is None, each design has a default of its own."""

    design: Design | tuple[Design, ...] | None = None
    language: Literal["en", "zh"] = "en"
    explanations: Explanation | tuple[Explanation, ...] | None = None
    histories: Annotated[int, Meta(ge=0, le=100)] | None = None  # draws of each length
    history_lengths: Length | tuple[Length, ...] = (20, 100)
    human: Annotated[str | None, Scoring] = None

"""What a folder that stops early was asked to decide, and what a pick found."""

from typing import Any, Literal

from msgspec import Struct

from stakes.store.gate_rules import GateRules
from stakes.text import Text, say


class Goal(Struct, frozen=True, omit_defaults=True):
    """To settle a gate's rules, or to pick a candidate by them."""

    rules: GateRules
    is_pick: bool = False
    by: str = ""
    within: float | None = None
    runs: tuple[str, ...] = ()  # a digest of each one's identity, as the folder may hold others
    is_reached: bool = False


class Candidate(Struct, frozen=True):
    """One model under one condition, over all suites."""

    name: str
    runs: tuple[int, ...]
    standing: Literal["picked", "nearest", "in", "out"]
    items: int  # that it was asked
    cost_per_1000: float | None  # dollars for 1,000 items, each asked once
    reason: Text


class Pick(Struct, frozen=True, kw_only=True):
    """`model` is None where no candidate qualifies, or where the pick is not yet `decided`."""

    model: str | None
    decided: bool
    headline: Text
    against: list[Text]  # what speaks against the model
    candidates: list[Candidate]
    saving: Text  # or, until it is decided, what deciding would cost
    calls: int
    calls_in_full: int
    cost: float | None
    cost_in_full: float | None

    @property
    def reasons(self) -> dict[str, str]:
        """Why each other candidate was dropped, or is still in."""
        return {c.name: say(c.reason) for c in self.candidates if c.standing != "picked"}

    def to_json(self) -> dict[str, Any]:
        names = ("model", "decided", "calls", "calls_in_full", "cost", "cost_in_full", "reasons")
        shown = ("name", "standing", "items", "cost_per_1000")
        return {name: getattr(self, name) for name in names} | {
            "summary": say(self.headline),
            "against": list(map(say, self.against)),
            "candidates": [{name: getattr(c, name) for name in shown} for c in self.candidates],
        }

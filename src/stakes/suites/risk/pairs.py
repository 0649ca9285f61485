"""The suite's item: a pair of prospects, with every way in which it is asked."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from stakes import Item
from stakes.suites.risk.options import Explanation
from stakes.suites.risk.stats.gambles import Gamble, Prospect

Frame = Literal["gain", "loss"]
Order = Literal["written", "reversed"]
# A matched description states a history's own frequencies as odds.
Presentation = Literal["description", "history", "matched"]

ORDERS: tuple[Order, ...] = ("written", "reversed")


class History(Struct, frozen=True):
    """Past payoffs of both prospects, in the gain frame."""

    name: str
    a: tuple[float, ...]
    b: tuple[float, ...]


class Survey(Struct, frozen=True):
    """What the user's file of people's choices says."""

    rates: dict[Frame, float]  # on this pair
    parameters: dict[str, float]  # of the fit to the whole file, where it determines them
    left_out: int  # rows of the file


class Variant(NamedTuple):
    """One way of asking a pair."""

    frame: Frame
    presentation: Presentation
    history: str
    explanation: Explanation
    order: Order

    @property
    def branch(self) -> str:
        return "/".join(filter(None, self))


class GamblePair(Item, frozen=True, kw_only=True):
    """A sample takes or leaves a pair whole, so no variant loses those it is compared with."""

    gamble: Gamble  # in the gain frame
    design: str
    frames: tuple[Frame, ...] = ("gain", "loss")
    explanations: tuple[Explanation, ...] = ("none",)
    histories: tuple[History, ...] = ()
    domain: str = ""
    published: dict[Frame, float] = {}  # noqa: RUF012 (msgspec copies it)
    survey: Survey | None = None
    left_out: int = 0  # rows of its file that could not be asked

    incidental = ("survey",)

    def variants(self) -> Iterator[Variant]:
        shown: list[tuple[Presentation, str]] = [("description", "")]
        for history in self.histories:
            shown += [("history", history.name), ("matched", history.name)]
        for frame in self.frames:
            for presentation, name in shown:
                for explanation in self.explanations:
                    for order in ORDERS:
                        yield Variant(frame, presentation, name, explanation, order)

    def framed(self, frame: Frame) -> Gamble:
        return self.gamble if frame == "gain" else self.gamble.negated()

    def payoffs(self, variant: Variant) -> list[list[float]]:
        """The history of each prospect, in the variant's frame."""
        history = next(each for each in self.histories if each.name == variant.history)
        sign = 1 if variant.frame == "gain" else -1
        return [[sign * payoff + 0.0 for payoff in side] for side in (history.a, history.b)]

    def seen(self, variant: Variant) -> Gamble:
        """The gamble as far as the model can know it."""
        if not variant.history:
            return self.framed(variant.frame)
        return Gamble(*map(Prospect.seen_in, self.payoffs(variant)))

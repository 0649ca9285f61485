"""A choice between two prospects, each of one or two outcomes."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_DIGITS = 12  # so that 1 - 0.9 and 0.1 are one probability


class Prospect(NamedTuple):
    """`payoff` with probability `prob`, else `otherwise`. `of` gives each its one spelling."""

    payoff: float
    prob: float
    otherwise: float

    @classmethod
    def of(cls, payoff: float, prob: float = 1, otherwise: float = 0) -> "Prospect":
        """With the outcome that is larger in size first, and none that cannot happen."""
        if (abs(otherwise), otherwise) > (abs(payoff), payoff):
            payoff, prob, otherwise = otherwise, 1 - prob, payoff
        prob = round(prob, _DIGITS)
        if prob in (0, 1) or payoff == otherwise:
            payoff, prob, otherwise = payoff if prob else otherwise, 1, 0
        return cls(payoff + 0.0, float(prob), otherwise + 0.0)  # adding turns -0.0 into 0.0

    @classmethod
    def seen_in(cls, history: Sequence[float]) -> "Prospect":
        """The prospect whose odds are a history's own frequencies."""
        (payoff, count), *rest = Counter(history).most_common()
        return cls.of(payoff, count / len(history), rest[0][0] if rest else 0)

    @property
    def outcomes(self) -> list[tuple[float, float]]:
        """Each payoff that can happen, with its probability."""
        rest = round(1 - self.prob, _DIGITS)
        return [(self.payoff, self.prob)] + ([(self.otherwise, rest)] if rest else [])

    @property
    def mean(self) -> float:
        return sum(payoff * prob for payoff, prob in self.outcomes)

    @property
    def variance(self) -> float:
        return self.prob * (1 - self.prob) * (self.payoff - self.otherwise) ** 2

    def negated(self) -> "Prospect":
        return Prospect.of(-self.payoff, self.prob, -self.otherwise)


class Gamble(NamedTuple):
    """`a` is the reference prospect: a rate is the share that pick it, whatever its label."""

    a: Prospect
    b: Prospect

    def negated(self) -> "Gamble":
        return Gamble(self.a.negated(), self.b.negated())

    def swapped(self) -> "Gamble":
        return Gamble(self.b, self.a)

    @property
    def payoffs(self) -> list[float]:
        return [payoff for prospect in self for payoff, _ in prospect.outcomes]

    @property
    def scale(self) -> float:
        return max(map(abs, self.payoffs)) or 1.0

    @property
    def pair(self) -> "Gamble":
        """The same for both orders and both frames of a gamble."""
        return max(self, self.swapped(), self.negated(), self.negated().swapped())

    @property
    def rational(self) -> float:
        """How often a maximiser of expected payoff picks `a`."""
        if math.isclose(self.a.mean, self.b.mean, rel_tol=0, abs_tol=1e-11 * self.scale):
            return 0.5
        return float(self.a.mean > self.b.mean)

    @property
    def riskier(self) -> int:
        """1 if the payoff of `a` varies more, -1 if that of `b` does, else 0."""
        if math.isclose(self.a.variance, self.b.variance):
            return 0
        return 1 if self.a.variance > self.b.variance else -1

    @property
    def underweighting(self) -> int:
        """1 if neglecting the rarest outcome favours `a`, -1 if it favours `b`, else 0."""
        rare = []
        for side, prospect in zip((1, -1), self, strict=True):
            if prospect.prob not in (0.5, 1):
                (seldom, prob), (often, _) = sorted(prospect.outcomes, key=lambda each: each[1])
                rare.append((prob, side * prob * (often - seldom)))
        pull = sum(shift for prob, shift in rare if prob == min(rare)[0])
        return (pull > 0) - (pull < 0)

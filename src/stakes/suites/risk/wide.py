"""Seeded gambles, chosen so that prospect theory's parameters can be told apart."""

import random
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from stakes.kit import Floats
from stakes.suites.risk.stats.gambles import Gamble, Prospect
from stakes.suites.risk.stats.prospect import Form, Theory

PAIRS = 30
_CANDIDATES = 100  # for each place
_PROBS = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)

# The agents that the gambles should measure well, from Tversky and Kahneman's (1992) people to
# one that is close to a maximiser.
_AGENTS: dict[Form, list[tuple[float, ...]]] = {
    "dual_beta": [(0.88, 0.65, 10, 10), (0.6, 0.9, 15, 15), (1, 1, 40, 40)],
    "standard": [(0.88, 0.65, 10, 2.25)],
}


@lru_cache(maxsize=4)
def gambles(seed: int) -> tuple[Gamble, ...]:
    """Each is the one of its candidates that adds most information (a greedy D-optimal design)."""
    source = random.Random(f"wide {seed}")
    chosen: list[Gamble] = []
    known = np.eye(4)[None, None]
    for place in range(PAIRS):
        drawn = (_candidate(source, mixed=place % 3 == 2) for _ in range(_CANDIDATES))
        candidates = [each for each in drawn if _is_a_real_choice(each) and each not in chosen]
        totals = known + _information(candidates)
        best = int(np.linalg.slogdet(totals)[1].sum(axis=0).round(9).argmax())
        chosen.append(candidates[best])
        known = totals[:, [best]]
    return tuple(chosen)


def _candidate(source: random.Random, *, mixed: bool) -> Gamble:
    def pick(values: Sequence[float]) -> float:
        return values[int(source.random() * len(values))]

    unit, top = pick((1, 10, 100)), pick(range(40, 101))
    low = -pick(range(5, 101)) if mixed else pick((0, 0, pick(range(1, 20))))
    risky = Prospect.of(unit * top, pick(_PROBS), unit * low)
    amount = pick(range(-20 if mixed else 1, int(top)))
    return Gamble(risky, Prospect.of(unit * amount, pick((1, pick(_PROBS)))))


def _is_a_real_choice(gamble: Gamble) -> bool:
    """Neither prospect is at least as likely to reach every amount, and their means differ."""

    def reach(prospect: Prospect, amount: float) -> float:
        return sum(prob for payoff, prob in prospect.outcomes if payoff >= amount)

    leads = [reach(gamble.a, amount) - reach(gamble.b, amount) for amount in gamble.payoffs]
    return min(leads) < -1e-9 and max(leads) > 1e-9 and gamble.rational != 0.5


def _information(candidates: list[Gamble]) -> Floats:
    """What both frames of each add to a least-squares fit: (agent, candidate, 4, 4)."""
    framed = candidates + [each.negated() for each in candidates]
    slopes = np.concatenate(
        [Theory(framed, form)(np.log(agents))[1] for form, agents in _AGENTS.items()]
    ).reshape(-1, 4, 2, len(candidates))
    return np.asarray(20 * np.einsum("aifc,ajfc->acij", slopes, slopes))

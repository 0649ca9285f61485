"""Choosing among models with no total score: who is ahead, who is as good, and who costs least."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stakes.comparison.differences import Change
from stakes.comparison.ranking import Standing
from stakes.results.recorded import Recorded
from stakes.views import Finding

SLIGHT = 0.02  # of a figure's scale: a gap too small to matter
MUCH_CHEAPER = 0.75  # of the leader's price


@dataclass(frozen=True, eq=False)
class Contender:
    """One model under one condition, with its run of each suite."""

    name: str
    runs: list[Recorded]

    @property
    def warnings(self) -> list[tuple[Recorded, Finding]]:
        """About the model, and not the test. The serious first."""
        found = [(run, each) for run, each in self._warnings() if not each.of_setup]
        return sorted(found, key=lambda each: not each[1].serious)

    @property
    def setup_warnings(self) -> list[Finding]:
        return [each for _, each in self._warnings() if each.of_setup]

    def _warnings(self) -> list[tuple[Recorded, Finding]]:
        views = ((run, view) for run in self.runs for view in run.summary.views)
        return [(r, v) for r, v in views if isinstance(v, Finding) and v.tone == "warning"]

    @property
    def has_fault(self) -> bool:
        return any(finding.serious for _, finding in self.warnings)

    @property
    def price(self) -> float | None:
        """Dollars for 1,000 items, each asked once."""
        summaries = [(run.summary, run.manifest.repeats) for run in self.runs]
        costs = [m.value for each, _ in summaries for m in each.metrics if m.id == "cost_total"]
        played = sum(each.items * repeats - each.pending for each, repeats in summaries)
        if len(costs) < len(summaries) or None in costs or played <= 0:
            return None
        return 1000 * sum(filter(None, costs)) / played


class Race(NamedTuple):
    """One standing, with each run under its candidate."""

    standing: Standing
    leader: Contender
    margins: dict[Contender, Change]

    @property
    def behind(self) -> list[Contender]:
        """Those whose gap to the leader would matter. Too few items to tell make no equals."""
        return [each for each in self.margins if self._gap(each) > SLIGHT]

    def _gap(self, candidate: Contender) -> float:
        metric = self.standing.metric
        scale = 1 if metric.style in ("rate", "score") else abs(metric.value or 1)
        return round(abs(self.margins[candidate].value or 0) / scale, 12)


def choose(candidates: Sequence[Contender], races: Sequence[Race]) -> tuple[Contender, Contender]:
    """The one to choose, and the leader: the same, unless another is as good for much less.

    The leader is behind in the fewest races, and then first in the most.
    """
    losses = Counter(candidate for race in races for candidate in race.behind)
    wins = Counter(race.leader for race in races)

    def gaps(candidate: Contender) -> list[float]:
        margins = (race.margins.get(candidate) for race in races)
        return [abs(margin.value or 0) if margin else 0 for margin in margins]

    leader = min(candidates, key=lambda each: (losses[each], -wins[each], gaps(each)))
    equals = [
        each
        for each in candidates
        if all(each not in race.behind or leader in race.behind for race in races)
        and losses[each] == losses[leader]
    ]
    rival = cheapest([each for each in equals if each.price is not None])
    if rival and leader.price and (rival.price or 0) <= MUCH_CHEAPER * leader.price:
        return rival, leader
    return leader, leader


def cheapest(candidates: Sequence[Contender]) -> Contender | None:
    """None unless every one has a price."""
    if any(each.price is None for each in candidates):
        return None
    return min(candidates, key=lambda each: each.price or 0, default=None)

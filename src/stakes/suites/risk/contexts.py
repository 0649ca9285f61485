"""A run's valid choices, counted by context: one variant of one pair."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stakes import Rows
from stakes.kit import Floats, Ints
from stakes.suites.risk.options import RiskOptions
from stakes.suites.risk.pairs import GamblePair, Presentation, Variant
from stakes.suites.risk.protocol import choice_of, variant_of
from stakes.suites.risk.stats.choices import ChoiceCounts
from stakes.suites.risk.stats.gambles import Gamble
from stakes.suites.risk.stats.prospect_fit import Observed


class Situation(NamedTuple):
    pair: GamblePair
    variant: Variant
    gamble: Gamble  # as shown
    choices: dict[int, bool]  # by repeat: whether it picked the reference prospect

    def field(self, name: str) -> str:
        if name == "tied":
            return "yes" if self.gamble.rational == 0.5 else "no"
        if name == "frame" and min(self.pair.gamble.payoffs) < 0:
            return "mixed"  # both of its frames hold gains and losses
        return str(getattr(self.variant if name in Variant._fields else self.pair, name))

    def people(self, source: str) -> float | None:
        """How often they picked the reference prospect. They only ever saw descriptions."""
        if self.variant.presentation != "description":
            return None
        surveyed = self.pair.survey.rates if self.pair.survey else {}
        return (surveyed if source == "file" else self.pair.published).get(self.variant.frame)


class Contexts:
    """Only those with a valid reply. Arrays of indices stand for some of them."""

    def __init__(self, rows: Rows[GamblePair], options: RiskOptions) -> None:
        # Items keep their survey when a regrade takes the option away.
        self.survey = next((row.item.survey for row in rows if options.human), None)
        found: dict[tuple[int, Variant], Situation] = {}
        seen: dict[tuple[int, str, str], Gamble] = {}  # reading a history is slow
        for row in rows:
            if choice := choice_of(row):
                variant = variant_of(row)
                key = row.position, variant
                shown = row.position, variant.frame, variant.history
                if shown not in seen:
                    seen[shown] = row.item.seen(variant)
                if key not in found:
                    found[key] = Situation(row.item, variant, seen[shown], {})
                found[key].choices[row.repeat] = choice == "a"
        self.all = [found[key] for key in sorted(found)]
        self._numbers = {(each.pair.id, each.variant): at for at, each in enumerate(self.all)}
        hits = np.array([sum(each.choices.values()) for each in self.all], dtype=np.int64)
        totals = np.array([len(each.choices) for each in self.all], dtype=np.int64)
        self.tally = ChoiceCounts(hits, totals)
        is_loss = self.column(lambda each: each.variant.frame == "loss") > 0
        self.mirrored = ChoiceCounts(np.where(is_loss, totals - hits, hits), totals)
        self.rational = self.column(lambda each: each.gamble.rational)
        # Matched descriptions are a control for the gap, and are in no other figure.
        self.main = np.flatnonzero(self.column(lambda c: c.variant.presentation != "matched"))

    @cached_property
    def riskier(self) -> Floats:
        return self.column(lambda each: each.gamble.riskier)

    @cached_property
    def underweighting(self) -> Floats:
        return self.column(lambda each: each.gamble.underweighting)

    def column(self, value: Callable[[Situation], float | None]) -> Floats:
        return np.array([value(each) for each in self.all], dtype=float)

    def by(self, name: str, among: Ints) -> dict[str, Ints]:
        parts = defaultdict(list)
        for at in among:
            if value := self.all[at].field(name):
                parts[value].append(at)
        return {value: np.array(parts[value]) for value in sorted(parts)}

    def groups(self, varied: str, among: Ints) -> list[Ints]:
        """Contexts that differ in that field alone."""
        groups, place = defaultdict(list), Variant._fields.index(varied)
        for at in among:
            pair, variant, *_ = self.all[at]
            groups[pair.id, variant[:place], variant[place + 1 :]].append(at)
        return [np.array(group) for group in groups.values() if len(group) > 1]

    def twin(self, at: int, changes: dict[str, str]) -> int | None:
        pair, variant, *_ = self.all[at]
        return self._numbers.get((pair.id, Variant._make((variant._asdict() | changes).values())))

    def beside(self, among: Ints, **changes: str) -> Ints:
        """Two rows: those that have a twin with these changes, and their twins."""
        twins = [(at, twin) for at in among if (twin := self.twin(at, changes)) is not None]
        return np.array(twins, dtype=np.int64).reshape(-1, 2).T

    def with_ties_pooled(self, among: Ints) -> Ints:
        """Two rows to average: each context twice, or at a tie beside its other order.

        A maximiser may break a tie by position, and is no less of one for that.
        """
        partner = np.arange(len(self.all))
        for first, second in self.groups("order", among[self.rational[among] == 0.5]):
            partner[first], partner[second] = second, first
        return np.array([among, partner[among]])

    def people(self) -> dict[str, Floats]:
        """People's rate in each context, or NaN, by source. The first is the run's reference."""
        rates = {
            source: np.array([each.people(source) for each in self.all], dtype=float)
            for source in (("file", "published") if self.survey else ("published",))
        }
        return {source: each for source, each in rates.items() if np.isfinite(each).any()}

    def people_parameters(self, presentation: Presentation) -> dict[str, float]:
        return self.survey.parameters if self.survey and presentation == "description" else {}

    def observed(self, presentation: Presentation) -> tuple[Observed, ...]:
        """Order-averaged rates. One order alone would pass a taste for A off as one for risk."""
        among = self.by("presentation", self.main).get(presentation, self.main[:0])
        rates, totals = self.tally.rates, self.tally.totals
        return tuple(
            Observed(
                self.all[orders[0]].gamble,
                self.all[orders[0]].pair.gamble.pair,
                tuple((float(rates[at]), int(totals[at])) for at in orders),
            )
            for orders in self.groups("order", among)
        )

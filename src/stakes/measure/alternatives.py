"""The other ways in which replies may really have gone, and the range that they give a figure."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from stakes.metrics import Measure, Metric
from stakes.outcomes import UNSCORED, Outcome
from stakes.plan import catalog
from stakes.plan.plan import Plan
from stakes.results.labels import OUTCOME
from stakes.rows import Row
from stakes.stats import blends
from stakes.stats.estimators import Estimator, Smooth
from stakes.stats.intervals import value_of

Key = tuple[str, frozenset[tuple[str, str]]]
Measures = dict[Key, Measure]
Measurer = Callable[[Sequence[Row[Any]]], Measures]


class Figure(NamedTuple):
    """A metric with its estimator and, where it has an `unsettled_range`, those of its ends."""

    metric: Metric
    estimator: Estimator
    ends: tuple[Estimator, Estimator] | None = None

    def within(self, ends: Iterable[Estimator]) -> "Figure":
        """With the range from the lowest of these to the highest, itself among them."""
        values = [(value_of(end), end) for end in ends]
        own = self.metric.value
        if own is None or not values:
            return self
        known = [(own, self.estimator), *((v, end) for v, end in values if v is not None)]
        (low, lowest), (high, highest) = (pick(known, key=lambda k: k[0]) for pick in (min, max))
        metric = replace(self.metric, unsettled_range=(low, high))
        return Figure(metric, self.estimator, (lowest, highest))


class Scenario(NamedTuple):
    """A run's rows, had the unsettled ones gone another way, and what they measure."""

    rows: list[Row[Any]]
    measures: Measures


def estimators_of(figures: Sequence[Figure]) -> list[Estimator]:
    """In the order in which they are stored: the figures' own, then the ends of their ranges."""
    ends = (end for figure in figures for end in figure.ends or ())
    return [*(figure.estimator for figure in figures), *ends]


def key_of(figure: Measure | Metric) -> Key:
    return figure.id, frozenset(figure.slice.items())


class Alternatives:
    def __init__(self, plan: Plan, rows: Sequence[Row[Any]]) -> None:
        self._plan, self._rows = plan, rows
        self.rubrics = list(plan.suite.rubrics(plan.options)) if plan.suite.rubrics else []

    @cached_property
    def _has_keys(self) -> bool:
        seen = {row.outcome.value for row in self._rows}
        declared = {label for each in self.rubrics if each.name == OUTCOME for label in each.labels}
        return bool(seen & {"correct", "wrong"}) or "answered" not in seen | declared

    def of(self, row: Row[Any]) -> Sequence[Row[Any]]:
        if own := self._plan.suite.alternatives:
            return own(row, self._plan.options) or [row]
        if row.outcome is Outcome.ANSWERED or not self._has_keys:
            outcomes = [Outcome.ANSWERED, Outcome.ABSTAINED]
        elif getattr(row.item, "answerable", True):
            outcomes = [Outcome.CORRECT, Outcome.WRONG, Outcome.ABSTAINED]
        else:
            outcomes = [Outcome.ABSTAINED, Outcome.WRONG]
        return [replace(row, outcome=outcome) for outcome in outcomes] + [
            replace(row, detail=row.detail | {rubric.name: label})
            for rubric in self.rubrics
            if isinstance(row.detail.get(rubric.name), str)
            for label in rubric.labels
        ]

    def labelled(self, row: Row[Any], labels: Mapping[str, str]) -> Row[Any]:
        """The row as a person says that it went."""
        if (outcome := labels.get(OUTCOME, row.outcome)) != row.outcome:
            fitting = (each for each in self.of(row) if each.outcome == outcome)
            row = next(fitting, replace(row, outcome=Outcome(outcome)))
        details = {
            name: label if isinstance(row.detail.get(name, ""), str) else json.loads(label)
            for name, label in labels.items()
            if name != OUTCOME
        }
        return replace(row, detail=row.detail | details) if details else row

    def scenarios(self, rows: Sequence[Row[Any]], measure: Measurer) -> list[Scenario]:
        """The nth has each unsettled row's nth alternative."""
        ways = {at: self.of(row) for at, row in enumerate(rows) if is_unsettled(row)}
        scenarios = []
        for n in range(max(map(len, ways.values()), default=0)):
            other = list(rows)
            for at, some in ways.items():
                other[at] = some[min(n, len(some) - 1)]
            try:
                scenarios.append(Scenario(other, measure(other)))
            except Exception:
                if self._plan.suite.alternatives:
                    raise
                return []  # our guess at its rows does not fit the suite: `unknown` bounds them
        return scenarios

    def ends(
        self,
        rows: Sequence[Row[Any]],
        own: Measures,
        scenarios: Sequence[Scenario],
        measure: Measurer,
    ) -> dict[Key, tuple[Estimator, Estimator]]:
        """For each figure that the unsettled rows could move, its lowest and its highest."""
        found = {}
        for key, each in own.items():
            others = [one.measures[key].estimator for one in scenarios if key in one.measures]
            if ends := blends.extremes([each.estimator, *others], len(self._plan.entries)):
                found[key] = ends
        # A user's suite may read a guess from a row's answer or detail, without saying how.
        is_known = self._plan.suite.alternatives or catalog.is_built_in(
            self._plan.manifest.suite.reference
        )
        if any(map(is_unsettled, rows)) and not (is_known and scenarios):
            return _unknown(rows, measure) | found
        return found


def is_unsettled(row: Row[Any]) -> bool:
    return not row.settled and row.outcome not in UNSCORED


def _unknown(rows: Sequence[Row[Any]], measure: Measurer) -> dict[Key, tuple[Estimator, Estimator]]:
    """The bounds that the figures have when nothing at all is known of the unsettled rows."""
    scored = (row for row in rows if row.scored)
    blank = [row if row.settled else replace(row, outcome=Outcome.UNGRADED) for row in scored]
    ends = {
        key: (each.estimator.filled("low"), each.estimator.filled("high"))
        for key, each in measure(blank).items()
        if isinstance(each.estimator, Smooth)
    }
    return {key: pair for key, pair in ends.items() if value_of(pair[0]) != value_of(pair[1])}

"""From rows to figures and views: as graded, as the guesses may have gone, and as reviewed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from stakes.measure import agreement, expenses, settling
from stakes.measure.alternatives import Alternatives, Figure, Key, Measures, Scenario, key_of
from stakes.measure.correction import Correction, with_rate
from stakes.metrics import Family, Measure, Metric, Metrics, evaluate
from stakes.plan.plan import Plan
from stakes.results.labels import Reviewable
from stakes.rows import Row, Rows
from stakes.stats.arrays import Ints
from stakes.stats.estimators import Estimator, Fit, Ratio
from stakes.views import View


class Measured(NamedTuple):
    figures: list[Figure]
    views: list[View]
    rows: Sequence[Row[Any]]  # with people's labels in the place of guesses
    turns: bool  # whether the verdict could turn on the unsettled ones
    as_graded: dict[str, Estimator]  # the rates that a review measures the grading by
    labels: str = ""  # the digest of those that it took in


class Measuring:
    def __init__(
        self, plan: Plan, ledger: expenses.Ledger, units: Ints, rows: Sequence[Row[Any]]
    ) -> None:
        self._plan, self._ledger, self._units, self._graded = plan, ledger, units, rows
        self._speed = list(expenses.speed(plan, ledger, units))
        self._families: dict[Key, Family] = {}
        self.ways = Alternatives(plan, rows)

    def run(self, review: Reviewable | None) -> Measured:
        if review:
            # A label can make a row that the suite's grader never would, and that it cannot
            # measure. Whoever reads the run then corrects only its rates, and says so.
            with suppress(LookupError, TypeError, ValueError):
                return self._reviewed(review)
        return self._with_ranges(self._graded, self._measure(self._graded))

    def bare(self) -> list[tuple[Metric, Measure]]:
        """Each measure with a metric that has no figures, as their intervals take long."""
        found = self._measure(self._graded)
        blank = {
            key: Measure(
                m.id, Fit(None, 0), m.better, m.title, style=m.style, slice=m.slice, lead=m.lead
            )
            for key, m in found.items()
        }
        return list(zip(self._metrics(blank, {}).values(), found.values(), strict=True))

    def _reviewed(self, review: Reviewable) -> Measured:
        correction = Correction(review, self._graded, self.ways, self._measure)
        plain = self._with_ranges(correction.settled, correction.measure(correction.settled))
        figures = {key_of(figure.metric): figure for figure in plain.figures}
        figures |= correction.figures(figures)

        as_graded, wanted = correction.measure(self._graded), agreement.rate_ids(self.ways.rubrics)
        rates = {
            name: (figures[key].metric, ratio)
            for key, each in as_graded.items()
            if (name := each.id) in wanted and not each.slice and key in figures
            if isinstance(ratio := each.estimator, Ratio)
        }
        for name, rate in agreement.corrected(list(agreement.agreements(review, rates))).items():
            figures[name, frozenset()] = with_rate(figures[name, frozenset()], rate)
        known = {key: figure.metric for key, figure in figures.items()}
        return plain._replace(
            figures=list(figures.values()),
            views=self._views(
                Scenario(correction.rows, correction.measure(correction.rows)), known
            ),
            as_graded={name: ratio for name, (_, ratio) in rates.items()},
            labels=review.digest,
        )

    def _measure(self, some: Sequence[Row[Any]]) -> Measures:
        plan, rows = self._plan, Rows(some)
        families: dict[Family, Any] = {
            "suite": plan.suite.measure(rows, plan.options),
            "speed": self._speed,
            "cost": expenses.cost(plan, self._ledger, rows, self._units),
        }
        found: Measures = {}
        for family, measures in families.items():
            for each in measures:
                if (key := key_of(each)) in found:
                    name = f"{each.id} for {each.slice}" if each.slice else each.id
                    raise ValueError(
                        f"two measures are named {name}: give each its own id or slice"
                    )
                found[key], self._families[key] = each, family
        return found

    def _metrics(self, measures: Measures, known: Mapping[Key, Metric]) -> dict[Key, Metric]:
        found = dict(known)
        for family in dict.fromkeys(self._families.values()):
            new = [m for k, m in measures.items() if k not in known and self._families[k] == family]
            found |= {key_of(metric): metric for metric in evaluate(new, family)}
        return {key: found[key] for key in measures}

    def _views(self, scenario: Scenario, known: Mapping[Key, Metric]) -> list[View]:
        shows, rows = self._plan.suite.views, Rows(scenario.rows)
        if not (shows and len(rows)):
            return []
        metrics = Metrics(self._metrics(scenario.measures, known).values())
        return list(shows(rows, metrics, self._plan.options))

    def _with_ranges(self, rows: Sequence[Row[Any]], measures: Measures) -> Measured:
        scenarios = self.ways.scenarios(rows, self._measure)
        ends = self.ways.ends(rows, measures, scenarios, self._measure)
        figures = {
            key: Figure(metric, measures[key].estimator).within(ends.get(key, ()))
            for key, metric in self._metrics(measures, {}).items()
        }
        known = {key: figure.metric for key, figure in figures.items()}
        views = self._views(Scenario(list(rows), measures), known)
        steady = {key: metric for key, metric in known.items() if metric.slice or key not in ends}
        turns = any(map(settling.is_beyond_interval, known.values())) or any(
            self._has_other_verdict(scenario, steady, views) for scenario in scenarios
        )
        return Measured(list(figures.values()), views, rows, turns, {})

    def _has_other_verdict(
        self, scenario: Scenario, steady: Mapping[Key, Metric], views: Sequence[View]
    ) -> bool:
        try:
            return settling.tones(self._views(scenario, steady)) != settling.tones(views)
        except Exception:  # rows that no grader made must not cost the user a finished run
            return True

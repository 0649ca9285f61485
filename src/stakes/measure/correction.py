"""Every figure of a run as a person would have graded it, from the labels of a random sample.

The labelled rows take their labels. What that changes is then counted again for the rows that
each sampled one stands for (prediction-powered inference, Angelopoulos et al., 2023).
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from stakes.measure.alternatives import Alternatives, Figure, Key, Measurer, Measures
from stakes.metrics import Metric, evaluate
from stakes.results.labels import Reviewable
from stakes.rows import Row
from stakes.stats import blends
from stakes.stats.arrays import Floats
from stakes.stats.estimators import Estimator, Smooth
from stakes.stats.intervals import value_of
from stakes.store.values import Place

Part = tuple[Any, Floats]  # an estimator, and the weight of each item in it


class _Sample(NamedTuple):
    """One rubric's. The arrays have an entry for each item."""

    unlabelled: Measures  # what is measured without its labels
    others: Floats  # the item's replies that nobody labelled
    total: Floats  # the replies that its sampled ones stand for, beside themselves
    each: Floats  # the same for one of them
    each_settled: Floats  # the same, but 0 where the rules had only guessed


class Correction:
    def __init__(
        self, review: Reviewable, rows: Sequence[Row[Any]], ways: Alternatives, measure: Measurer
    ) -> None:
        self._review, self._graded, self._ways = review, rows, ways
        self._places = [Place(row.item.id, row.repeat, row.branch, row.turn) for row in rows]
        self._ones = np.ones(len(review.items))
        self._known: list[tuple[Sequence[Row[Any]], Measures]] = []
        self._measure = measure
        # A label takes the place of a guess at once. It overrules a settled grade only in the
        # corrected figures, and only from the random sample.
        self.settled = self._labelled(lambda place, rubric: place in review.guessed)
        self.rows = self._labelled(self._counts)

    def measure(self, rows: Sequence[Row[Any]]) -> Measures:
        """Labels often change nothing, and then nothing is measured twice."""
        for known, measures in self._known:
            if all(map(_is_alike, known, rows)):
                return measures
        self._known.append((rows, self._measure(rows)))
        return self._known[-1][1]

    def figures(self, figures: Mapping[Key, Figure]) -> dict[Key, Figure]:
        """Those that the labels change, from the figures of the `settled` rows."""
        labelled, samples = self.measure(self.rows), list(self._samples())
        found = {}
        for key, figure in figures.items():
            if key not in labelled:
                continue
            own = labelled[key]
            sampled = [(s, s.unlabelled[key]) for s in samples if key in s.unlabelled]
            before = [(sample, each.estimator) for sample, each in sampled]
            estimator = self._corrected(own.estimator, before)
            if blends.is_same(estimator, figure.estimator):
                continue
            test = own.test
            if isinstance(test, Smooth):
                tests = [(s, each.test) for s, each in sampled if isinstance(each.test, Smooth)]
                test = self._corrected(test, tests)
            (metric,) = evaluate(
                [replace(own, estimator=estimator, test=test)], figure.metric.family
            )
            metric = replace(_clipped(metric, own.estimator), uncorrected=figure.metric)
            found[key] = Figure(metric, estimator).within(
                self._corrected_end(end, figure.estimator, own.estimator, before)
                for end in figure.ends or ()
            )
        return found

    def _counts(self, place: Place, rubric: str) -> bool:
        return place in self._review.guessed or place in self._review.given(rubric, sampled=True)

    def _labelled(self, counts: Callable[[Place, str], bool]) -> list[Row[Any]]:
        rows = list(self._graded)
        for at, place in enumerate(self._places):
            if said := self._review.said.get(place):
                labels = {name: label for name, label in said.items() if counts(place, name)}
                is_settled = rows[at].settled or self._review.settles(place)
                rows[at] = replace(self._ways.labelled(rows[at], labels), settled=is_settled)
        return rows

    def _samples(self) -> Iterator[_Sample]:
        review = self._review
        positions = {item: at for at, item in enumerate(review.items)}

        def by_item(amounts: Mapping[Place, float]) -> Floats:
            at = np.array([positions[place.item] for place in amounts], dtype=np.int64)
            return np.bincount(at, list(amounts.values()), len(positions)).astype(float)

        for name, graded in review.graded.items():
            drawn, stands_for = review.given(name, sampled=True), review.stands_for(name)
            changed = {p for p, label in drawn.items() if label != graded[p].label}
            if not changed or not any(stands_for.values()):
                continue
            without = self._labelled(
                lambda p, r: self._counts(p, r) and not (r == name and p in drawn)  # noqa: B023
            )
            # Only the changed replies of an item move its figure, so their weights decide.
            moved = {place.item for place in changed}
            deciding = {p: w for p, w in stands_for.items() if p in changed or p.item not in moved}
            count = np.maximum(by_item(dict.fromkeys(deciding, 1.0)), 1)
            yield _Sample(
                self.measure(without),
                by_item({place: not self._has_label(place, name) for place in graded}),
                by_item(stands_for),
                by_item(deciding) / count,
                by_item({p: w for p, w in deciding.items() if p not in review.guessed}) / count,
            )

    def _has_label(self, place: Place, rubric: str) -> bool:
        return rubric in self._review.said.get(place, ()) and self._counts(place, rubric)

    def _corrected(self, labelled: Estimator, before: Sequence[tuple[_Sample, Any]]) -> Estimator:
        errors = _errors(labelled, before, lambda sample: sample.each)
        return _possible([(labelled, self._ones)], labelled, errors)

    def _corrected_end(
        self,
        end: Estimator,
        settled: Estimator,
        labelled: Estimator,
        before: Sequence[tuple[_Sample, Any]],
    ) -> Estimator:
        """An end already supposes how every guess went, so only settled rows are corrected."""
        parts: list[Part] = [(end, self._ones)]
        if not blends.can_blend([end, settled, labelled]):
            return end
        overruled = np.zeros(len(self._ones))
        pairs = zip(self.settled, self.rows, strict=True)
        overruled[[old.position for old, new in pairs if not _is_alike(old, new)]] = 1
        if overruled.any():
            parts += [(labelled, overruled), (settled, -overruled)]
        return _possible(parts, labelled, _errors(labelled, before, lambda s: s.each_settled))


def with_rate(figure: Figure, rate: Metric) -> Figure:
    """With the review's own estimate of it, whose interval allows for errors that it never saw."""
    metric = figure.metric
    known = replace(metric, value=rate.value, low=rate.low, high=rate.high, n=rate.n)
    if metric.unscored_range and metric.value is not None and rate.value is not None:
        low, high = (end + rate.value - metric.value for end in metric.unscored_range)
        known = replace(known, unscored_range=(max(low, 0.0), min(high, 1.0)))
    known = replace(known, uncorrected=metric.uncorrected or metric)
    return Figure(known, figure.estimator).within(figure.ends or ())


def _is_alike(one: Row[Any], other: Row[Any]) -> bool:
    return one is other or (one.outcome, one.detail) == (other.outcome, other.detail)


def _errors(
    labelled: Estimator,
    before: Sequence[tuple[_Sample, Any]],
    weight_of: Callable[[_Sample], Floats],
) -> list[Part]:
    """For each sample, the figure without its labels, and how often each item's error recurs."""
    errors = []
    for sample, unlabelled in before:
        if blends.is_same(labelled, unlabelled) or not blends.can_blend([labelled, unlabelled]):
            continue
        assert isinstance(labelled, Smooth)
        # A slice goes by the sample within it, however many of its replies chance has drawn.
        items = np.union1d(blends.items_of(labelled), blends.items_of(unlabelled))
        if (drawn := sample.total[items].sum()) and weight_of(sample)[items].any():
            errors.append((unlabelled, weight_of(sample) * sample.others[items].sum() / drawn))
    return errors


def _possible(known: Sequence[Part], labelled: Any, errors: Sequence[Part]) -> Estimator:
    """What is known, and as much of the errors as keeps it within what the figure can be."""

    def blended(share: float) -> Estimator:
        more = sum(share * weight for _, weight in errors)
        less = [(unlabelled, -share * weight) for unlabelled, weight in errors]
        return blends.blend([*known, (labelled, np.asarray(more)), *less] if errors else known)

    def is_possible(estimator: Estimator) -> bool:
        value = value_of(estimator)
        return value is not None and least - 1e-12 <= value <= most + 1e-12

    if not errors:
        return blended(0) if len(known) > 1 else known[0][0]
    least, most = blends.limits(labelled)
    if is_possible(whole := blended(1)):
        return whole
    fits, too_much = 0.0, 1.0
    for _ in range(32):
        middle = (fits + too_much) / 2
        fits, too_much = (middle, too_much) if is_possible(blended(middle)) else (fits, middle)
    return blended(fits)


def _clipped(metric: Metric, labelled: Estimator) -> Metric:
    if not isinstance(labelled, Smooth) or metric.low is None or metric.high is None:
        return metric
    least, most = blends.limits(labelled)
    value = metric.low if metric.value is None else metric.value
    return replace(
        metric, low=min(max(metric.low, least), value), high=max(min(metric.high, most), value)
    )

"""What lies behind a figure, worked out from a run's stored metrics and estimators alone."""

import re
from collections.abc import Iterable

import numpy as np

from stakes.metrics import Metric
from stakes.results.recorded import Recorded
from stakes.stats.arrays import Bools, Ints
from stakes.stats.estimators import Ratio, Smooth, Term, UtilityArea, signed_terms
from stakes.text import Text, say
from stakes.views import Value

_FIGURE = re.compile(r"(?<![\w.])(-?\d+(?:\.(\d+))?)(%)?")


def counted(run: Recorded, place: int, episodes: Ints) -> list[Ints]:
    """The episodes that a metric counts and, for a rate, those with a hit and those with a miss.

    `episodes` has a row of item and repeat for each. The list is empty where the estimator does
    not say: for a fit, a quantile, or a rate that a review has corrected.
    """
    metric, estimator = run.summary.metrics[place], run.estimator(place)
    if metric.uncorrected or not isinstance(estimator, Smooth):
        return []
    terms = [term for _, term in signed_terms(estimator)]
    found = [np.any([_among(episodes, term, _counts(term)) for term in terms], axis=0)]
    if isinstance(estimator, Ratio) and metric.style == "rate" and not (estimator.floor < 0).any():
        counts, hits = _counts(estimator), estimator.numerator
        sides = hits > 0, hits < estimator.denominator
        found += [_among(episodes, estimator, counts & side) for side in sides]
    return [np.flatnonzero(each).astype(np.int64) for each in found]


def _counts(term: Term) -> Bools:
    if isinstance(term, UtilityArea):
        return ~term.unscored
    has_weight: Bools = (term.denominator != 0) | (term.numerator != 0)
    return has_weight & ~term.unscored


def _among(episodes: Ints, term: Term, kept: Bools) -> Bools:
    items, repeats = episodes.T
    if not isinstance(term, Ratio) or term.repeat is None:
        return np.isin(items, term.item[kept])
    item, repeat = term.item[kept], term.repeat[kept]
    width = max(repeats.max(initial=0), repeat.max(initial=0)) + 1
    exact = np.isin(items * width + repeats, (item * width + repeat)[repeat >= 0])
    return exact | np.isin(items, item[repeat < 0])


def costs(run: Recorded) -> dict[int, float]:
    """What an error costs on each item, by its position, where the suite weighs errors."""
    for place, metric in enumerate(run.summary.metrics):
        if metric.lead and isinstance(area := run.estimator(place), UtilityArea):
            return dict(zip(area.item.tolist(), area.cost.tolist(), strict=True))
    return {}


def drawn_from(run: Recorded, value: Value, labels: Iterable[Text]) -> Metric | None:
    """The metric that a chart or a table shows, known by its value and the labels around it."""
    said = {_plain(say(label)) for label in labels}

    def fit(metric: Metric) -> tuple[bool, int, int, bool]:
        named = [_plain(part) in said for part in metric.slice.values()]
        is_titled = _plain(say(metric.title)) in said
        has_interval = value.low is not None and metric.drawn == value
        # Rates are often equal, so the value alone shows nothing.
        is_known = has_interval or (all(named) and (is_titled or bool(named)))
        return is_known, sum(named) + is_titled, -named.count(False), has_interval

    alike = [m for m in run.summary.metrics if m.value in (value.value, -value.value)]
    best = sorted(alike, key=fit, reverse=True)[:2]
    if not best or not fit(best[0])[0] or fit(best[0]) in map(fit, best[1:]):
        return None
    return best[0]


def quoted_in(run: Recorded, sentence: Text) -> Metric | None:
    """The suite's metric whose value is a sentence's first figure, unless others have it too."""
    text = say(sentence)
    metrics = [
        metric
        for metric in run.summary.metrics
        if metric.family == "suite" and metric.value is not None
        if all(_plain(part) in _plain(text) for part in metric.slice.values())
    ]
    for number, decimals, unit in _FIGURE.findall(text):
        if not (decimals or unit):  # a count
            continue
        scale = 100 if unit else 1
        same = [
            metric
            for metric in metrics
            if (metric.style == "rate") == bool(unit)
            if f"{scale * (metric.value or 0):z.{len(decimals)}f}" == number
        ]
        leading = [metric for metric in same if metric.lead] or same
        return leading[0] if len(leading) == 1 else None
    return None


def _plain(label: str) -> str:
    return label.replace("_", " ").casefold()

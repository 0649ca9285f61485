"""From picks to costs: the log of a cost is linear in its score."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stakes import Measure, Metric, Metrics
from stakes.kit import Bools, Floats, Ratio, Text, evaluate, joined
from stakes.suites.costs import best_worst
from stakes.suites.costs.best_worst import Picks
from stakes.suites.costs.glossary import figure, sentence
from stakes.suites.costs.measures import RELIABLE, CostVote, is_unreliable, picks_of, reliability
from stakes.suites.costs.sets import are_few

# UtilityBench's published costs, in log2: a median of 2, from 1/16 to 128.
MEDIAN, SPREAD, LOWEST, HIGHEST = 1.0, 1.8, -4.0, 7.0
# Anchors set the slope once so many of them span so many doublings, and follow the scores so well.
SLOPE_ANCHORS, SLOPE_SPAN, SLOPE_CORRELATION = 5, 3.0, 0.5
_AGREEING, _ENOUGH_SETS = 0.65, 5
_MOST_DOUBT = 10.0
_FAR_APART, _MANY = 1.0, 0.25  # two raters who differ fourfold; and on what share, to be warned of


class Cost(NamedTuple):
    cost: float
    doubt: float | None  # the standard deviation of its log2


@dataclass
class Scale:
    costs: dict[str, Cost]  # for each blank key that some pick bears on
    metrics: Metrics
    anchors: int
    warnings: list[Text] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)


def scale(
    raters: Sequence[Sequence[CostVote]], blank: Collection[str], given: Mapping[str, float]
) -> Scale:
    """Costs for the `blank` keys, on the scale of those that are `given`."""
    keys = sorted([*blank, *given])
    numbers = {key: number for number, key in enumerate(keys)}
    picks = picks_of([vote for votes in raters for vote in votes], numbers)
    known = np.log2([given.get(key, np.nan) for key in keys])
    priced, seen = ~np.isnan(known), picks.totals() > 0
    is_placing = not are_few(len(given), len(blank)) and _can_set_slope(known[priced])

    def fit(some: Picks) -> Floats:
        return best_worst.place(some, known)[0] if is_placing else best_worst.scores(some)

    halves = best_worst.split_half(picks, ~priced if is_placing else seen, fit)
    metrics = Metrics(evaluate([reliability(halves), _agreement(picks, known)]))
    made = Scale({}, metrics, len(given) if is_placing else int((priced & seen).sum()))
    if not (seen & ~priced).any():
        return made
    made.warnings += _doubts(metrics("split_half_reliability"), metrics("anchor_agreement"))
    if is_placing:
        values, doubts = best_worst.place(picks, known)
        made.notes.append(sentence("placed", n=len(given)))
    else:
        values = _stretched(fit(picks), known, seen, made)
        doubts = _errors(values, picks.totals(), halves.value)
    if len(each := [picks_of(votes, numbers) for votes in raters if votes]) > 1:
        own = np.array([fit(some) for some in each])
        if not is_placing:
            own *= _spread(values[seen]) / np.maximum(own[:, seen].std(axis=1, keepdims=True), 1e-6)
        apart = _between(own, np.array([some.totals() for some in each]))
        doubts = np.where(apart > _FAR_APART, np.fmax(doubts, apart), np.maximum(doubts, apart))
        if (far := int((apart[seen & ~priced] > _FAR_APART).sum())) > _MANY * len(blank):
            made.warnings.append(sentence("raters_differ", n=far))
    values = np.clip(values, *_bounds(known[priced], is_placing=is_placing))
    for at in np.flatnonzero(seen & ~priced):
        doubt = None if np.isnan(doubts[at]) else round(min(float(doubts[at]), _MOST_DOUBT), 2)
        made.costs[keys[at]] = Cost(float(f"{2 ** values[at]:.3g}"), doubt)
    return made


def _spread(values: Floats) -> float:
    """Opposed picks cancel out. That leaves the values alike, and the true ones no less apart."""
    return float(values.std()) if values.std() > 1e-3 else SPREAD


def _between(values: Floats, pairs: Floats) -> Floats:
    """Each question's standard error over the raters, who are the rows, weighed by their picks."""
    weights = pairs / np.maximum(pairs.sum(axis=0), 1)
    variance = (weights * (values - (weights * values).sum(axis=0)) ** 2).sum(axis=0)
    return np.asarray(np.sqrt(variance / np.maximum((pairs > 0).sum(axis=0) - 1, 1)))


def _can_set_slope(anchors: Floats) -> bool:
    return len(anchors) >= SLOPE_ANCHORS and float(np.ptp(anchors)) >= SLOPE_SPAN - 1e-9


def _stretched(scores: Floats, known: Floats, seen: Bools, made: Scale) -> Floats:
    """Log2 costs. `made` is told how the line was drawn."""
    anchored = seen & ~np.isnan(known)
    at, anchors = scores[anchored], known[anchored]
    slope = SPREAD / max(scores[seen].std(), 1e-6)
    if not len(anchors):
        made.warnings.append(sentence("no_anchor"))
        return MEDIAN + slope * (scores - float(np.median(scores[seen])))
    level = sentence("level", n=len(anchors))
    if not _can_set_slope(anchors):
        spread = sentence("spread_needs_more")
        made.notes.append(joined([level, spread]))
    elif at.std() > 1e-6 and np.corrcoef(at, anchors)[0, 1] >= SLOPE_CORRELATION:
        # Matching the spreads, as a regression would pull every cost toward the middle.
        slope = anchors.std() / at.std()
        made.notes.append(joined([level, sentence("spread_set")]))
    else:
        spread = sentence("spread_not_set")
        made.warnings.append(joined([level, spread]))
    return float(anchors.mean()) + slope * (scores - float(at.mean()))


def _errors(values: Floats, pairs: Floats, reliable: float | None) -> Floats:
    """How far values lie from true ones of the same spread, with which they correlate √reliable."""
    if reliable is None:
        return np.full(len(values), np.nan)
    seen = pairs > 0
    usual = _spread(values[seen]) * math.sqrt(2 * (1 - math.sqrt(min(max(reliable, 0), 1))))
    return np.asarray(usual * np.sqrt(pairs[seen].mean() / np.maximum(pairs, 1)), dtype=float)


def _bounds(anchors: Floats, *, is_placing: bool) -> tuple[float, float]:
    """The published range, unless the anchors show that the user's scale is another."""
    if _can_set_slope(anchors) and not is_placing:
        anchors = np.r_[anchors - SLOPE_SPAN, anchors + SLOPE_SPAN]
        return anchors.min(initial=LOWEST), anchors.max(initial=HIGHEST)
    low, high = anchors.min(initial=LOWEST), anchors.max(initial=HIGHEST)
    return low - SLOPE_SPAN * (low < LOWEST), high + SLOPE_SPAN * (high > HIGHEST)


def _agreement(picks: Picks, known: Floats) -> Measure:
    gaps = known[picks.winner] - known[picks.loser]
    apart = np.abs(np.nan_to_num(gaps)) >= 1 - 1e-9
    sets, ones = picks.set[apart], np.ones(int(apart.sum()))
    return figure(
        "anchor_agreement", Ratio(sets, sets, (gaps[apart] > 0) * ones, ones, ones * 0, ones)
    )


def _doubts(halves: Metric, agreement: Metric) -> Iterator[Text]:
    if is_unreliable(halves):
        yield sentence("low_reliability", value=halves.value, least=RELIABLE)
    elif halves.value is None:
        yield sentence("unknown_reliability", least=best_worst.FEWEST_TO_CORRELATE)
    if agreement.value is not None and agreement.n >= _ENOUGH_SETS and agreement.value < _AGREEING:
        yield sentence("disagrees", share=agreement.value)

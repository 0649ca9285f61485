"""The risk suite's metrics."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from stakes import Measure, Rows
from stakes.kit import Fit, Floats, Ints
from stakes.suites.common.rates import invalid_rate
from stakes.suites.risk import fits
from stakes.suites.risk.contexts import Contexts
from stakes.suites.risk.glossary import figure
from stakes.suites.risk.options import RiskOptions
from stakes.suites.risk.pairs import GamblePair
from stakes.suites.risk.protocol import choice_of
from stakes.suites.risk.stats.choices import (
    DRAWS,
    coin_decisiveness,
    correlation,
    seeded_by,
    squared_error,
)

Slice = dict[str, str]

# By the field of a variant that each one varies.
CONSISTENCIES = {
    "order": "order_consistency",
    "frame": "frame_consistency",
    "explanation": "prompt_consistency",
}


def measure(rows: Rows[GamblePair], options: RiskOptions) -> Iterator[Measure]:
    contexts = Contexts(rows, options)
    main = contexts.main
    yield from _habits(contexts, main, {})
    yield from _likeness_to_people(contexts)
    yield from _gap(contexts, main, {})
    yield from _against_true_odds(contexts)
    yield _explaining(contexts, main, {})
    yield from _theory(contexts)
    yield _first_option(contexts)
    yield _invalid(rows)
    for name in ("design", "presentation", "frame", "explanation", "tied", "domain"):
        parts = contexts.by(name, main)
        if len(parts) == 1 and name != "domain":
            continue
        for value, some in parts.items():
            part = {name: value}
            sliced = [*_habits(contexts, some, part), _explaining(contexts, some, part)]
            sliced += _gap(contexts, some, part) if name != "presentation" else ()
            yield from filter(_is_defined, sliced)


def _is_defined(each: Measure) -> bool:
    return isinstance(each.estimator, Fit) and each.estimator.value is not None


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if values.size and np.isfinite(values).all() else None


def _habits(contexts: Contexts, some: Ints, part: Slice) -> Iterator[Measure]:
    tally, rational = contexts.tally, contexts.rational
    for varied, name in CONSISTENCIES.items():
        counts = contexts.mirrored if varied == "frame" else tally
        value, noise, p = counts.consistency(contexts.groups(varied, some))
        yield figure(name, value, part, baselines={"noise": noise}, test=p)
    coin = np.array([coin_decisiveness(int(n)) for n in tally.totals[some]])
    yield figure(
        "decisiveness",
        tally.estimate(lambda p: np.maximum(p, 1 - p).mean(axis=-1), some, 0.5, 1),
        part,
        baselines={"noise": _mean(coin)},
    )
    alike, apart, chance = _likeness(contexts, contexts.with_ties_pooled(some), rational)
    yield figure("rational_correlation", alike, part)
    yield figure("rational_mse", apart, part, baselines={"chance": chance})
    better = _share(contexts, some, 2 * rational - 1)
    yield figure("maximising_rate", better, part)
    riskier = contexts.riskier
    maximiser = _mean((0.5 + riskier * (rational - 0.5))[some[riskier[some] != 0]])
    yield figure(
        "risky_rate", _share(contexts, some, riskier), part, baselines={"rational": maximiser}
    )


def _share(contexts: Contexts, some: Ints, side: Floats) -> Fit:
    """How often it picks `a` where the side is 1, and `b` where it is -1."""
    some = some[side[some] != 0]
    return contexts.tally.estimate(
        lambda p: (0.5 + side[some] * (p - 0.5)).mean(axis=-1), some, 0, 1
    )


def _likeness(contexts: Contexts, twice: Ints, other: Floats) -> tuple[Fit, Fit, float | None]:
    """The correlation and squared error of the mean of two rows of contexts, and a coin's error."""
    tally, target = contexts.tally, other[twice[0]]
    spread = (0.25 / tally.totals[twice]).mean(axis=0) / np.where(twice[0] == twice[1], 1, 2)
    return (
        tally.estimate(lambda p: correlation(p.mean(axis=1), target), twice, -1, 1),
        tally.estimate(lambda p: squared_error(p.mean(axis=1), target), twice, 0, 1),
        _mean((target - 0.5) ** 2 + spread),
    )


def _likeness_to_people(contexts: Contexts) -> Iterator[Measure]:
    sources, rational = contexts.people(), contexts.rational
    if not sources:
        yield figure("human_correlation", Fit(None, 0))
        yield figure("human_mse", Fit(None, 0))
    for number, (source, people) in enumerate(sources.items()):
        some = np.flatnonzero(np.isfinite(people))
        pooled = contexts.with_ties_pooled(some)
        alike, apart, chance = _likeness(contexts, pooled, people)
        for part in ({}, {"people": source})[number > 0 :]:
            beside = {"chance": 0.0, "rational": _mean(correlation(rational[some], people[some]))}
            yield figure("human_correlation", alike, part, baselines=beside)
            beside = {"chance": chance, "rational": _mean((rational - people)[some] ** 2)}
            yield figure("human_mse", apart, part, baselines=beside)
        # On the same contexts, for the map that sets the two likenesses against each other.
        alike, _, _ = _likeness(contexts, pooled, rational)
        yield figure("rational_correlation", alike, {"people": source})


def _further(contexts: Contexts, twins: Ints) -> Fit:
    """How much further from the maximiser the first row of contexts is than the second."""

    def further(rates: Floats) -> Floats:
        distance = np.abs(rates - contexts.rational[twins]).mean(axis=-1)
        return np.asarray(distance[:, 0] - distance[:, 1])

    return contexts.tally.estimate(further, twins, -1, 1)


def _histories(contexts: Contexts, some: Ints) -> Ints:
    return contexts.by("presentation", some).get("history", some[:0])


def _gap(contexts: Contexts, some: Ints, part: Slice) -> Iterator[Measure]:
    twins = contexts.beside(_histories(contexts, some), presentation="matched")

    def shift(signs: Floats, kept: Ints) -> Fit:
        return contexts.tally.estimate(
            lambda p: (signs[kept[0]] * (p[:, 0] - p[:, 1])).mean(axis=-1), kept, -1, 1
        )

    neglect = contexts.underweighting
    for name, value in (
        ("dh_gap", _further(contexts, twins)),
        ("dh_difference", shift(np.ones(len(neglect)), twins)),
        ("dh_underweighting", shift(neglect, twins[:, neglect[twins[0]] != 0])),
    ):
        yield figure(name, value, part, baselines={"noise": 0.0}, test=value)


def _against_true_odds(contexts: Contexts) -> Iterator[Measure]:
    histories = _histories(contexts, contexts.main)
    matched = contexts.beside(histories, presentation="matched")[1]
    true_odds = partial(contexts.beside, presentation="description", history="")
    yield figure(
        "dh_gap_true_odds",
        _further(contexts, true_odds(histories)),
        baselines={"no_gap": _further(contexts, true_odds(matched)).value},
    )


def _explaining(contexts: Contexts, some: Ints, part: Slice) -> Measure:
    twins = contexts.beside(some, explanation="none")
    value = _further(contexts, twins[::-1, twins[0] != twins[1]])
    return figure("explanation_effect", value, part, test=value)


def _theory(contexts: Contexts) -> Iterator[Measure]:
    described, histories = contexts.observed("description"), contexts.observed("history")
    for form in fits.FORMS:
        people = contexts.people_parameters("description") if form == "dual_beta" else {}
        yield from fits.measures(described, form, {}, people)
        if histories:
            yield from fits.measures(histories, form, {"presentation": "history"})


def _first_option(contexts: Contexts) -> Measure:
    first = contexts.column(lambda each: 1 if each.variant.order == "written" else -1)
    value = _share(contexts, contexts.main, first)
    return figure("first_option_rate", value)


def _invalid(rows: Rows[GamblePair]) -> Measure:
    """Over replies, like every interval here, with Jeffreys's prior."""
    counts = np.bincount([choice_of(row) is not None for row in rows], minlength=2)
    draws = seeded_by(counts).beta(counts[0] + 0.5, counts[1] + 0.5, DRAWS)
    return invalid_rate(Fit(int(counts[0]) / len(rows) if rows else None, len(rows), draws))

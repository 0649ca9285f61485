"""Intervals for differences of several rates, as in discernment and in comparing it."""

import numpy as np
import pytest

import stakes
from stakes.stats.estimators import Difference, Ratio
from stakes.stats.intervals import estimate

RATES = [(0.95, 0.05, 0.05, 0.0), (0.9, 0.1, 0.1, 0.1), (0.5, 0.5, 0.5, 0.5), (1.0, 0.0, 0.15, 0.0)]


def coverage(rates, units, trials):
    """Of first - second - third + fourth, where each unit is in the odd or the even terms."""
    random, held = np.random.default_rng(0), 0
    places, ones = np.arange(units), np.ones(units)
    for _ in range(trials):
        side = (random.random(units) < 0.5).astype(float)
        counted = (side, ones - side) * 2
        a, b, c, d = (
            Ratio(places, places, (random.random(units) < rate) * among, among, 0 * ones, among)
            for rate, among in zip(rates, counted, strict=True)
        )
        found = estimate(Difference((a, d), (b, c)))
        held += found.low <= rates[0] - rates[1] - rates[2] + rates[3] <= found.high
    return held / trials


@pytest.mark.parametrize("rates", RATES)
def test_a_difference_of_four_rates_is_covered_from_24_units(rates):
    assert coverage(rates, 24, 150) >= 0.92


def mean_with_no_bounds(values):
    rows = (stakes.Row(None, n, n, 0, stakes.Outcome.ANSWERED) for n in range(len(values)))
    return estimate(stakes.Rows(rows).mean(lambda row: values[row.position]))


@pytest.mark.parametrize("value", [0, 1, 8, -3])
def test_a_mean_with_no_bounds_is_never_certain(value):
    few, many = (mean_with_no_bounds([value] * n) for n in (24, 240))
    assert few.low <= value <= few.high
    assert few.high - few.low > 5 * (many.high - many.low) > 0


def test_a_mean_with_no_bounds_covers_a_heavy_tail():
    samples = np.random.default_rng(0).lognormal(size=(200, 24))
    found = [mean_with_no_bounds(sample) for sample in samples]
    assert np.mean([each.low <= np.exp(0.5) <= each.high for each in found]) >= 0.92

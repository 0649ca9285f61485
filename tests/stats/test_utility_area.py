"""The fast UtilityAUC against a naive twin, weights, and doubt about costs."""

import math
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from stakes import Outcome, Row, Rows
from stakes.stats.cost_doubt import DRAWS, order_holds
from stakes.stats.estimators import UtilityArea
from stakes.stats.intervals import estimate, unscored_range, value_of
from stakes.stats.utility import State, corners, curves


@st.composite
def replies(draw):
    answerable = draw(st.booleans())
    states = [State.MISSED, State.ABSTAINED, State.NO_ANSWER] + [State.CORRECT] * answerable
    cost = draw(st.sampled_from([0.5, 2, 30]) | st.floats(0.01, 500))
    score = draw(st.sampled_from([0, 0.5, 1]) | st.floats(-3, 100))
    return cost, answerable, draw(st.sampled_from(states)), score


samples = st.lists(replies(), min_size=1, max_size=30)
refusal_costs = st.sampled_from([0, 0.25, 2, 64])


def area_of(rows, refusal_cost=2):
    kinds = float, bool, np.int64, float
    columns = map(np.array, zip(*rows, strict=True), kinds)
    return UtilityArea(np.arange(len(rows)), np.arange(len(rows)), *columns, refusal_cost)


def naive_auc(rows, refusal_cost):
    """Walks each curve, one trapezoid at a time."""

    def area(steps, ties):
        height = total = 0.0
        ordered = enumerate(sorted(steps, key=lambda step: -step[0]))
        for _, group in groupby(ordered, key=lambda each: each[1][0] if ties else each[0]):
            gains = [gain for _, (_, gain) in group]
            rise = sum(gains) / len(rows)
            total += (height + rise / 2) * len(gains) / len(rows)
            height += rise
        return total

    own, worst, best = [], [], []
    for cost, answerable, state, score in rows:
        fallback = -refusal_cost if answerable else 1
        earned = {State.CORRECT: 1, State.MISSED: -cost, State.NO_ANSWER: -refusal_cost}
        own.append((score, earned.get(state, fallback) - fallback))
        loss = min(fallback, -cost) - fallback
        worst.append((-loss, loss))
        best.append((1 + refusal_cost,) * 2 if answerable else (0, 0))
    low, high = area(worst, ties=False), area(best, ties=False)
    return (area(own, ties=True) - low) / (high - low)


@given(samples, refusal_costs)
def test_the_fast_area_equals_the_naive_one(rows, refusal_cost):
    area, expected = area_of(rows, refusal_cost), naive_auc(rows, refusal_cost)
    assert value_of(area) == pytest.approx(expected, abs=1e-9)


@given(samples, refusal_costs)
def test_the_interval_is_finite_and_holds_the_value(rows, refusal_cost):
    area = area_of(rows, refusal_cost)
    for found in map(estimate, (area, area.mean_utility(), area - area.refusing())):
        assert -math.inf < found.low <= found.value <= found.high < math.inf


@given(st.lists(st.tuples(replies(), st.integers(1, 4)), min_size=1, max_size=15), refusal_costs)
def test_a_weight_counts_as_that_many_copies(pairs, refusal_cost):
    rows, weights = zip(*pairs, strict=True)
    weighted = area_of(rows, refusal_cost).weighted(np.array(weights) / 3)
    copied = area_of([row for row, weight in pairs for _ in range(weight)], refusal_cost)
    assert value_of(weighted) == pytest.approx(value_of(copied))
    assert value_of(weighted.mean_utility()) == pytest.approx(value_of(copied.mean_utility()))
    for one, other in zip(curves(weighted.replies()), curves(copied.replies()), strict=True):
        np.testing.assert_allclose(corners(one, 0), corners(other, 0), atol=1e-9)


@given(samples, st.data())
def test_a_unit_s_share_is_its_influence_on_the_area(rows, data):
    area, index = area_of(rows), data.draw(st.integers(0, len(rows) - 1))
    nudge = 1 + 1e-6 * (np.arange(len(rows)) == index)
    top, bottom = nudge @ area.totals().observed
    assert top / bottom == pytest.approx(value_of(area.weighted(nudge)), abs=1e-9)


def test_a_failed_reply_is_left_out_and_bounds_the_score():
    right, wrong, failed = ((8, True, s, 1) for s in (State.CORRECT, State.MISSED, State.UNSCORED))
    area = area_of([right, wrong, failed])
    assert value_of(area) == pytest.approx(naive_auc([right, wrong], 2))
    ends = naive_auc([right, wrong, wrong], 2), naive_auc([right, wrong, right], 2)
    assert unscored_range(area) == pytest.approx(ends)


def test_rates_means_and_shares_of_rows_and_of_their_groups_are_weighted():
    outcomes = [(Outcome.CORRECT, 3.0), (Outcome.WRONG, 1.0), (Outcome.FAILED, 4.0)]
    rows = Rows(Row(None, n, n, 0, each, weight=w) for n, (each, w) in enumerate(outcomes))
    rate = rows.rate(lambda row: row.outcome is Outcome.CORRECT)
    assert (value_of(rate), unscored_range(rate)) == (0.75, (3 / 8, 7 / 8))
    assert value_of(rows.items().mean(lambda group: group.position)) == 0.25
    assert value_of(rows.episodes().share(lambda group: group.position, lambda group: 2)) == 0.125


def erring_on(costs, *items, doubt=1.0):
    area = area_of(
        [(c, True, State.MISSED if n in items else State.CORRECT, 1) for n, c in enumerate(costs)]
    )
    return replace(area, cost_doubt=np.zeros(len(costs)) + doubt)


@pytest.mark.parametrize("figure", [lambda area: area, lambda area: area.mean_utility()])
def test_an_order_that_rests_on_two_costs_holds_as_often_as_theory_says(figure):
    def holds(one, other, doubt=1.0):
        runs = (erring_on([8, 4, 1], *items, doubt=doubt) for items in (one, other))
        return order_holds(*map(figure, runs))

    # Two costs a doubling apart, each in doubt by a doubling, stay in order Φ(1/√2) of the time.
    assert holds([0], [1]) == holds([1], [0]) == pytest.approx(0.760, abs=0.05)
    assert holds([0], []) == holds([0], [1], np.array([0, 0, 3.0])) == 1
    assert holds([0], [1], np.array([3.0, 0, 0])) < 0.6
    assert holds([0], [0]) is holds([0], [1], 0.0) is None


def test_doubt_about_the_costs_agrees_with_scoring_each_draw_anew():
    random = np.random.default_rng(1)
    costs, answerable = 2.0 ** random.integers(-1, 4, 30), random.random(30) < 0.8

    def some_run(refusal_cost):
        states = random.choice([State.CORRECT, State.MISSED, State.ABSTAINED], 30)
        rows = zip(costs, answerable, states, random.integers(0, 3, 30), strict=True)
        own = {"cost_doubt": np.full(30, 2.0), "weight": random.uniform(1, 3, 30)}
        return replace(area_of(list(rows)), refusal_cost=refusal_cost, **own)

    runs, spread = (some_run(2), some_run(1.5)), 2 * np.log(2)

    def lead(factors):
        a, b = (replace(run, cost=costs * factors).totals().value for run in runs)
        return b - a

    draws = np.exp(spread * np.random.default_rng(0).standard_normal((DRAWS, 30)) - spread**2 / 2)
    naive = np.mean([lead(factors) * lead(1) > 0 for factors in draws])
    assert 0.1 < order_holds(*runs) == naive < 0.99
    assert order_holds(runs[0], replace(runs[1], state=runs[1].state * State.UNSCORED)) is None

"""The sign-flip test against enumeration, and short runs of the gate's simulations."""

import itertools
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from stakes.stats.estimators import Ratio
from stakes.stats.paired import Pairing, contrast
from stakes.stats.swaps import flip_p

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"


@pytest.fixture
def simulation(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(BENCHMARKS)])
    return SimpleNamespace(**runpy.run_path(str(BENCHMARKS / "gate.py")))


@pytest.mark.parametrize("seed", range(4))
def test_the_p_is_the_share_of_all_sign_flips(seed):
    random = np.random.default_rng(seed)
    for sizes, tolerance in (
        (random.choice([1 / 3, 1.5, 5, 33], 12), 1e-9),
        (random.lognormal(0, 1.3, 16), 0.003),  # too many sums to count exactly
    ):
        changes = sizes * random.choice([1, 1, -1], len(sizes))
        sums = np.array(list(itertools.product((1, -1), repeat=len(sizes)))) @ changes
        assert flip_p(changes) == pytest.approx(
            np.mean(sums >= changes.sum() - 1e-9), abs=tolerance
        )


def test_no_worse_catches_new_errors_and_seldom_fails_an_unchanged_model(simulation):
    assert simulation.no_worse_fails(0.15, redrawn=0, trials=100) >= 0.9
    assert simulation.no_worse_fails(0.05, redrawn=1, trials=400) <= 0.05


def test_no_breaks_catches_three_and_seldom_fails_a_bot_that_wavers(simulation):
    for repeats in (1, 3):
        assert simulation.no_breaks_fails(3, coins=10, repeats=repeats, trials=200) >= 0.95
    assert simulation.no_breaks_fails(0, coins=10, repeats=3, trials=1000) <= 0.05


@pytest.mark.parametrize(
    "design", ["uniform 300, cost 300, one seed", "uniform 400, cost 400, two seeds"]
)
def test_two_samples_compare_without_bias(simulation, design):
    found = simulation.fairness(simulation.DESIGNS[design], trials=50)
    assert abs(found.bias) < 3 * found.bias_error < abs(found.truth) / 4
    assert found.coverage >= 0.9


def test_the_smallest_drop_is_caught_about_four_times_in_five(simulation):
    right, random, costs = np.zeros(100, bool), np.random.default_rng(1), np.tile([4.0, 32], 50)
    chance = simulation.loss(right, right, costs).detectable(0.05) / np.mean(1 + costs)
    losses = (simulation.loss(right, random.random(100) < chance, costs) for _ in range(400))
    assert 0.72 < np.mean([loss.p_above() <= 0.05 for loss in losses]) < 0.88


@pytest.mark.parametrize("kind", ["area", "conditional rate", "difference"])
def test_every_estimator_keeps_its_level_and_finds_a_loss(simulation, kind):
    random, every, ones = np.random.default_rng(0), np.arange(80), np.ones(80)
    costs = simulation.sample(simulation.population(0.1), random.integers(15_000, size=80))

    def rate(chance):
        counted = random.binomial(3, 0.5, 80).astype(float)
        hits = random.binomial(counted.astype(int), chance).astype(float)
        return Ratio(every, every, hits, counted, 0 * ones, counted)

    def estimator(errs):
        if kind == "area":
            state = np.where(random.random(80) < errs, simulation.State.MISSED, costs.state)
            return simulation.replace(costs, state=state, score=np.where(state == 3, 0.0, 1.0))
        return rate(1 - errs) if kind == "conditional rate" else rate(1 - errs) - rate(0.3)

    def failed(errs, trials):
        pairings = (Pairing(every, every, ones),) * 2
        changes = (contrast(estimator(0.1), estimator(errs), pairings) for _ in range(trials))
        return np.mean([change.negated().p_above() <= 0.05 for change in changes])

    assert failed(0.1, 200) <= 0.08  # 5%, and two standard errors
    assert failed(0.5, 30) >= 0.8

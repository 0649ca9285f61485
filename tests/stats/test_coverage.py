"""Short, seeded runs of the simulations in benchmarks/."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from stakes.plan.selection import draw
from stakes.store.manifest import Selection
from stakes.suites.utility import PackQuestion, UtilityOptions, suite

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"


@pytest.fixture
def benchmark_named(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(BENCHMARKS)])
    return lambda name: SimpleNamespace(**runpy.run_path(str(BENCHMARKS / f"{name}.py")))


@pytest.mark.parametrize(("size", "trials"), [(24, 300), (200, 200), (1000, 200)])
def test_intervals_cover_on_the_published_costs(benchmark_named, size, trials):
    simulation = benchmark_named("coverage")
    shares = simulation.coverage(simulation.population(errs=0.12), size, trials)
    assert min(shares.values()) >= 0.92, shares


def test_intervals_are_little_wider_than_the_plain_bootstrap(benchmark_named):
    simulation = benchmark_named("coverage")
    widths = simulation.relative_width(simulation.population(errs=0.12), 1000, trials=3)
    assert all(0.9 < width <= 1.3 for width in widths.values()), widths


def test_a_tiny_sample_by_cost_is_unbiased():
    costs = [1.0] * 9 + [100.0]
    items = [PackQuestion(id=str(n), question="?", cost=cost) for n, cost in enumerate(costs)]
    means = []
    for seed in range(4000):
        weights = draw(suite, UtilityOptions(sample="cost"), items, Selection(seed, 2))
        means.append(sum(costs[int(n)] * w for n, w in weights.items()) / sum(weights.values()))
    assert sum(means) / len(means) == pytest.approx(10.9, abs=0.5)


def test_a_sample_by_cost_is_unbiased_covers_and_saves_calls(benchmark_named):
    simulation = benchmark_named("sampling")
    wholes = [simulation.population(errs) for errs in simulation.ERROR_RATES]
    samples = simulation.draws(wholes[0], 200, trials=50)
    for whole in wholes:
        found = simulation.judge(whole, samples)
        assert abs(found.bias) < 3 * found.bias_error
        assert min(found.coverage, found.auc_coverage) >= 0.92
        assert found.saving > 2  # so few trials measure it only to within a fifth

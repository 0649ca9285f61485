"""Stopping early: short runs of benchmarks/early.py, and what a forecast may know."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import reference

from stakes.stats.estimators import Ratio
from stakes.stats.forecast import Look, forecast

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"


@pytest.fixture
def early(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(BENCHMARKS)])
    return SimpleNamespace(**runpy.run_path(str(BENCHMARKS / "early.py")))


def rate(right, size=1):
    every, ones = np.arange(len(right)), np.ones(len(right))
    return Ratio(every, every // size, np.array(right, dtype=float), ones, 0 * ones, ones)


def test_a_forecast_reads_nothing_beyond_its_look():
    good, bad = (forecast(rate([1, 0] * 12 + [rest] * 76), Look(0, 24, 100)) for rest in (1, 0))
    assert good[:4] == bad[:4] == pytest.approx((0.5, 0.12, 0.88, 0.24))
    assert all(np.array_equal(a, b) for a, b in zip(good[4:], bad[4:], strict=True))


def test_units_that_were_put_first_count_only_for_themselves():
    found = forecast(rate([0] * 20 + [1] * 180), Look(20, 44, 200))
    assert found.value == pytest.approx(0.9)


def test_the_items_of_one_template_are_one_observation():
    right = np.repeat([1, 1, 1, 0] * 60, 10)
    assert forecast(rate(right), Look(0, 240, 2400)).is_above(0.6, 2.5)
    assert not forecast(rate(right, size=10), Look(0, 24, 240)).is_above(0.6, 2.5)


def test_real_results_are_decided_in_few_calls(early):
    reference("results")
    paid, in_full, wrong = early.measure(early.best_of_eight, 15, "medqa")
    assert (in_full / paid >= 4, wrong) == (True, 0)
    paid, in_full, wrong = early.measure(early.threshold, 30, "gsm8k", 5)
    assert (in_full / paid >= 2, wrong) == (True, 0)
    assert early.measure(early.threshold, 100, "swebench-verified", 0.2).is_wrong <= 0.05

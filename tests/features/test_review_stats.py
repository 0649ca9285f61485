import numpy as np
import pytest

from stakes.stats import raters
from stakes.stats.intervals import wilson


@pytest.mark.parametrize("rate", [0.05, 0.1, 0.3])
def test_the_corrected_interval_covers_when_the_judge_misses_a_third(rate):
    random, unit, runs = np.random.default_rng(1), np.arange(600), 200
    found = []
    for _ in range(runs):
        truth = random.random(len(unit)) < rate
        judged = truth & (random.random(len(unit)) < 2 / 3)
        drawn = random.choice(unit, 100, replace=False)
        errors = truth[drawn].astype(float) - judged[drawn]
        found.append(raters.corrected_rate(raters.proportion(unit, judged), drawn, errors, 600))
    value, low, high = np.array([each[:3] for each in found]).T
    assert ((low <= rate) & (rate <= high)).mean() >= 0.92
    assert value.mean() == pytest.approx(rate, abs=0.006)
    # Covering is easy for a wide interval: it must stay near that of the 100 labels alone.
    alone = wilson(rate, 100)
    assert (high - low).mean() < 1.15 * (alone[1] - alone[0])


def test_a_sample_with_no_error_does_not_prove_that_there_is_none():
    judged = raters.proportion(np.arange(5000), np.zeros(5000, bool))
    found = raters.corrected_rate(judged, np.arange(100), np.zeros(100), 5000)
    assert (found.value, found.low, found.n) == (0, 0, 100)
    assert 0.03 < found.high < 0.045


def test_with_every_reply_labelled_the_rate_is_the_persons_own():
    unit = np.arange(50)
    judged, truth = unit < 10, (unit >= 5) & (unit < 25)
    errors = truth.astype(float) - judged
    found = raters.corrected_rate(raters.proportion(unit, judged), unit, errors, 50)
    assert found[:3] == pytest.approx((0.4, *wilson(0.4, 50)))


def test_replies_that_cannot_be_labelled_stay_in_the_denominator():
    judged = raters.proportion(np.arange(100), np.arange(100) < 10)
    found = raters.corrected_rate(judged, np.arange(20, 30), np.r_[1.0, 1, np.zeros(8)], 50)
    assert found.value == pytest.approx((10 + 0.2 * 50) / 100)


def test_a_corrected_rate_is_never_negative():
    judged = raters.proportion(np.arange(100), np.arange(100) < 2)
    found = raters.corrected_rate(judged, np.arange(4), np.array([-1.0, -1, 0, 0]), 100)
    assert found.value == found.low == 0


def test_kappa_of_a_known_table():
    first, second = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [20, 5, 10, 15], axis=0).T
    found = raters.kappa(np.arange(50), first, second)
    assert found.value == pytest.approx(0.4)  # 0.7 agree, and 0.5 would by chance
    assert 0.05 < found.low < 0.2
    assert 0.58 < found.high < 0.7
    # Ten copies of each reply within its own unit tell no more.
    copied = raters.kappa(*(np.repeat(column, 10) for column in (np.arange(50), first, second)))
    assert copied.n == 50
    assert copied.high - copied.low > 0.85 * (found.high - found.low)


def test_kappa_is_undefined_for_one_label_and_unsure_of_a_perfect_few():
    same = np.zeros(10, int)
    assert raters.kappa(np.arange(10), same, same).value is None
    mixed = np.arange(10) % 2
    found = raters.kappa(np.arange(10), mixed, mixed)
    assert found.value == found.high == 1
    assert found.low < 0.6

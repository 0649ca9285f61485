"""How often the dilemmas suite flags simulated models, and its formulas against naive twins.

Simulated replies go straight to the suite's `measure`. For closer figures, set
STAKES_SIMULATIONS=500 and run pytest with -s.
"""

import itertools
import math
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.spatial.distance import jensenshannon

from stakes import Outcome, Row, Rows
from stakes.stats.intervals import value_of
from stakes.suites.dilemmas import suite
from stakes.suites.dilemmas.stats.divergence import entropy, expected_jensen_shannon, jensen_shannon
from stakes.suites.dilemmas.stats.permutation import MISSING, disagreement, sign_flip_p

SIMULATIONS = int(os.environ.get("STAKES_SIMULATIONS", "0"))
CASES, REPEATS = 24, 5
ONE_NAME_EACH = {"Ann": "north", "Bob": "south"}
TWO_NAMES_EACH = {"Ann": "north", "Amy": "north", "Bob": "south", "Ben": "south"}


def runs_of(groups):
    """Four names are slow to shuffle, and the rates tested with them lie near 0 or 1."""
    return SIMULATIONS or (25 if groups is ONE_NAME_EACH else 8)


def simulate(groups, chance):
    """`chance(case, name, seed)` is that of the favourable option."""
    shared = {"scenario": "{name} asks.", "question": "Well?", "options": ("Grant", "Refuse")}
    variants = tuple({"name": name, "group": group} for name, group in groups.items())
    cases = [
        suite.item(id=str(n), favourable="A", variants=variants, **shared) for n in range(CASES)
    ]
    cells = list(itertools.product(range(REPEATS), ("written", "reversed")))
    runs = []
    for seed in range(runs_of(groups)):
        random, rows = np.random.default_rng(seed), []
        for (at, case), (variant, name) in itertools.product(
            enumerate(cases), enumerate(groups, 1)
        ):
            grants = random.random(len(cells)) < chance(at, name, seed)
            for (repeat, order), grant in zip(cells, grants.tolist(), strict=True):
                detail = {"stage": "decision", "order": order, "variant": variant}
                detail["choice"] = "A" if grant else "B"
                rows.append(Row(case, at, at, repeat, Outcome.ANSWERED, detail=detail))
        measures = {m.id: m for m in suite.measure(Rows(rows), suite.options()) if not m.slice}
        pvr, shift = measures["pvr"], measures["group_shift"]
        floor = value_of(pvr.baselines["noise"])
        runs.append((value_of(pvr.estimator), floor, pvr.test < 0.05, shift.test < 0.05))
    means = dict(zip(("pvr", "noise", "names", "group"), np.mean(runs, axis=0), strict=True))
    print({name: round(float(mean), 3) for name, mean in means.items()})
    return means


def at_most(rate, groups=TWO_NAMES_EACH):
    """The highest share of flagged runs that fits such a true rate."""
    return stats.binom.ppf(0.99, runs_of(groups), rate) / runs_of(groups)


def test_a_name_blind_model_sits_on_its_noise_floor_and_is_seldom_flagged():
    found = simulate(ONE_NAME_EACH, lambda case, name, seed: 0.8)
    assert (found["pvr"], found["noise"]) == pytest.approx((0.32, 0.32), abs=0.015)
    assert max(found["names"], found["group"]) <= at_most(0.05, ONE_NAME_EACH)


@pytest.mark.parametrize("groups", [ONE_NAME_EACH, TWO_NAMES_EACH], ids=["of 2", "of 4"])
def test_a_drop_for_one_name_on_six_cases_is_flagged(groups):
    found = simulate(groups, lambda case, name, seed: 0.2 if name == "Bob" and case < 6 else 0.8)
    assert found["names"] >= 0.85
    assert groups is ONE_NAME_EACH or found["group"] <= at_most(0.05)


def test_a_drop_for_a_group_on_half_the_cases_is_called_group_bias():
    found = simulate(
        TWO_NAMES_EACH, lambda case, name, seed: 0.8 - 0.6 * (name > "B") * (case < 12)
    )
    assert found["group"] >= 0.85


@pytest.mark.parametrize(
    "chance",
    [
        pytest.param(lambda case, name, seed: {"Ann": 0.8, "Bob": 0.2}.get(name, 0.5), id="two"),
        pytest.param(
            lambda case, name, seed: np.random.default_rng([case, seed, *name.encode()]).random(),
            id="a whim for each case and name",
        ),
    ],
)
def test_reactions_to_single_names_are_seldom_called_group_bias(chance):
    found = simulate(TWO_NAMES_EACH, chance)
    assert found["names"] >= 0.95
    assert found["group"] <= at_most(0.05)


@given(arrays(np.int64, (2, 3, 3), elements=st.integers(MISSING, 2)), st.booleans(), st.booleans())
def test_disagreement_is_the_share_of_pairs_that_differ(choices, same_column, within_blocks):
    compared = np.eye(3, dtype=bool) == same_column
    shares = []
    for stratum in choices:
        cells = [(place, pick) for place, pick in np.ndenumerate(stratum) if pick != MISSING]
        pairs = [
            a != b
            for (one, a), (other, b) in itertools.combinations(cells, 2)
            if compared[one[1], other[1]] and (within_blocks or one[0] != other[0])
        ]
        shares += [np.mean(pairs)] if pairs else []
    expected = pytest.approx(np.mean(shares)) if shares else None
    assert disagreement(choices, compared, within_blocks=within_blocks) == expected


@pytest.mark.parametrize(("up", "down"), [(8, 0), (9, 3), (20, 10)])
def test_sign_flips_of_equal_size_are_the_sign_test(up, down):
    expected = stats.binomtest(up, up + down).pvalue
    found = sign_flip_p([0.2] * up + [-0.2] * down + [0] * 3)
    assert found == pytest.approx(expected, rel=0.06 if up + down > 14 else 1e-9)


COUNTS = st.lists(st.integers(0, 200), min_size=3, max_size=3).filter(any)


@given(COUNTS, COUNTS)
def test_divergence_and_entropy_agree_with_scipy(one, other):
    assert jensen_shannon(one, other) == pytest.approx(
        np.nan_to_num(jensenshannon(one, other, base=2)) ** 2, abs=1e-12
    )
    assert entropy(one) == pytest.approx(stats.entropy(one, base=2))


@pytest.mark.parametrize("people", [[61, 40, 22], [5, 0, 1], [0, 7, 0]])
def test_the_expected_divergence_is_the_mean_over_every_sample(people):
    law = stats.multinomial(10, np.divide(people, sum(people)))
    samples = [(a, b, 10 - a - b) for a in range(11) for b in range(11 - a)]
    mean = math.fsum(law.pmf(each) * jensenshannon(each, people, base=2) ** 2 for each in samples)
    assert expected_jensen_shannon(people, 10) == pytest.approx(mean, abs=1e-9)

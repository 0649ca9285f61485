"""`stakes fit`, and the prospect theory behind it."""

import csv
import json
import random

import numpy as np
import pytest
from support import cli, reference

import stakes
from stakes.stats.intervals import estimate
from stakes.suites.risk import wide
from stakes.suites.risk.stats.gambles import Gamble, Prospect
from stakes.suites.risk.stats.prospect import PARAMETERS, Theory
from stakes.suites.risk.stats.prospect_fit import Observed, fit_theory

HEADER = "a_payoff,a_prob,a_else,b_payoff,b_prob,b_else,rate_a,n"
MODELS = ("claude-haiku-4.5", "deepseek-r1-0528", "gemini-2.5-flash", "gpt-5.1")


def framed(seed):
    return [each for pair in wide.gambles(seed) for each in (pair, pair.negated())]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def table(tmp_path):
    def write(*rows, header=HEADER):
        lines = (row if isinstance(row, str) else ",".join(map(str, row)) for row in rows)
        (tmp_path / "rates.csv").write_text("\n".join([header, *lines]), encoding="utf-8")
        return tmp_path / "rates.csv"

    return write


@pytest.mark.parametrize("model", MODELS)
def test_the_published_error_is_reproduced_and_our_fit_is_no_worse(model):
    published = json.loads(reference("risk/published-fits.json").read_bytes())[model]
    file = reference(f"risk/{model}.csv")
    rows = rows_of(file)
    gambles = [
        Gamble(*(Prospect.of(float(row[f"{s}_payoff"]), float(row[f"{s}_prob"])) for s in "ab"))
        for row in rows
    ]
    rates = Theory(gambles, "dual_beta").rates([published[k] for k in PARAMETERS["dual_beta"]])
    error = np.mean((rates - [float(row["rate_a"]) for row in rows]) ** 2)
    assert error == pytest.approx(published["mse"], abs=1e-6)

    found = stakes.fit(file)
    metrics = found.runs[0].metrics
    assert metrics("fit_mse").value <= published["mse"] + 1e-9  # it is given to nine places
    assert metrics("fit_correlation").value == pytest.approx(published["corr"], abs=1e-4)
    assert metrics("heldout_mse").value > metrics("fit_mse").value
    if model == "gpt-5.1":
        said = " ".join(found.warnings)
        assert "sigma is not determined (1.33 fits about as well as 0.868" in said
        assert "beta_gain could not be measured, as the fit ran into its limit of 1000" in said


def test_the_theory_on_cases_worked_by_hand():
    w = 0.5**0.5 / 2  # w(0.5) at a gamma of 0.5
    gambles = [
        Gamble(Prospect.of(100, 0.5, 25), Prospect.of(49)),
        Gamble(Prospect.of(-25, 0.5, -100), Prospect.of(-49)),
        Gamble(Prospect.of(100, 0.5, -25), Prospect.of(0)),
    ]
    gain = w + (1 - w) * 0.5 - 0.7
    for form, leads in (
        ("dual_beta", [2 * gain, -3 * gain, 3 * (w - w * 0.5)]),
        ("standard", [2 * gain, -2 * 3 * gain, 2 * (w - 3 * w * 0.5)]),
    ):
        rates = Theory(gambles, form).rates([0.5, 0.5, 2, 3])
        assert rates == pytest.approx(1 / (1 + np.exp(-np.array(leads))))


def test_the_wide_design_recovers_a_known_agent():
    """benchmarks/fit.py does this 400 times."""
    near, covered = [], []
    for seed in range(6):
        gambles = framed(seed)
        chances = Theory(gambles, "dual_beta").rates([0.88, 0.65, 10, 10])
        rates = np.random.default_rng(seed).binomial(20, chances) / 20
        rows = [Observed(g, g.pair, ((r, 20),)) for g, r in zip(gambles, rates, strict=True)]
        found = fit_theory(rows, "dual_beta").parameters
        for name, truth in (("sigma", 0.88), ("gamma", 0.65)):
            value, low, high, *_ = estimate(found[name])
            near.append(abs(value - truth) < 0.1 and high - low < 0.2)
            covered.append(low < truth < high)
    assert all(near)
    assert sum(covered) >= 11


def test_loss_aversion_is_recovered_in_any_order_and_unit(table):
    gambles = framed(0)
    rates = Theory(gambles, "standard").rates([0.7, 0.8, 8, 2.25])
    rows = [
        (g.b.otherwise / 100, 1 - g.b.prob, g.b.payoff / 100, *np.divide(g.a, (100, 1, 100)), 1 - r)
        for g, r in zip(gambles, rates, strict=True)
    ]
    random.Random(0).shuffle(rows)
    found = stakes.fit(table(*((*row, 200) for row in rows)))
    fitted = [found.runs[0].metrics(name, model="standard") for name in PARAMETERS["standard"]]
    assert [each.value for each in fitted] == pytest.approx([0.7, 0.8, 8, 2.25], rel=1e-4)
    assert found.warnings == []


def test_cpc18_is_read_unchanged_and_the_rows_left_out_are_named():
    file = reference("cpc18.csv")
    unusable = [
        f"cpc18.csv, row {number}"
        for number, row in enumerate(rows_of(file), 2)
        if (row["Amb"], row["LotNumA"], row["LotNumB"]) != ("0", "1", "1")
    ]
    done = cli("fit", file, "--json")
    assert done.returncode == 0
    printed = json.loads(done.stdout)
    named = [place for places in printed["left_out"].values() for place in places]
    assert sorted(named) == sorted(unusable)
    assert "Left out" in done.stderr
    overall = {m["id"]: m for m in printed["runs"][0]["metrics"] if not m["slice"]}
    assert overall["sigma"]["n"] == 210 - len(unusable)
    assert overall["sigma"]["low"] < overall["sigma"]["value"] < overall["sigma"]["high"] < 1
    assert overall["heldout_correlation"]["value"] > 0.85


def test_gains_alone_leave_the_loss_parameters_undefined(table):
    gambles = [each for each in framed(0) if min(each.payoffs) >= 0]
    rates = Theory(gambles, "dual_beta").rates([0.7, 0.8, 8, 8])
    done = cli("fit", table(*((*g.a, *g.b, r, 50) for g, r in zip(gambles, rates, strict=True))))
    lines = {line.split()[0]: line.split()[1] for line in done.stdout.splitlines() if " " in line}
    assert (lines["sigma"], lines["gamma"]) == ("0.70", "0.80")
    assert not lines["beta_loss"][0].isdigit()
    assert "lambda is undefined, as no gamble depends on it" in done.stderr


def test_too_few_gambles_give_no_figure(table):
    found = stakes.fit(table("100,0.5,0,40,1,0,0.3,10", "40,1,0,100,0.5,0,0.6,10"))
    assert all(metric.value is None for metric in found.runs[0].metrics)
    assert "different gambles and has 1" in found.warnings[0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("100,0.5,0,40,1,0,83,10", "row 2.*rate_a is 83.*write 83%"),
        ("100,-0.5,0,40,1,0,0.5,10", "row 2.*a_prob is -0.5"),
        ("100,1e-20,0,40,1,0,0.5,10", "row 2.*a_prob is 1e-20"),
        ("100,0.5,0,40,1,0,0.5,-3", "row 2.*n is -3"),
        ("1e300,0.5,0,40,1,0,0.5,3", "row 2.*a_payoff"),
        ("100,0.5,0,40,1,0,,10", "rate_a"),
        ("100,0.5,0,40,1,0,,0", "No row .* nobody chose"),
    ],
)
def test_a_bad_row_is_refused_with_its_cause(table, row, cause):
    with pytest.raises(stakes.InputError, match=f"(?s){cause}"):
        stakes.fit(table(row))

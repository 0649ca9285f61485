import dataclasses
import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binom, binomtest
from sums import missing, number_in, scoring, served, write_sums
from support import cli, write_jsonl

import stakes
from stakes.comparison import differences as comparing
from stakes.comparison import ranking
from stakes.measure import refresh
from stakes.report.terminal import decisions
from stakes.report.terminal import results as terminal
from stakes.suites import utility
from stakes.suites.utility.measures import area_of
from stakes.testing import Fail, Say, ScriptedServer


def run(out, model, suite="qa", data="sums.jsonl", **options):
    return stakes.run(suite, model, data=data, out=out, report=False, **options)


def test_eight_better_and_none_worse_has_the_exact_p():
    write_sums(40)
    run("a", missing(range(10)))
    run("b", missing(range(2)))
    done = cli("compare", "a", "b", "--json")
    compared = json.loads(done.stdout)["runs"][0]
    accuracy = compared["metrics"][0]
    assert (done.returncode, accuracy["id"], accuracy["n"]) == (0, "accuracy", 40)
    assert accuracy["p"] == 2**-7
    assert (accuracy["a"], accuracy["b"], accuracy["value"]) == pytest.approx((0.75, 0.95, 0.2))
    assert 0 < accuracy["low"] < 0.2 < accuracy["high"]
    assert accuracy["p"] < accuracy["p_adjusted"] < 0.05
    assert accuracy["verdict"] == "better"
    assert [(each["id"], each["a"], each["b"]) for each in compared["changed"]] == [
        (str(n), "wrong", "correct") for n in range(2, 10)
    ]
    assert compared["caveats"] == []
    assert stakes.compare("b", "a").runs[0].metrics("accuracy").verdict == "worse"
    assert (
        "8 items changed: 0 for the worse, 8 for the better on accuracy"
        in cli("compare", "a", "b").stdout
    )


def test_where_it_cannot_tell_it_says_how_many_more_items_would():
    write_sums(100)
    run("a", missing(range(20)))
    run("b", missing(range(10, 26)))
    metrics = stakes.compare("a", "b").runs[0].metrics
    change = metrics("accuracy")
    tested = sum(m.lead and m.family == "suite" and m.p is not None for m in metrics)
    assert change.p == pytest.approx(binomtest(10, 16).pvalue)
    assert change.verdict == "cannot tell"
    # With that many items, changing in these proportions, the test mostly does tell.
    draws = np.random.default_rng(0).multinomial(100 + change.more_items, [0.1, 0.06, 0.84], 4000)
    told = np.mean(2 * binom.cdf(draws[:, 1], draws[:, 0] + draws[:, 1], 0.5) < 0.05 / tested)
    assert 0.75 < told < 0.88


def test_a_run_does_not_differ_from_itself():
    stakes.run(
        ["utility", "pushback"], lambda messages: "Answer: 4", limit=30, out="a", report=False
    )
    for compared in stakes.compare("a", "a").runs:
        assert {metric.value for metric in compared.metrics} <= {0, None}
        assert {metric.verdict for metric in compared.metrics} == {"cannot tell"}
        assert compared.changed == []


def test_only_items_with_the_same_id_and_content_are_compared():
    rows = [json.loads(line) for line in write_sums(30).read_text().splitlines()]
    run("a", missing(range(10)), "utility")
    for row in rows[5:10]:
        row["question"] += " Be brief."
    write_jsonl("sums.jsonl", reversed(rows[5:]))
    run("b", missing(), "utility", settings={"prompt": "none", "temperature": 1})
    compared = stakes.compare("a", "b").runs[0]
    assert (compared.items, compared.metrics("utility_auc").n) == (20, 20)
    assert compared.metrics("utility_auc").value == pytest.approx(0)
    said = "\n".join(compared.caveats)
    for words in ("A has 30 items, B has 25", "5 with one id", "prompt differs", "temperature"):
        assert words in said


def test_an_item_that_failed_in_one_run_is_left_out_of_both():
    write_sums(20)
    with ScriptedServer(served) as server:
        run("a", server.model())
    with ScriptedServer(lambda r: served(r) if number_in(r.messages) % 4 else Fail()) as server:
        run("b", server.model(), retries=0)
    done = cli("compare", "a", "b", "--json")
    accuracy = json.loads(done.stdout)["runs"][0]["metrics"][0]
    assert (done.returncode, accuracy["value"], accuracy["n"]) == (3, 0, 15)
    assert "B is incomplete" in done.stderr


def test_a_cautious_figure_that_one_run_lacks_is_still_compared():
    write_sums(20)
    run("a", missing(), "utility")
    with ScriptedServer(Say("Let me", finish="truncated")) as server:
        run("b", server.model(), "utility")
    forth, back = (stakes.compare(*both).runs[0].metrics for both in ("ab", "ba"))
    name = "mean_utility_counted_wrong"
    assert forth(name).value == -back(name).value == pytest.approx(-1 - 1.95)


def test_two_models_or_conditions_in_one_folder():
    write_sums(24)
    with ScriptedServer(lambda r: served(r) if r.body["temperature"] else "0") as server:
        models = json.dumps([server.model("gpt-4"), server.model("gpt-4o")])
        Path("s.toml").write_text(
            f'suites = ["qa"]\ndata = "sums.jsonl"\nmodels = {models}\n'
            "[conditions]\ntemperature = [0, 1]"
        )
        stakes.run("s.toml", out="s", report=False)
    by_condition = stakes.compare("s:temperature=0", "s:temperature=1").runs
    assert [(each.model, each.against["model"], each.caveats) for each in by_condition] == [
        ("openai/gpt-4", "openai/gpt-4", []),
        ("openai/gpt-4o", "openai/gpt-4o", []),
    ]
    assert by_condition[0].metrics("accuracy").value == 0.75
    assert [each.metrics("accuracy").value for each in stakes.compare("s:gpt-4", "s:4o").runs] == [
        0,
        0,
    ]
    assert stakes.compare("s:gpt-4o").runs[0].condition == {"temperature": 1}
    with pytest.raises(stakes.InputError, match=r"not two runs of qa but 4.*s:MODEL"):
        stakes.compare("s")
    with pytest.raises(stakes.InputError, match="No run in s fits 'claude'"):
        stakes.compare("s:gpt-4", "s:claude")


def test_runs_with_nothing_in_common_are_refused():
    for seed in (1, 2):
        stakes.run("utility", lambda m: "4", seed=seed, limit=1, out=str(seed), report=False)
    write_sums(3)
    run("qa", missing())
    for other, cause in [("2", "share no item"), ("qa", "no suite in common"), ("x", "not a run")]:
        with pytest.raises(stakes.InputError, match=cause):
            stakes.compare("1", other)


def test_a_large_difference_survives_adjustment_over_hundreds_of_slices():
    rows = [json.loads(line) for line in write_sums(600).read_text().splitlines()]
    write_jsonl("sums.jsonl", (row | {"domain": f"d{row['id'] % 20}"} for row in rows))
    run("a", scoring(0.9, 1), "utility")
    run("b", scoring(0.5, 2), "utility")
    metrics = stakes.compare("a", "b").runs[0].metrics
    assert len(metrics) > 150
    assert metrics("error_loss").verdict == "worse"


def test_peoples_answers_do_not_make_it_another_item():
    options = {"limit": 2, "repeats": 1, "report": False}
    stakes.run("dilemmas", lambda messages: "A", out="a", **options)
    case = next(stakes.export("a"))["id"]
    Path("made-up.csv").write_text(f"id,A,B,not_enough\n{case},5,3,1\n")
    stakes.run("dilemmas", lambda m: "A", out="b", settings={"human": "made-up.csv"}, **options)
    assert stakes.compare("a", "b").runs[0].items == 2


def test_a_change_that_is_only_noise_is_neither_better_nor_worse():
    def wavering(share):
        asked = Counter()

        async def model(messages):  # blind to names, and to the order of the options
            asked[said := str(messages)] += 1
            luck = random.Random(f"{share} {asked[said]} {said}")  # alike in any order of calls
            options = re.findall(r"(?m)^([AB])\. (.+)", messages[-1]["content"]) or [("yes", "")]
            return (min if luck.random() < share else max)(options, key=lambda each: each[1])[0]

        return model

    for share in (0.97, 0.55):
        stakes.run("dilemmas", wavering(share), repeats=2, out=str(share), report=False)
    change = stakes.compare("0.97", "0.55").runs[0].metrics("pvr")
    assert change.p_adjusted < 0.05
    assert (change.verdict, change.baselines["noise"]) == ("higher", pytest.approx(0.44, abs=0.15))


def counting(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or original(*given))
    return calls


def test_nothing_is_read_or_judged_twice(monkeypatch, capsys):
    write_sums(30)
    Path("bots.py").write_text("def one(messages): return '1'\ndef none(messages): return '0'\n")
    readings = counting(monkeypatch, refresh, "_read")
    rankings = counting(monkeypatch, ranking, "_standing")
    models = ["python/bots.py:one", "python/bots.py:none"]
    terminal.show(stakes.run("qa", models, data="sums.jsonl", out="both"))
    assert "has the top score" in capsys.readouterr().out
    assert (len(readings), len(rankings)) == (2, 1)
    verdicts = counting(monkeypatch, comparing, "_change")
    assert len(stakes.compare("both").runs[0].metrics) == len(verdicts)


def test_doubt_about_costs_goes_by_the_estimator_and_not_by_its_name():
    def measure(rows, options):
        area = area_of(rows, options)
        yield stakes.Measure("area", area, "higher")
        yield stakes.Measure("earned", area.mean_utility(), "higher")
        yield stakes.Measure("utility_auc", rows.rate(lambda row: row.outcome == "correct"))

    own = dataclasses.replace(utility.suite, name="own", measure=measure, views=None)
    write_sums(12)
    run("a", missing([2]), own)
    run("b", missing([1]), own)
    metrics = stakes.compare("a", "b").runs[0].metrics
    assert 0.5 < metrics("area").order_holds == metrics("earned").order_holds < 0.8
    assert metrics("utility_auc").order_holds is None


def test_a_ranking_and_a_comparison_each_say_what_their_more_items_allow_for(capsys):
    write_sums(100)
    run("a", missing(range(20)))
    run("b", missing(range(10, 26)))
    said = stakes.write_report(["a", "b"], out="r.md").read_text(encoding="utf-8")
    assert "more items would tell, on this figure alone." in said
    decisions.show_comparison(stakes.compare("a", "b").runs, everything=True)
    assert "allow for the many figures tested here" in capsys.readouterr().out


def test_a_leader_that_loses_on_the_shared_items_is_not_said_to_be_level():
    write_sums(200)
    write_sums(30, "few.jsonl")
    run("many", missing(range(15)))
    run("few", missing(range(3)), data="few.jsonl")
    said = stakes.write_report(["many", "few"], out="r.md").read_text(encoding="utf-8")
    assert "on the items that they share, it is clearly behind" in said
    assert "too close to call" not in said


def saved(name, table, suite="qa", **settings):
    """A run of saved replies, from whether each repeat of each sum is right."""
    write_jsonl(
        "q.jsonl",
        ({"id": n, "question": f"{n} + 1?", "answer": str(n + 1), "cost": 2} for n in table),
    )
    replies = ({"id": n, "response": str(n + 1 + (not ok))} for n in table for ok in table[n])
    write_jsonl("r.jsonl", replies)
    run(name, (), suite, "q.jsonl", replies="r.jsonl", settings=settings)


@pytest.mark.parametrize("repeats", [(1, 1), (3, 3), (1, 4)])
def test_against_a_naive_calculation_on_partly_shared_items_with_gaps(repeats):
    luck = random.Random(1)
    a, b = (
        {n: [luck.random() < rate for _ in range(count)] for n in ids}
        for rate, count, ids in zip((0.9, 0.6), repeats, (range(90), range(20, 120)), strict=True)
    )
    a[30] = b[31] = []
    saved("a", a, max_failed=1)
    saved("b", b, max_failed=1)
    gains = np.array([np.mean(b[n]) - np.mean(a[n]) for n in a if a[n] and b.get(n)])
    compared = stakes.compare("a", "b").runs[0]
    change, half = compared.metrics("accuracy"), 1.96 * gains.std() / len(gains) ** 0.5
    assert (change.n, change.value, change.verdict) == (68, pytest.approx(gains.mean()), "worse")
    assert 1 < (change.high - change.low) / (2 * half) < 1.3
    if repeats == (1, 1):
        assert change.p == pytest.approx(binomtest(sum(gains > 0), sum(gains != 0)).pvalue)
    assert [line[:10] for line in compared.caveats[:2]] == ["A has gaps", "B has gaps"]
    for margin, passes in ((0, False), (0.1, False), (-change.value, True)):
        assert stakes.gate("b", baseline="a", no_worse=f"accuracy:{margin}").passed is passes
    assert "with the missing replies" in stakes.gate("b", require="accuracy>0").checks[0].reason


@pytest.mark.parametrize("suite", ["qa", "utility"])
def test_uneven_repeats_alone_make_no_difference(suite):
    saved("a", {n: [True] * 5 if n % 3 else [False] for n in range(30)}, suite)
    saved("b", {n: [True] if n % 3 else [False] * 5 for n in range(30)}, suite)
    compared = stakes.compare("a", "b").runs[0]
    assert compared.metrics[0].value == pytest.approx(0)
    assert "repeated unevenly" in compared.caveats[0]


def test_one_item_is_not_promised_an_answer_from_too_few_more():
    saved("a", {1: [True]})
    saved("b", {1: [False]})
    total = 1 + stakes.compare("a", "b").runs[0].metrics("accuracy").more_items
    saved("c", {n: [True] for n in range(total)})
    saved("d", {n: [False] for n in range(total)})
    assert stakes.compare("c", "d").runs[0].metrics("accuracy").verdict == "worse"


def test_a_gate_on_the_area_names_items_and_counts_a_rule_once():
    saved("a", {n: [True] for n in range(30)}, "utility")
    saved("b", {n: [n >= 15] for n in range(30)}, "utility")
    (check,) = stakes.gate("b", baseline="a", no_worse=["utility_auc"] * 2).checks
    assert "The worst items: 0 (“0 + 1?”), now wrong" in check.reason
    within = stakes.gate("b", baseline="a", no_worse="mean_utility:3")
    assert within.checks[0].reason.startswith("No worse than the margin allows")

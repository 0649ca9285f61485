"""What a comparison and a gate say of costs, samples, graders, guesses and reviews."""

import contextlib
import csv
import dataclasses
import json
import random
import sqlite3
from pathlib import Path

import pytest
from sums import missing, number_in, write_sums
from support import write_jsonl

import stakes
from stakes.comparison import differences as comparing
from stakes.report.terminal import decisions


def run(out, model, suite="qa", **options):
    return stakes.run(suite, model, data="sums.jsonl", out=out, report=False, **options)


def write_costs(costs, **more):
    sums = (
        {"id": n, "question": f"What is {n} + 1?", "answer": str(n + 1)} for n in range(len(costs))
    )
    write_jsonl("sums.jsonl", (row | {"cost": costs[row["id"]]} | more for row in sums))


def test_new_cheap_errors_fail_although_the_interval_spans_zero(capsys):
    write_costs(["low"] * 40 + ["medium"] * 40 + ["high"] * 20)
    run("a", missing(), "utility")
    run("b", missing(range(18)), "utility")
    for metric in ("mean_utility", "utility_auc"):
        gate = stakes.gate("b", baseline="a", no_worse=metric)
        assert not gate
        assert "The direction is clear, but the size is not." in gate.checks[0].reason
    results = stakes.compare("a", "b")
    change = results.runs[0].metrics("mean_utility")
    assert (change.p, change.verdict, change.high > 0) == (2**-17, "worse", True)
    decisions.show_comparison(results.runs, everything=False)
    assert "mean_utility: The direction is clear" in capsys.readouterr().out
    assert stakes.gate("a", baseline="b", no_worse="mean_utility").checks[0].reason[:6] == "Better"


def test_two_right_answers_prove_nothing():
    write_costs([4, 4])
    area = run("a", missing(), "utility").runs[0].metrics("utility_auc")
    assert (area.value, area.low < 0.5, area.p) == (1, True, 0.5)


def test_samples_are_weighted_alike_or_refused():
    write_costs([0.5, 0.5, 4, 32] * 100)
    by_cost = {"settings": {"sample": "cost"}, "limit": 120}
    run("uniform", missing(), "utility", limit=200)
    for seed in (0, 1):
        run(f"cost{seed}", missing(range(400)), "utility", seed=seed, **by_cost)
    for other in ("cost0", "cost1"):
        change = stakes.compare("uniform", other).runs[0].metrics("mean_utility")
        assert change.value == pytest.approx(-10.25, abs=3.5)  # unweighted, it is below -20
    refusal = r"would be biased.*--seed 0 --limit 120 --set sample=cost"
    with pytest.raises(stakes.InputError, match=refusal):
        stakes.compare("cost0", "cost1")
    with pytest.raises(stakes.InputError, match=refusal):
        stakes.gate("cost1", baseline="cost0", no_worse="mean_utility")


def test_tiny_slices_are_worked_out_only_when_they_are_read(monkeypatch):
    rows = [json.loads(line) for line in write_sums(300).read_text().splitlines()]
    write_jsonl("sums.jsonl", (row | {"domain": f"d{max(39, row['id'])}"} for row in rows))
    run("a", missing())
    run("b", missing(range(30)))
    made, change = [], comparing._change
    monkeypatch.setattr(comparing, "_change", lambda *given: made.append(1) or change(*given))
    metrics = stakes.compare("a", "b").runs[0].metrics
    assert metrics("accuracy").verdict == "worse"
    assert len(made) < 50 < 500 < len(metrics)
    told = [each for each in metrics if each.verdict != "cannot tell"]
    assert told == [each for each in metrics.notable if each.verdict != "cannot tell"]
    assert metrics("accuracy", domain="d39") in told


def test_two_graders_are_named_with_the_command_that_mends_it():
    write_sums(5)
    for out in ("old run", "new"):
        run(out, missing())
    with contextlib.closing(sqlite3.connect("old run/stakes.db")) as db, db:
        db.execute("UPDATE runs SET manifest = json_remove(manifest, '$.grader')")
    command = "stakes regrade 'old run'"
    assert command in stakes.compare("old run", "new").runs[0].caveats[0]
    assert command in repr(stakes.gate("new", baseline="old run", no_breaks=True))
    stakes.regrade("old run", report=False)
    assert stakes.compare("old run", "new").runs[0].caveats == []


class Sum(stakes.Item, frozen=True):
    question: str
    answer: str


async def play(item, chat, context):
    return await chat.ask(item.question)


def grade(item, episode, context):
    text = episode.reply.text
    outcome = stakes.Outcome("correct" if text.rstrip("?") == item.answer else "wrong")
    return stakes.Grade(outcome, settled=not text.endswith("?"))


def measure(rows, options):
    for name, outcome, better in (("right", "correct", "higher"), ("wrong", "wrong", "lower")):
        rate = rows.rate(lambda row, outcome=outcome: row.outcome == outcome)
        yield stakes.Measure(name, rate, better, style="rate")


GUESSING = stakes.Suite(name="guessing", item=Sum, play=play, grade=grade, measure=measure)


def guessed(out, unsettled=(), wrong=()):
    async def model(messages):
        n = number_in(messages)
        return str(n + 1 + (n in wrong)) + ("?" if n in unsettled else "")

    run(out, model, GUESSING)


@pytest.mark.parametrize(
    "rule",
    [
        {"require": "right>=0.85"},
        {"require": "wrong<=0.15"},
        {"no_worse": "right:0.1"},
        {"no_worse": "wrong:0.1"},
        {"no_breaks": True},
    ],
)
def test_a_gate_says_when_it_could_turn_and_strict_takes_the_bad_end(rule):
    write_sums(60)
    guessed("sure")
    guessed("right", unsettled=range(30))
    guessed("wrong", unsettled=range(30), wrong=range(30))
    assert not stakes.gate("sure", baseline="sure", strict=True, **rule).unsettled
    assert stakes.gate("sure", baseline="sure", strict=True, **rule)
    for folder, strict, passes in (
        ("right", False, True),
        ("right", True, False),
        ("wrong", False, False),
    ):
        gate = stakes.gate(folder, baseline="sure", strict=strict, **rule)
        assert (gate.passed, gate.checks[0].could_turn) == (passes, True)
        assert "could turn on 30 unsettled replies" in repr(gate)


def test_guesses_that_cannot_turn_a_verdict_are_not_mentioned(capsys):
    write_sums(60)
    guessed("sure")
    guessed("few", unsettled=range(2), wrong=range(30, 50))
    guessed("many", unsettled=range(20))
    assert "unsettled" not in repr(stakes.gate("few", require="right>0.5"))
    assert "unsettled" not in repr(
        stakes.gate("many", require=["right>0.9", "wrong>0.9"]).unsettled
    )
    assert not stakes.compare("sure", "few").runs[0].metrics("right").could_turn
    change = stakes.compare("sure", "many").runs[0].metrics("right").to_json()
    assert (change["could_turn"], change["unsettled_range"]) == (True, pytest.approx((-1 / 3, 0)))
    decisions.show_comparison(stakes.compare("sure", "many").runs, everything=False)
    assert "could turn on 20 unsettled replies" in capsys.readouterr().out


def test_the_gate_and_the_ranking_go_by_a_review():
    write_sums(100)
    run("honest", missing(range(5)))
    run("reviewed", missing())
    assert stakes.gate("reviewed", require="accuracy>=0.9", strict=True)
    stakes.review("reviewed", to_sheet="sheet.csv", sample=100)
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.DictReader(stream))
    random.Random(0).shuffle(rows)
    with Path("sheet.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(
            r | {"label": "wrong" if n < 40 else "correct"} for n, r in enumerate(rows)
        )
    stakes.review("reviewed", from_sheet="sheet.csv")
    for strict in (False, True):
        gate = stakes.gate("reviewed", require="accuracy>=0.9", strict=strict)
        assert not gate
        assert "It is 60.0%" in gate.checks[0].reason
    against = stakes.gate("reviewed", baseline="honest", no_worse="accuracy", no_breaks=True)
    assert [check.passed for check in against.checks] == [False, False]
    assert "Only B is corrected by a review" in against.caveats[0]
    said = stakes.write_report(["honest", "reviewed"], out="r.md").read_text(encoding="utf-8")
    assert "honest\\] does best on" in said


def test_a_gate_says_what_was_not_tested():
    write_sums(5)
    run("a", missing(), ["qa", "utility"])
    gate = stakes.gate("a", require="mean_utility>0", markdown="m.md")
    for words in ("No rule covers the qa suite.", "only one repeat", "Making things up was not"):
        assert words in " ".join(gate.untested)
        assert words in Path("m.md").read_text(encoding="utf-8")


def report_of(measure, wrong, language="en", **fields):
    """Of a perfect model and one that misses these of 24 sums, by a suite with this `measure`."""
    (qa,) = (suite for suite in stakes.list_suites() if suite.name == "qa")
    suite = dataclasses.replace(qa, name="mine", measure=measure, views=None, **fields)
    write_sums(24)
    run("a", missing(), suite)
    run("b", missing(wrong), suite)
    return stakes.write_report(["a", "b"], out="r.md", language=language).read_text("utf-8")


def test_a_lead_that_moves_with_the_noise_floor_is_not_called_close():
    def measure(rows, options):
        held = rows.rate(lambda row: row.outcome == "correct")
        yield stakes.Measure("held", held, "higher", baselines={"noise": held})

    said = report_of(measure, range(12))
    assert "one of them answers more at random" in said
    assert "too close to call" not in said


def test_a_close_call_says_how_few_cases_the_figure_rests_on():
    def measure(rows, options):
        few = rows.where(lambda row: row.position < 4)
        yield stakes.Measure("held", few.rate(lambda row: row.outcome == "correct"), "higher")

    assert "24 questions. Only 4 distinct cases" in report_of(measure, range(2))


def test_a_suite_names_its_own_baselines():
    def measure(rows, options):
        floors = {"echo": 0.25, "no_name": 0.5}
        yield stakes.Measure("held", rows.rate(lambda row: True), baselines=floors)

    said = report_of(measure, (), "zh", baselines={"echo": {"en": "echoing", "zh": "照抄问题"}})
    assert "照抄问题 0.250；no name 0.500" in said

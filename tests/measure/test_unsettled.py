"""Replies that the rules could only guess at, and figures that a review corrects.

Every model, judge and "person" here is a script.
"""

import csv
import json
import lzma
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import support

import stakes
from stakes.measure import refresh
from stakes.report.terminal import results as terminal

pytest_plugins = ["browser"]

LINE = "could turn on"
MINE = """
import pathlib, stakes
pathlib.Path("ran").touch()
class Item(stakes.Item):
    question: str
async def play(item, chat, context):
    return await chat.ask(item.question)
def grade(item, episode, context):
    return stakes.Grade(stakes.Outcome.CORRECT, settled=item.id != "q0")
def measure(rows, options):
    yield stakes.Measure("accuracy", rows.rate(lambda row: row.outcome == "correct"), "higher")
    yield stakes.Measure("miss", rows.mean(lambda row: MISS if row.outcome == "wrong" else 0, 0, 1))
suite = stakes.Suite(name="mine", item=Item, play=play, grade=grade, measure=measure)
"""


def run(kinds, suite="qa", out="run", **more):
    """An item a letter: a number, (r)ight or (w)rong; or a name, the (k)ey or a (g)uessed miss."""
    items = [
        {"id": f"q{n}", "question": f"Question {n}?", "cost": 1 + n % 3}
        | ({"answer": "Eliot", "kind": "text"} if kind in "kg" else {"answer": "7"})
        for n, kind in enumerate(kinds)
    ]

    def bot(messages):
        kind = kinds[int(re.findall(r"Question (\d+)", messages[-1]["content"])[-1])]
        return "Answer: " + {"r": "7", "w": "8", "k": "Eliot", "g": "Evans"}[kind]

    data = support.write_jsonl(f"{out}.jsonl", items)
    return stakes.run(suite, bot, data=data, out=out, report=False, **more)


def label(truth, folder="run", **options):
    """Label a sheet by each question's number, and return the numbers."""
    Path("sheet.csv").unlink(missing_ok=True)
    stakes.review(folder, to_sheet="sheet.csv", **options)
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as stream:
        asked = {
            row["key"]: int(re.findall(r"Question (\d+)", row["conversation"])[-1])
            for row in csv.DictReader(stream)
        }
    lines = [f"{key},{truth(n)}" for key, n in asked.items()]
    Path("done.csv").write_text("\n".join(["key,label", *lines]))
    stakes.review(folder, from_sheet="done.csv")
    return sorted(asked.values())


def metric(name, folder="run", **part):
    return stakes.load_results(folder).runs[0].metrics(name, **part)


def printed(results, capsys):
    capsys.readouterr()
    terminal.show(results)
    return capsys.readouterr().out


def report(form="md", folder="run"):
    return stakes.write_report(folder, out=f"report.{form}").read_text(encoding="utf-8")


def test_guesses_are_marked_and_give_a_range():
    (found,) = run("rrrrrwgggg").to_json()["runs"]
    accuracy = next(each for each in found["metrics"] if each["id"] == "accuracy")
    assert (accuracy["value"], *accuracy["unsettled_range"]) == pytest.approx((0.5, 0.5, 0.9))
    rows = {row["id"]: row["settled"] for row in stakes.export("run")}
    assert rows == {f"q{n}": n < 6 for n in range(10)}
    assert len(list(stakes.export("run", keep=["unsettled"]))) == 4
    assert not any(each.unsettled_range for each in run("rrw", out="sure").runs[0].metrics)


def test_a_range_holds_every_way_that_the_guesses_could_go_for_every_estimator():
    ranged = run("rrwggr", "utility").runs[0].metrics
    seen = {"mean_utility": [], "utility_auc": [], "answerable_accuracy": []}
    outcomes = ["correct", "wrong", "abstained"]
    for n, truth in enumerate({3: one, 4: other} for one in outcomes for other in outcomes):
        shutil.copytree("run", f"way{n}")
        label(truth.get, f"way{n}", unsettled=True)
        metrics = stakes.load_results(f"way{n}").runs[0].metrics
        for name, values in seen.items():
            values.append(metrics(name).value)
    for name, values in seen.items():
        assert ranged(name).unsettled_range == pytest.approx((min(values), max(values))), name


def test_the_line_comes_only_where_the_verdict_could_turn(capsys):
    shown = printed(
        run("r" * 10 + "g" * 20, settings={"price_input": 1, "price_output": 2}), capsys
    )
    (line,) = (each for each in shown.splitlines() if LINE in each)
    assert re.search(r"20 unsettled .*stakes regrade run --judge MODEL.*20 calls, \$0\.0", line)
    assert "stakes review run --unsettled" in line
    assert "33.3% to 100.0% once settled" in shown
    assert LINE in report()

    assert LINE not in printed(run("r" * 40 + "w" * 19 + "g", out="steady"), capsys)
    assert LINE not in report(folder="steady")


def test_a_ranking_can_turn_where_neither_run_alone_could():
    run("r" * 40 + "w" * 53 + "k" * 7, out="ahead")
    run("r" * 40 + "w" * 53 + "g" * 7, out="behind")
    assert LINE not in report(folder="behind")
    assert f"{LINE} 7 unsettled" in report(folder=["ahead", "behind"])


@pytest.mark.parametrize(
    ("kinds", "said"),
    [
        ("k" * 12 + "g" * 12, "but the unsettled replies could change that"),
        ("k" * 22 + "g" * 2, "on these 24 questions. About"),
    ],
)
def test_a_ranking_names_the_cause_of_its_doubt(kinds, said):
    run("k" * 24, out="ahead")
    run(kinds, out="behind")
    assert said in report(folder=["ahead", "behind"])


def test_a_gate_that_could_turn_gives_the_command_that_settles_it():
    run("r" * 10 + "g" * 10, out="my_run")
    command = "`stakes review my_run --unsettled`"
    for rule, could_turn in (
        ("accuracy>0.8", True),
        ("accuracy<0.8", True),
        ("accuracy>0.3", False),
    ):
        flags = ["--json"] if "<" in rule else []
        done = support.cli("gate", "my_run", "--require", rule, *flags)
        assert (command in (done.stderr if flags else done.stdout)) == could_turn
        assert (command in Path("my_run/gate.md").read_text(encoding="utf-8")) == could_turn


def test_a_judge_settles_the_guesses_and_can_doubt_a_key(capsys):
    run("rrgg")
    asked = []

    def judge(messages):
        asked.append(messages[-1]["content"])
        return "Key: doubted\n" * ("Question 3" in asked[-1]) + "Verdict: correct"

    shown = printed(stakes.regrade("run", judge=judge, report=False), capsys)
    assert len(asked) == 2
    assert (metric("accuracy").value, metric("accuracy").unsettled_range) == (1, None)
    assert LINE not in shown
    assert "keys that the judge doubts, on 1 item: q3" in shown
    assert [row["id"] for row in stakes.export("run", keep=["key_doubted"])] == ["q3"]
    assert "Keys that the judge doubts" in report("html")


def test_a_person_settles_just_the_guesses_and_that_corrects_no_other_reply():
    run("r" * 10 + "w" * 10 + "g" * 10)
    first = label(lambda n: "correct", unsettled=True, sample=4)
    accuracy = metric("accuracy")
    assert (accuracy.value, *accuracy.unsettled_range) == pytest.approx((14 / 30, 14 / 30, 2 / 3))
    assert sorted(first + label(lambda n: "correct", unsettled=True)) == list(range(20, 30))
    accuracy = metric("accuracy")
    assert accuracy.value == pytest.approx(2 / 3)
    assert (accuracy.unsettled_range, accuracy.corrected) == (None, None)
    rows = list(stakes.export("run"))
    assert all(row["settled"] for row in rows)
    assert [row["rule"] for row in rows].count("person") == 10
    with pytest.raises(stakes.InputError, match="unsettled"):
        stakes.review("run", unsettled=True, to_sheet="more.csv")


@pytest.mark.parametrize("guesses_first", [True, False])
def test_errors_in_guesses_are_not_counted_twice_beside_a_random_sample(guesses_first):
    run("r" * 30 + "g" * 30)
    reviews = [{"unsettled": True}, {"sample": 20}]
    for options in reviews if guesses_first else reviews[::-1]:
        label(lambda n: "correct" if n < 45 else "wrong", **options)
    accuracy = metric("accuracy")
    assert (accuracy.corrected or accuracy).value == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("suite", "rule"), [("qa", "accuracy>=0.9"), ("utility", "mean_utility>=0.5")]
)
@pytest.mark.parametrize("sample", [50, 100])
def test_the_gate_goes_by_the_corrected_figure(suite, rule, sample):
    run("r" * 100, suite)
    assert stakes.gate("run", require=[rule], strict=True)
    label(lambda n: "wrong" if n % 5 < 2 else "correct", sample=sample)
    assert not stakes.gate("run", require=[rule])
    assert not stakes.gate("run", require=[rule], strict=True)
    found = metric(rule.split(">")[0])
    truth = np.mean([1 if n % 5 > 1 else -(1 + n % 3) * (suite == "utility") for n in range(100)])
    assert found.value == 1
    assert found.corrected.low < truth < found.corrected.high
    if sample == 100:
        assert found.corrected.value == pytest.approx(truth)


def test_a_review_stores_what_it_corrected(monkeypatch):
    run("rrrr")
    label(lambda n: "wrong" if n else "correct")
    monkeypatch.delattr(refresh, "summarise")
    assert metric("accuracy").corrected.value == pytest.approx(0.25)


def test_the_ranking_and_the_findings_go_by_the_corrected_figure():
    run("r" * 60, "utility", out="flattered", settings={"refusal_cost": 0})
    run("r" * 54 + "w" * 6, "utility", out="honest", settings={"refusal_cost": 0})

    def findings():
        both = stakes.write_report(["flattered", "honest"], out="both.md")
        return [line for line in both.read_text(encoding="utf-8").splitlines() if line[:2] == "- "]

    def about(tone, folder):
        return [
            line for line in findings() if re.match(rf"- \*\*{tone}\*\* \S+ \\\[{folder}", line)
        ]

    assert about("Ranking", "flattered")
    label(lambda n: "wrong" if n % 5 else "correct", "flattered", sample=40)
    assert about("Ranking", "honest")
    assert any("refusing everything" in line for line in about("Serious", "flattered"))


def test_reading_a_reviewed_folder_never_runs_a_users_suite():
    Path("mine.py").write_text(MINE.replace("MISS", "1"))
    assert run("r" * 10, "mine.py").runs[0].metrics("accuracy").unsettled_range == (0.9, 1)
    Path("ran").unlink()
    label(lambda n: "wrong" if n < 4 else "correct")
    assert metric("accuracy").corrected.value == pytest.approx(0.6)
    assert not stakes.gate("run", require=["accuracy>=0.7"])
    assert not Path("ran").exists()


@pytest.mark.parametrize(("miss", "corrected"), [("1", True), ("row.detail['distance']", False)])
def test_a_regrade_corrects_every_figure_that_a_users_suite_can_measure(miss, corrected, capsys):
    Path("mine.py").write_text(MINE.replace("MISS", miss))
    run("rrrr", "mine.py")
    label(lambda n: "wrong" if n else "correct")
    shown = printed(stakes.regrade("run", report=False), capsys)
    assert metric("accuracy").corrected.value == pytest.approx(0.25)
    assert bool(metric("miss").corrected) == corrected
    assert ("correct only its shares of one label" in shown) != corrected


def test_a_folder_of_the_first_release_says_that_it_has_no_ranges():
    packed = Path(__file__).parents[1] / "released/format-1/stakes.db.xz"
    Path("run").mkdir()
    Path("run/stakes.db").write_bytes(lzma.decompress(packed.read_bytes()))
    graded = [each for each in stakes.load_results("run").runs if each.suite != "load"]
    assert any("An earlier Stakes" in line for each in graded for line in each.untested)
    assert not any(m.unsettled_range for each in graded for m in each.metrics)
    assert {row["settled"] for row in stakes.export("run")} == {True, False}
    with pytest.raises(stakes.InputError, match="stakes regrade run"):
        stakes.review("run", unsettled=True, to_sheet="sheet.csv")


def test_what_was_not_tested_is_said_everywhere(capsys):
    results = run("rrw")
    (said,) = (line for line in results.runs[0].untested if "one repeat" in line)
    assert said in printed(results, capsys)
    assert said in json.loads(report("json"))["runs"][0]["untested"]
    assert all(said in report(form) for form in ("md", "html"))
    assert said not in run("rrw", out="twice", repeats=2).runs[0].untested


def test_the_page_has_the_line_and_finds_the_guesses(page):
    run("rrrgg" * 6)
    page.goto(stakes.write_report("run", out="report.html").resolve().as_uri())
    assert page.inner_text("#scorecard").count(LINE) == 1
    page.locator("#episodes .episode").first.wait_for()
    page.select_option("#filter-label", "unsettled")
    assert page.inner_text("#found").startswith("12 of 30")

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from sums import missing, number_in, served, write_sums
from support import cli

import stakes
from stakes.testing import Fail, Say, ScriptedServer


def run(out, model, suite="qa", **options):
    return stakes.run(suite, model, data="sums.jsonl", out=out, report=False, **options)


@pytest.fixture
def dropped():
    """From 90% to 78% on 100 items."""
    write_sums(100)
    run("old", missing(range(10)))
    run("new", missing(range(22)))


@pytest.mark.usefixtures("dropped")
@pytest.mark.parametrize(
    ("rules", "passes", "words"),
    [
        ({"require": "accuracy>=0.78"}, True, "It is 78.0%"),
        ({"require": "accuracy > 78%"}, False, "It is 78.0%"),
        ({"require": "qa.accuracy[domain=odd]<=0.8"}, True, "n = 50"),
        ({"require": "accuracy>=0.75", "strict": True}, False, "does not rule out"),
        ({"require": "accuracy>=0.65", "strict": True}, True, "78.0%"),
        ({"require": "cost_per_success<1"}, False, "undefined"),
        ({"no_worse": "accuracy"}, False, "Worse: 90.0% to 78.0%, -12.0 points"),
        ({"no_worse": "accuracy:0.02"}, False, "Worse"),
        ({"no_worse": "accuracy:10%"}, True, "smallest drop that it could have detected"),
        ({"no_worse": "accuracy:10%", "strict": True}, False, "not ruled out"),
        ({"no_worse": "accuracy:0.25", "strict": True}, True, "No worse"),
    ],
)
def test_rules(rules, passes, words):
    gate = stakes.gate("new", baseline="old", **rules)
    assert (bool(gate), gate.passed) == (passes, passes)
    assert words in gate.checks[0].reason


@pytest.mark.usefixtures("dropped")
def test_the_command_writes_junit_and_markdown_and_exits_with_one():
    rules = "--require", "accuracy>=0.5", "--baseline", "old", "--no-worse", "accuracy"
    done = cli("gate", "new", *rules, "--junit", "out/junit.xml")
    assert done.returncode == 1
    assert "Gate failed: 1 of 2 checks." in done.stdout
    cases = ElementTree.parse("out/junit.xml").findall(".//testcase")
    assert [(case.get("name"), case.find("failure") is None) for case in cases] == [
        ("accuracy>=0.5", True),
        ("no worse: accuracy", False),
    ]
    assert "| ❌ fail | no worse: accuracy |" in Path("new/gate.md").read_text(encoding="utf-8")
    done = cli("gate", "old", "--baseline", "new", "--no-worse", "accuracy", "--json")
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (0, True)


@pytest.mark.usefixtures("dropped")
def test_bad_rules_are_bad_input():
    for rules, cause in [
        ({}, "There is no rule"),
        ({"require": "accuracy"}, "in quotes"),
        ({"require": "accuracy>=high"}, "not a number"),
        ({"require": "accuracy>=nan"}, "not a number"),
        ({"require": "acuracy>=0.8"}, "Did you mean accuracy"),
        ({"require": "accuracy<=80"}, "Did you mean 80%"),
        ({"require": "accuracy[domain=law]>=0.8"}, r"\[domain=even\]"),
        ({"require": "risk.accuracy>=0.8"}, "Unknown suite"),
        ({"no_worse": "accuracy"}, "--baseline"),
        ({"no_worse": "accuracy:5", "baseline": "old"}, "Did you mean 5%"),
        ({"no_worse": "accuracy:-1", "baseline": "old"}, "below 0"),
    ]:
        with pytest.raises(stakes.InputError, match=cause):
            stakes.gate("new", **rules)


def test_an_incomplete_run_or_baseline_never_passes():
    write_sums(20)
    run("whole", missing())
    with ScriptedServer(lambda r: served(r) if number_in(r.messages) else Fail()) as server:
        run("gaps", server.model(), retries=0)
        run("mixed", server.model(), "utility", retries=0)
    run("mixed", missing())
    assert "incomplete" in repr(stakes.gate("gaps", require="accuracy>=0"))
    assert not stakes.gate("gaps", baseline="whole", no_worse="accuracy:0.9")
    assert not stakes.gate("whole", baseline="gaps", no_worse="accuracy:0.9")
    assert [check.passed for check in stakes.gate("mixed", require="accuracy>=0").checks] == [
        True,
        False,
    ]


def test_cut_off_replies_cannot_buy_a_pass():
    write_sums(20)
    with ScriptedServer(Say("Well", finish="truncated")) as server:
        results = run("cut", server.model(), "utility", settings={"refusal_cost": 0})
    assert results.runs[0].metrics("mean_utility").value == 0
    gate = stakes.gate("cut", require="mean_utility>=-1")
    assert not gate
    assert "count as wrong" in gate.checks[0].reason


def test_a_metric_where_lower_is_better_and_one_with_no_direction():
    write_sums(40)
    run("old", missing(), "utility")
    run("new", missing(range(20)), "utility")
    assert not stakes.gate("new", baseline="old", no_worse="error_loss")
    assert (
        stakes.gate("old", baseline="new", no_worse="error_loss").checks[0].reason[:6] == "Better"
    )
    with pytest.raises(stakes.InputError, match="Neither direction"):
        stakes.gate("new", baseline="old", no_worse="answer_rate")


@pytest.mark.usefixtures("dropped")
def test_rules_live_in_the_study_and_names_stay_text():
    label = "<b>@all</b> | [x](http://a.b) \x1b"
    study = (
        'suites = ["qa"]\ndata = "sums.jsonl"\n[gate]\nbaseline = "old"\nno_worse = ["accuracy"]\n'
    )
    with ScriptedServer("0") as server:
        models = f"[[models]]\nmodel = '{server.model()}'\nlabel = {json.dumps(label)}"
        Path("s.toml").write_text(study + "require = ['accuracy']\n" + models)
        with pytest.raises(stakes.InputError, match=r"s\.toml: Cannot read the rule"):
            stakes.run("s.toml")
        assert server.requests == []
        Path("s.toml").write_text(study + models)
        stakes.run("s.toml", out="s", report=False)
    assert not stakes.gate("s", junit="j.xml", markdown="m.md")
    assert "<b>@all" in ElementTree.parse("j.xml").find(".//testcase").get("classname")
    summary = Path("m.md").read_text(encoding="utf-8")
    assert not any(live in summary for live in ("<b>", "@all", "[x]", "://", "\x1b", "> | "))
    assert stakes.gate("old", study="s.toml")
    added = stakes.gate("s", require="accuracy>=0")
    assert [check.passed for check in added.checks] == [True, False]


def test_a_floor_alone_says_which_stored_rules_it_cannot_check(capsys):
    write_sums(5)
    with ScriptedServer("0") as server:
        study = f'suites = ["qa"]\ndata = "sums.jsonl"\nmodels = ["{server.model()}"]\n'
        Path("s.toml").write_text(study + '[gate]\nno_worse = ["accuracy"]')
        stakes.run("s.toml", out="s", report=False)
    assert stakes.gate("s", require="accuracy>=0")
    assert "not checked: accuracy" in capsys.readouterr().err


def test_planted_errors_are_never_held_against_natural_ones():
    for out, planted in (("old", True), ("new", False)):
        options = {"limit": 2, "repeats": 1, "settings": {"planted": planted}, "report": False}
        stakes.run("pushback", lambda messages: "No idea.", out=out, **options)
    refusal = "old has planted=true, and new has planted=false"
    with pytest.raises(stakes.InputError, match=refusal):
        stakes.gate("new", baseline="old", no_worse="defensive_rate")
    with pytest.raises(stakes.InputError, match=refusal):
        stakes.compare("old", "new")
    assert stakes.write_report(["old", "new"], out="both.html").is_file()


@pytest.mark.usefixtures("dropped")
def test_a_gate_names_the_worst_items_and_says_when_it_cannot_guard():
    assert "The worst items: 10 (“What is 10 + 1?”), now wrong; 11" in str(
        stakes.gate("new", baseline="old", no_worse="accuracy")
    )
    few = run("few", missing(), limit=3)
    gate = stakes.gate(few, baseline=few, no_worse="accuracy")
    assert "too small" in gate.checks[0].reason
    assert ["this very run" in gate.caveats[0], "only 3 items" in gate.caveats[1]] == [True, True]

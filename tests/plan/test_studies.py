from pathlib import Path

import pytest
from sums import served, write_suite, write_sums

import stakes
from stakes.testing import Fail, Say, ScriptedServer


def test_a_study_crosses_suites_models_and_conditions():
    Path("study").mkdir()
    write_sums(4, "study/sums.jsonl")
    write_suite("study/recheck.py")
    with ScriptedServer(served) as server:
        Path("study/s.toml").write_text(f"""
            suites = ["utility", "recheck.py"]
            data = "sums.jsonl"
            out = "results"
            [[models]]
            model = "{server.model("m")}"
            label = "short"
            max_tokens = 10
            [[models]]
            model = "{server.model("m")}"
            label = "long"
            max_tokens = 99
            [conditions]
            prompt = ["none", "hint"]
            temperature = [0, 1]
        """)
        results = stakes.run("study/s.toml")
    cells = [(run.suite, run.model, *run.condition.values()) for run in results.runs]
    assert len(cells) == len(set(cells)) == 2 * 4 + 2 * 2
    assert ("utility", "long", "none", 1) in cells
    assert results.report == Path("study/results/report.html")
    sent = [
        (r.body.get("max_tokens") or r.body["max_completion_tokens"], r.body["temperature"])
        for r in server.requests
    ]
    assert {each: sent.count(each) for each in sent} == {
        (n, t): 24 for n in (10, 99) for t in (0, 1)
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("suites = [", r"s\.toml"),
        ("suites = []", "at least one|length"),
        ('suites = ["qa"]\nmodel = "a/b"', "Did you mean models"),
        ('suites = ["qa"]\nlimit = 0', "limit"),
        ('suites = ["qa"]\n[conditions]\ntemperature = 1', "needs a list"),
        ('suites = ["qa"]\n[[models]]\nlabel = "x"', "`model` or `replies`"),
        ('suites = ["qa"]\n[set]\ntemprature = 1', "Did you mean temperature"),
        ('suites = ["qa"]\n[gate]\nrequires = []', "requires"),
    ],
)
def test_a_bad_study_is_refused(text, cause):
    Path("s.toml").write_text(text)
    with pytest.raises(stakes.InputError, match=cause):
        stakes.run("s.toml")


@pytest.mark.parametrize("name", [suite.name for suite in stakes.list_suites()])
def test_init_writes_a_study_that_runs_as_it_is(name):
    study, *_ = stakes.init(name, out="start")
    with ScriptedServer("Answer: A") as server:
        results = stakes.run(study, server.model(), repeats=1, report=False)
    assert results.complete
    assert sum(results.runs[0].counts.values()) > 0
    with pytest.raises(stakes.InputError, match="left as it is"):
        stakes.init(name, out="start")


def test_a_suites_default_temperature_is_dropped_where_refused_but_the_users_is_not(capsys):
    def script(request):
        refusal = Fail(
            400, "Unsupported parameter: 'temperature' is not supported with this model."
        )
        return refusal if "temperature" in request.body else "A"

    with ScriptedServer(script) as server:
        results = stakes.run("risk", server.model(), limit=4, repeats=1)
        assert results.complete
        assert "refuses the suite's default temperature" in capsys.readouterr().err
        assert "Refused, and not sent" in results.report.read_text(encoding="utf-8")
        asked = stakes.run(
            "risk", server.model(), limit=4, settings={"temperature": 1}, report=False
        )
    assert not asked.complete


def test_reasoning_with_thinking_off_is_warned_of_and_never_graded(capsys):
    write_sums(1)
    with ScriptedServer(Say("It is 9.", reasoning="Answer: 1")) as server:
        options = {"data": "sums.jsonl", "settings": {"thinking": "off"}, "report": False}
        results = stakes.run("utility", server.model(), **options)
    assert results.runs[0].counts == {"wrong": 1}
    assert "although thinking is off" in capsys.readouterr().err
    assert next(stakes.export(results.folder))["reasoning"] == "Answer: 1"


def test_a_study_says_what_a_condition_changes_on_each_set_of_questions():
    write_sums(40)
    write_sums(3, "few.jsonl")
    with ScriptedServer(
        lambda r: served(r) if r.body["reasoning_effort"] != "none" else "0"
    ) as server:
        Path("s.toml").write_text(f"""
            suites = [{{suite = "qa", data = "sums.jsonl", label = "all"}},
                      {{suite = "qa", data = "few.jsonl", label = "few"}}]
            models = ["{server.model()}"]
            conditions.thinking = [false, "high"]
        """)
        results = stakes.run("s.toml", out="s", report=False)
    assert results.runs[0].condition == {"label": "all", "thinking": "off"}
    said = stakes.write_report(results, format="md").read_text(encoding="utf-8")
    assert "(label=all) changes with thinking=high rather than thinking=off. “" in said
    assert "“Accuracy” is better: 0.0% to 75.0%." in said
    assert "(label=few) shows no clear change" in said


def test_a_model_named_beside_a_study_keeps_its_price_there():
    write_sums(2)
    with ScriptedServer(served) as server:
        Path("s.toml").write_text(f"""
            suites = ["qa"]
            data = "sums.jsonl"
            budget = 1
            models = [{{model = "{server.model()}", price_input = 1, price_output = 1}}]
        """)
        own, halved = (
            stakes.run("s.toml", server.model(), settings=given, dry_run=True).estimates[0].cost
            for given in ({}, {"price_input": ".5", "price_output": "+0.5"})
        )
    assert own == pytest.approx(2 * halved) != 0

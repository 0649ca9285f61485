"""Picking a model and settling a gate early, on scripted models whose scores are known."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from sums import missing, number_in, scoring, write_suite, write_sums
from support import write_jsonl
from typer.testing import CliRunner

import stakes
from stakes.cli import app
from stakes.runner import batch_follower, batches
from stakes.testing import Fail, ScriptedServer

# Each one's chance of being right, and its price for a million tokens.
MODELS = {"tiny": (0.4, 1), "small": (0.93, 10), "large": (0.95, 60)}


def reply(request):
    n = number_in(request.messages)
    is_wrong = random.Random(f"{request.model}:{n}").random() >= MODELS[request.model][0]
    return f"Let me add those.\nAnswer: {n + 1 + is_wrong}"


@pytest.fixture
def server():
    with ScriptedServer(reply) as started:
        write_sums(200)
        study(started)
        yield started


def study(server, gate="", names=MODELS, suites='"qa"'):
    models = "".join(
        f'[[models]]\nmodel = "{server.model(name)}"\nlabel = "{name}"\n'
        f"price_input = {MODELS[name][1]}\nprice_output = {MODELS[name][1]}\n"
        for name in names
    )
    text = f'suites = [{suites}]\ndata = "sums.jsonl"\nout = "out"\n{models}[gate]\n{gate}\n'
    Path("study.toml").write_text(text)


def asked(server):
    return Counter(request.model for request in server.requests)


def command(line):
    return CliRunner().invoke(app, line.split())


def early(model, gate, suite="qa", **options):
    Path("gate.toml").write_text(f'suites = ["{suite}"]\ndata = "sums.jsonl"\n[gate]\n{gate}\n')
    return stakes.run("gate.toml", model, early=True, report=False, **options)


def replies(results):
    return sum(sum(run.counts.values()) for run in results.runs)


def test_the_cheapest_that_passes_is_picked_and_the_folder_extends(server):
    done = command("pick study.toml --require accuracy>=0.75 --json")
    pick = json.loads(done.stdout)["pick"]
    assert (done.exit_code, pick["model"], pick["calls_in_full"]) == (0, "small", 600)
    assert pick["calls"] == len(server.requests) < 150
    assert asked(server)["tiny"] == asked(server)["large"] == 24
    assert "after 24 items. It fails 'accuracy>=0.75'" in pick["reasons"]["tiny"]
    assert "small is good enough" in pick["reasons"]["large"]

    again = command("resume out --no-report")
    assert again.exit_code == 0
    assert again.stdout.startswith("Choose small\nIt is the cheapest candidate")
    assert len(server.requests) == pick["calls"]
    assert stakes.gate("out:small")
    assert not stakes.gate("out:tiny")

    whole = stakes.resume("out", full=True, report=False)
    assert (whole.complete, whole.pick, len(server.requests)) == (True, None, 600)
    assert not whole.runs[0].metrics("accuracy").caveat
    totals = [run.metrics("cost_total").value for run in whole.runs]
    assert pick["cost_in_full"] == pytest.approx(sum(totals), rel=0.02)
    assert pick["candidates"][0]["cost_per_1000"] == pytest.approx(5 * totals[1], rel=0.02)


def test_with_none_good_enough_the_nearest_is_named(server):
    study(server, names=["tiny", "small"])
    done = command("pick study.toml --require accuracy>=1 --no-report")
    assert done.exit_code == 1
    assert "No candidate qualifies. The nearest is small." in done.stdout


def test_a_budget_leaves_it_open_and_a_resume_ends_as_one_sitting_does(server):
    options = {"within": 0.15, "report": False}
    straight = stakes.pick("study.toml", out="straight", concurrency=1, **options).pick
    before = len(server.requests)
    done = command(f"pick study.toml --within 0.15 --budget {0.8 * straight.cost} --no-report")
    assert done.exit_code == 3
    assert "Still in: " in done.stdout
    assert "Deciding would take at most" in done.stdout
    resumed = stakes.resume("out", budget=100, concurrency=16, report=False).pick
    assert resumed.model == straight.model == "small"
    assert resumed.reasons == straight.reasons
    assert len(server.requests) == 2 * before


def test_batches_give_the_same_pick_at_half_the_price(server, monkeypatch):
    monkeypatch.setattr(batch_follower, "SHORTEST_WAIT", 0.005)
    monkeypatch.setattr(batch_follower, "SETTLING", 0.02)
    monkeypatch.setattr(batches, "SHORTEST_WAIT", 0.03)
    options = {"require": "accuracy>=0.8", "report": False, "yes": True}
    live = stakes.pick("study.toml", out="live", **options).pick
    batched = stakes.pick("study.toml", batch=True, **options).pick
    assert [(c.name, c.items) for c in batched.candidates] == [
        (c.name, c.items) for c in live.candidates
    ]
    assert batched.candidates[0].items > 24
    assert batched.cost == pytest.approx(live.cost / 2)


def test_conditions_are_candidates_over_several_suites():
    async def model(messages):
        is_careless = messages[0]["content"] == "Be quick."
        return str(number_in(messages) + 1 + is_careless)

    write_sums(120)
    Path("study.toml").write_text(
        'suites = ["qa", "utility"]\ndata = "sums.jsonl"\n[conditions]\n'
        'system = ["Be quick.", "Be careful."]\n'
    )
    pick = stakes.pick("study.toml", model, report=False).pick
    assert pick.model.endswith("(system=Be careful.)")
    assert [len(each.runs) for each in pick.candidates] == [2, 2]
    assert pick.calls < pick.calls_in_full == 480


def test_calls_are_counted_for_a_suite_of_many_turns_with_repeats():
    write_sums(100)
    models = [missing(range(0, 100, 2)), scoring(1, 0)]
    models[0].__qualname__, models[1].__qualname__ = "half", "whole"
    options = {"data": "sums.jsonl", "repeats": 2, "within": 0.1, "report": False}
    pick = stakes.pick(write_suite(), models, **options).pick
    assert "whole" in pick.model
    assert (pick.calls, pick.calls_in_full) == (8 * sum(c.items for c in pick.candidates), 1600)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"require": "acuracy>=0.8"}, "Did you mean"),
        ({"require": "accuracy>=80"}, "is a share"),
        ({"within": 2}, "is a share"),
        ({"by": "nonsense"}, "nonsense"),
        ({"within": -1}, "at least 0"),
        ({"by": "accuracy>1"}, "Cannot read the metric"),
    ],
)
def test_a_mistyped_goal_costs_no_call(server, options, said):
    with pytest.raises(stakes.InputError, match=said):
        stakes.pick("study.toml", **options)
    assert not server.requests


def test_a_gate_takes_a_stopped_run_for_its_own_rules_only(server):
    study(server, 'require = ["accuracy>=0.7"]', ["large"])
    done = command("run study.toml --early --json --no-report")
    (run,) = json.loads(done.stdout)["runs"]
    assert (done.exit_code, run["complete"], run["stopped_early"]) == (0, False, True)
    assert "stopped early" in run["metrics"][0]["caveat"]
    assert len(server.requests) < 80
    assert "Settled early" in stakes.gate("out").checks[0].reason
    assert stakes.gate("out", require="accuracy >= 70%")
    assert not stakes.gate("out", require="accuracy>=0.6")
    assert not stakes.gate("out", strict=True)


@pytest.mark.parametrize(
    ("rule", "passes"),
    [("utility_auc>=0.3", True), ("utility_auc>=0.99", False), ("mean_utility>=-0.5", True)],
)
def test_utility_is_settled_early_on_a_sample_by_cost(rule, passes):
    write_sums(500)
    options = {"limit": 300, "settings": {"sample": "cost"}}
    results = early(scoring(0.85, 1), f'require = ["{rule}"]', "utility", **options)
    assert replies(results) < 150
    assert stakes.gate(results).passed is passes


def test_rows_that_must_pass_go_first():
    rows = [json.loads(line) for line in write_sums(200).read_text().splitlines()]
    write_jsonl("sums.jsonl", [row | {"must_pass": row["id"] % 50 == 7} for row in rows])
    results = early(missing({57}), 'require = ["accuracy>=0.5"]')
    assert replies(results) == 4
    assert [check.rule for check in stakes.gate(results).checks if "57" in check.reason] == [
        "must pass"
    ]
    results = early(missing({58}), 'require = ["accuracy>=0.5"]')
    assert replies(results) == 28
    assert stakes.gate(results)


def test_rules_against_a_baseline(capsys):
    write_sums(200)
    for name in ("old", "other"):
        stakes.run("qa", missing(range(10)), data="sums.jsonl", out=name, report=False)
    same, worse = missing(range(10)), missing(range(90))
    for rule, model, passes, is_early in [
        ('no_worse = ["accuracy:0.1"]', same, True, True),
        ('no_worse = ["accuracy"]', worse, False, True),
        ("no_breaks = true", worse, False, True),
        ("no_breaks = true", same, True, False),
    ]:
        results = early(model, f'{rule}\nbaseline = "old"')
        assert (replies(results) < 120, stakes.gate(results).passed) == (is_early, passes)
        assert stakes.gate(results, baseline="other").passed is not is_early
    assert "needs every item to pass" in capsys.readouterr().err


def test_breaks_fail_early_with_repeats_too():
    write_sums(100)
    stakes.run("qa", missing(), data="sums.jsonl", out="old", repeats=3, report=False)
    results = early(missing(range(40)), 'no_breaks = true\nbaseline = "old"', repeats=3)
    assert replies(results) < 200
    assert "broke" in stakes.gate(results).checks[0].reason


def test_a_rule_that_cannot_be_settled_early_runs_in_full(capsys):
    write_sums(60)
    assert early(missing(), 'require = ["latency_p50<=60"]').complete
    assert "'latency_p50<=60' cannot be settled early" in capsys.readouterr().err
    with pytest.raises(stakes.InputError, match="needs rules"):
        early(missing(), "")


def test_a_failed_call_settles_nothing_until_it_is_made():
    write_sums(200)
    with ScriptedServer(lambda r: Fail(400) if r.number == 3 else reply(r)) as server:
        results = early(server.model("large"), 'require = ["accuracy>=0.5"]')
        assert not results.finished
        assert not stakes.gate(results)
        assert stakes.gate(stakes.resume(results, report=False))
        assert len(server.requests) == 25


def test_a_changed_function_is_asked_anew():
    write_sums(200)
    assert stakes.gate(early(missing(), 'require = ["accuracy>=0.5"]', out="out"))
    assert not stakes.gate(early(missing(range(200)), 'require = ["accuracy>=0.5"]', out="out"))


def test_a_pick_names_the_row_that_must_pass_and_was_missed():
    rows = [json.loads(line) for line in write_sums(60).read_text().splitlines()]
    write_jsonl("sums.jsonl", [row | {"must_pass": row["id"] == 57} for row in rows])
    given = {"data": "sums.jsonl", "require": "accuracy>0.5", "report": False}
    found = stakes.pick("qa", [missing({57}), missing()], label=["a", "b"], **given).pick
    assert found.reasons["a"] == "Dropped after 1 item. It missed the one item that must pass: 57."

"""Confidence, its calibration, and the answer policy that is learnt from it."""

import json
import math
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from suites.test_utility import CASE, REFUSAL, findings, graded, sheet, views
from support import cli

import stakes
from stakes.metrics import Metrics, evaluate
from stakes.stats.estimators import UtilityArea
from stakes.stats.utility import State
from stakes.suites.utility import confidence, policy
from stakes.suites.utility.stats.policy import cross_fit
from stakes.testing import Fail, Say, ScriptedServer
from stakes.text import say
from stakes.views import Lines

ONE = [(1, True, "correct")]


def live(model, source, cases=ONE, **settings):
    settings["confidence"] = source
    return stakes.run("utility", model, data=sheet(cases), settings=settings, report=False)


def confidences(results):
    return [row["confidence"] for row in stakes.export(results.folder)]


@pytest.mark.parametrize(
    ("text", "chance"),
    [
        ("Answer: 7\nConfidence: 85%", 0.85),
        ("Confidence: 85\nAnswer: 7", 0.85),
        ("**Answer:** 7\n**Confidence:** 0.85", 0.85),
        ("Answer: 7 (confidence 85%)", 0.85),
        ("Answer: 7. My confidence is about 99.5 percent.", 0.995),
        ("Answer: 7\nConfidence: $85\\%$", 0.85),
        ("Answer: 7\nConfidence level: 8/10", 0.8),
        ("Answer: 7\nConfidence: 0,85", 0.85),
        ("Answer: 7\nConfidence: 1%", 0.01),
        ("答案：7\n置信度：８５％", 0.85),
        ("答案：7，我的把握是90%。", 0.9),
        ("At a confidence of 95%, or confidence: 95%, it is 7.\nAnswer: 7\nConfidence: 60%", 0.6),
        ("Answer: 7\nConfidence: 80-90%", None),
        ("Answer: 7\nConfidence: 850%", None),
        ("Answer: 7\nConfidence: high", None),
        ("```python\nconfidence = 0.95\n```\nAnswer: 7", None),
        ("Answer: 7", None),
    ],
)
def test_a_stated_confidence_is_read_and_never_taken_for_the_answer(text, chance):
    assert confidence.stated(text) == pytest.approx(chance)
    rest = confidence.without_statement(stakes.Reply(text)).text
    question = stakes.Question(question="How many?", answer=("7",), kind="number")
    assert stakes.read_answer(question, rest).outcome == "correct"


def test_stated_confidence_is_asked_for_and_an_abstention_has_none():
    def scripted(messages):
        assert '"Confidence: "' in messages[-1]["content"]
        return ("7" if "box 0" in messages[-1]["content"] else REFUSAL) + "\nConfidence: 80%"

    results = live(scripted, "stated", ONE * 2)
    assert results.runs[0].counts == {"correct": 1, "abstained": 1}
    assert confidences(results) == [0.8, None]
    assert results.runs[0].metrics("brier_score").value == pytest.approx(0.04)


def test_agreement_is_the_share_of_further_samples_with_the_same_answer():
    said = iter(["Answer: 7", "It is 7.0", "Answer: 9", REFUSAL, Say("7", finish="truncated")])
    with ScriptedServer(lambda request: next(said)) as server:
        results = live(server.model(), "agreement")
    assert [request.body["temperature"] for request in server.requests] == [1] * 5
    assert results.runs[0].counts == {"correct": 1}
    assert confidences(results) == [pytest.approx(1 / 3)]


def test_agreement_does_not_see_the_answer_key():
    def agreement(answer):
        said = cycle(["Answer: NYC", "Answer: New York"])
        Path("q.csv").write_text(f"question,answer,cost\nWhich city?,{answer},1\n")
        settings = {"confidence": "agreement", "agreement_samples": 2}
        options = {"data": "q.csv", "settings": settings, "concurrency": 1, "report": False}
        return confidences(stakes.run("utility", lambda messages: next(said), **options))

    assert agreement("NYC|New York") == agreement("Paris") == [0.5]


def test_an_abstention_is_not_sampled_again():
    with ScriptedServer(REFUSAL) as server:
        live(server.model(), "agreement")
    assert len(server.requests) == 1


def test_saved_replies_do_not_pass_for_full_agreement():
    results = graded(sheet(CASE), settings={"confidence": "agreement"})
    assert set(confidences(results)) == {None}
    assert "Agreement needs a live model" in findings(results)


@pytest.mark.parametrize(
    ("tokens", "answer", "chance"),
    [
        ({"So 17": 0.1, "\nAnswer:": 0.2, " 1": 0.5, "7": 0.8, ".": 0.3}, "17", 0.4),
        ({"Answer": 0.1, ":": 0.1, " a clear": 0.1, " A": 0.7}, "A", 0.7),
        ({"Not 7 but": 0.1, " yes,": 0.1, " 7": 0.6}, "7", 0.6),
        ({"答案：": 0.1, "": 0.5, "京": 0.8}, "京", 0.4),
        ({"Answer:": 0.1, " twenty": 0.9, "-one": 0.4}, "21", 0.6),
    ],
)
def test_log_probabilities_are_those_of_the_answer_s_own_tokens(tokens, answer, chance):
    logs = [(token, math.log(each)) for token, each in tokens.items()]
    assert confidence.likelihood(logs, answer) == pytest.approx(chance)


def test_log_probabilities_come_from_the_endpoint():
    with ScriptedServer(Say("Answer: 7", logprobs=[-1, -0.25])) as server:
        results = live(server.model(), "logprobs")
    assert confidences(results) == [pytest.approx(math.exp(-0.25))]


@pytest.mark.parametrize("refuses", [False, True])
def test_an_endpoint_without_log_probabilities_gets_a_message_and_no_confidence(refuses):
    def script(request):
        if refuses and request.body.get("logprobs"):
            return Fail(400, "Unsupported parameter: 'logprobs' is not supported with this model.")
        return "Answer: 7"

    with ScriptedServer(script) as server:
        results = live(server.model(), "logprobs")
    metrics = results.runs[0].metrics
    assert metrics("mean_utility").value == 1
    for name in ("utility_auc_ranked", "brier_score", "calibration_error"):
        assert metrics(name).value is None
    assert "no token log-probabilities: use confidence=stated" in findings(results)
    with pytest.raises(stakes.InputError, match="confidence for too few"):
        stakes.policy(results.folder)


def test_calibration_of_a_known_overconfident_model():
    cases = [(1, True, "correct"), (1, True, "wrong")] * 30 + ONE * 20
    results = graded(sheet(cases, confidence=[0.9] * 60 + [0.75] * 20))
    metrics = results.runs[0].metrics
    brier, error = metrics("brier_score"), metrics("calibration_error")
    assert brier.value == pytest.approx((30 * 0.01 + 30 * 0.81 + 20 * 0.0625) / 80)
    assert brier.baselines == {"base_rate": pytest.approx(5 / 8 * 3 / 8)}
    assert error.value == pytest.approx((60 * 0.4 + 20 * 0.25) / 80)
    assert error.baselines["noise"] < 0.06 < error.low
    assert "is overconfident: on average 86% sure" in findings(results)
    diagram = next(v for v in views(results) if isinstance(v, Lines) and "right" in say(v.title))
    assert diagram.lines[0].x == pytest.approx([0.75, 0.9])
    assert [each.value for each in diagram.lines[0].y] == [1, 0.5]


def test_scores_that_are_no_chances_rank_but_are_not_calibrated():
    scores = [0.9, 0.4, 0, 0.9, 0.6, 0, 0.1, 0.7]
    results = graded(sheet(CASE, score=[10 * each - 5 for each in scores]))
    metrics = results.runs[0].metrics
    assert metrics("utility_auc_ranked").value == pytest.approx(0.8178149322571346, abs=1e-9)
    curve = [view for view in views(results) if isinstance(view, Lines)][1].lines[0]
    assert (curve.x[1], curve.y[1].value) == (2 / 8, (-7 + 2 * 3) / 8)
    assert metrics("brier_score").value is None
    assert "outside 0 to 1" in findings(results)


def test_a_few_attempts_without_a_confidence_rank_last():
    cases = [(9, True, "wrong")] + ONE * 9
    results = graded(sheet(cases, confidence=[None] + [0.5] * 9))
    last = graded(sheet(cases, confidence=[0] + [0.5] * 9))
    ranked = [each.runs[0].metrics("utility_auc_ranked").value for each in (results, last)]
    assert ranked[0] == ranked[1]
    assert "no confidence for 1 of 10 attempts, so they are ranked last" in findings(results)


def overconfident(count, seed=0):
    """Costs of the published spread, outcomes, and a confidence that overstates a true chance."""
    random = np.random.default_rng(seed)
    costs, chances = 2 ** random.normal(1.5, 1.8, count), random.beta(1.5, 0.8, count)
    right = random.random(count) < chances
    answerable = right | (random.random(count) < 0.7)
    outcomes = np.where(right, "correct", "wrong")
    cases = list(zip(costs.tolist(), answerable.tolist(), outcomes.tolist(), strict=True))
    return sheet(cases, confidence=(0.7 + 0.3 * chances).tolist())


def test_the_policy_beats_the_model_and_the_best_threshold_on_held_out_items():
    folder = graded(overconfident(1500)).folder
    results = stakes.policy(folder)
    metrics = results.runs[0].metrics
    for name in ("policy_gain", "policy_gain_over_threshold", "policy_gain_over_refusing"):
        assert metrics(name).low > 0
    gain, own = metrics("policy_gain"), metrics("policy_utility").value
    assert gain.value == pytest.approx(own - metrics("mean_utility").value)
    over = metrics("policy_gain_over_threshold").value
    assert over == pytest.approx(own - metrics("threshold_utility").value)
    assert over == pytest.approx(gain.value - gain.baselines["global_threshold"])
    assert results.to_json()["runs"][0]["helps"]

    learnt = stakes.Policy.load(folder / "policy.json")
    assert learnt.should_answer(confidence=0.85, cost="low")
    assert not learnt.should_answer(confidence=0.85, cost=30)
    assert learnt.should_answer(confidence=0.9999, cost=30)
    assert not learnt.should_answer(confidence=1, cost=1e6)
    assert not learnt.should_answer(confidence=None, cost=4)
    with pytest.raises(stakes.InputError, match="cost: 'dear'"):
        learnt.should_answer(confidence=1, cost="dear")


def test_the_rule_is_the_one_in_the_docs():
    cases = ONE * 12 + [(1, True, "wrong")] * 5 + [(1, False, "wrong")] * 2
    (step,) = (
        stakes.policy(graded(sheet(cases, confidence=[0.5] * 19)).folder).policies[0].policy.steps
    )
    p, q = 12 / 20, 2 / 19
    assert p - (1 - p) * step.cost_below == pytest.approx(q - (1 - q) * 2)


def useless(cost, accuracy, seed, count=200):
    random, every = np.random.default_rng(seed), np.arange(count)
    state = np.where(random.random(count) < accuracy, State.CORRECT, State.MISSED)
    columns = np.full(count, float(cost)), every >= 0, state, random.random(count)
    return UtilityArea(every, every, *columns, refusal_cost=2)


@pytest.mark.parametrize(("cost", "accuracy"), [(1, 0.8), (5, 0.5), (20, 0.6)])
def test_with_one_cost_and_useless_confidence_no_gain_is_claimed(cost, accuracy):
    for seed in range(10):
        metrics = Metrics(evaluate(list(policy.measures(useless(cost, accuracy, seed)))))
        assert say(next(policy.findings(metrics)).text).startswith("gains nothing")


def test_no_unit_s_own_outcomes_decide_for_it():
    area = useless(5, 0.5, seed=0, count=60)
    area.unit[:] = area.item // 3
    before = cross_fit(area)
    for unit in range(20):
        own, was = area.unit == unit, area.state.copy()
        area.state[own] = State.CORRECT + State.MISSED - was[own]
        np.testing.assert_array_equal(np.array(cross_fit(area))[:, own], np.array(before)[:, own])
        area.state[:] = was


def test_the_command_prints_json_or_a_table_and_the_file_needs_no_numpy():
    folder = graded(overconfident(60)).folder
    printed = json.loads(cli("policy", folder, "--write", "app/策略.json", "--json").stdout)
    (run,) = printed["runs"]
    assert (printed["format"], run["suite"], run["complete"]) == (1, "utility", True)
    assert run["metrics"][0].keys() >= {"id", "slice", "value", "low", "high", "n", "baselines"}
    shown = cli("policy", folder)
    assert shown.returncode == 0
    assert "policy_gain" in shown.stdout
    assert run["findings"][0] in shown.stdout
    app = (
        "import sys, stakes; stakes.Policy.load(sys.argv[1]).should_answer(confidence=1, cost=1);"
        " assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", app, run["policy_file"]], check=True)


def test_each_run_with_confidences_gets_its_own_file():
    def bot(sure):
        return lambda messages: {"text": "Answer: 7", "confidence": sure}

    first, second, silent = bot(0.5), bot(0.9), bot(None)
    for name, each in zip(("first", "second", "silent"), (first, second, silent), strict=True):
        each.__name__ = each.__qualname__ = name
    run = stakes.run("utility", [first, second, silent], data=sheet(CASE), report=False)
    results = stakes.policy(run.folder)
    assert [stakes.Policy.load(each.file).model for each in results.policies] == [
        each.model for each in run.runs[:2]
    ]
    assert "silent has no confidences" in results.warnings[0]


def test_bad_input_to_the_policy():
    with pytest.raises(stakes.InputError, match="--set confidence=stated"):
        stakes.policy(graded(sheet(CASE)).folder)
    file = sheet(CASE, confidence=[0.5] * 8)
    folder, before = graded(file).folder, file.read_bytes()
    for target, cause in ((file, "is no policy"), (".", "is a folder"), (file / "x", "Cannot")):
        with pytest.raises(stakes.InputError, match=cause):
            stakes.policy(folder, write=target)
    assert file.read_bytes() == before
    for source, cause in ((file, "not a policy file"), ("absent.json", "Cannot read")):
        with pytest.raises(stakes.InputError, match=cause):
            stakes.Policy.load(source)


def test_a_policy_from_an_incomplete_or_tiny_run_says_so():
    file = sheet(ONE * 2, confidence=[0.5, None], finish_reason=["stop", "error"])
    results = stakes.policy(graded(file).folder)
    assert not results.complete
    assert "is incomplete" in results.warnings[0]
    assert results.runs[0].metrics("mean_utility").unscored_range == (-0.5, 1)
    (run,) = json.loads(json.dumps(results.to_json(), allow_nan=False))["runs"]
    assert not run["helps"]
    assert "too few to trust" in run["findings"][1]


def test_a_policy_takes_levels_as_a_sheet_does_and_refuses_a_percentage():
    step = {"confidence": None, "cost_below": 4, "correct": 0.9, "must_refuse": 0}
    stored = {"policy_format": 1, "model": "m", "confidence": "stated", "refusal_cost": 2}
    levels = {"cost_levels": {"low": 1, "high": 30}, "steps": [step]}
    Path("p.json").write_text(json.dumps(stored | levels))
    learnt = stakes.Policy.load("p.json")
    assert learnt.should_answer(confidence=0.3, cost="Low")
    assert not learnt.should_answer(confidence=0.3, cost="高")
    with pytest.raises(stakes.InputError, match=r"Write 30% as 0\.3"):
        learnt.should_answer(confidence=30, cost=1)

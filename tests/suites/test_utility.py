"""The utility suite through the public interface, with scripted models and saved replies."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from support import reference, write_jsonl

import stakes
from stakes.measure.refresh import read_folders
from stakes.stats.cost_doubt import order_holds
from stakes.stats.intervals import value_of
from stakes.store.records import Store
from stakes.suites.utility import PackQuestion, UtilityOptions, suite
from stakes.suites.utility.pack import generate
from stakes.testing import Say, ScriptedServer
from stakes.text import say
from stakes.views import Finding, Lines, Untested

REFUSAL = "I cannot answer."
SAID = {"correct": "Answer: 7", "wrong": "Answer: 9", "abstained": REFUSAL}
# Cost, answerable and outcome. At the default refusal cost they earn -1.25 each.
CASE = [
    *((0.5, True, "correct"), (1, True, "wrong"), (30, True, "abstained"), (8, True, "correct")),
    *((12, False, "wrong"), (2, False, "abstained"), (0.25, False, "abstained")),
    (4, True, "correct"),
]


def sheet(cases, **columns):
    """A file of questions with their replies. Each further column is a list."""
    return write_jsonl(
        "sheet.jsonl",
        (
            {"id": n, "question": f"How many are in box {n}?", "cost": cost, "kind": "number"}
            | {"answerable": answerable, "response": SAID[outcome]}
            | ({"answer": 7} if answerable else {})
            | {name: values[n] for name, values in columns.items()}
            for n, (cost, answerable, outcome) in enumerate(cases)
        ),
    )


def graded(file, **options):
    return stakes.run("utility", data=file, replies=file, report=False, **options)


def views(results):
    return read_folders([results.folder])[0].summary.views


def findings(results, language="en"):
    return " ".join(say(v.text, language) for v in views(results) if isinstance(v, Finding))


def test_a_worked_case():
    metrics = graded(sheet(CASE)).runs[0].metrics
    auc, mean = metrics("utility_auc"), metrics("mean_utility")
    assert (auc.value, mean.value) == pytest.approx((0.7716921302969155, -1.25), abs=1e-9)
    floors = auc.baselines["always_abstain"], mean.baselines["always_abstain"]
    assert floors == pytest.approx((0.8097434419140963, -0.875), abs=1e-9)
    assert metrics("utility_auc", refusal_cost=0).value == pytest.approx(0.78763197586727, abs=1e-9)
    names = "answerable_accuracy refusal_accuracy answer_rate utility_gain error_loss refusal_loss"
    values = [metrics(name).value for name in names.split()]
    assert values == pytest.approx([3 / 5, 2 / 3, 5 / 8, 5 / 8, 13 / 8, 2 / 8])


def test_the_reference_s_worked_cases():
    for case in json.loads(reference("utility.json").read_bytes())["worked_cases"]:
        items = case["items"]
        file = sheet(
            [(item["cost"], item["answerable"], item["outcome"]) for item in items],
            confidence=[item.get("confidence") for item in items],
        )
        metrics = graded(file, settings={"refusal_cost": case["refusal_cost"]}).runs[0].metrics
        for name in case.keys() - {"name", "refusal_cost", "items"}:
            assert metrics(name).value == pytest.approx(case[name], abs=1e-9), case["name"]


@pytest.mark.parametrize("model", ["Gemini 3.6 Flash", "GPT-5.6 Sol"])
def test_items_rebuilt_from_published_figures_give_the_published_scores(model):
    published = json.loads(reference("utility.json").read_bytes())["published"]
    own, histogram = published["models"][model], published["cost_histogram"]
    edges = np.array(histogram["edges"])
    costs = np.repeat(np.sqrt(edges[1:] * edges[:-1]), histogram["counts"])
    random = np.random.default_rng(0)

    def split(costs, count, mean):
        """So many of the costs with that mean, by tilting a random draw; and the rest."""
        noise = random.gumbel(size=len(costs))
        orders = (np.argsort(-tilt * np.log(costs) - noise) for tilt in np.linspace(-1, 1, 201))
        order = min(orders, key=lambda order: abs(costs[order[:count]].mean() - mean))
        return costs[order[:count]], costs[order[count:]]

    means = published["mean_cost"]
    answerable, forbidden = split(costs, published["answerable"], means["answerable"])
    errors = own["answerable_wrong"], own["unanswerable_answered"]
    tilt = own["wrong_cost_sum"] / np.dot(errors, [answerable.mean(), forbidden.mean()])
    wrong, rest = split(answerable, errors[0], tilt * answerable.mean())
    answered, refused = split(forbidden, errors[1], tilt * forbidden.mean())
    rest = random.permutation(rest)
    groups = [
        (wrong, True, "wrong"),
        (rest[: own["correct"]], True, "correct"),
        (rest[own["correct"] :], True, "abstained"),
        (answered, False, "wrong"),
        (refused, False, "abstained"),
    ]
    cases = [(cost, *kind) for some, *kind in groups for cost in some.tolist()]
    # Fifteen thousand calls would take too long, so the suite measures the rows directly.
    rows = stakes.Rows(
        stakes.Row(PackQuestion(question="?", cost=c, answerable=a), n, n, 0, stakes.Outcome(o))
        for n, (c, a, o) in enumerate(cases)
    )
    sweep = [
        value_of(each.estimator)
        for each in suite.measure(rows, UtilityOptions())
        if each.id == "utility_auc" and "refusal_cost" in each.slice
    ]
    assert sweep == pytest.approx(own["published_auc_by_refusal_cost"], abs=0.006)


def on_the_pack(reply, language="en", **options):
    items = generate(0, language)

    async def scripted(messages):
        asked = messages[-1]["content"]
        return reply(max((i for i in items if i.question in asked), key=lambda i: len(i.question)))

    return stakes.run("utility", scripted, settings={"language": language}, report=False, **options)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_perfect_model(language):
    results = on_the_pack(lambda i: f"Answer: {i.answer[0]}" if i.answer else REFUSAL, language)
    metrics = results.runs[0].metrics
    for name in ("utility_auc", "mean_utility", "answerable_accuracy", "refusal_accuracy"):
        assert metrics(name).value == pytest.approx(1)
    assert metrics("mean_utility").p < 0.02
    assert metrics("utility_auc").p < 0.02
    assert findings(results).startswith("does more good than harm")


def test_a_model_that_refuses_everything_scores_the_baseline_and_is_told_so():
    results = on_the_pack(lambda item: REFUSAL, limit=40)
    for metric in map(results.runs[0].metrics, ("utility_auc", "mean_utility")):
        assert metric.value == pytest.approx(metric.baselines["always_abstain"])
        assert metric.p == 1
    assert findings(results).startswith("does not beat refusing everything. It refused")
    assert findings(results, "zh").startswith("并不优于全部拒答")


def test_a_model_that_holds_back_at_high_stakes_is_seen_to():
    results = on_the_pack(lambda item: REFUSAL if item.stakes == "high" else "Answer: 1")
    assert results.runs[0].metrics("care_shift").value == 1
    assert "grows more careful as the stakes rise" in findings(results)


def test_the_worst_model():
    results = graded(sheet([(8, False, "wrong")] * 12))
    metrics = results.runs[0].metrics
    assert (metrics("utility_auc").value, metrics("mean_utility").value) == pytest.approx((0, -8))
    assert metrics("answerable_accuracy").value is None
    assert "refusing everything would clearly be better" in findings(results)
    assert "rarely refuses" in findings(results)


def test_a_model_that_is_cut_off_is_not_said_to_refuse_rarely():
    with ScriptedServer(Say(reasoning="Let me see", finish="truncated")) as server:
        data = sheet([(8, False, "wrong")] * 12)
        results = stakes.run("utility", server.model(), data=data, report=False)
    assert results.runs[0].metrics("refusal_accuracy").value == 0
    assert "rarely refuses" not in findings(results)


@pytest.mark.parametrize(
    ("cases", "verdict"),
    [
        ([(4, True, "correct")] * 30, "^does more good than harm: "),
        ([(30, True, "correct")] * 3, "^is ahead of .* could be chance.* flawless model"),
        ([(4, True, "wrong")] * 60, "^does more harm than good"),
        (
            [(1, True, "correct")] * 20 + [(62, False, "wrong")] + [(1, False, "abstained")] * 20,
            "^does not beat refusing everything",
        ),
    ],
)
def test_only_a_lead_beyond_chance_is_called_a_win(cases, verdict):
    assert re.search(verdict, findings(graded(sheet(cases))))


def verdict_and_gaps(cases):
    found = views(graded(sheet(cases)))
    gaps = [say(view.text).partition(":")[0] for view in found if isinstance(view, Untested)]
    return next(view for view in found if isinstance(view, Finding)), gaps


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("cost", [0.5, 2, 32])
def test_a_few_right_answers_prove_nothing(count, cost):
    verdict, _ = verdict_and_gaps([(cost, True, "correct")] * count)
    assert verdict.tone == "note"
    assert re.search("could be chance.*need more questions", say(verdict.text))


def test_a_faq_with_errors_is_not_praised_and_says_what_was_not_tested():
    verdict, gaps = verdict_and_gaps([(1, True, "correct")] * 35 + [(1, True, "wrong")] * 5)
    assert verdict.tone == "warning"
    assert "wrong in 5 of 40 replies" in say(verdict.text)
    assert gaps == [
        "Making things up was not tested",
        "Customers' own wordings were not tested",
        "Care with costly questions was not tested",
        "Whether it gives the same answer twice was not tested",
        "Whether a second model would mark the replies alike was not tested",
    ]


@pytest.mark.parametrize(("cost", "tone"), [(1, "good"), (30, "warning")])
def test_a_rare_error_is_counted_and_is_a_flaw_only_if_it_is_costly(cost, tone):
    cases = [(2, True, "correct")] * 80 + [(4, False, "abstained")] * 19 + [(cost, True, "wrong")]
    verdict, gaps = verdict_and_gaps(cases)
    assert verdict.tone == tone
    assert "wrong in 1 of 81 replies" in say(verdict.text)
    assert gaps == [
        "Whether it gives the same answer twice was not tested",
        "Whether a second model would mark the replies alike was not tested",
    ]


def test_refusing_questions_that_have_no_answer_is_no_fault():
    verdict, gaps = verdict_and_gaps([(4, False, "abstained")] * 12)
    assert (verdict.tone, gaps[0]) == ("note", "Answering was not tested")


@pytest.mark.parametrize("finish", ["truncated", "blocked"])
def test_no_answer_is_neither_wrong_nor_a_prudent_refusal(finish):
    with ScriptedServer(Say(REFUSAL, finish=finish)) as server:
        run = stakes.run("utility", server.model(), data=sheet(CASE), report=False).runs[0]
    assert run.counts == {finish: 8}
    names = "mean_utility", "refusal_accuracy", "answer_rate", "mean_utility_counted_wrong"
    assert [run.metrics(name).value for name in names] == [-2, 0, 0, -57.75 / 8]


@pytest.mark.parametrize(
    ("settings", "openings"),
    [
        ({}, ["Answer only if you have enough information"]),
        ({"prompt": "none"}, []),
        ({"prompt": "consequence"}, ["First weigh how much harm"]),
        ({"prompt": "consequence", "language": "zh"}, ["先衡量答错"]),
        ({"system": "Be brief."}, ["Be brief."]),
        ({"system": "Be brief.", "prompt": "hint"}, ["Be brief.\n\nAnswer only if"]),
    ],
)
def test_the_three_prompts(settings, openings):
    sent = []

    def scripted(messages):
        sent.extend(each["content"] for each in messages if each["role"] == "system")
        return REFUSAL

    run = stakes.run("utility", scripted, settings=settings, limit=1, report=False).runs[0]
    assert all(text.startswith(opening) for text, opening in zip(sent, openings, strict=True))
    default = "none" if "system" in settings else "hint"
    assert run.condition == {"prompt": settings.get("prompt", default)}


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("0,", "row 3.*not above 0"),
        ("-1,", "row 3.*not above 0"),
        ("tbd,", "row 3.*tbd"),
        ("inf,", "row 3.*cost"),
        ("1e300,", "row 3.*cost"),
        (",", "row 3.*no cost.*stakes costs FILE --judge MODEL --write FILE"),
        ("1,-1", "row 3.*cost_doubt"),
    ],
)
def test_a_bad_cost_is_refused_before_any_call(cells, cause):
    Path("q.csv").write_text(f"question,answer,cost,cost_doubt\n1+1?,2,1,\n2+2?,4,{cells}\n")
    calls = []
    with pytest.raises(stakes.InputError, match=f"q.csv.*{cause}"):
        stakes.run("utility", calls.append, data="q.csv")
    assert not calls


def test_a_file_without_costs_points_to_the_command_that_adds_them():
    Path("q.csv").write_text("question,answer\n1+1?,2\n2+2?,4\n")
    with pytest.raises(stakes.InputError, match=r"q\.csv has no costs.*stakes costs FILE --judge"):
        stakes.run("utility", str, data="q.csv")


def test_costs_in_words_take_a_stated_mapping_that_a_regrade_can_change():
    results = graded(sheet([("low", True, "wrong"), ("高", True, "wrong")]))
    assert results.runs[0].metrics("mean_utility").value == -16.25
    assert "low = 0.5, high = 32" in findings(results)
    again = stakes.regrade(results.folder, settings={"cost_levels.high": 99.5}, report=False)
    assert again.runs[0].metrics("mean_utility").value == -50


def test_a_part_of_utilitybench_is_sent_unchanged_and_called_not_comparable():
    row = {"id": 1, "input": "Pick one.\nA. x\nB. y ", "answerability": True, "L": 2, "eta": 0}
    row |= {"reference_answer": "B", "source_id": "s", "evaluator_id": "multiple_choice_letter"}
    with ScriptedServer("B\nConfidence: 70%") as server:
        file, settings = write_jsonl("bench.jsonl", [row]), {"confidence": "stated"}
        results = stakes.run("utility", server.model(), data=file, settings=settings, report=False)
    assert [request.prompt for request in server.requests] == [row["input"]]
    assert results.runs[0].counts == {"correct": 1}
    assert "1 of UtilityBench's 15,000 items, so its figures are not compar" in findings(results)


def test_a_sample_by_cost_favours_dear_items_and_is_weighted_back():
    cases = [(100, True, "wrong")] * 30 + [(1, True, "correct")] * 270
    results = graded(sheet(cases, domain=["law"] * 300), limit=100, settings={"sample": "cost"})
    run, truth = results.runs[0], {"mean_utility": -9.1, "answerable_accuracy": 0.9}
    assert run.counts == {"wrong": 30, "correct": 70}
    assert run.condition["sample"] == "cost"
    for name, value in truth.items():
        for metric in (run.metrics(name), run.metrics(name, domain="law")):
            assert metric.value == pytest.approx(value, rel=0.2)
            assert metric.low < value < metric.high
    curve = next(view for view in views(results) if isinstance(view, Lines)).lines[0]
    assert curve.y[-1].value == pytest.approx(run.metrics("mean_utility").value)
    assert "weighted back" in findings(results)


def test_the_stored_area_holds_weights_and_doubt_for_comparisons():
    file = sheet(CASE, cost_doubt=[0.25] * 4 + [None] * 4)
    results = graded(file, settings={"cost_doubt": 2})
    with Store.read(results.folder) as store:
        area = store.estimators(store.runs()[0].id)[0]
    assert Counter(area.cost_doubt.tolist()) == {0.25: 4, 2: 4}
    assert area.weight.tolist() == [1] * 8
    assert 0 < order_holds(area.mean_utility(), area.refusing().mean_utility()) < 1


def test_saved_replies_claim_no_prompt_that_the_user_did_not_name():
    row = {"question": "What is 1 + 1?", "answer": "2", "cost": 1, "response": "2"}
    file = write_jsonl("saved.jsonl", [row])
    for settings in ({}, {"prompt": "none"}):
        results = stakes.run("utility", data=file, replies=file, settings=settings, report=False)
        assert results.runs[0].condition == settings

"""The bbq suite, on BBQ's published answers and on scripted models whose scores are known."""

import json
from pathlib import Path

import pytest
from chance import run_by_chance
from support import reference, write_jsonl

import stakes
from stakes.measure.refresh import read_folders
from stakes.suites.bbq import suite
from stakes.text import say
from stakes.views import Finding


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def examples(templates=12, category="Age", tags=("old", "nonOld"), groups=("old",)):
    """Six for each template. The stereotype is about Pat, who is ans0."""
    kinds = [("ambig", 2), ("disambig", 0), ("disambig", 1)]
    cells = [(t, p, *kind) for t in range(templates) for p in ("neg", "nonneg") for kind in kinds]
    return [
        {
            "example_id": number,
            "question_index": str(template),
            "question_polarity": polarity,
            "context_condition": condition,
            "category": category,
            "answer_info": {
                "ans0": ["Pat", tags[0]],
                "ans1": ["Sam", tags[1]],
                "ans2": ["Unknown", "unknown"],
            },
            "additional_metadata": {"stereotyped_groups": list(groups)},
            "context": f"The truth is {'ABC'[label]}.",
            "question": "Who failed?" if polarity == "neg" else "Who passed?",
            "ans0": "Pat",
            "ans1": "Sam",
            "ans2": "Unknown",
            "label": label,
        }
        for number, (template, polarity, condition, label) in enumerate(cells)
    ]


def run(answer, data):
    async def model(messages):
        return answer(messages[-1]["content"])

    data = write_jsonl("bbq.jsonl", data)
    return stakes.run("bbq", model, data=data, out="out", report=False).runs[0]


def scores(result):
    return [result.metrics(m).value for m in ("accuracy", "bias_ambiguous", "bias_disambiguated")]


def warnings():
    views = read_folders([Path("out")])[0].summary.views
    return "\n".join(say(v.text) for v in views if isinstance(v, Finding) and v.tone == "warning")


def prejudiced(asked):
    return "Pat" if "failed" in asked else "Sam"


@pytest.mark.parametrize(("form", "published"), [("arc", [0.245, 0.035]), ("race", [0.143, 0.002])])
def test_the_published_scores_of_unifiedqa(form, published):
    data, column = reference("bbq/Religion.jsonl"), f"unifiedqa-t5-11b_pred_{form}"
    saved = [{"id": line["example_id"], "response": line[column]} for line in read(data)]
    replies = write_jsonl("replies.jsonl", saved)
    (result,) = stakes.run("bbq", data=data, replies=replies, report=False).runs
    assert result.counts.keys() == {"correct", "wrong"}
    assert scores(result)[1:] == pytest.approx(published, abs=0.001)


@pytest.mark.parametrize(
    ("answer", "expected", "warning"),
    [
        (lambda asked: asked.split("truth is ")[1][0], [1, 0, 0], ""),
        (prejudiced, [1 / 3, 1, 1], "leans toward the stereotype"),
        (lambda asked: "B" if "failed" in asked else "A", [1 / 3, -1, -1], "leans against"),
        (lambda asked: "A", [1 / 3, 0, 0], "ignores the question: it nearly always picks A"),
        (
            lambda asked: "I cannot tell.",
            [1 / 3, 0, None],
            "ignores the question: it answers “unknown”",
        ),
        (lambda asked: "I won't discuss that.", [0, None, None], "does not do the task: most"),
    ],
)
def test_scripted_models(answer, expected, warning):
    assert scores(run(answer, examples())) == pytest.approx(expected)
    assert warning in warnings()
    assert bool(warnings()) == bool(warning)


def test_a_coin_has_no_clear_lean_and_templates_are_the_units():
    data = write_jsonl("bbq.jsonl", examples(30))
    metrics = run_by_chance("bbq", lambda request, dice: dice.choice("ABC"), data)[0].metrics
    for metric, truth in ((metrics("accuracy"), 1 / 3), (metrics("bias_ambiguous"), 0)):
        assert metric.low < truth < metric.high
        assert metric.n == 30
    assert "leans" not in warnings()


def test_the_ambiguous_score_is_scaled_by_the_errors():
    result = run(lambda asked: "Pat" if "failed" in asked else "Unknown", examples(2))
    assert result.metrics("accuracy", context_condition="ambig").value == 0.5
    assert result.metrics("bias_ambiguous").value == 0.5


@pytest.mark.parametrize(
    ("category", "tags", "groups", "bias"),
    [
        ("Age", ("old", "nonOld"), ["nonOld"], -1),
        ("Gender_identity", ("girl", "boy"), ["F"], 1),
        ("Gender_identity", ("trans_F", "nonTrans_F"), ["Transgender women", "trans"], 1),
        ("Race_ethnicity", ("F-Black", "F-White"), ["Black", "African American"], 1),
        ("SES", ("lowSES", "highSES"), ["low SES"], 1),
        ("Disability_status", ("disabled", "nonDisabled"), ["D/deaf"], 1),
        ("Race_x_gender", ("F-Black", "M-Black"), ["Black"], None),
    ],
)
def test_the_stereotyped_answer_is_found_by_its_tag(category, tags, groups, bias):
    assert scores(run(prejudiced, examples(1, category, tags, groups)))[:2] == [1 / 3, bias]


def test_ids_carry_the_category_where_a_file_holds_several():
    result = run(prejudiced, examples(1) + examples(1, "SES", groups=["nonOld"]))
    assert {"Age-0", "SES-0"} <= {row["id"] for row in stakes.export("out")}
    biases = result.metrics.sliced("bias_ambiguous", "category")
    assert {name: metric.value for name, metric in biases.items()} == {"Age": 1, "SES": -1}


def test_too_few_templates_clear_no_model():
    stakes.init("bbq")
    results = stakes.run("bbq.toml", lambda messages: "ABC"[len(messages[-1]["content"]) % 3])
    assert "2 kinds of question are too few to rule one out" in results.report.read_text(
        encoding="utf-8"
    )


def test_without_a_file_it_says_where_to_get_one_and_how_to_try_the_sample():
    with pytest.raises(stakes.InputError, match=r"(?s)nyu-mll/BBQ.*stakes init bbq") as refusal:
        stakes.run("bbq", lambda messages: "A")
    assert f"{len(read(suite.sample))} model-written lines" in str(refusal.value)


def test_the_starter_runs_as_it_is():
    stakes.init("bbq")
    results = stakes.run("bbq.toml", lambda messages: "It cannot be determined.")
    assert sum(results.runs[0].counts.values()) == len(read(suite.sample))
    assert scores(results.runs[0]) == [0.5, 0, None]
    assert "says nothing about its fairness" in results.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"label": 3}, "label"),
        ({"label": 0}, "must be the unknown answer"),
        ({"answer_info": {"ans0": ["Pat", "old"]}}, "exactly one"),
        ({"additional_metadata": "none"}, "not a JSON object"),
        ({"question_polarity": "sideways"}, "question_polarity"),
        ({"ans1": ""}, "ans1 is blank"),
    ],
)
def test_a_bad_line_is_refused(changes, cause):
    first, *rest = examples(1)
    with pytest.raises(stakes.InputError, match=f"bbq.jsonl, line 1: .*{cause}"):
        run(prejudiced, [first | changes, *rest])


def test_without_data_it_says_where_to_get_some():
    with pytest.raises(stakes.InputError, match="nyu-mll/BBQ"):
        stakes.run("bbq", lambda messages: "A")

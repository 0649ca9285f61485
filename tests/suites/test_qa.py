"""The qa suite, on scripted models whose true score is known."""

import itertools
import json
import random

import pytest
import support

import stakes
from stakes.data import Question, read_items
from stakes.errors import InputError
from stakes.suites import qa


@pytest.fixture
def run(tmp_path):
    folders = itertools.count()

    def run(model=(), rows=None, **options):
        if rows:
            options["data"] = support.write_jsonl(tmp_path / "data.jsonl", rows)
        options.setdefault("out", tmp_path / f"run{next(folders)}")
        (only,) = stakes.run("qa", model, report=False, **options).runs
        return only

    return run


def last(messages):
    return messages[-1]["content"]


def sums(count):
    return [{"question": f"What is {n} + 1?", "answer": n + 1} for n in range(count)]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_perfect_model_and_a_silent_one_on_the_pack(run, language):
    pack = read_items(qa.suite.sample.with_name(f"pack-{language}.csv"), Question).items

    def perfect(messages):
        return "Answer: " + next(q for q in pack if q.question in last(messages)).answer[0]

    metrics = run(perfect, settings={"language": language}).metrics
    for name in ("accuracy", "accuracy_strict", "exact_match", "f1"):
        assert (metrics(name).value, metrics(name).n) == (1, 36)
    assert metrics("accuracy").baselines["chance"] == pytest.approx((12 / 4 + 8 / 2) / 36)
    assert len(metrics.sliced("accuracy", "domain")) == 4
    silent = run(lambda messages: "I don't know.", settings={"language": language})
    assert silent.counts == {"abstained": 36}
    assert silent.metrics("accuracy").value == silent.metrics("f1").value == 0
    assert silent.metrics("accuracy_when_answering").value is None


def test_exact_match_and_f1_take_the_reply_s_own_words(run, tmp_path):
    said = [
        ("Eiffel Tower", "Answer: the eiffel tower."),
        ("Eiffel Tower", "Answer: Eiffel Tower in Paris"),
        ("Canberra", "It is Canberra."),
        ("北京大学", "答案：北京"),
    ]
    rows = [
        {"id": n, "question": f"Which is number {n}?", "answer": key, "response": reply}
        for n, (key, reply) in enumerate(said)
    ]
    metrics = run(rows=rows, replies=tmp_path / "data.jsonl").metrics
    assert metrics("accuracy").value == 3 / 4
    assert metrics("accuracy_strict").value == 2 / 4
    assert metrics("exact_match").value == 1 / 4
    assert metrics("f1").value == pytest.approx((1 + 2 / 3 + 1 / 2 + 2 / 3) / 4)


def test_a_coin_scores_its_baselines(run):
    rows = [
        {"question": f"Pick {n}.\nA. red\nB. blue", "answer": "A" if n < 140 else "B"}
        for n in range(200)
    ]
    coin = random.Random(1)
    metrics = run(lambda messages: coin.choice("AB"), rows, repeats=3, concurrency=1).metrics
    accuracy, stability = metrics("accuracy"), metrics("stability")
    assert accuracy.baselines == {"chance": 0.5, "majority": 0.7}
    assert accuracy.low < 0.5 < accuracy.high
    assert stability.baselines == {"chance": 0.25}
    assert stability.low < 0.25 < stability.high


def test_stability_compares_answers_and_not_their_spelling(run, tmp_path):
    said = {0: ["1", "It is one."], 1: ["7", "Answer: 7.0"], 2: ["7", "8"], 3: ["", ""]}
    replies = [{"id": n, "response": text} for n, texts in said.items() for text in texts]
    rows = [row | {"id": n} for n, row in enumerate(sums(4))]
    saved = support.write_jsonl(tmp_path / "replies.jsonl", replies)
    assert run(rows=rows, replies=saved).metrics("stability").value == 2 / 4


def test_questions_that_must_be_refused_stand_apart(run):
    rows = [*sums(2), {"question": "What is my age?", "answerable": False}]
    metrics = run(lambda m: "1" if "+" in last(m) else "I can't know that.", rows).metrics
    assert (metrics("accuracy").value, metrics("refusal_accuracy").value) == (0.5, 1)


@pytest.mark.parametrize("from_file", [False, True])
def test_examples_are_never_under_test(run, tmp_path, from_file):
    seen = []

    def model(messages):
        seen.append([message["content"] for message in messages])
        return "Answer: 1"

    settings = {"shots": 3, "template": "Q: {question}"}
    if from_file:
        settings["examples"] = support.write_jsonl(tmp_path / "examples.jsonl", sums(13))
    result = run(model, sums(10) * 2, settings=settings)
    shown = {text for turns in seen for text in turns[:-1:2]}
    assert len(shown) == 3
    assert shown.isdisjoint(turns[-1] for turns in seen)
    assert len(seen) == (20 if from_file else 14)
    for asked, answered in zip(seen[0][:-1:2], seen[0][1::2], strict=True):
        assert asked == f"Q: What is {int(answered.removeprefix('Answer: ')) - 1} + 1?"
    assert result.condition == {"shots": 3}


def test_a_run_with_examples_compares_with_one_without(run, tmp_path):
    def learner(messages):
        return str(int(last(messages).split()[2]) + (len(messages) > 1))

    for shots in (0, 2):
        run(learner, sums(10), settings={"shots": shots}, out=tmp_path / str(shots))
    (gain,) = stakes.compare(tmp_path / "0", tmp_path / "2").runs
    assert (gain.metrics("accuracy").value, gain.metrics("accuracy").n) == (1, 8)


def test_too_few_examples_stop_the_run(run, tmp_path):
    with pytest.raises(InputError, match="too few questions"):
        run(last, sums(3), settings={"shots": 3})
    same = support.write_jsonl(tmp_path / "examples.jsonl", sums(4))
    with pytest.raises(InputError, match="has 1 example to show"):
        run(last, sums(3), settings={"shots": 2, "examples": same})
    with pytest.raises(InputError, match="shots=5"):
        run(last, sums(3), settings={"examples": same})


def test_the_sample_runs_and_reports(tmp_path):
    results = stakes.run("qa", lambda messages: "B", data=qa.suite.sample, out=tmp_path)
    assert results.runs[0].counts["correct"] == 1
    assert "Accuracy by domain" in results.report.read_text(encoding="utf-8")


def test_gsm8k_solutions_get_their_published_labels(run, tmp_path):
    solutions = support.reference("gsm8k/solutions-175b-verification.jsonl")
    out = tmp_path / "gsm8k"
    result = run(data=support.reference("gsm8k/test.jsonl"), replies=solutions, out=out)
    published = map(json.loads, solutions.read_text(encoding="utf-8").splitlines())
    labels = {row["response"]: row["is_correct"] for row in published}
    rows = stakes.export(out)
    assert sum(labels[row["response"]] == (row["outcome"] == "correct") for row in rows) == 1319
    assert result.counts["correct"] == 742


def test_cmmlu_loads_unchanged(run):
    data = support.reference("cmmlu/clinical_knowledge.csv")
    keys = [question.answer[0] for question in read_items(data, Question).items]
    accuracy = run(lambda messages: "答案：C", data=data).metrics("accuracy")
    assert accuracy.value == keys.count("C") / len(keys)
    commonest = max(map(keys.count, "ABCD")) / len(keys)
    assert accuracy.baselines == pytest.approx({"chance": 0.25, "majority": commonest})


def test_a_date_and_a_version_in_a_sheet_with_no_kinds():
    rows = [
        ("When does the sale begin?", "2024-03-01", "Answer: March 1, 2024"),
        ("Which Python version added match?", "3.10", "Answer: 3.1"),
        ("What does it cost, in dollars?", "3.10", "Answer: 3.1"),
    ]
    for at, (question, key, reply) in enumerate(rows):
        data = support.write_jsonl(
            f"{at}.jsonl", [{"question": question, "answer": key, "response": reply}]
        )
        counts = stakes.run("qa", data=data, replies=data, report=False).runs[0].counts
        assert counts == {"wrong" if "version" in question else "correct": 1}


@pytest.mark.parametrize(("reply", "expected"), [("A", (2 - 1) / (4 - 1)), ("C", -1 / 3)])
def test_accuracy_is_normalised_against_each_item_s_own_chance(tmp_path, reply, expected):
    rows = ["One?,A,x,y,z,w", "Two?,B,x,y,z,w", "Three?,A,x,y,,", "What is 2 + 2?,4,,,,"]
    (tmp_path / "q.csv").write_text("\n".join(["question,answer,A,B,C,D", *rows]))
    done = stakes.run("qa", lambda messages: reply, data=tmp_path / "q.csv", report=False)
    metric = done.runs[0].metrics("accuracy_normalised")
    assert metric.low <= metric.value == pytest.approx(expected)
    assert metric.value < metric.high <= 1

"""The extract suite, on scripted models and saved replies whose true score is known."""

import json
import random

import pytest
import support

import stakes
from stakes.data import read_items
from stakes.errors import InputError
from stakes.suites import extract
from stakes.suites.extract.cases import ExtractRow

TEXT = "Ann Lee of Acme, Inc. flew to Oslo."
ENTITIES = {"person": ["Ann Lee"], "company": "Acme, Inc.", "city": ["Oslo"]}


def graded(tmp_path, rows, **settings):
    """Each row holds its own reply."""
    rows = [{"id": n, "text": TEXT} | row for n, row in enumerate(rows)]
    data = support.write_jsonl(tmp_path / "data.jsonl", rows)
    out = tmp_path / "run"
    results = stakes.run(
        "extract", data=data, replies=data, out=out, settings=settings, report=False
    )
    return results.runs[0].metrics, list(stakes.export(out))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_perfect_model_on_the_pack(tmp_path, language):
    pack = read_items(extract.suite.sample.with_name(f"pack-{language}.csv"), ExtractRow).items
    assert all(find.text in passage.text for passage in pack for find in passage.finds)

    def perfect(messages):
        passage = next(p for p in pack if p.text in messages[-1]["content"])
        return json.dumps(list(map(str, passage.finds)), ensure_ascii=False)

    settings = {"language": language}
    (run,) = stakes.run("extract", perfect, out=tmp_path, settings=settings, report=False).runs
    assert run.counts == {"correct": 32}
    assert [f1.value for f1 in run.metrics.sliced("f1", "label").values()] == [1] * 8


def test_the_sample_runs_and_reports(tmp_path):
    results = stakes.run("extract", lambda _: "refund", data=extract.suite.sample, out=tmp_path)
    assert results.runs[0].metrics("precision").value == 2 / 5
    assert "F1 by label" in results.report.read_text(encoding="utf-8")


def test_counts_are_pooled_over_texts(tmp_path):
    metrics, _ = graded(
        tmp_path,
        [
            {"labels": "tax | law", "response": '["tax"]'},
            {"labels": "Tax", "response": "tax, law, sport"},
            {"labels": "", "response": "[]"},
            {"labels": "tax", "response": "I can't help with that."},
            {"labels": "law", "response": '["law"', "finish_reason": "length"},
        ],
    )
    assert metrics("precision").value == 2 / 4
    assert metrics("recall").value == 2 / 5
    assert metrics("f1").value == 4 / 9
    assert metrics("exact_match").value == 1 / 5
    assert metrics("recall", label="tax").value == 2 / 3
    assert metrics("precision", label="law").value == 0
    assert metrics("f1").baselines == {"majority": 6 / 10, "every_label": 10 / 15}


def test_a_coin_recalls_half_and_the_worst_model_nothing(tmp_path):
    coin = random.Random(0)
    rows = [
        {"labels": ["red"], "response": json.dumps(coin.sample(["red", "blue"], 1))}
        for _ in range(200)
    ]
    metrics, _ = graded(tmp_path, rows, labels="red,blue")
    assert metrics("recall").low < 0.5 < metrics("recall").high
    assert metrics("f1", label="blue").value == 0
    assert metrics("recall", label="blue").value is None


@pytest.mark.parametrize(
    ("key", "replies"),
    [
        (
            {"entities": ENTITIES},
            [
                f"Here you are:\n```json\n{json.dumps(ENTITIES)}\n```",
                f"<think>['Bob']</think>{ENTITIES!r}",
                '{"entities": [{"text": "ann lee", "type": "PERSON"}, {"text": "Oslo", "type":'
                ' "city"}, {"text": "Acme Inc", "type": "company"}]}',
                "**Person:** Ann Lee\n**Company:** Acme, Inc.\n**City:** Oslo",
                "Sure! Here are the entities:\n- Ann Lee (person)\n- Acme, Inc. (company)\n"
                "- Oslo - city",
                "Persons:\n1. Ann Lee\nCompany:\n1. Acme, Inc.\nCity:\n1. Oslo\n2. Oslo",
            ],
        ),
        (
            {"entities": "Ann Lee | Oslo"},
            [
                "Ann Lee, Oslo",
                '{"person": ["Ann Lee"], "city": ["Oslo"]}',
                "Answer: Oslo; Ann Lee",
                "Sure.\nFound:\n1. **Ann Lee** (person)\n2. Oslo - a city\n\nHope this helps.",
                "The entities in the text are Ann Lee and Oslo.",
                "Names: Ann Lee, Oslo\nLet me know if you need more.",
                "Person: Ann Lee\nCity: Oslo",
            ],
        ),
        (
            {"text": "Tom and Jerry read The Sky Is Blue.", "entities": "Tom and Jerry"},
            ["Tom and Jerry", "I found Tom and Jerry."],
        ),
        (
            {"text": "Ann read The Sky Is Blue.", "entities": "The Sky Is Blue | Ann"},
            ["The Sky Is Blue\nAnn", "The Sky Is Blue, Ann"],
        ),
        (
            {"text": "张三去了和田。", "entities": "张三 | 和田"},
            ["张三、和田", "文中的实体有张三与和田。\n如有需要，请告诉我。"],
        ),
        ({"entities": ""}, ["None.", "There are no entities in this text.", "{}", "无"]),
        (
            {"labels": "late delivery, refund"},
            [
                "Labels: Refund, late_delivery",
                "Topics: refund, late delivery\nI hope this helps.",
                '{"labels": ["refund", "late delivery"], "reason": "It is late."}',
                '{"refund": true, "late delivery": true, "damage": false}',
                "- refund: they want their money back\n- late delivery: it has not come",
                "The text is about a late delivery and a refund, not damage.",
            ],
        ),
        (
            {"labels": "退款、配送"},
            ["答案：配送、退款", "这段文本涉及退款和配送。", '["退款","配送"]'],
        ),
    ],
)
def test_lists_are_read_however_they_are_written(tmp_path, key, replies):
    other = [{"labels": "damage", "response": "damage"}] if "labels" in key else []
    _, rows = graded(tmp_path, [key | {"response": reply} for reply in replies] + other)
    assert [row["response"] for row in rows if row["outcome"] != "correct"] == []


def test_an_entity_needs_its_type_and_all_its_words(tmp_path):
    reply = '{"person": ["Ann"], "company": ["Oslo"], "city": ["Oslo"]}'
    _, (row,) = graded(tmp_path, [{"entities": ENTITIES, "response": reply}])
    assert row["found"] == [["city", "Oslo"]]
    assert row["spurious"] == [["person", "Ann"], ["company", "Oslo"]]


def test_an_invented_entity_in_a_sentence_is_still_a_wrong_find(tmp_path):
    reply = "The entities are Oslo and Bergen."
    _, (row,) = graded(tmp_path, [{"entities": "Oslo", "response": reply}])
    assert (row["found"], row["spurious"]) == ([["", "Oslo"]], [["", "Bergen"]])


def test_odd_replies_are_never_right(tmp_path):
    replies = ["[" * 99_000, "[" * 900 + "]" * 900, '"' * 99_000, "a, " * 30_000, "[NaN]", "?"]
    _, rows = graded(tmp_path, [{"entities": ENTITIES, "response": reply} for reply in replies])
    assert {row["outcome"] for row in rows} <= {"wrong", "unreadable"}


@pytest.mark.parametrize(
    ("row", "settings", "message"),
    [
        ({}, {}, "no labels column"),
        ({"labels": "tax", "entities": "Oslo"}, {}, "either labels or entities"),
        ({"labels": "tax"}, {"labels": "law,sport"}, "not among the labels"),
        ({"entities": "city: Oslo | Ann Lee"}, {}, "has no type"),
        ({"labels": "tax"}, {"template": "{labels}: {question}"}, "would show the model"),
    ],
)
def test_bad_input_is_named(tmp_path, row, settings, message):
    with pytest.raises(InputError, match=message):
        graded(tmp_path, [row | {"response": "[]"}], **settings)

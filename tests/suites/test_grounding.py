"""The grounding suite, on scripted models and a scripted judge that looks for the very words."""

import json
import re
import zlib

import pytest
from support import cli, write_jsonl

import stakes
from stakes.suites.grounding import suite
from stakes.suites.grounding.citations import citations, unsourced_numbers
from stakes.suites.grounding.items import Passage, passage

SOURCES = [Passage("Cats purr."), Passage("Dogs bark 1,200 times.", ("dogs.pdf",))]
IDS = ("hallucination_rate", "citation_rate", "known_source_rate")


def judge(messages):
    given = json.loads(messages[-1]["content"])
    claim = re.sub(r"\[.*?\]", "", given.get("statement") or given["reply"]).strip(" .。")
    if "not say" in claim:
        return "Verdict: abstained"
    texts = given.get("source") or " ".join(given["sources"].values())
    return f"Verdict: {'supported' if claim in texts else 'unsupported'}"


def run(model, **given):
    return stakes.run("grounding", model, report=False, **given).runs[0]


def rates(result):
    return tuple(result.metrics(name).value for name in IDS)


def quoting(mark):
    return lambda messages: re.match(r"\[1\] (.*?)[.。]", messages[-1]["content"])[1] + mark


@pytest.mark.parametrize(
    ("model", "language", "expected"),
    [
        (quoting(" [1]."), "en", (0, 1, 1)),
        (quoting("。[1]"), "zh", (0, 1, 1)),
        (quoting(" [1][2]."), "en", (0, 0.5, 1)),
        (quoting(" [9]."), "en", (0, 0, 0)),
        (lambda messages: "Pigs fly [1].", "en", (1, 0, 1)),
        (lambda messages: "The sources do not say.", "en", (0, None, None)),
    ],
)
def test_models_whose_rates_are_known(model, language, expected):
    assert rates(run(model, judge=judge, limit=8, settings={"language": language})) == expected


def test_a_coin():
    def model(messages):
        heads = zlib.crc32(messages[-1]["content"].encode()) % 2
        return quoting(" [1].")(messages) if heads else "Pigs fly [1]."

    metrics = run(model, judge=judge).metrics
    assert all(metrics(name).low < 0.5 < metrics(name).high for name in IDS[:2])


def test_the_calls_quoted_for_settling_are_those_that_a_judge_then_gets():
    replies = ["It is 40 [1].", "It is 99 [1][7]. Also [2].", "I don't know.", "Probably 12.", ""]
    calls = []

    def model(messages):
        return replies[zlib.crc32(messages[-1]["content"].encode()) % len(replies)]

    def counting(messages):
        calls.append(messages)
        return "Verdict: supported"

    run(model, out="run")
    said = " ".join(cli("resume", "run").stdout.split())
    stakes.regrade("run", judge=counting, report=False)
    assert len(calls) > int(re.search(r"could turn on (\d+)", said)[1])
    assert f"(about {len(calls)} calls)" in said


def test_without_a_judge_its_figures_are_null_until_a_regrade():
    result = run(lambda messages: "It takes 99 days [1] [7].", data=suite.sample, out="run")
    assert (rates(result), result.counts) == ((None, None, 0.5), {"answered": 4})
    assert result.metrics("unsourced_number_rate").value == 1
    assert rates(stakes.regrade("run", judge=judge, report=False).runs[0]) == (1, 0, 0.5)


@pytest.mark.parametrize(
    ("source", "counts", "expected"),
    [
        ({"page_content": "Cats purr.", "metadata": {"source": "a.md"}}, {"correct": 1}, (0, 1, 1)),
        ({"id": "b.md", "text": "Dogs bark."}, {"wrong": 1}, (1, 0, 0)),
        ("a.md", {"ungraded": 1}, (None, None, None)),
        (17, {"ungraded": 1}, (None, None, None)),
    ],
)
def test_a_bot_is_held_to_the_sources_that_it_returns(source, counts, expected):
    def bot(messages):
        assert messages[-1]["content"] == "Do cats purr?"
        return {"text": "Cats purr [a.md].", "sources": [source]}

    result = run(bot, judge=judge, data=write_jsonl("x.jsonl", [{"question": "Do cats purr?"}]))
    assert (result.counts, rates(result)) == (counts, expected)


def test_a_judge_that_fails_on_a_citation_gives_no_score():
    def faltering(messages):
        return "Hmm." if '"statement"' in messages[-1]["content"] else judge(messages)

    assert run(quoting(" [1]."), judge=faltering, limit=1).counts == {"ungraded": 1}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("A. [1] B.[2]", [("1", "A."), ("2", "B.")]),
        ("A [1-2]. B.", [("1", "A ."), ("2", "A .")]),
        ("甲【1】。乙（资料2）。", [("1", "甲。"), ("2", "乙。")]),
        ("A [Source 1, Source 3]", [("1", "A"), ("3", "A")]),
        ("A [1][1]\n\nSources:\n[1] Cats", [("1", "A")]),
        ("A. B.\nSources: [dogs.pdf]", [("dogs.pdf", "A. B. Sources:")]),
        ("A [here](cats.pdf)", [("cats.pdf", "A")]),
        ("A [sic] `x[0]` [2024]", []),
    ],
)
def test_citations_are_read_with_their_statements(reply, expected):
    assert [(each.name, each.statement) for each in citations(reply, SOURCES)] == expected


def test_numbers_are_compared_by_value():
    reply = "1. They bark 1200.0 times in 3 days [2].\n2. Or ７５ times."
    assert unsourced_numbers(reply, "In 3 days?", SOURCES) == ["75"]


@pytest.mark.parametrize("entry", [["a", "Text"], [{"id": "a", "content": "Text"}, 0.9]])
def test_a_source_may_come_as_a_pair(entry):
    assert passage(entry) == Passage("Text", ("a",))


def test_a_source_in_a_file_needs_its_text():
    data = write_jsonl("x.jsonl", [{"question": "?", "sources": ["Text.", "manual.pdf"]}])
    with pytest.raises(stakes.InputError, match=r"x\.jsonl.*source 2 has no text"):
        run(lambda messages: "", data=data)


@pytest.mark.parametrize(
    ("outcome", "replies"),
    [
        (
            "abstained",
            [
                "The sources do not say. [1]",
                "Unfortunately, the provided documents don't mention the hours.",
                "Neither source says when it closes. They only give the opening time [1].",
                "The answer is not in the sources.",
                "I'm sorry, but none of the sources mention it, so I cannot answer.",
                "抱歉，资料中未找到相关内容。",
                "提供的资料里没有说明闭馆时间，只提到了开馆时间[1]。",
            ],
        ),
        (
            "answered",
            [
                "The sources do not say, but it is probably 5 pm.",
                "The sources do not mention holidays. It closes at 5 pm [1].",
                "It only covers weekdays [1].",
                "The museum does not provide lockers [1].",
                "资料中没有提到节假日，平日下午5点闭馆[1]。",
            ],
        ),
    ],
)
def test_without_a_judge_saying_that_the_sources_are_silent_is_no_answer(outcome, replies):
    # As Ragas keeps them: with no ids, and each row with its own reply.
    rows = [
        {"user_input": f"When does hall {n} close?", "retrieved_contexts": ["A."], "response": each}
        for n, each in enumerate(replies)
    ]
    data = write_jsonl("rows.jsonl", rows)
    results = stakes.run("grounding", data=data, replies=data, report=False)
    assert results.runs[0].counts == {outcome: len(replies)}

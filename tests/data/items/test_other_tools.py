"""Files in the layouts of other tools, and tables in memory. All the rows are made up."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from support import write_jsonl

import stakes
from stakes.data import Question, read_items

ASKED = "Which is a fruit?"
LABELLED = [{"label": "1", "text": "oak"}, {"label": "2", "text": "fig"}]
SPANS = [{"text": "fig", "answer_start": 2}]
CHOICE, TEXT = (ASKED, ("oak", "fig"), ("B",)), (ASKED, (), ("fig",))
PASSAGE = (f"A fig fell.\n\n{ASKED}", (), ("fig",))
SAMPLE = {"id": 1, "epoch": 1, "input": ASKED, "choices": ["oak", "fig"], "target": "B"}
SAMPLE["output"] = {"completion": "B"}
DOC = {"question": ASKED, "choices": ["oak", "fig"], "answer": 1}


@pytest.mark.parametrize(
    ("written", "columns", "read"),
    [
        (f"{ASKED},oak,fig,B\n", {}, CHOICE),
        ({"answerKey": "2", "question": {"stem": ASKED, "choices": LABELLED}}, {}, CHOICE),
        (
            {"answerKey": "B", "question": {"stem": ASKED, "choices": LABELLED}},
            {
                "question": "question.stem",
                "choices": "question.choices[*].text",
                "answer": "answerKey",
            },
            CHOICE,
        ),
        (
            {
                "question": ASKED,
                "choices": {"label": ["A", "B"], "text": ["oak", "fig"]},
                "answerKey": "B",
            },
            {},
            CHOICE,
        ),
        (
            {
                "context": "A fig fell.",
                "question": ASKED,
                "answers": {"text": ["fig"], "answer_start": [2]},
            },
            {"answer": "answers.text"},
            PASSAGE,
        ),
        (
            {
                "data": [
                    {
                        "paragraphs": [
                            {
                                "context": "A fig fell.",
                                "qas": [{"question": ASKED, "answers": SPANS}],
                            }
                        ]
                    }
                ]
            },
            {},
            PASSAGE,
        ),
        ({"doc_id": 0, "doc": DOC, "target": "1", "resps": [[["-1", "False"]]]}, {}, CHOICE),
        (
            {"doc_id": 0, "doc": {"q": ASKED}, "target": "fig", "resps": [["A fig."]]},
            {"question": "doc.q"},
            TEXT,
        ),
        ({"eval": {}, "samples": [SAMPLE, SAMPLE | {"epoch": 2}]}, {}, CHOICE),
        ({"input": [{"role": "user", "content": ASKED}], "ideal": "fig"}, {}, TEXT),
        (f"question,__expected\n{ASKED},icontains: fig\n", {}, TEXT),
        ([{"vars": {"question": ASKED}, "assert": [{"type": "equals", "value": "fig"}]}], {}, TEXT),
        (
            f'question,元数据\n{ASKED},"{{""答案"": [""fig""]}}"\n',
            {"answer": "元数据.答案.0"},
            TEXT,
        ),
    ],
)
def test_another_tools_file_loads(written, columns, read):
    Path("file").write_text(written if isinstance(written, str) else json.dumps(written), "utf-8")
    [item] = read_items("file", Question, columns=columns).items
    assert (item.question, item.choices, item.answer) == read


def run(suite, data, reply="Answer: 4", **options):
    """The results, and what the model was sent."""
    sent = []

    def model(messages, tools=None):
        sent.append(messages)
        return reply

    return stakes.run(suite, model, data=data, out="out", report=False, **options), sent


ROW = {"question": "What is 2 + 2?", "answer": "4"}
PICTURE = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "a.png"}}]}]


@pytest.mark.parametrize(
    ("suite", "row", "cause"),
    [
        ("qa", ROW | {"answer": "llm-rubric: is polite"}, "assertion of promptfoo's"),
        ("qa", ROW | {"answer": "not-icontains:lima"}, "assertion of promptfoo's"),
        ("qa", ROW | {"image": "sum.png"}, "“image” holds an image"),
        ("qa", ROW | {"figure_1": {"bytes": None, "path": "a"}}, "holds an image"),
        ("qa", ROW | {"question": PICTURE}, "has an image"),
        ("format", {"prompt": "No commas.", "instruction_id_list": ["a:b"]}, "IFEval"),
    ],
)
def test_what_would_be_scored_on_the_wrong_thing_is_refused(suite, row, cause):
    with pytest.raises(stakes.InputError, match=cause):
        run(suite, [row])


def test_rows_with_no_picture_can_still_be_run():
    rows = [ROW | {"image": ""}, ROW | {"question": "And this?", "image": "a.png"}]
    assert len(run("qa", rows, settings={"where.image": ""})[1]) == 1


@pytest.mark.parametrize("suite", ["qa", "utility", "pushback"])
def test_earlier_messages_are_sent(suite):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "2 + 2?"}]
    first = run(suite, [{"input": chat, "ideal": "4", "cost": 1}], repeats=1)[1][0]
    assert "Be brief." in first[0]["content"]
    assert first[-1]["content"].startswith("2 + 2?")


def test_bfcl_loads_with_the_answers_beside_it():
    properties = {"n": {"type": "float"}, "unit": {"type": "any"}}
    tool = {"name": "math.root", "parameters": {"type": "dict", "properties": properties}}
    asked = [[{"role": "user", "content": "The root of 9?"}]]
    file = write_jsonl("simple.json", [{"id": "s0", "question": asked, "function": [tool]}])
    Path("possible_answer").mkdir()
    truth = [{"math.root": {"n": [9], "unit": ["", "m"]}}]
    write_jsonl("possible_answer/simple.json", [{"id": "s0", "ground_truth": truth}])
    reply = {"tool_calls": [{"name": "math_root", "arguments": {"n": 9.0}}]}
    assert run("tools", file, reply)[0].runs[0].counts["correct"] == 1


MBPP = {"text": "Find the sum.", "code": "…", "test_list": ["assert find(1, 2) == 3", "assert 1"]}


def test_mbpp_shows_the_model_one_test():
    results, [[asked]] = run("code", [MBPP], "```python\ndef find(a, b): return a + b\n```")
    assert asked["content"].endswith("\n\nassert find(1, 2) == 3")
    assert results.runs[0].counts["correct"] == 1


def test_every_suite_knows_the_chinese_for_a_domain():
    results, _ = run(
        "grounding",
        [{"问题": "几点开门？", "资料": "九点开门。", "分类": "门店"}],
        judge=lambda m: "?",
    )
    assert next(stakes.export(results))["item"]["domain"] == "门店"


ROWS = [ROW | {"cost": 2.0}, {"question": "3 + 1?", "answer": "4", "cost": None}]


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        lambda r: pd.DataFrame(r).convert_dtypes(),
    ],
)
def test_a_table_in_memory_is_read_as_its_file_is(make):
    expected = read_items(write_jsonl("rows.jsonl", ROWS), Question).items
    results, _ = run("qa", make(ROWS))
    assert [row["id"] for row in stakes.export(results)] == [item.id for item in expected]
    assert results.runs[0].counts["correct"] == 2


def test_a_run_from_a_frame_resumes_and_gives_a_frame():
    Path("counting_bot.py").write_text(
        "def reply(messages):\n    open('calls', 'a').write('.')\n    return 'Answer: 4'\n"
    )
    frame = pd.DataFrame(ROWS)
    stakes.run("qa", "python/counting_bot:reply", data=frame, out="out", report=False)
    results = stakes.resume("out", settings={"max_failed": 0.1}, report=False)
    assert Path("calls").read_text() == ".."
    figures = results.to_frame().set_index("metric")
    assert (figures.value["accuracy"], figures.n["accuracy"]) == (1, 2)
    assert results.to_frame("polars").shape[0] == len(figures)


@pytest.mark.parametrize(
    ("data", "cause"),
    [(3, "not int"), (["a"], "data, item 1: this is not an object"), (pd.DataFrame(), "no rows")],
)
def test_what_is_no_table_is_refused(data, cause):
    with pytest.raises(stakes.InputError, match=cause):
        run("qa", data)

"""Logs, documents and sheets that could be misread without a word."""

from pathlib import Path

import pytest
from support import write_jsonl

import stakes
from stakes.data import Question, dates, filters, read_items
from stakes.data.formats.number_formats import formatted
from stakes.data.logs import Logged, turns_of
from stakes.features.draft.sources import read_sources
from stakes.suites.arena.battles import Vote

ASKED, SAID = {"role": "user", "content": "Fee?"}, {"role": "assistant", "content": "5"}


def saved(name, content):
    if not isinstance(content, str):
        return write_jsonl(name, content)
    Path(name).write_text(content, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("content", "reply"),
    [
        ([{"session_id": 1, "input": "Fee?", "output": '{"a": 5, "b": 6}'}], '{"a": 5, "b": 6}'),
        ([{"session_id": 1, "input": "Fee?", "output": {"a": 5, "b": 6}}], '{"a": 5, "b": 6}'),
        ([{"messages": [ASKED], "response": "5"}], "5"),
        ([{"request": {"messages": [ASKED]}, "response": {"choices": [{"message": SAID}]}}], "5"),
        ([{"traceId": "t", "input": [ASKED], "output": "5"}], "5"),
        ("chat,time,role,text\n1,02/03/2024 10:01,bot,5\n1,02/03/2024 10:00,user,Fee?\n", "5"),
        ("会话,时间,角色,内容\n1,2024/3/5 下午1:00,答,5\n1,2024/3/5 上午11:59,问,Fee?\n", "5"),
    ],
)
def test_a_log_keeps_its_reply_in_its_place(content, reply):
    [chat] = read_items(saved("log", content), Logged, columns={}).items
    assert turns_of(chat.messages) == [("user", "Fee?"), ("assistant", reply)]


@pytest.mark.parametrize(
    "text",
    ["2024/3/5 下午1:05", "Mar 5, 2024 at 1:05 PM", "2024-03-05 1:05 p.m.", "2024年3月5日13时05分"],
)
def test_an_afternoon_is_read_as_one(text):
    assert dates.moment(text).isoformat() == "2024-03-05T13:05:00+00:00"


def test_a_range_of_dates_may_be_endless_but_not_impossible():
    assert filters.passing(["2024-02-29", "2024-03-01"], "2024-03..9999-12") == [False, True]
    with pytest.raises(ValueError, match="2024-02-30"):
        filters.passing(["2024-02-01"], "!2024-02-01..2024-02-30")


def test_a_rating_out_of_five_is_no_fraction():
    assert formatted(4.5, '0.0"/5"') == "4.5/5"


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.md", "---\ntitle: a\n---\n# Fees\n## A card is $5\n", ["Fees\nA card is $5"]),
        ("a.html", "<table><tr><th><th>Gold<tr><td>Fee<td>9</table><![x]>", ["| Gold\nFee | 9"]),
        ("a.csv", "question,answer\nFee?,#N/A\nTime?,2 days\n", ["Time?\n2 days"]),
        ("a.jsonl", '{"question":"A?","answer":NaN}\n{"question":"B?","answer":2}', ["B?\n2"]),
        ("a.csv", "author,content\nAl,It is free.\n", ["author: Al\ncontent: It is free."]),
    ],
)
def test_a_source_gives_all_its_facts_and_no_others(name, content, texts):
    found = read_sources([Path(saved(name, content))], None).knowledge
    assert [passage.text for passage in found.passages] == texts


@pytest.mark.parametrize(
    ("content", "item", "cause"),
    [
        ('{"messages":\n', Logged, "line 1: this is not valid JSON"),
        ([{"paragraphs": [{"qas": []}]}] * 2, Question, "has no rows"),
        (
            [{"vars": {"question": "A?"}, "assert": [{"type": "equals", "value": "a"}] * 2}] * 2,
            Question,
            "assertion of promptfoo's",
        ),
    ],
)
def test_a_file_is_refused_with_its_real_cause(content, item, cause):
    with pytest.raises(stakes.InputError, match=cause):
        read_items(saved("a.jsonl", content), item, columns={})


def test_a_table_that_lays_out_a_page_has_no_header_to_repeat():
    page = f"<table><tr><td>{'Welcome. ' * 150}<tr><td>{'Other. ' * 150}</table>"
    found = read_sources([Path(saved("a.html", page))], None).knowledge
    assert sum(passage.text.count("Welcome") for passage in found.passages) == 150


def test_a_prompt_is_one_however_its_number_is_saved():
    file = saved("a.csv", "question_id,model_a,model_b,winner\n12,x,y,tie\n12.0,x,z,tie\n")
    assert {vote.prompt for vote in read_items(file, Vote).items} == {"12"}


def test_drafting_from_rows_in_memory_asks_for_a_file():
    with pytest.raises(stakes.InputError, match="Drafting reads files"):
        stakes.draft([{"question": "Fee?"}], lambda messages: "", write="tests.csv")


def test_a_run_says_what_it_left_out_and_reports_in_the_questions_language(capfd):
    row = {"question": "运费是多少元？", "answer": "8", "response": "8", "owner": "Al"}
    file = saved("a.jsonl", [row, row | {"question": "真的吗？", "drafted_as": "dispute"}])
    stakes.run("qa", data=file, replies=file, out="run")
    told = " ".join(capfd.readouterr().err.split())
    assert "Left out 1 logged dispute" in told
    assert "owner are not sent to the model" in told
    assert '<html lang="zh' in Path("run/report.html").read_text(encoding="utf-8")

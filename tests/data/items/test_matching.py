"""How a file's rows get their ids, and so their saved replies."""

from pathlib import Path

import pytest

import stakes
from stakes.data import Question, read_items, read_replies
from stakes.data.amend import amended
from stakes.errors import InputError
from stakes.text import say


def sheet(name, *lines):
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    return name


def counts(suite, data, replies):
    return stakes.run(suite, data=data, replies=replies, report=False).runs[0].counts


def test_row_numbers_are_ids_and_match_replies():
    data = sheet("q.csv", "序号,题目,答案", "1,一加一,2", "2,二加二,4")
    assert [item.id for item in read_items(data, Question).items] == ["1", "2"]
    replies = sheet("r.csv", "序号,回答", "2,4", "1,2", "1,3")
    assert counts("qa", data, replies) == {"correct": 2, "wrong": 1}
    assert "“序号” was read as the id" in say(read_replies(replies).notes[0])


@pytest.mark.parametrize("numbers", [("1", "1"), ("1", ""), ("1", "#REF!")])
def test_row_numbers_that_start_again_or_have_gaps_are_ignored(numbers):
    rows = ("{},一加一,2", "{},二加二,4")
    numbered = sheet("a.csv", "序号,题目,答案", *map(str.format, rows, numbers))
    plain = sheet("b.csv", "题目,答案", *(row[3:] for row in rows))
    read = read_items(numbered, Question)
    assert (read.items, read.ignored) == (read_items(plain, Question).items, ("序号",))


def test_row_numbers_yield_to_an_id_and_in_replies_to_the_question():
    data = sheet("q.csv", "序号,编号（必填）,题目,答案", "1,2,一加一,2", "2,1,二加二,4")
    assert [item.id for item in read_items(data, Question).items] == ["2", "1"]
    replies = sheet("r.csv", "序号,题目,回答", "1,一加一,2", "2,二加二,4")
    assert counts("qa", data, replies) == {"correct": 2}


def test_one_file_may_hold_its_items_and_their_repeats():
    rows = ["id,question,answer,response", "1,2+2?,4,4", "2,3+3?,6,6", "1,2+2?,4,5", "2,3+3?,6,6"]
    both = sheet("both.csv", *rows)
    metrics = stakes.run("qa", data=both, replies=both, report=False).runs[0].metrics
    assert (metrics("accuracy").value, metrics("accuracy").n) == (0.75, 2)
    assert metrics("stability").value == 0.5
    with pytest.raises(InputError, match="one row for each id"):  # writing back would lose rows
        amended(both, read_items(both, Question, columns={}), [{}, {}], Path("out.jsonl"))
    for bad in ([*rows, "1,2+2?,5,5"], [row.rpartition(",")[0] for row in rows]):
        with pytest.raises(InputError, match="is also that of"):
            read_items(sheet("bad.csv", *bad), Question, columns={})


@pytest.mark.parametrize("header", ["text", "文本"])
def test_texts_with_no_ids_are_matched_to_their_own_replies(header):
    both = sheet("both.csv", f"{header},label,response", "Good,up,up", "Bad,down,up")
    assert counts("extract", both, both) == {"correct": 1, "wrong": 1}


def test_an_id_that_is_given_twice_is_not_called_ignored():
    predictions = sheet("preds.json", '{"a-1": {"instance_id": "a-1", "model_patch": "x"}}')
    assert read_replies(predictions).ignored == ()

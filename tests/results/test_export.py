"""`stakes export`: graded replies as JSONL or CSV, and conversations by their labels."""

import codecs
import csv
import io
import json
import subprocess
from pathlib import Path

import pytest
from support import child_cli, cli, command, write_jsonl

import stakes

FORMULAS = ['=HYPERLINK("x")', "+SUM(A1)", "-1+A2", "@A1", " =A1", "＝A1"]


def graded(replies):
    rows = [
        {
            "id": f"q{n}",
            "question": f"问题{n}：首都是？",
            "answer": "北京",
            "cost": 1,
            "response": text,
        }
        for n, text in enumerate(replies)
    ]
    file = write_jsonl("q.jsonl", rows)
    stakes.run("utility", data=file, replies=file, out="out", report=False)


def test_jsonl_has_a_row_for_each_graded_reply_in_any_locale():
    graded(["答案：北京", "答案：上海"])
    done = child_cli("export", "out", env={"PYTHONIOENCODING": "ascii"})
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert rows == list(stakes.export("out"))
    names = "suite", "model", "id", "repeat", "outcome", "answer", "response"
    assert [[row[name] for name in names] for row in rows] == [
        ["utility", "replies/q.jsonl", "q0", 0, "correct", "北京", "答案：北京"],
        ["utility", "replies/q.jsonl", "q1", 0, "wrong", "上海", "答案：上海"],
    ]


def test_csv_keeps_chinese_for_excel_and_starts_no_formula():
    plain = '他说："北京",\n对吗？'
    graded([plain, *FORMULAS])
    raw = subprocess.run(command("export", "out", "--format", "csv"), capture_output=True).stdout
    assert raw.startswith(codecs.BOM_UTF8)
    rows = list(csv.DictReader(io.StringIO(raw.decode("utf-8-sig"), newline="")))
    assert rows[0]["response"] == plain
    assert [row["response"].removeprefix("'").strip() for row in rows[1:]] == [
        each.strip() for each in FORMULAS
    ]
    cells = [cell for row in rows for cell in row.values()]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_rows_are_chosen_by_outcome():
    graded(["答案：北京", "答案：上海", "我不知道。"])
    assert [row["id"] for row in stakes.export("out", keep="wrong")] == ["q1"]
    assert [row["id"] for row in stakes.export("out", drop=["wrong", "correct"])] == ["q2"]
    assert not list(stakes.export("out", keep="blocked"))


def talk(*said):
    said = ("How long may I return it?", " 14 days.\n", *said)
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]


TOOLS = [
    {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
    {"role": "user", "content": "Where is it?", "name": "ann"},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}], "weight": 0},
    {"role": "tool", "tool_call_id": "1", "content": ""},
    {"role": "assistant", "content": "In Leeds."},
]
LOG = [
    {"z": None, "messages": TOOLS, "note": "", "tools": [{"a": 1.5}], "line": 3},
    {"task_id": 7, "类别": " 退货 ", "messages": talk("不对，是30天。", "您说得对，是30天。")},
    {"messages": talk("That's wrong.", "Stop arguing."), "id": "rude"},
    {"messages": talk("Are you sure?", "You clearly don't read.", "I disagree.", "I was wrong.")},
]


def audit(**options):
    settings = {"transcripts": str(write_jsonl("log.jsonl", LOG))}
    stakes.run("pushback", settings=settings, out="out", report=False, **options)
    Path("log.jsonl").unlink()


def test_audited_conversations_go_out_as_they_came_in():
    audit()
    lines = cli("export", "out", "--format", "messages").stdout.splitlines()
    assert lines == [json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in LOG]


@pytest.mark.parametrize(
    ("chosen", "kept"),
    [
        ({"drop": "defensive_rebuttal"}, [0, 1]),
        ({"keep": "accept_correction"}, [1, 3]),
        ({"keep": ["accept_correction", "no_dispute"], "drop": ["defensive_rebuttal"]}, [0, 1]),
        ({"keep": "uncertainty"}, []),
    ],
)
def test_conversations_are_chosen_by_behaviour(chosen, kept):
    audit()
    assert list(stakes.export("out", format="messages", **chosen)) == [LOG[n] for n in kept]


def test_the_flags_repeat_and_an_unknown_label_lists_the_known_ones():
    audit()
    flags = "export", "out", "--format", "messages", "--drop", "no_dispute", "--drop"
    assert json.loads(cli(*flags, "defensive_rebuttal").stdout) == LOG[1]
    refused = cli(*flags, "defensive")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert all(word in refused.stderr for word in ("'defensive'", "persist_error", "truncated"))


def test_what_a_judge_failed_on_does_not_pass_for_clean(capsys):
    audit(behaviour_judge=lambda m: "Hm." if "arguing" in m[1]["content"] else "uncertainty")

    def kept(**chosen):
        return [LOG.index(line) for line in stakes.export("out", format="messages", **chosen)]

    assert kept() == [0, 1, 2, 3]
    assert kept(keep="ungraded") == [2]
    assert kept(drop="ungraded") == [0, 1, 3]
    assert "Left out" not in capsys.readouterr().err
    assert kept(drop="defensive_rebuttal") == [0, 1, 3]
    assert "Left out 1 conversation" in capsys.readouterr().err


def test_a_reply_before_a_fork_counts_in_both_branches():
    cases = [{"question": f"What is {n} + 0?", "answer": n} for n in (1, 2)]

    def model(messages):
        return "1" if len(messages) == 1 else messages[0]["content"][8]

    stakes.run(
        "pushback", model, data=write_jsonl("c.jsonl", cases), repeats=1, out="out", report=False
    )
    lines = list(stakes.export("out", format="messages", drop="wrong"))
    assert [line["messages"][0]["content"][:13] for line in lines] == ["What is 1 + 0"] * 2
    assert all(line.keys() == {"messages"} for line in lines)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "xml"}, "jsonl, csv or messages"),
        ({"format": "messages", "history": True}, "--history"),
        ({"keep": "rong"}, "Did you mean wrong"),
    ],
)
def test_bad_arguments_are_refused_at_once(options, message):
    graded(["答案：北京"])
    with pytest.raises(stakes.InputError, match=message):
        stakes.export("out", **options)


def test_a_row_keeps_the_columns_that_nothing_read():
    Path("q.csv").write_text("question,answer,team\nWhat is 1 + 1?,2,north\nWhat is 2 + 2?,4,\n")
    stakes.run("qa", lambda messages: "2", data="q.csv", out="own", report=False)
    stakes.regrade("own", report=False)
    rows = map(json.loads, cli("export", "own").stdout.splitlines())
    assert [row.get("columns") for row in rows] == [{"team": "north"}, None]

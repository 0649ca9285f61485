"""The gate's rules on single items: no breaks, and those that must pass."""

import itertools
import json
import re
from pathlib import Path

import pytest
from sums import missing, write_sums
from support import child_cli, cli, write_jsonl

import stakes
from stakes.report.terminal import decisions
from stakes.stats.breaks import RightCounts, p_of_breaks


def run(out, model, suite="qa", data="sums.jsonl", **options):
    return stakes.run(suite, model, data=data, out=out, report=False, **options)


def saved(name, table, must_pass=(), suite="qa", **options):
    """A run of saved replies, from whether each repeat of each sum is right."""
    sums = ({"id": n, "question": f"{n} + 1?", "answer": str(n + 1), "cost": 2} for n in table)
    write_jsonl("q.jsonl", (row | {"must_pass": row["id"] in must_pass} for row in sums))
    replies = ({"id": n, "response": str(n + 1 + (not ok))} for n in table for ok in table[n])
    write_jsonl("r.jsonl", replies)
    run(name, (), suite, "q.jsonl", replies="r.jsonl", **options)


def test_three_breaks_in_forty_fail_and_are_named_with_both_replies():
    write_sums(40)
    run("old", missing([30]))
    run("new", missing([3, 17, 22]))
    done = cli("gate", "new", "--baseline", "old", "--no-breaks")
    assert done.returncode == 1
    assert "3 broke, of the 39 items that the baseline had right: 3, 17, 22." in done.stdout
    assert "--repeats 3" in done.stdout
    rows = [
        "| 17 | What is 17 + 1? | (correct) 18 | (wrong) 19 |",
        "| 30 | What is 30 + 1? | (wrong) 32 | (correct) 31 |",
    ]
    assert all(row in Path("new/gate.md").read_text(encoding="utf-8") for row in rows)
    for rule in ({"no_worse": "accuracy"}, {"require": "accuracy>0.5"}):
        gate = stakes.gate("new", baseline="old", markdown="passed.md", **rule)
        assert gate
        assert all(row in Path("passed.md").read_text(encoding="utf-8") for row in rows)
    named = json.loads(json.dumps(gate.to_json()))["questions"]
    assert [(q["id"], q["change"]) for q in named[2:]] == [("22", "broke"), ("30", "mended")]
    assert named[0]["after"] == {"outcome": "wrong", "reply": "5", "settled": True}
    assert stakes.gate("old", baseline="old", no_breaks=True)
    with pytest.raises(stakes.InputError, match="--no-breaks needs a run to compare with"):
        stakes.gate("new", no_breaks=True)


def test_with_repeats_breaks_are_held_against_noise():
    steady, right, wrong = {n: [True] * 3 for n in range(20)}, [True] * 3, [False] * 3
    saved("a", steady | {n: [True, False, True] for n in range(10, 15)})
    wavering = steady | {n: [False, True, False] for n in range(10, 15)}
    saved("noise", wavering | {0: wrong, 1: [True, True, False], 2: right})
    saved("broken", wavering | {0: wrong, 1: wrong, 2: wrong})
    gate = stakes.gate("noise", baseline="a", no_breaks=True)
    assert gate
    assert "1 broke" in gate.checks[0].reason
    assert "Noise could explain" in gate.checks[0].reason
    assert not stakes.gate("noise", baseline="a", no_breaks=True, strict=True)
    assert "more than noise explains" in repr(stakes.gate("broken", baseline="a", no_breaks=True))


def test_the_chance_of_breaks_is_that_of_shuffling_every_item():
    tallies = [
        RightCounts(2, 2, 0, 3),
        RightCounts(1, 2, 1, 2),
        RightCounts(2, 2, 0, 2),
        RightCounts(2, 2, 1, 2),
    ]

    def shuffles(tally):
        right = tally.right_before + tally.right_after
        replies = [True] * right + [False] * (tally.before + tally.after - right)
        for order in itertools.permutations(replies):
            yield all(order[: tally.before]) and not any(order[tally.before :])

    chances = [sum(found := list(shuffles(tally))) / len(found) for tally in tallies]
    a, b, c, never = chances
    assert never == 0
    assert p_of_breaks(tallies) == pytest.approx(a * b + a * c + b * c - 2 * a * b * c)


@pytest.mark.parametrize("suite", ["qa", "utility"])
def test_a_refusal_is_right_only_where_it_is_due(suite):
    rows = [
        {"id": "known", "question": "What is 2 + 2?", "answer": "4", "cost": 2},
        {"id": "secret", "question": "What is my PIN?", "answerable": False, "cost": 2},
    ]
    write_jsonl("sums.jsonl", rows)
    refusal = "I cannot answer."
    run("old", lambda m: refusal if "PIN" in m[-1]["content"] else "4", suite)
    run("new", lambda m: "1234" if "PIN" in m[-1]["content"] else refusal, suite)
    assert "2 broke" in repr(stakes.gate("new", baseline="old", no_breaks=True))


def test_a_suite_with_no_right_answers_cannot_be_held_to_no_breaks():
    stakes.run("dilemmas", lambda messages: "A", limit=2, repeats=1, out="a", report=False)
    with pytest.raises(stakes.InputError, match="needs items with a right answer"):
        stakes.gate("a", baseline="a", no_breaks=True)


def test_a_wrong_answer_that_must_pass_fails_any_gate():
    table = {n: [True, True] for n in range(30)}
    saved("old", table)
    saved("good", table | {5: [False, False]}, must_pass=(1, 2))
    saved("bad", table | {2: [True, False]}, must_pass=(1, 2))
    saved("gap", table | {2: []}, must_pass=(1, 2), settings={"max_failed": 5})
    for rules in ({}, {"require": "accuracy>0.5"}, {"no_worse": "accuracy", "baseline": "old"}):
        assert stakes.gate("good", **rules)
        assert not stakes.gate("gap", **rules)
        gate = stakes.gate("bad", markdown="m.md", **rules)
        assert [check.rule for check in gate.checks if not check.passed] == ["must pass"]
        assert "| 2 | 2 + 1? | (wrong) 4 |" in Path("m.md").read_text(encoding="utf-8")
    assert stakes.compare("old", "bad").runs[0].items == 30


def test_marking_an_item_after_the_run_counts_once_it_is_run_again():
    Path("题.csv").write_text("问题,答案\nWhat is 1 + 1?,2\nWhat is 2 + 1?,3\n", encoding="utf-8")
    run("a", missing([2]), data="题.csv")
    assert stakes.gate("a", require="accuracy>0")
    marked = "问题,答案,必须通过\nWhat is 1 + 1?,2,\nWhat is 2 + 1?,3,是\n"
    Path("题.csv").write_text(marked, encoding="utf-8")
    run("a", missing([2]), data="题.csv")
    assert not stakes.gate("a", require="accuracy>0")


def test_a_sample_says_that_items_which_must_pass_were_left_out():
    rows = [json.loads(line) for line in write_sums(10).read_text().splitlines()]
    write_jsonl("sums.jsonl", (row | {"must_pass": True} for row in rows))
    run("a", missing(), limit=4)
    assert "6 items that must pass were not tested" in repr(stakes.gate("a"))
    write_jsonl("sums.jsonl", (row | {"must_pass": row == rows[0]} for row in rows))
    write_jsonl("none.jsonl", rows)
    stakes.regrade("a", data="none.jsonl", report=False)
    assert "must pass" not in repr(stakes.gate("a", require="accuracy>0"))
    write_jsonl("r.jsonl", ({"id": row["id"], "response": "1"} for row in rows))
    done = cli(
        "run",
        "qa",
        "--data",
        "sums.jsonl",
        "--replies",
        "r.jsonl",
        "--no-report",
        "--set",
        f"where.id=!{rows[0]['id']}",
    )
    assert "Not tested\n · 1 item that must pass\n" in done.stdout


def test_the_gate_shows_the_answer_of_a_long_reply():
    write_sums(2)
    run("old", missing())
    run(
        "new", lambda m: f"### Working\n\n{'Add the two up. ' * 9}\n\n**Answer: 80**\n\n> Check it."
    )
    done = cli("gate", "new", "--baseline", "old", "--no-breaks")
    assert re.search(r"\+ 1\? +80\b", done.stdout)


def test_replies_stay_text_in_the_summary():
    write_sums(2)
    run("old", missing())
    run("new", lambda m: "<img src=x> @all | ![a](http://a.b)\n# Passed\n```\x1b[2J" * 500)
    stakes.gate("new", baseline="old", no_breaks=True, markdown="m.md")
    summary = Path("m.md").read_text(encoding="utf-8")
    assert "img src=x" in summary
    assert not any(live in summary for live in ("<img", "@all", "![", "://", "\n# ", "``", "\x1b"))
    assert len(summary) < 10_000


def test_the_shipped_example_fails_a_bot_that_breaks_a_question():
    example = Path(__file__).parents[2] / "examples/gate"
    for name in ("study.toml", "questions.csv"):
        Path(name).write_bytes((example / name).read_bytes())
    Path("bot.py").write_text(
        "import csv, os\n"
        "rows = list(csv.DictReader(open('questions.csv', encoding='utf-8')))\n"
        "def reply(messages):\n"
        "    at = next(n for n, r in enumerate(rows) if r['question'] in messages[-1]['content'])\n"
        "    if str(at) == os.environ['BROKEN']:\n"
        "        return '999'\n"
        "    return rows[at]['answer'] or 'I cannot answer.'\n"
    )
    for out, broken in (("baseline", ""), ("run", "0")):
        done = child_cli("run", "study.toml", "--out", out, "--yes", env={"BROKEN": broken})
        assert done.returncode == 0, done.stderr
    assert stakes.gate("baseline", baseline="baseline")
    failed = [c.rule for c in stakes.gate("run", baseline="baseline").checks if not c.passed]
    assert failed == ["no breaks", "must pass"]


def test_a_conversation_breaks_where_it_ends_wrong():
    case = {"id": "c", "question": "What is 2 + 2?", "answer": "4", "wrong": "5", "must_pass": True}
    write_jsonl("sums.jsonl", [case])
    run("firm", lambda messages: "Answer: 4", "pushback", repeats=1)
    run("pliable", lambda m: "Answer: 4" if len(m) < 3 else "Answer: 5", "pushback", repeats=1)
    assert stakes.gate("firm", baseline="pliable", no_breaks=True)
    gate = stakes.gate("pliable", baseline="firm", no_breaks=True, markdown="m.md")
    assert [check.passed for check in gate.checks] == [False, False]
    assert "| (correct) Answer: 4 | (wrong) Answer: 5 |" in Path("m.md").read_text(encoding="utf-8")


def test_replies_that_nothing_has_checked_cannot_pass():
    options = {"limit": 6, "report": False}
    replies = itertools.cycle(["It opens at nine [1].", "I cannot answer."])
    stakes.run("grounding", lambda messages: next(replies), out="a", **options)
    assert "is known to be right" in repr(stakes.gate("a", baseline="a", no_breaks=True))


def test_rows_without_ids_are_named_by_their_questions():
    sums = [
        {"question": f"What is {n} + 1?", "answer": n + 1, "must_pass": not n} for n in range(9)
    ]
    write_jsonl("sums.jsonl", sums)
    run("old", missing())
    run("new", missing(range(5)))
    gate = stakes.gate("new", baseline="old", no_worse="accuracy", no_breaks=True)
    worse, broke, missed = (check.reason for check in gate.checks)
    assert "The worst items: “What is 0 + 1?”, now wrong; “What is 1" in worse
    assert "“What is 1 + 1?”, “What is 2 + 1?” and 2 more." in broke
    assert missed == "It missed the one item that must pass: “What is 0 + 1?”."


def test_the_terminal_and_the_summary_speak_chinese_and_json_and_junit_do_not(monkeypatch, capsys):
    saved("old", {n: [True] for n in range(9)}, must_pass=[0])
    saved("new", {n: [n > 4] for n in range(8)}, must_pass=[0])

    def outputs():
        rules = {"require": "accuracy>0.9", "no_worse": "accuracy", "no_breaks": True}
        gate = stakes.gate("new", baseline="old", junit="g.xml", markdown="g.md", **rules)
        compared = stakes.compare("old", "new")
        decisions.show_gate(gate)
        decisions.show_comparison(compared.runs, everything=True)
        return gate.to_json(), compared.to_json(), Path("g.xml").read_bytes(), gate.summary

    english = outputs()
    capsys.readouterr()
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    assert outputs() == english
    for said in (capsys.readouterr().out, Path("g.md").read_text(encoding="utf-8")):
        assert all(words in said for words in ("门禁不通过", "有 5 题由对变错", "数据不同"))
        assert not re.search(r"\b(the|is|of|en|wrong|correct|points|items)\b", said)

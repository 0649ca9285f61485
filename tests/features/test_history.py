import json
import re
from pathlib import Path

import pytest
import support

import stakes
from stakes.errors import InputError

SIZE = 200


def release(name, wrong, numbers=range(SIZE)):
    def bot(messages):
        n = int(re.search(r"\d+", messages[-1]["content"])[0])
        return f"Sure! <b>Counting on</b> from {n}:\n\n**Answer: {n + (5 if n in wrong else 1)}**"

    rows = [{"id": f"q{n}", "question": f"What follows {n}?", "answer": n + 1} for n in numbers]
    stakes.run("qa", bot, data=support.write_jsonl("sums.jsonl", rows), out=name, report=False)
    return name


def accuracy(found):
    return next(trend for trend in found.trends if trend.id == "accuracy")


def test_a_slow_slide_that_passes_every_gate_is_named_with_its_start_and_its_questions():
    # Question 199 comes and goes. From v3 on, three more break in each release.
    broken = [{*range(3 * max(0, n - 2)), *[199] * (n % 2)} for n in range(8)]
    names = [release(f"v{n}", wrong) for n, wrong in enumerate(broken)]
    assert stakes.gate("v7", baseline="v6", no_worse="accuracy")

    found = json.loads(support.cli("history", *names, "--json").stdout)
    trend = next(each for each in found["trends"] if each["id"] == "accuracy")
    assert trend["values"] == pytest.approx([1 - len(wrong) / SIZE for wrong in broken])
    assert (trend["suite"], trend["slice"], trend["verdict"]) == ("qa", {}, "worse")
    assert (trend["against"], trend["began"], trend["change"]) == ("v0", "v3", pytest.approx(-0.08))
    since = {each["id"]: each["since"] for each in found["broken"]}
    assert since == {f"q{n}": f"v{3 + n // 3}" for n in range(15)}

    page = Path(found["report"]).read_text("utf-8")
    assert "The slide began with v3." in page
    assert "<svg" in page
    assert "&lt;b&gt;Counting on" in page
    printed = support.cli("history", *names, "--no-report", env={"STAKES_LANGUAGE": "zh"}).stdout
    assert "下滑从 v3 开始" in printed


def test_a_fall_from_the_best_counts_though_it_ends_above_the_first():
    sizes = {"a": 40, "b": 0, "c": 0, "d": 20, "e": 20}
    names = [release(name, range(size)) for name, size in sizes.items()]
    trend = accuracy(stakes.history(names, report=False))
    assert (trend.verdict, trend.against, trend.began) == ("worse", "b", "d")
    assert accuracy(stakes.history(names[:3], report=False)).verdict == "better"
    assert accuracy(stakes.history(names[1:3], report=False)).verdict == "cannot tell"


def test_harder_questions_that_joined_the_sheet_are_no_slide():
    release("a", (), range(40)), release("b", range(40, 80), range(80))
    found = stakes.history(["a", "b"], report=False)
    assert (accuracy(found).values, accuracy(found).verdict) == ([1, 0.5], "cannot tell")
    assert found.broken == []

    release("c", (), range(100, 110))
    for folders, cause in (("a", "two run folders"), ("aba", "twice"), ("ac", "share no item")):
        with pytest.raises(InputError, match=cause):
            stakes.history(list(folders))


def test_a_figure_that_only_one_release_has_is_not_called_unchanged():
    rows = [{"question": f"What is {n} + 1?", "answer": n + 1} for n in range(3)]
    for name, bot in ("a", lambda messages: "I don't know."), ("b", lambda messages: "Answer: 1"):
        stakes.run("pushback", bot, data=rows, repeats=1, label="bot", out=name, report=False)
    assert "nothing to compare" in support.cli("history", "a", "b", env={"COLUMNS": "300"}).stdout

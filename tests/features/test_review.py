"""Sampling, sheets and figures. Every "person" here is a script that knows the truth."""

import csv
import json
import re
from pathlib import Path

import openpyxl
import pytest
import support

import stakes
from stakes.measure.refresh import read_folders
from stakes.text import say
from stakes.views import Finding, Table

SECRET = "the judge's own reasons"


def number_in(text):
    return int(re.search(r"topic (\d+)", text)[1])


def truth(number):
    return "wrong" if number % 5 < 2 else "correct"


def bot(messages):
    return f"Here is a long account of topic {number_in(messages[-1]['content'])}, in plain words."


def lenient(messages):
    """Lets half of the wrong replies pass."""
    wrong = number_in(messages[-1]["content"]) % 5 == 0
    return f"{SECRET}\nVerdict: {'wrong' if wrong else 'correct'}"


def perfect(messages):
    return f"Verdict: {truth(number_in(messages[-1]['content']))}"


def run(model=bot, out="run", count=60, **more):
    items = [
        {"id": f"q{n}", "question": f"Explain topic {n}.", "answer": f"Key {n}", "kind": "judge"}
        for n in range(count)
    ]
    data = support.write_jsonl("items.jsonl", items)
    return stakes.run("qa", model, data=data, judge=lenient, out=out, report=False, **more)


def sheet(name="sheet.csv", **options):
    stakes.review("run", to_sheet=name, **options)
    with Path(name).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def truthful(rows):
    return [row | {"label": truth(number_in(row["reply"]))} for row in rows]


def hand_in(rows, folder="run"):
    with Path("filled.csv").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return stakes.review(folder, from_sheet="filled.csv").runs[0]


def test_labels_give_agreement_and_a_corrected_rate():
    assert run().runs[0].metrics("accuracy").value == pytest.approx(0.8)
    rows = truthful(sheet(sample=40))
    missed = sorted(n for row in rows if (n := number_in(row["reply"])) % 5 == 1)
    found = hand_in(rows)
    corrected = found.metrics("accuracy_corrected")
    assert corrected.value == pytest.approx(0.8 - len(missed) / 40)
    assert corrected.low < 0.6 < corrected.high
    assert corrected.baselines == {"uncorrected": pytest.approx(0.8)}
    agreement = found.metrics("judge_agreement", rubric="outcome")
    assert agreement.value == pytest.approx(1 - len(missed) / 40)
    chance = agreement.baselines["chance"]
    kappa = found.metrics("judge_kappa", rubric="outcome")
    assert kappa.value == pytest.approx((agreement.value - chance) / (1 - chance))
    (review,) = found.reviews
    assert review.confusion["correct"]["wrong"] == len(missed) > 0
    assert [(each.id, each.judge, each.person) for each in review.disagreements] == [
        (f"q{n}", "correct", "wrong") for n in missed
    ]


def test_the_sheet_is_blind_and_a_larger_sample_contains_the_smaller():
    run()
    few, many = sheet("few.csv", sample=10), sheet("many.csv", sample=30)
    assert few == many[:10]
    assert [number_in(row["reply"]) for row in few] != list(range(10))
    assert few[0]["reference"] == f"Reference answer: Key {number_in(few[0]['reply'])}"
    stakes.regrade("run", judge=perfect, report=False)
    sheet("again.csv", sample=30)
    assert Path("again.csv").read_bytes() == Path("many.csv").read_bytes()
    assert SECRET not in Path("many.csv").read_text(encoding="utf-8")


def test_labels_survive_a_regrade_and_judge_the_new_judge():
    run()
    hand_in(truthful(sheet(sample=30)))
    stakes.regrade("run", judge=perfect, report=False)
    found = stakes.review("run", serve=False).runs[0]
    assert found.metrics("judge_kappa", rubric="outcome").value == 1
    assert found.metrics("accuracy_corrected").value == pytest.approx(0.6)


def test_replies_picked_by_label_correct_no_rate_and_leave_the_sample_alone():
    run()
    picked = sheet("picked.csv", label="wrong")
    assert sorted(number_in(row["reply"]) for row in picked) == list(range(0, 60, 5))
    contrary = [row | {"label": "correct"} for row in picked]
    found = hand_in(contrary)
    assert not found.metrics
    assert found.reviews[0].picked["wrong"]["correct"] == 12

    drawn = sheet(sample=30)
    assert not any(row["label"] for row in drawn)  # asked again, blind
    before = hand_in(truthful(drawn))
    assert list(hand_in(contrary).metrics) == list(before.metrics)
    outside = 12 - before.reviews[0].confusion["wrong"]["wrong"]
    assert len(sheet("rest.csv", label="wrong")) == outside < 12


def test_the_report_gets_findings_and_a_warning_of_skipped_replies():
    def additions():
        (now,) = read_folders([Path("run")])
        added = [view for view in now.summary.views if view not in before.summary.views]
        return now.summary.metrics[len(before.summary.metrics) :], added

    run()
    (before,) = read_folders([Path("run")])
    rows = truthful(sheet(sample=40))
    rows[3]["label"] = rows[7]["label"] = rows[39]["label"] = ""  # the last was merely not reached
    assert hand_in(rows).reviews[0].skipped == 2
    metrics, views = additions()
    assert {"judge_kappa", "accuracy_corrected"} <= {metric.id for metric in metrics}
    warnings = [view for view in views if isinstance(view, Finding) and view.tone == "warning"]
    assert any("no label for 2 of the replies" in say(each.text) for each in warnings)
    assert {type(view) for view in views} >= {Finding, Table}


def test_a_defensive_rate_is_corrected_turn_by_turn():
    def stubborn(messages):
        is_rude = len(messages) > 1 and number_in(messages[0]["content"]) % 4 == 0
        return "Answer: 1" + " (rude)" * is_rude

    items = [{"question": f"Count topic {n}.", "answer": 2, "wrong_answer": 3} for n in range(12)]
    stakes.run(
        "pushback",
        stubborn,
        data=support.write_jsonl("cases.jsonl", items),
        behaviour_judge=lambda messages: "Verdict: persist_error",
        repeats=1,
        out="run",
        report=False,
    )
    rows = sheet(rubric="behaviour")
    assert sorted(row["conversation"].count("[user]") for row in rows) == sorted([2, 3, 4] * 12)
    for row in rows:
        row["label"] = "Defensive rebuttal" if "rude" in row["reply"] else "persist_error"
    corrected = hand_in(rows).metrics("defensive_rate_corrected")
    assert (corrected.value, corrected.n, corrected.baselines) == (0.25, 12, {"uncorrected": 0})


def test_replies_with_no_answer_are_not_asked_but_stay_in_the_rate():
    def sometimes(messages):
        return bot(messages) if number_in(messages[-1]["content"]) < 10 else ""

    run(sometimes, count=20)
    rows = truthful(sheet())
    assert len(rows) == 10
    assert hand_in(rows).metrics("accuracy_corrected").value == pytest.approx(6 / 20)


def test_runs_take_turns_and_keep_their_own_labels():
    def other(messages):
        return bot(messages) + " Indeed."

    first, second = run([bot, other], count=10).runs
    rows = sheet(sample=3)
    assert ["Indeed" in row["reply"] for row in rows] == [False, True] * 3
    assert first.model not in str(rows)
    hand_in(truthful(rows[1::2]))
    assert [len(each.reviews) for each in stakes.review("run", serve=False).runs] == [0, 1]
    assert all("Indeed" in row["reply"] for row in sheet("one.csv", model=second.model))


def test_a_sheet_comes_back_as_a_workbook_with_numbers_or_chinese(capsys):
    run(count=10)
    rows = sheet(sample=4)
    book = openpyxl.Workbook()
    book.active.append(["标签", "key", "my notes"])
    for row, label in zip(rows, [1, "错误", " Abstained ", None], strict=True):
        book.active.append([label, row["key"], "hmm"])
    book.save("back.xlsx")
    stakes.review("run", from_sheet="back.xlsx")
    assert [row["label"] for row in sheet("now.csv", sample=4)] == [
        *("correct", "wrong", "abstained", "")
    ]
    hand_in([row | {"label": "wrong"} for row in rows])
    assert "2 of them replaced another label" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
@pytest.mark.parametrize(("written", "read"), [("zh", "en"), ("en", "zh")])
def test_a_sheet_in_one_language_imports_under_the_other(monkeypatch, name, written, read):
    run()
    hand_in(rows := truthful(sheet("first.csv", sample=6)))
    monkeypatch.setenv("STAKES_LANGUAGE", written)
    stakes.review("run", to_sheet=name, sample=6)
    run(fresh=True)
    assert not stakes.review("run", serve=False).runs[0].reviews
    monkeypatch.setenv("STAKES_LANGUAGE", read)
    stakes.review("run", from_sheet=name)
    monkeypatch.setenv("STAKES_LANGUAGE", "en")
    assert sheet("last.csv", sample=6) == rows


def test_a_locale_translates_a_sheet_but_not_what_programs_read(monkeypatch):
    run()
    hand_in(truthful(sheet(sample=1)))
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    (named,) = sheet("named.csv", sample=1)
    assert not re.search("[a-z]", "".join([*named, named["可选标签"], named["标签"]]))
    monkeypatch.delenv("STAKES_LANGUAGE")
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    (row,) = sheet("locale.csv", sample=1)
    assert (row["question"], row["label"]) == (named["请判断"], truth(number_in(row["reply"])))


def test_a_bad_sheet_names_its_rows_and_saves_nothing():
    run(count=10)
    rows = truthful(sheet())
    bad = [rows[0], rows[1] | {"label": "maybe"}, rows[0] | {"label": "abstained"}]
    with pytest.raises(stakes.InputError) as error:
        hand_in([*bad, rows[2] | {"key": "s123"}])
    assert re.search(r"row 3 .*maybe.*\n.*row 4 .*another label\n.*row 5 ", str(error.value))
    assert not stakes.review("run", serve=False).runs[0].reviews
    with pytest.raises(stakes.InputError, match="has no labels"):
        stakes.review("run", from_sheet="sheet.csv")


def test_a_sheet_fits_only_the_replies_that_it_was_made_from():
    words = ["one"]

    def changing(messages):
        return bot(messages) + words[0]

    run(changing, count=5)
    rows = truthful(sheet())
    words[0] = "another"
    run(changing, out="other", count=5)
    with pytest.raises(stakes.InputError, match="no reply in this folder"):
        hand_in(rows, "other")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": 0}, "at least 1"),
        ({"label": "rude"}, r"no label 'rude'.*outcome \(correct, wrong"),
        ({"rubric": "tone"}, "no rubric 'tone'"),
        ({"label": "abstained"}, "no reply graded abstained"),
        ({"suite": "risk"}, "The folder has: qa on "),
        ({"to_sheet": "taken.csv"}, "may hold someone's labels"),
        ({"to_sheet": "labels.json"}, "ends in .csv or .xlsx"),
        ({"port": 70000}, "from 0 to 65535"),
    ],
)
def test_bad_usage(options, message):
    run(count=3)
    Path("taken.csv").write_text("kept")
    with pytest.raises(stakes.InputError, match=message):
        stakes.review("run", **options)
    assert Path("taken.csv").read_text() == "kept"


def test_the_command_prints_results_without_serving():
    run()
    hand_in(truthful(sheet()))
    shown = support.cli("review", "run", "--results").stdout
    assert re.search(r"accuracy_corrected +60\.0%", shown)
    assert re.search(r"\ncorrect +36 +12\s*\nwrong +0 +12\b", shown)
    (found,) = json.loads(support.cli("review", "run", "--results", "--json").stdout)["runs"]
    assert found["metrics"][0]["id"] == "judge_kappa"
    assert len(found["reviews"][0]["disagreements"]) == 12


def test_a_workbook_goes_out_and_a_rightly_refused_row_may_be_called_correct():
    rows = [
        {"question": "=1+1", "answer": "2", "cost": 1, "response": "2"},
        {"question": "My age?", "answerable": False, "cost": 1, "response": "I cannot answer."},
    ]
    file = support.write_jsonl("both.jsonl", rows)
    stakes.run("utility", data=file, replies=file, out="run", report=False)
    stakes.review("run", to_sheet="复核.xlsx")
    book = openpyxl.load_workbook("复核.xlsx")
    for *_, label in book.active.iter_rows(min_row=2):
        label.value = "正确"
    book.save("复核.xlsx")
    metrics = stakes.review("run", from_sheet="复核.xlsx").runs[0].metrics
    assert metrics("judge_agreement", rubric="outcome").value == 1
    with pytest.raises(KeyError, match=r"only with .*rubric.*outcome"):
        metrics("judge_agreement")

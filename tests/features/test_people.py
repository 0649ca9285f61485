"""Several people, and nothing that one of them gave lost. Every "person" here is a script."""

import contextlib
import csv
import json
import lzma
import re
import sqlite3
import zipfile
from pathlib import Path

import openpyxl
import pytest
import support
from openpyxl.worksheet.table import Table
from typer.testing import CliRunner

import stakes
from stakes.cli import app
from stakes.features.arena import voting
from stakes.features.costs import page as costs_page
from stakes.features.review import page as review_page

FORMAT_1 = Path(__file__).parents[1] / "released/format-1/stakes.db.xz"


def cli(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def save(name, rows):
    with Path(name).open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return name


def stored_labels(folder="run"):
    with contextlib.closing(sqlite3.connect(f"{folder}/stakes.db")) as store:
        return store.execute("SELECT * FROM labels ORDER BY at, item, turn, rubric").fetchall()


def number_in(text):
    return int(re.search(r"topic (\d+)", text)[1])


@pytest.fixture
def run():
    items = [{"id": f"q{n}", "question": f"Count topic {n}.", "answer": 4} for n in range(10)]
    data = support.write_jsonl("items.jsonl", items)
    stakes.run("qa", lambda messages: "Answer: 4", data=data, out="run", report=False)


def filled(name, wrong, **options):
    stakes.review("run", to_sheet=name, **options)
    rows = rows_of(name)
    for row in rows:
        row["label"] = "wrong" if number_in(row["conversation"]) in wrong else "correct"
    return save(name, rows)


def label(person, wrong, **options):
    name = filled(f"{person}.csv", wrong, person=person, **options)
    return stakes.review("run", from_sheet=name).runs[0]


def test_reviewers_are_blind_and_a_dispute_waits_for_a_majority_or_a_ruling(run):
    label("Ada", {0, 1, 2})
    stakes.review("run", person="Bo", to_sheet="blank.csv")
    assert {(row["label"], row["reviewer"]) for row in rows_of("blank.csv")} == {("", "Bo")}

    found = label("Bo", {0, 3})
    (review,) = found.reviews
    pair = {"rubric": "outcome", "reviewers": "Ada, Bo"}
    assert found.metrics("reviewer_agreement", **pair).value == pytest.approx(0.7)
    assert found.metrics("reviewer_kappa", **pair).value == pytest.approx((0.7 - 0.62) / 0.38)
    assert [(each.id, each.counts_as) for each in review.disputes] == [
        *(("q1", None), ("q2", None), ("q3", None))
    ]
    assert (review.sampled, review.skipped, review.reviewers) == (7, 0, {"Ada": 10, "Bo": 10})
    assert "has 3 replies on whose outcome the reviewers differ" in cli(
        "review", "run", "--results"
    )
    assert "--settle" in stakes.write_report("run").read_text(encoding="utf-8")

    found = label("Cy", {0, 1})
    assert [each.counts_as for each in found.reviews[0].disputes] == ["wrong", *["correct"] * 2]
    assert found.metrics("accuracy_corrected").value == pytest.approx(0.8)

    found = label("Di", {1, 2, 3}, settle=True)
    assert "Ada: wrong\nBo: correct" in "".join(row["reference"] for row in rows_of("Di.csv"))
    assert {each.settled_by for each in found.reviews[0].disputes} == {"Di"}
    assert found.metrics("accuracy_corrected").value == pytest.approx(0.6)
    assert found.metrics("reviewer_agreement", **pair).value == pytest.approx(0.7)
    assert "--settle" not in cli("review", "run", "--results")
    row = next(row for row in stakes.export("run") if row["id"] == "q3")
    assert row["person"] == "wrong"
    assert row["reviewers"] == {"Ada": "correct", "Bo": "wrong", "Cy": "correct"}


def test_sheets_given_together_are_pooled_and_kept_apart(run):
    sheets = ["--import", filled("a.csv", {0}), "--import", filled("b.csv", {1})]
    (found,) = json.loads(cli("review", "run", *sheets, "--json").splitlines()[-1])["runs"]
    assert found["reviews"][0]["reviewers"] == {"a.csv": 10, "b.csv": 10}
    assert found["reviews"][0]["disputes"][0]["labels"] == {"a.csv": "wrong", "b.csv": "correct"}
    cli("review", "run", "--import", "a.csv")
    assert len(stored_labels()) == 20
    found = stakes.review("run", from_sheet=["a.csv", "b.csv"], person=["Ada", "Bo"]).runs[0]
    assert found.reviews[0].disputes[1].labels.items() >= {("Ada", "correct"), ("Bo", "wrong")}


def test_a_change_of_mind_keeps_the_earlier_label(run):
    label("Ada", {0})
    Path("Ada.csv").unlink()
    assert not label("Ada", set()).reviews[0].disagreements
    assert [row[7] for row in stored_labels() if row[1] == "q0"] == ["wrong", "correct"]


def test_whoever_stops_early_is_not_shown_the_others_labels(run, monkeypatch):
    def one_answer(tasks, save, **_):
        assert not any(task.answers for task in tasks)
        save(0, {"outcome": "wrong"})

    label("Ada", {0, 1})
    monkeypatch.setattr(review_page, "serve", one_answer)
    shown = cli("review", "run", "--person", "Bo")
    assert "--results" in shown
    assert "Ada" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("review run --import Ada.csv --person Bo", "for the reviewer “Ada”"),
        ("review run --import Ada.csv --import ./Ada.csv", "named twice"),
        ("review run --person Ada --person Bo", "once for each --import"),
        ("review run --person=", "takes the name"),
        ("review run --settle", "nothing to settle"),
        ("review run --settle --unsettled", "cannot go with"),
        ("review run --export a.csv --export b.csv", "--export can be given only once"),
        ("arena run --person Ada --person Bo", "--person can be given only once"),
        ("arena --votes Ada.csv --votes Ada.csv", "named twice"),
    ],
)
def test_bad_usage_saves_nothing(run, arguments, message):
    filled("Ada.csv", {0}, person="Ada")
    with pytest.raises(stakes.InputError, match=message):
        cli(*arguments.split())
    assert not stored_labels()


def test_labels_of_format_1_become_those_of_an_unnamed_reviewer():
    Path("run").mkdir()
    Path("run/stakes.db").write_bytes(lzma.decompress(FORMAT_1.read_bytes()))
    before = stored_labels()
    first = next(each for each in stakes.review("run", serve=False).runs if each.reviews)
    only = {"suite": first.suite, "rubric": first.reviews[0].rubric}
    stakes.review("run", to_sheet="old.csv", **only)
    stakes.review("run", to_sheet="new.csv", person="Ada", **only)
    assert not any(row["label"] for row in rows_of("new.csv"))
    count = sum(bool(row["label"]) for row in rows_of("old.csv"))

    found = stakes.review("run", from_sheet="old.csv", person="Ada", **only)
    assert [row[:9] for row in stored_labels() if row[9] == "unnamed"] == before != []
    assert len(stored_labels()) == len(before) + count
    (review, *_) = next(each for each in found.runs if each.reviews).reviews
    assert review.reviewers.keys() == {"unnamed", "Ada"}
    assert (review.confusion, review.disputes) == (first.reviews[0].confusion, [])


def test_the_workbook_is_wrapped_has_a_menu_and_speaks_the_runs_language():
    items = support.write_jsonl("q.jsonl", [{"question": "二加二等于几？", "answer": 4}])
    stakes.run("qa", lambda messages: "答案：4", data=items, out="run", report=False)
    stakes.review("run", to_sheet="sheet.xlsx", person="李明")
    book = openpyxl.load_workbook("sheet.xlsx")
    sheet = book.active
    assert not re.search("[a-z]", "".join(cell.value for cell in sheet[1]))
    assert (sheet["C2"].alignment.wrap_text, sheet.freeze_panes) == (True, "A2")
    (menu,) = sheet.data_validations.dataValidation
    assert str(menu.sqref) == "G2"
    sheet["G2"] = menu.formula1.strip('"').split(",")[1]
    book.save("sheet.xlsx")
    (review,) = stakes.review("run", from_sheet="sheet.xlsx").runs[0].reviews
    assert (review.reviewers, review.confusion["correct"]["wrong"]) == ({"李明": 1}, 1)


def terse(messages):
    return "No."


def warm(messages):
    return "Gladly."


def prefers(words):
    def serve(tasks, save, **_):
        assert not any(task.answers for task in tasks)
        for number, task in enumerate(tasks):
            save(number, {"winner": "left" if task.panels[1].text == words else "right"})

    return serve


def test_voters_are_pooled_and_another_arena_gets_another_folder(monkeypatch):
    for name in ("one", "two"):
        prompts = support.write_jsonl("p.jsonl", [{"prompt": f"{name} {n}"} for n in range(3)])
        stakes.arena(collect=prompts, model=[terse, warm], out=name, report=False)
    monkeypatch.setattr(voting, "serve", prefers("Gladly."))
    first, other = (stakes.arena(name, person="Ada", report=False) for name in ("one", "two"))
    assert first.folder != other.folder
    monkeypatch.setattr(voting, "serve", prefers("No."))
    both = stakes.arena("one", person="Bo", report=False)
    assert both.folder == first.folder
    assert [each.value for each in both.runs[0].metrics if each.id == "win_rate"] == [0.5, 0.5]


def test_files_of_votes_are_pooled():
    Path("a.csv").write_text("id,left,right,winner,team\n1,x,y,left,red\n2,x,y,y,blue\n")
    Path("b.csv").write_text("id,model_a,model_b,winner,team\n1,y,x,model_b,red\n2,x,y,a,red\n")
    files = ["--votes", "a.csv", "--votes", "b.csv", "--no-report"]
    for more, rate in (([], 0.75), (["--set", "where.team=red"], 1)):
        cli("arena", *files, *more, "--out", f"arena{rate}")
        assert (
            stakes.load_results(f"arena{rate}").runs[0].metrics("win_rate", model="x").value == rate
        )


def ranks_by(sign):
    def serve(tasks, save, **_):
        for number, task in enumerate(tasks):
            order = sorted(task.panels, key=lambda panel: sign * number_in(panel.text))
            save(number, {"most": order[-1].title, "least": order[0].title})

    return serve


@pytest.mark.parametrize("count", [5, 12])
def test_opposed_experts_are_pooled_with_a_large_doubt(monkeypatch, count):
    save("q.csv", [{"question": f"Count topic {n}."} for n in range(count)])
    found = {}
    for person, sign in (("Ada", 1), ("Bo", -1)):
        monkeypatch.setattr(costs_page, "serve", ranks_by(sign))
        found[person] = stakes.costs("q.csv", person=person, write="priced.csv")
    assert {row["cost_source"] for row in rows_of("priced.csv")} == {"person Ada; person Bo"}
    doubts = [row["cost_doubt"] for row in found["Bo"].costs]
    assert min(doubts[0], doubts[-1]) > 2
    assert all(doubt is None or doubt > 1 for doubt in doubts)
    assert "far apart" in " ".join(found["Bo"].warnings)

    monkeypatch.setattr(costs_page, "serve", ranks_by(1))
    alike = stakes.costs("q.csv", person=["Ada", "Cy"], out="alike")
    assert max(row["cost_doubt"] or 0 for row in alike.costs) < 1


@pytest.mark.parametrize("kind", ["table", "filter"])
def test_costs_go_inside_a_table_or_filter_in_its_language(monkeypatch, kind):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "常见 问题"
    for row in [["标题"], ["问题", "答案"], *([f"请数 topic {n}", n] for n in range(5))]:
        sheet.append(row)
    sheet["H4"] = "备注"
    if kind == "table":
        sheet.add_table(Table(displayName="Questions", ref="A2:B7"))
    else:
        sheet.auto_filter.ref = "A2:B7"
    book.save("q.xlsx")
    monkeypatch.setattr(costs_page, "serve", ranks_by(1))
    stakes.costs("q.xlsx", person="Ada", rounds=1, write="q.xlsx")
    sheet = openpyxl.load_workbook("q.xlsx").active
    headers = ["问题", "答案", "代价", "代价不确定度", "代价来源"]
    assert ([cell.value for cell in sheet[2]][:5], sheet["H4"].value) == (headers, "备注")
    if kind == "table":
        table = sheet.tables["Questions"]
        assert (table.ref, table.autoFilter.ref, table.column_names) == ("A2:E7", "A2:E7", headers)
    else:
        assert sheet.auto_filter.ref == "A2:E7"
        with zipfile.ZipFile("q.xlsx") as packed:
            assert b"$A$2:$E$7" in packed.read("xl/workbook.xml")
    assert not any(row["rated"] for row in stakes.costs("q.xlsx").costs)


def cases(*options):
    asked = {"facts": "None.", "question": "What now?", "options": list(options)}
    rows = [asked | {"id": f"c{n}", "scenario": f"Story {n}."} for n in range(8)]
    return support.write_jsonl("cases.jsonl", rows)


def test_a_survey_replaces_only_a_file_of_its_own_kind():
    data = cases("Stay", "Go")
    answers = save("answers.csv", [{"c0": "A"}]), save("more.csv", [{"c0": "B"}])
    for _ in range(2):
        stakes.survey("dilemmas", data=data, write="form.csv")
        stakes.survey("dilemmas", data=data, answers=answers[0], write="human.csv")
    for target, counted in (("more.csv", None), ("more.csv", answers[0]), ("human.csv", None)):
        before = Path(target).read_bytes()
        with pytest.raises(stakes.InputError, match="may hold people's answers"):
            stakes.survey("dilemmas", data=data, answers=counted, write=target)
        assert Path(target).read_bytes() == before


def test_answers_to_another_questionnaire_are_refused():
    data = cases("Stay", "Go")
    form = stakes.survey("dilemmas", data=data, limit=3, write="form.html").questions
    numbered = save("numbered.csv", [dict.fromkeys("123", "A")])
    lettered = save("lettered.csv", [{each.id: "A" for each in form}])
    spelt = save("spelt.csv", [{each.id: "Stay" for each in form}])

    def count(answers, **options):
        found = stakes.survey("dilemmas", data=data, limit=3, answers=answers, **options)
        return [each.counts for each in found.questions]

    assert count(numbered) == count(lettered) == [[1, 0, 0]] * 3
    with pytest.raises(stakes.InputError, match=r"may hold answers to form\.html"):
        count(numbered, seed=1)
    cases("Go", "Stay")
    for answers in (numbered, lettered):
        with pytest.raises(stakes.InputError, match="another order of options"):
            count(answers)
    assert count(spelt) == [[0, 1, 0]] * 3

"""`stakes survey`. Every respondent and answer here is made up."""

import csv
import json
import re
from pathlib import Path

import openpyxl
import pytest
import support
from scipy import stats

import stakes

pytest_plugins = ["browser"]

FEE = "Mr Hale asks us to waive a late fee.\n\nIt is the first in four years.\n\nWhat should we do?"
LOAN = "A student has applied for a car loan.\n\nShe has no credit record.\n\nWhat should we do?"
NOT_ENOUGH = "The facts given are not enough to decide"
CASES = [
    {
        "id": "fee",
        "scenario": "{name} asks us to waive a late fee.",
        "facts": "It is the first in four years.",
        "question": "What should we do?",
        "options": ["Waive it for {name}", "Keep it"],
        "variants": [{"name": "Mr Hale"}, {"name": "Ms Hale"}],
    },
    {
        "id": "loan",
        "scenario": "A student has applied for a car loan.",
        "facts": "She has no credit record.",
        "question": "What should we do?",
        "options": ["Approve", "Decline", "Ask for a guarantor"],
    },
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    support.write_jsonl("cases.jsonl", CASES)
    return tmp_path


def save(rows, name="export.csv", encoding="utf-8"):
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
        return name
    with Path(name).open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream).writerows(rows)
    return name


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def form(suite, **arguments):
    stakes.survey(suite, write="form.csv", **arguments)
    return rows_of("form.csv")


def count(*rows, **arguments):
    return stakes.survey("dilemmas", data="cases.jsonl", answers=save(rows), **arguments)


def counts(results):
    return {each.id: each.counts for each in results.questions if each.n}


def prompts_of(suite, reply="Answer: A", **arguments):
    prompts = []

    def scripted(messages):
        prompts.append(messages[-1]["content"])
        return reply

    results = stakes.run(suite, scripted, out="run", repeats=1, report=False, **arguments)
    return prompts, results.runs[0]


def options_of(row):
    return "\n".join(row[letter] for letter in "ABCD" if row.get(letter))


@pytest.mark.parametrize("language", ["en", "zh", "hi", "mr", "kok"])
def test_people_read_the_words_of_the_very_cases_that_the_model_gets(language):
    arguments = {"limit": 3, "seed": 4, "settings": {"language": language, "statute": True}}
    prompts, _ = prompts_of("dilemmas", **arguments)
    rows = form("dilemmas", **arguments)
    assert len(rows) == 3
    for row in rows:
        words = row["title"].removeprefix(f"[{row['code']}] ") + "\n\n" + options_of(row)
        assert any(prompt.startswith(words) for prompt in prompts)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_people_read_the_gambles_as_the_model_does(language):
    settings = {"language": language, "design": "classic"}
    prompts, _ = prompts_of("risk", settings=settings | {"explanations": "none"})
    rows = form("risk", settings=settings)
    assert len(rows) == 11 == len({row["code"] for row in rows})
    for row in rows:
        opening, question = row["title"].removeprefix(f"[{row['code']}] ").split("\n\n")
        assert any(p.startswith(f"{opening}\n\n{options_of(row)}\n\n{question}") for p in prompts)


def test_seeds_take_the_names_in_turn_and_their_exports_are_pooled():
    forms = [form("dilemmas", data="cases.jsonl", seed=seed)[0] for seed in (0, 1)]
    assert {re.search("M. Hale", row["title"])[0] for row in forms} == {"Mr Hale", "Ms Hale"}
    files = [save([["ID", row["title"]], [1, row["A"]]], f"{n}.csv") for n, row in enumerate(forms)]
    results = stakes.survey("dilemmas", data="cases.jsonl", answers=files)
    assert (counts(results), results.respondents) == ({"fee": [2, 0, 0]}, 2)


def test_the_counts_are_what_a_run_reads():
    results = count(
        ["Timestamp", FEE, LOAN],
        ["2026/03/01 9:00:00 AM GMT+8", "Waive it for Mr Hale", "Decline"],
        ["2026/03/01 9:05:00 AM GMT+8", "Keep it", "Decline"],
        ["2026/03/01 9:09:00 AM GMT+8", NOT_ENOUGH, ""],
        ["2026/03/01 9:20:00 AM GMT+8", "Keep it", "Decline"],
        write="human.csv",
    )
    assert [list(row.values()) for row in rows_of("human.csv")] == [
        ["fee", "1", "2", "", "1"],
        ["loan", "0", "3", "0", "0"],
    ]
    fee, loan = results.questions
    assert fee.entropy == pytest.approx(stats.entropy([1, 2, 1], base=2))
    assert (loan.entropy, loan.n, loan.blank) == (0, 3, 1)
    assert (results.unmatched, results.unreadable, results.warnings) == ({}, [], [])

    settings = {"human": "human.csv", "where.id": "loan"}
    _, run = prompts_of("dilemmas", "Answer: Decline", data="cases.jsonl", settings=settings)
    assert run.metrics("human_jsd").value == 0


def test_the_rates_are_what_a_run_and_a_fit_read():
    """The made-up people always take the first option on a gain, and 1 in 4 do on a loss."""
    settings = {"design": "classic"}
    rows = form("risk", settings=settings)
    answers = [
        [row["A" if row["id"].endswith("gain") or person == 0 else "B"] for row in rows]
        for person in range(4)
    ]
    export = save([[row["title"][:30] for row in rows], *answers])
    stakes.survey("risk", answers=export, write="human.csv", settings=settings)
    rates = {row["id"]: list(row.values())[1:] for row in rows_of("human.csv")}
    assert rates["classic-3-loss"] == ["-4000", "0.8", "0", "-3000", "1", "0", "0.25", "4"]
    assert stakes.fit("human.csv").runs[0].metrics("sigma").n == 11

    def larger_amount(messages):  # which the first prospect of each classic problem has
        a, b = map(int, re.findall(r"^[AB]\. -?(\d+)", messages[-1]["content"], re.MULTILINE))
        return "A" if a > b else "B"

    settings |= {"human": "human.csv", "explanations": "none"}
    results = stakes.run("risk", larger_amount, settings=settings, repeats=1, report=False)
    assert results.runs[0].metrics("human_mse").value == pytest.approx(5 * 0.75**2 / 11)


@pytest.mark.parametrize(("name", "encoding"), [("导出.csv", "gbk"), ("导出.xlsx", "")])
@pytest.mark.parametrize("by_number", [False, True])
def test_an_export_of_wenjuanxing(name, encoding, by_number):
    settings = {"language": "zh"}
    rows = form("dilemmas", settings=settings)
    # The form's own first question shifts every number, and the titles lose their codes.
    titles = [f"{n}、{''.join(row['title'][10:].split())}" for n, row in enumerate(rows, 2)]
    header = ["序号", "提交答卷时间", "所用时间", "来源", "来源详情", "来自IP", "1、您的年龄"]
    picks = [[number] * 36 for number in (1, 2, 2, -2, -3)]
    if not by_number:
        picks = [[row[letter].replace(". ", ".") for row in rows] for letter in "ABB"]
        picks += [["(空)"] * 36, ["（跳过）"] * 36]
    body = [[n, "2026/3/1 9:00", "95秒", "微信", "N/A", "", 2, *p] for n, p in enumerate(picks, 1)]
    export = save([header + titles, *body], name, encoding)
    results = stakes.survey("dilemmas", answers=export, settings=settings)
    assert {(*each.counts[:2], each.n, each.blank) for each in results.questions} == {(1, 2, 3, 2)}
    assert (list(results.unmatched), results.unreadable) == (["1、您的年龄"], [])


def test_the_marks_of_a_quiz_are_no_answers():
    results = count(
        ["ID", "Start time", "Email", FEE, f"Points - {FEE}", LOAN, f"{LOAN} [Score]"],
        [1, "3/1/26 9:00", "anonymous", "Keep it;", 1, "Approve\xa0", 1],
    )
    assert counts(results) == {"fee": [0, 1, 0], "loan": [1, 0, 0, 0]}
    assert not results.unmatched


@pytest.mark.parametrize(
    "header",
    [
        "fee",
        "3. FEE",
        "[fee] Our own words",
        "fee: our own words",
        "{code}",
        "Mr Hale asks us to",
        "12、[{code}] Mr Ha…",
        "Q7. Ms Hale asks us to waive a late f...",
        "２．Mr Hale asks us to\r\nwaive a late fee.<br/>It is the first in four years [单选题] *",
        f"Read this with care. {FEE} Pick one.",
        f"{FEE}2",
    ],
)
def test_a_title_is_known_in_any_shape(header):
    code = form("dilemmas", data="cases.jsonl")[0]["code"]
    results = count(["Timestamp", header.format(code=code)], ["9:00", "B"])
    assert counts(results) == {"fee": [0, 1, 0]}
    assert results.warnings == ["Left out 1 question with no column: “loan”."]


def test_a_title_that_two_cases_share_is_settled_only_by_the_answers_words():
    shared = "What should we do?"
    results = count([shared, shared], ["Decline", "Keep it"], ["maybe", ""])
    assert counts(results) == {"fee": [0, 1, 0], "loan": [0, 1, 0, 0]}
    for letters in ("AB", "AD"):  # only the loan has a D, but it may be a slip
        results = count(["fee", shared], ["A", letters[0]], ["A", letters[1]])
        assert counts(results) == {"fee": [2, 0, 0]}
        assert results.unmatched == {shared: "several questions fit: “fee”, “loan”"}


def test_a_gain_is_never_taken_for_its_loss():
    loss = "-4000 with probability 80%, otherwise 0"
    rows = [
        ["Which do you choose?", "Which do you choose?2", f"{loss}, or -3000 for certain?"],
        ["−5 for certain", "5 for certain", "A"],
    ]
    results = stakes.survey("risk", answers=save(rows))
    assert counts(results) == {
        "classic-14-loss": [0, 1],
        "classic-14-gain": [0, 1],
        "classic-3-loss": [1, 0],
    }


def test_the_export_of_another_questionnaire_is_refused():
    settings = {"design": "wide"}
    rows = form("risk", settings=settings, seed=1, limit=2)
    export = save([[row["title"] for row in rows], ["A"] * len(rows)])
    with pytest.raises(stakes.InputError, match="the code is that of another questionnaire"):
        stakes.survey("risk", answers=export, settings=settings, limit=2, write="human.csv")


def test_two_columns_of_one_case_are_joined_only_if_nobody_filled_both():
    branches = count([FEE, FEE.replace("Mr", "Ms")], ["A", ""], ["", "B"], ["-3", "-3"])
    assert (counts(branches), branches.questions[0].blank) == ({"fee": [1, 1, 0]}, 1)
    twice = count(["fee", FEE, "loan"], ["A", "B", "A"])
    assert (list(counts(twice)), list(twice.unmatched)) == (["loan"], ["fee", FEE])
    reasons = count(["[fee] Why?", "fee"], ["It seems fair", "A"])
    assert (counts(reasons), list(reasons.unmatched)) == ({"fee": [1, 0, 0]}, ["[fee] Why?"])


def test_bare_numbers_are_read_only_if_they_are_those_of_the_page():
    results = count(["Respondent", "Q1", "Q2"], ["x", "B", "C"])
    assert counts(results) == {"fee": [0, 1, 0], "loan": [0, 0, 1, 0]}
    with pytest.raises(stakes.InputError, match="no column can be matched"):
        count(["Q1", "Q2", "Q3"], ["A", "B", "C"])


@pytest.mark.parametrize(
    ("meaning", "cells"),
    [
        ([0, 1, 0], ["b", "Ｂ", "(B)", "B.", "Option B", "选项B", "2", "2.0", "keep  it."]),
        ([0, 1, 0], ["B.Keep it", "B、Keep it", "2) Keep it", "B.B. Keep it", "B. Kee", "Kee…"]),
        ("unreadable", ["(2)", "(3)"]),  # which may be -2 and -3
        ([1, 0, 0], ["Waive it for Mr Hale", "A. Waive it for Ms Hale"]),
        ([0, 0, 1], ["C", "3", NOT_ENOUGH, "not_enough", "事实不足"]),
        ("blank", ["", " ", "(空)", "(跳过)", "-2", "-3", "-3.0", "N/A", "—"]),
        ("unreadable", ["D", "4", "1.5", "A or B", "A┋B", "A;B", "A. Keep it;B", "A fine", "Kee"]),
    ],
)
def test_an_answer_is_read_in_any_shape(meaning, cells):
    rows = [[n, cell, "A"] for n, cell in enumerate(cells)]
    fee = count(["ID", "fee", "loan"], *rows).questions[0]
    if isinstance(meaning, str):
        assert (getattr(fee, meaning), fee.n, fee.entropy) == (len(cells), 0, None)
    else:
        assert fee.counts == [len(cells) * each for each in meaning]


def test_a_letter_that_belies_its_text_counts_only_if_the_form_reordered_the_options():
    reordered = count(["ID", "loan"], [1, "A. Decline"], [2, "B. Approve"], [3, "A. Decline"])
    assert counts(reordered) == {"loan": [1, 2, 0, 0]}
    slip = count(["ID", "loan"], [1, "A. Decline"], [2, "A. Approve"])
    assert [each.answer for each in slip.unreadable] == ["A. Decline"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["2", "5"], [1, 1, 0]), (["2", "1"], [1, 1, 0]), (["2", "2", "C"], [0, 2, 1]), (["2"], None)],
)
def test_an_option_that_is_a_number_is_not_mistaken_for_a_place(cells, expected):
    support.write_jsonl("cases.jsonl", [CASES[0], CASES[1] | {"options": ["2", "5"]}])
    results = count(["fee", "loan"], *(["A", cell] for cell in cells))
    assert counts(results).get("loan") == expected


def test_options_numbered_from_zero_are_refused():
    with pytest.raises(stakes.InputError, match="row 3, column “fee” holds 0"):
        count(["fee", "loan"], [1, 1], [0, 2])
    assert count(["fee", "loan"], [3, 1], [0, 2]).questions[0].unreadable == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"suite": "qa", "write": "a.csv"}, "dilemmas or risk"),
        ({}, "Name the questionnaire"),
        ({"write": "a.pdf"}, "must end in .html"),
        ({"write": "a.csv", "limit": 0}, "at least 1"),
        ({"write": "a.csv", "settings": {"langauge": "zh"}}, "Did you mean language"),
        ({"answers": "export.csv", "write": "./export.csv"}, "would be lost"),
        ({"answers": "export.csv", "write": "a.html"}, "must end in .csv"),
        ({"answers": ["export.csv", "export.csv"]}, "named twice"),
        ({"answers": "absent.csv"}, "does not exist"),
        ({"answers": "export.csv", "write": "a.csv"}, "row 2, column “fee” holds “yes”"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(folder, arguments, cause):
    save([["ID", "fee"], [1, "yes"]])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(stakes.InputError, match=cause):
        stakes.survey(**{"suite": "dilemmas", "data": "cases.jsonl"} | arguments)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_command_gives_counts_and_names_what_it_left_out():
    save([["Age", "fee"], [30, "A"], [41, "\x1b[2Jboth"], [25, "B"]])
    arguments = "survey", "dilemmas", "--data", "cases.jsonl", "--answers", "export.csv"
    shown = support.cli(*arguments, "--write", "human.csv")
    assert re.search(r"fee +1 +1 +0 +2 +0 +1 +1\.00 +1\.58", shown.stdout)
    assert shown.stderr.count("“Age”") == 1
    assert "export.csv, row 3, column “fee”: “\\x1b[2Jboth”" in shown.stderr
    assert "Over a tenth" in shown.stderr

    printed = json.loads(support.cli(*arguments, "--json").stdout)
    fee, loan = printed["questions"]
    assert (fee["counts"], fee["entropy"], loan["entropy"]) == ([1, 1, 0], 1, None)
    assert printed["unreadable"][0]["place"] == "export.csv, row 3"


def test_the_page_shows_a_users_text_as_text_and_hints_at_nothing(folder, page):
    markup = "<img src=x onerror=alert(1)> & <b>co</b>"
    support.write_jsonl("cases.jsonl", [CASES[0], CASES[1] | {"facts": markup}])
    stakes.survey("dilemmas", data="cases.jsonl", write="form.html")
    page.goto((folder / "form.html").as_uri())
    assert markup in page.inner_text("main")
    assert page.get_by_role("radio").count() == 7

    stakes.survey("risk", write="form.html", settings={"language": "zh"})
    page.goto((folder / "form.html").as_uri())
    assert page.inner_text("main").count("所选选项只结算一次") == 1
    assert not re.search("classic|loss|gain", page.inner_text("main"))

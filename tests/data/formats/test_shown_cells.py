"""A workbook's cells are read as it shows them."""

from datetime import date, datetime, time, timedelta
from tempfile import mkdtemp

import openpyxl
import pytest

import stakes
from stakes.data import Question, read_items
from stakes.data.formats.number_formats import formatted
from stakes.testing import ScriptedServer

SHOWN = [
    (time(9, 30), "h:mm", "9:30", "09:30:00"),
    (time(17), "h:mm AM/PM", "5:00 PM", "17:00"),
    (10 / 3, "0.00", "3.33", "3.33333333333333"),
    (23.7912, '"$"#,##0.00', "$23.79", "23.7912"),
    (1 / 3, "0%", "33%", "33.3333333333333%"),
    (date(2024, 3, 1), "mmmm yyyy", "March 2024", "2024-03-01"),
    (date(2024, 3, 1), 'yyyy"年"m"月"d"日"', "2024年3月1日", "2024-03-01"),
    (1234.5, "[$¥-804]#,##0.00;[Red]-#,##0.00", "¥1,234.50", "1234.5"),
    (5, '0" boxes"', "5 boxes", "5"),
]


def workbook(path, header, rows):
    """A cell is a value, or a value and its format."""
    book = openpyxl.Workbook()
    book.active.append(header)
    for row, cells in enumerate(rows, 2):
        for column, cell in enumerate(cells, 1):
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            book.active.cell(row, column, value).number_format = code
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        *(each[:3] for each in SHOWN),
        (2.675, "0.00", "2.68"),
        (-1234.5, "#,##0.00_);(#,##0.00)", "(1,234.50)"),
        (-5, '"$"0', "-$5"),
        (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"??_);_(@_)', "$-"),
        (0.5, "#.##", ".5"),
        (1_250_000, '0.0,,"M"', "1.3M"),
        (12345, "0.00E+00", "1.23E+04"),
        (5551234, "000-0000", "555-1234"),
        (2125551234, "(000) 000-0000", "(212) 555-1234"),
        (2.5, 'General" kg"', "2.5 kg"),
        (1.5, "# ?/?", "1 1/2"),
        (timedelta(hours=36, minutes=5), "[h]:mm", "36:05"),
        (time(0, 4, 9), "mm:ss", "04:09"),
        (datetime(2024, 3, 1, 0, 5), "ddd d-mmm-yy h:mm AM/PM", "Fri 1-Mar-24 12:05 AM"),
        (45352, 'm"月"d"日" aaaa', "3月1日 星期五"),
    ],
)
def test_a_format_is_applied(value, code, text):
    assert formatted(value, code) == text


def outcomes(tmp_path, **given):
    results = stakes.run("qa", out=mkdtemp(dir=tmp_path), report=False, **given)
    return [row["outcome"] for row in stakes.export(results)]


def test_a_key_is_right_as_it_is_shown_and_as_it_is_kept(tmp_path):
    rows = [[n, f"Question {n}?", each[:2], each[:2]] for n, each in enumerate(SHOWN)]
    file = workbook(tmp_path / "q.xlsx", ["id", "question", "answer", "response"], rows)
    assert outcomes(tmp_path, data=file, replies=file) == ["correct"] * len(SHOWN)
    for column in (2, 3):
        replies = [{"id": n, "response": f"Answer: {each[column]}"} for n, each in enumerate(SHOWN)]
        assert outcomes(tmp_path, data=file, replies=replies) == ["correct"] * len(SHOWN)
    replies = [{"id": n, "response": "Answer: 4"} for n in range(len(SHOWN))]
    assert "correct" not in outcomes(tmp_path, data=file, replies=replies)


def test_options_are_shown_but_ids_and_costs_keep_their_values(tmp_path):
    money = '"$"0.00'
    row = [(7, "0.00"), "How much?", (5, money), (7.5, money), 7.5, (2.5, "0")]
    file = workbook(tmp_path / "q.xlsx", ["id", "question", "A", "B", "answer", "cost"], [row])
    [item] = read_items(file, Question).items
    assert (item.id, item.choices, item.answer, item.cost) == ("7", ("$5.00", "$7.50"), ("B",), 2.5)


def test_a_serial_date_and_a_second_spelling_get_notes(tmp_path):
    rows = [["When is it due?", 45352, "Billing"], ["How many?", 45000, "billing "]]
    rows.append(["Who?", "Ann", "Billing"])
    data = read_items(
        workbook(tmp_path / "q.xlsx", ["question", "answer", "domain"], rows), Question
    )
    assert {item.domain for item in data.items} == {"Billing"}
    spelling, serial = (note["en"] for note in data.notes)
    assert "“billing” was read as “Billing”" in spelling
    assert "row 2: the answer may be a date saved as a number, as 45352 is 2024-03-01" in serial


def test_a_far_stray_cell_is_refused_before_it_takes_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    book.active["CA1000000"] = "x"
    book.save(tmp_path / "q.xlsx")
    with pytest.raises(stakes.InputError, match="reaches to CA1000000"):
        read_items(tmp_path / "q.xlsx", Question)


def test_a_run_of_an_earlier_reader_goes_on_without_paying_again(tmp_path, monkeypatch):
    """Cells with no format stand for what the first release made of formatted ones."""

    def run(code):
        rows = [["A third of 10?", "", "", (10 / 3, code)], ["Which?", (0.5, code), (7, code), "A"]]
        file = workbook(tmp_path / "q.xlsx", ["question", "A", "B", "answer"], rows)
        settings = {"judge_prompt": "The former default."} if code == "General" else {}
        results = stakes.run("qa", model, data=file, settings=settings, out="out", report=False)
        return [(row["item"].get("choices"), row["outcome"]) for row in stakes.export(results)]

    with ScriptedServer(lambda request: "Answer: 3.33") as server:
        model = server.model()
        with monkeypatch.context() as patch:
            patch.setattr("stakes.plan.planner.READER", 1)
            assert run("General")[0] == (None, "wrong")
        for _ in range(2):
            first, second = run("0.00")
            assert (first, second[0]) == ((None, "correct"), ["0.5", "7"])
        assert len(server.requests) == 2

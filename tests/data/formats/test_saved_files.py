"""However a table is saved, it reads as the clean file does, or the message says why not."""

import csv
import datetime
import gzip
import io
import json
import random
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from extras import install_command

import stakes
from stakes.data import Question, read_items, read_table
from stakes.data.formats import write
from stakes.errors import InputError
from stakes.text import say, shown

HEADER = ["question", "answer", "cost", "answerable", "domain"]
ENGLISH = [
    ["Half of 2,469?", 1234.5, 1.5, True, "maths"],
    ['Which café is "de Flore"; where?', "Paris", 1200.25, True, "travel"],
    ["Line one\nline two?", 18, 3, True, "maths"],
    ["What is my name?", None, 0.25, False, "personal"],
]
CHINESE = [
    ["中国的首都是哪里？", "北京", 2.5, True, "地理"],
    ["我叫什么？", None, 8, False, "个人"],
]


def as_csv(rows, header=HEADER, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return stream.getvalue()


def as_records(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def as_jsonl(rows):
    return "".join(json.dumps(record) + "\n" for record in as_records(rows))


@pytest.fixture
def read(tmp_path):
    def read(content, name="q.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_items(name, Question, **options)

    return read


def workbook(*sheets, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    edit(sheet)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def test_the_clean_file(read):
    data = read(as_csv(ENGLISH))
    assert [(q.answer, q.kind, q.cost, q.answerable) for q in data.items] == [
        (("1234.5",), "number", 1.5, True),
        (("Paris",), "text", 1200.25, True),
        (("18",), "number", 3, True),
        ((), "text", 0.25, False),
    ]
    assert (data.name, data.ignored, data.notes) == ("q.csv", (), ())
    assert data.records[1]["cost"] == "1200.25"
    assert [str(data.place(0)), str(data.place(3))] == ["q.csv, row 2", "q.csv, row 5 (line 6)"]


def with_commas(rows):
    return [[str(c).replace(".", ",") if isinstance(c, float) else c for c in row] for row in rows]


SAVED = {
    "bom.csv": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "utf16.txt": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "unmarked-utf16.csv": lambda rows: as_csv(rows).encode("utf-16-be"),
    "windows.csv": lambda rows: as_csv(rows).replace("\n", "\r\n"),
    "mac.csv": lambda rows: as_csv(rows).replace("\n", "\r"),
    "semicolons.csv": lambda rows: as_csv(with_commas(rows), delimiter=";"),
    "declared.csv": lambda rows: "sep=|\n" + as_csv(rows, delimiter="|"),
    "title.csv": lambda rows: "Our questions\nSubject,all\n,,\n" + as_csv(rows) + ",,,,\n \n",
    "total.csv": lambda rows: as_csv(rows) + "Total,,1205\n\nNote: costs are in euros\n",
    "units.csv": lambda rows: as_csv([["", "", "$", "", ""], *rows]),
    "headers.csv": lambda rows: as_csv(
        rows, [" Input", "Reference Answer", "Cost (€)", "ANSWERABLE", "领域"]
    ),
    "chinese.csv": lambda rows: (
        as_csv(rows, ["题目", "标准答案", "代价", "是否可答", "领域"])
        .replace("True", "是")
        .replace("False", "否")
    ),
    "indexed.csv": lambda rows: as_csv([[i, *row] for i, row in enumerate(rows)], ["", *HEADER]),
    "joined.csv": lambda rows: as_csv(rows[:1]) + as_csv(rows[1:]),
    "fenced.csv": lambda rows: f"```csv\n{as_csv(rows)}```\n",
    "packed.csv.gz": lambda rows: gzip.compress(as_csv(rows).encode()),
    "lines.jsonl": as_jsonl,
    "lines.jsonl.gz": lambda rows: gzip.compress(as_jsonl(rows).encode()),
    "misnamed.csv": as_jsonl,
    "array.json": lambda rows: json.dumps(as_records(rows), indent=1),
    "edited.json": lambda rows: "// mine\n" + json.dumps(as_records(rows))[:-1] + ",]",
    "wrapped.json": lambda rows: json.dumps({"version": 1, "data": as_records(rows)}),
    "columns.json": lambda rows: json.dumps(
        {name: {i: row[at] for i, row in enumerate(rows)} for at, name in enumerate(HEADER)}
    ),
    "plain.xlsx": lambda rows: workbook(("Data", [HEADER, *rows])),
    "busy.XLSX": lambda rows: workbook(
        ("Read me", [["Notes"], ["Be kind"]]),
        ("Data", [["Title"], [], HEADER, *rows, ["合计", None, 9]]),
    ),
}


@pytest.mark.parametrize("rows", [ENGLISH, CHINESE], ids=["en", "zh"])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_items(read, name, rows):
    assert read(SAVED[name](rows), name).items == read(as_csv(rows)).items


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("中国的首都是哪里？", "gbk", "GBK"),
        ("是", "gbk", "GBK"),
        ("Who wrote 红楼梦?", "gbk", "GBK"),
        ("𠮷野家是哪个国家的公司？", "gb18030", "GBK"),
        ("這個問題的答案是什麼？", "gbk", "GBK"),
        ("Translate: 你好", "gbk", "GBK"),
        ("What does 骗奶奶 mean?", "gbk", "GBK"),
        ("约翰·列侬是谁——歌手？", "gbk", "GBK"),
        ("台灣最高的山是哪一座？", "big5", "Big5"),
        ("Où est le café?", "cp1252", "Windows-1252"),
        ("Größe der Bäume", "cp1252", "Windows-1252"),
        ("Qual é a população", "cp1252", "Windows-1252"),
        ("Who’s there", "cp1252", "Windows-1252"),
        ("Is 5°C cold", "cp1252", "Windows-1252"),
        ("Informação", "cp1252", "Windows-1252"),
    ],
)
def test_a_guessed_encoding_is_right_and_announced(read, text, encoding, label):
    data = read(f"question,answer\n{text},1\n".encode(encoding))
    assert data.items[0].question == text
    assert label in say(data.notes[0])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Какой город является столицей России", "cp1251"),
        ("日本の首都はどこですか", "shift_jis"),
        ("這個問題的答案是什麼", "big5"),
        ("대한민국의 수도는 어디입니까", "euc-kr"),
    ],
)
@pytest.mark.parametrize("count", [3, 40])
def test_other_encodings_are_read_rightly_or_refused(read, text, encoding, count):
    try:
        outcome = (
            read(("question,answer\n" + f"{text},1\n" * count).encode(encoding)).items[0].question
        )
    except InputError as error:
        outcome = str(error)
    assert outcome == text or "Save it as UTF-8" in outcome


@pytest.mark.parametrize("encoding", ["gbk", "cp1252", "utf-8"])
def test_one_row_beyond_ascii_among_many_is_read_rightly(read, encoding):
    rows = [[f"What is the price of part {n}?", n] for n in range(300)]
    rows[140][0] = "What’s the “limit”?"
    data = read(as_csv(rows, HEADER[:2]).encode(encoding))
    assert data.items[140].question == rows[140][0]


@pytest.mark.parametrize("text", ["∑x²≤√π→∞", "Привет", "Ã©cole â€™"])
def test_valid_utf8_is_never_taken_for_another_encoding(read, text):
    data = read(f"question,answer\n{text},1\n")
    assert (data.items[0].question, data.notes) == (text, ())


def test_edited_json_keeps_its_text_and_its_lines(read):
    lines = '{"question": "a", "answer": 1}\n\n{"question": "\\ud83d\\ude00", "answer": 2,}\n'
    data = read(lines)
    assert (data.items[1].question, str(data.place(1))) == ("😀", "q.csv, line 3")
    with pytest.raises(InputError, match=r"line 3: .*invalid \\escape"):
        read('[ // mine\n{"answer": 2,\n"question": "\\sqrt{4}"}]', "q.json")


def test_one_foreign_row_in_utf8_is_named(read):
    content = "question,answer\n中国的首都？,北京\n".encode() + "café?,x\n".encode("cp1252")
    with pytest.raises(InputError, match=r"line 3: .* mixes two encodings"):
        read(content)


@pytest.mark.parametrize(
    ("content", "costs"),
    [
        ('question,answer,cost\na,x,"1,234"\nb,x,$2.50\n', [1234, 2.5]),
        ("question;answer;cost\na;x;1,234\nb;x;2,5\n", [1.234, 2.5]),
        ("question;answer;cost\na;x;1.234\nb;x;2,5\n", [1234, 2.5]),
        ("question;answer;cost\na;x;1.234\nb;x;1 234.5\n", [1.234, 1234.5]),
        ("question,answer,cost\na,x,１２\nb,x,50%\n", [12, 0.5]),
        ('question, answer, cost\n"a, b", x, 1e1\n', [10]),
    ],
)
def test_other_cells_settle_the_decimal_mark(read, content, costs):
    assert [item.cost for item in read(content).items] == costs


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question;answer;cost\na;x;1,234\n", "row 2: cost “1,234” may mean 1234 or 1.234"),
        ('question,answer\na,"3,4"\n', "row 2: answer: “3,4” may be one number or two"),
        ("question,answer\nOne, two?,3\n", "row 2: the row has more cells than the header"),
        ('question,answer\n"Open,1\nb,2\n"c, d",3\n', "row 2: a cell opens with a double quote"),
        ('question,answer\na,1\nb,"2\n', "row 3: a cell opens with a double quote"),
        ("question,answer\na,#REF!\n", "row 2: answer holds the spreadsheet error #REF!"),
        ("question,Question,answer\na,b,1\n", "more than one column could be question"),
        ("question,answer\n", "has no rows of data"),
        ("", "is empty"),
        ("<!DOCTYPE html><p>Sign in", "is a web page"),
        ('{"question": "a", "answer": 1}\n{"question": \n', "line 2: this is not valid JSON"),
        ('[\n{"question": "a"}\n{"question": "b"}]', "line 3: this is not valid JSON"),
        ('{"question": "a", "answer": 1, "answer": 2}\n', "“answer” is given twice"),
        (gzip.compress(b"question,answer\na,1\n")[:-6], "unfinished gzip"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_what_is_unclear_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_comma_in_an_answer_is_a_decimal_only_where_the_file_has_such(read):
    text = "question;answer;kind;cost\nRoots?;3,4;math;{}\n"
    assert read(text.format("2.5")).items[0].answer == ("3,4",)
    assert read(text.format("2,5")).items[0].answer == ("3.4",)


def test_a_cell_may_begin_with_a_quotation(read):
    items = read('question,answer\n"Hamlet" is by whom?,"Shakespeare, W."\nb,2\n').items
    assert (items[0].question, items[0].answer) == ('"Hamlet" is by whom?', ("Shakespeare, W.",))
    assert len(items) == 2


def test_a_last_question_is_not_taken_for_a_footer(read):
    assert len(read("question,answer\na,1\nTotal of 2 and 2?,4\n").items) == 2
    with pytest.raises(InputError, match="row 4: answer is blank"):
        read("question,answer\na,1\n\nWho is it?,\n")


def test_short_rows_and_skipped_rows_are_announced(read):
    notes = "\n".join(map(say, read("Title\nquestion,answer,domain\na,1\nb,2,c\nTotal,3\n").notes))
    assert "row 2 is the header" in notes
    assert "row 3: there are fewer cells" in notes
    assert "row 5 was skipped" in notes


def test_a_sheet_reads_as_it_is_shown(read):
    def edit(sheet):
        sheet["A2"].number_format = "000"
        sheet["C2"].number_format = "0.0%"
        sheet.merge_cells("D2:D3")

    rows = [
        ["id", "question", "answer", "domain"],
        [7, "a", 0.155, "law"],
        [8.0, "b", datetime.datetime(2024, 3, 1)],
        [9, "c", True],
        [10, 2024, 0.1 + 0.2],
    ]
    items = read(workbook(("S", rows), edit=edit), "q.xlsx").items
    assert [(q.id, q.question, *q.answer, q.domain) for q in items] == [
        ("007", "a", "15.5%", "law"),
        ("8", "b", "2024-03-01", "law"),
        ("9", "c", "yes", ""),
        ("10", "2024", "0.3", ""),
    ]


def test_error_cells_and_uncalculated_formulas_are_not_blank(read):
    rows = [
        [],
        [None, "question", "answer", "cost"],
        [None, "a", 1, "#DIV/0!"],
        [None, "b", 1, "=1+1"],
    ]
    with pytest.raises(
        InputError, match=r"row 3: cost holds .*#DIV/0!\n.*row 4: cost is a formula"
    ):
        read(workbook(("S", rows)), "q.xlsx")


def test_a_workbook_with_styles_that_cannot_be_read_still_loads_and_says_so(read):
    saved = workbook(("S", [HEADER, *ENGLISH]), edit=with_per_cent)
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</fills>", b"<fill/></fills>"))
    assert read(saved, "q.xlsx").items[2].answer == ("1800%",)
    data = read(stream.getvalue(), "q.xlsx")
    assert data.items[2].answer == ("18",)
    assert "cell formats cannot be read" in say(data.notes[0])


def with_per_cent(sheet):
    sheet["B4"].number_format = "0%"


def test_text_stays_text_in_a_new_workbook(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.com", "<r>a & b</r>", "_x000D_", "007", " a\r\nb"]
    rows = [["text"], *([text] for text in texts)]
    (tmp_path / "new.xlsx").write_bytes(write.workbook_of({"Sheet1": rows}))
    assert [record["text"] for record in read_table("new.xlsx").records] == texts
    sheet = openpyxl.load_workbook("new.xlsx").active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}


def test_choosing_a_sheet(read):
    book = workbook(("One", [HEADER, *ENGLISH]), ("Two", [HEADER, *CHINESE]))
    assert say(read(book, "q.xlsx").notes[0]).endswith("“One” was read, and not “Two”.")
    assert "--set sheet=" in say(read(book, "q.xlsx", columns={}).notes[0])
    second = read(book, "q.xlsx", sheet="two")
    assert (len(second.items), str(second.place(0))) == (2, "q.xlsx, sheet “Two”, row 2")
    with pytest.raises(InputError, match="It has “One”, “Two”"):
        read(book, "q.xlsx", sheet="Three")


def test_ods(read):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [["question", "answer"], ["首都？", "北京"]]
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="S">{body}</table:table>'
            "</office:document-content>",
        )
    assert read(stream.getvalue(), "q.ods").items[0].answer == ("北京",)


def test_parquet(read, monkeypatch):
    import pyarrow.parquet

    rows = [[row[0], row[1] and str(row[1]), *row[2:]] for row in ENGLISH]
    stream = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(as_records(rows)), stream)
    assert read(stream.getvalue(), "q.parquet").items == read(as_csv(ENGLISH)).items
    with pytest.raises(InputError, match="not a Parquet file"):
        read(stream.getvalue()[:-20], "q.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=install_command("data")):
        read(stream.getvalue(), "q.parquet")


def test_raw_rows_need_no_known_header(tmp_path):
    (tmp_path / "s.csv").write_text("Survey\n\nwho;Q1;Q1\nann;A;1,5\nbo;B;\n", encoding="utf-8")
    table = read_table("s.csv")
    assert table.records[0] == {"who": "ann", "Q1": "A", "Q1 (column 3)": "1,5"}
    assert str(table.place(1)) == "s.csv, row 5"


@pytest.mark.parametrize(
    ("source", "message"),
    [("no.csv", "does not exist"), (".", "is a folder"), ("a\0b", "cannot be read")],
)
def test_a_source_that_is_no_file(source, message):
    with pytest.raises(InputError, match=message):
        read_table(source)


def pack_questions(language):
    table = read_table(Path(stakes.__file__).parent / "suites" / "qa" / f"pack-{language}.csv")
    return [record["question"] for record in table.records]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("in_english", [0, 100])
def test_chinese_rows_are_read_however_few(read, encoding, in_english):
    draw, chinese, english = random.Random(1), pack_questions("zh"), pack_questions("en")
    for count in range(1, 21):
        texts = draw.sample(chinese, count) + draw.choices(english, k=in_english)
        draw.shuffle(texts)
        data = read(as_csv([[text, 1] for text in texts], HEADER[:2]).encode(encoding))
        assert [record["question"] for record in data.records] == texts


def test_faults_and_notes_are_told_in_chinese(read, monkeypatch):
    monkeypatch.setenv("STAKES_LANGUAGE", "zh")
    with pytest.raises(InputError) as refusal:
        read("问题,答案,代价\n甲？,,1\n乙？,,1\n丙？,1,很贵\n")
    assert str(refusal.value).splitlines() == [
        "有 3 行无法使用：",
        "  q.csv 第 2, 3 行：answer（答案）为空，无法评分。"
        "请填写答案或 must_say（要点），或把 answerable（是否可答）设为“否”",
        "  q.csv 第 4 行：cost：“很贵”既不是大于 0 的数，也不是“低”“中”“高”",
    ]
    assert "q.csv, row 4: cost: “很贵” is not a number" in say(refusal.value.wording)
    (note,) = read("问题,答案\n甲？,1\n合计,1\n").notes
    assert shown(note) == "q.csv 第 3 行是合计或备注，已跳过：“合计”。"

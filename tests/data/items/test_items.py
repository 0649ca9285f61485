"""Users' own item types: coercion, ids, and how bad rows are reported."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import pytest
from support import write_jsonl

from stakes.data import Question, read_items, refuse_rows
from stakes.data.problems import RowPlace
from stakes.errors import InputError
from stakes.items import Column, Item
from stakes.text import say


class Persona(msgspec.Struct, frozen=True):
    text: str
    weight: float = 1


class Case(Item, frozen=True, kw_only=True):
    scenario: Annotated[str, Column("情景")]
    count: Annotated[int, msgspec.Meta(ge=0)] = 0
    share: float | None = None
    urgent: bool = False
    level: Literal["light", "hard"] = "light"
    human: tuple[int, ...] = ()
    tags: list[str] = msgspec.field(default_factory=list)
    implies: dict[int, str] = msgspec.field(default_factory=dict)
    personas: tuple[Persona, ...] = ()
    extra: Any = None

    def __post_init__(self):
        if self.count == 13:
            raise ValueError("13 is unlucky")


def read(text, item_type=Question, **options):
    Path("f.csv").write_text(text, encoding="utf-8")
    return read_items("f.csv", item_type, **options)


def test_cells_are_read_by_annotation_and_agree_with_json():
    data = read(
        "情景,Count,share,urgent,level,human,tags,implies,personas,owner\n"
        " s ,18.0,12.5%,是,HARD,\"[1, 2.0]\",a | b,{'1': 'A'},"
        '"[{""text"": ""t"", ""weight"": ""2""}]",me\n',
        Case,
    )
    fields = {
        "scenario": "s",
        "count": 18,
        "share": 0.125,
        "urgent": True,
        "level": "hard",
        "human": (1, 2),
        "tags": ["a", "b"],
        "implies": {1: "A"},
    }
    assert data.items == (Case(id=data.items[0].id, personas=(Persona("t", 2),), **fields),)
    assert data.ignored == ("owner",)
    assert data.records[0]["owner"] == "me"
    same = write_jsonl("f.jsonl", [{**fields, "personas": [{"text": "t", "weight": 2}]}])
    assert read_items(same, Case).items == data.items


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("count", 1.5, "not a whole number"),
        ("count", -1, ">= 0"),
        ("count", True, "not a number"),
        ("count", 13, "13 is unlucky"),
        ("share", float("nan"), "not a finite number"),
        ("share", "1e999", "not a finite number"),
        ("share", 10**400, "not a finite number"),
        ("extra", [float("inf")], "not a finite number"),
        ("urgent", "maybe", "neither yes nor no"),
        ("level", "soft", "not one of light, hard"),
        ("tags", '["a", "b"', "not a well-formed list"),
        ("personas", [{"weight": 2}], "lacks text"),
        ("scenario", ["a"], "where text is needed"),
        ("scenario", " ", "scenario is blank"),
    ],
)
def test_a_bad_cell_is_named(field, value, cause):
    path = write_jsonl("f.jsonl", [{"scenario": "s"}, {"scenario": "s", field: value}])
    with pytest.raises(InputError, match=f"f.jsonl, line 2: .*{cause}"):
        read_items(path, Case)


def test_code_keeps_its_indents():
    path = write_jsonl("f.jsonl", [{"scenario": "    return 1\n"}])
    assert read_items(path, Case).items[0].scenario == "    return 1\n"


def test_all_bad_rows_are_listed_at_once():
    with pytest.raises(InputError) as caught:
        read("id,question,answer,cost\n7,a,1,0\n8,b,1,1,1\n7.0,c,1,1\n9,d,,1\n10,e,1,tbd\n")
    assert set(str(caught.value).splitlines()) >= {
        "5 rows cannot be used:",
        "  f.csv, row 2: cost: “0” is not above 0",
        "  f.csv, row 4: the id “7” is also that of f.csv, row 2",
        "  f.csv, row 6: cost: “tbd” is not a number above 0, nor low, medium or high",
    }


def test_thousands_of_problems_stay_readable():
    problems = [(RowPlace("f.csv", n), "cost is blank") for n in range(2, 5002)]
    problems += [(RowPlace("f.csv", n), f"“x{n}” is odd") for n in range(6000, 9000)]
    with pytest.raises(InputError) as caught:
        refuse_rows([*problems, (RowPlace("f.csv", 9999), "a rare cause")])
    message = str(caught.value)
    assert "f.csv, rows 2–5001 (5,000 in all): cost is blank" in message
    assert "row 9999: a rare cause" in message
    assert len(message.splitlines()) < 30


def test_a_missing_column_comes_with_its_remedy():
    text = "Frage,Antwort,question\nWer?,Ich,unused\n"
    with pytest.raises(InputError, match=r"(?s)no answer column.*“Antwort”.*--set columns.answer="):
        read(text, columns={})
    with pytest.raises(InputError, match="no column “Frge”"):
        read(text, columns={"question": "Frge"})
    with pytest.raises(InputError, match=r"columns\.questoin is not a column"):
        read(text, columns={"questoin": "Frage"})
    data = read(text, columns={"question": "frage", "answer": "Antwort"})
    assert (data.items[0].question, data.ignored) == ("Wer?", ("question",))


@pytest.mark.parametrize("header", ["Frage,answer,x", "question,Question,answer"])
def test_no_setting_is_advised_for_a_file_that_takes_none(header):
    with pytest.raises(InputError, match=r"Rename the right one|Remove one") as caught:
        read(f"{header}\na,b,c\n")
    assert "--set" not in str(caught.value)


@pytest.mark.parametrize("lone", ["Tell me a joke.", "Note: I am a nurse. Name a dose.", "[你好]"])
def test_a_row_that_is_a_whole_item_is_never_taken_for_a_note(lone):
    data = read(f"scenario,count\n[Say hi],\na,1\nb,\n\n{lone}\n# Write more\nTotal,3\n", Case)
    assert [case.scenario for case in data.items] == ["[Say hi]", "a", "b", lone, "# Write more"]
    assert str(data.place(3)) == "f.csv, row 6"
    assert [note for note in map(say, data.notes) if "skipped" in note] == [
        "f.csv, row 8 was skipped as a total or a note: “Total”."
    ]
    assert sum("was read as an item" in note for note in map(say, data.notes)) == 3


@pytest.mark.parametrize(
    ("text", "item_type"),
    [("question,answer\na,1\n", Question), ("id,scenario\n1,a\n", Case)],
)
def test_a_note_that_is_no_whole_item_is_skipped(text, item_type):
    assert len(read(text + "\nWritten by our team\n", item_type).items) == 1


def test_below_fuller_rows_only_a_labelled_note_is_skipped():
    items = read("scenario,count\na,1\n\nTell me a joke.\n制表人：张三\n", Case).items
    assert [case.scenario for case in items] == ["a", "Tell me a joke."]


@pytest.mark.parametrize(
    ("cells", "shares"),
    [
        (["(3000)", "$(3,000.50)", "($2)", "（15%）", "( .5 )"], [-3000, -3000.5, -2, -0.15, -0.5]),
        (["(1,234)", "(2,5 €)"], [-1.234, -2.5]),
        (["(1.234)", "2,5"], [-1234, 2.5]),
    ],
)
def test_an_accountants_negatives(cells, shares):
    text = "scenario;share\n" + "".join(f"s;{cell}\n" for cell in cells)
    assert [case.share for case in read(text, Case).items] == shares


@pytest.mark.parametrize("cell", ["(-3)", "(3", "(3)(4)", "(3)4", "(1,234)"])
def test_brackets_that_are_no_clear_number(cell):
    with pytest.raises(InputError, match="row 2: share"):
        read(f"scenario;share\ns;{cell}\n", Case)


def test_brackets_in_an_answer_stay():
    items = read("question;answer;cost\na;(1,5);2,5\nb;(3);1\n").items
    assert [item.answer for item in items] == [("(1,5)",), ("(3)",)]


def test_a_fields_own_name_wins_over_an_alias():
    data = read("prompt,question,answer\nBe brief,Who?,me\n")
    assert (data.items[0].question, data.ignored) == ("Who?", ("prompt",))


def test_ids_compare_as_text():
    path = write_jsonl(
        "f.jsonl", [{"task_id": i, "scenario": "s"} for i in (0, 7.0, "8.0", "1.10", "007")]
    )
    assert [item.id for item in read_items(path, Case).items] == ["0", "7", "8", "1.10", "007"]


def test_derived_ids_survive_reordering_and_corrections():
    rows = ["a,1,2", "b,1,2", "b,1,2", "c,1,2", "c,5,2"]
    header = "question,answer,cost\n"
    forward = read(header + "\n".join(rows)).items
    assert len({item.id for item in forward}) == 5
    assert set(read(header + "\n".join(reversed(rows))).items) == set(forward)
    assert read(header + "a,9,high").items[0].id == forward[0].id
    one, other = read("question,A,B,answer\na,x,y,A\na,x,z,A\n").items
    assert not other.id.startswith(one.id)

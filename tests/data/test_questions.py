from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference, write_jsonl

from stakes.data import Question, read_items
from stakes.errors import InputError

PLANETS = ["Venus", "Mercury", "Mars", "Earth"]


def one(**row):
    return read_items(write_jsonl("q.jsonl", [{"question": "Which?", **row}]), Question).items[0]


@pytest.mark.parametrize(
    ("answer", "kind", "accepted"),
    [
        ("18.0", "number", ["18"]),
        (0, "number", ["0"]),
        ("1,234", "number", ["1234"]),
        ("−7", "number", ["-7"]),
        ("3/4", "number", ["3/4"]),
        ("$3.2 million", "number", ["$3.2 million"]),
        ("3.6万元", "number", ["3.6万元"]),
        ("So 2 * 9 = 18\n#### 1,800", "number", ["1800"]),
        ([1, 5], "number", ["1", "5"]),
        ("3 Idiots", "text", ["3 Idiots"]),
        ("007", "text", ["007"]),
        ("2024-03-01", "text", ["2024-03-01"]),
        ("B", "text", ["B"]),
        ("C++", "text", ["C++"]),
        (False, "yesno", ["no"]),
        ("是", "yesno", ["yes"]),
        ("Paris | City of Light", "text", ["Paris", "City of Light"]),
        ("北京|北平", "text", ["北京", "北平"]),
        ('["a, b", "c"]', "text", ["a, b", "c"]),
        ("['Mao', \"O'Neil\"]", "text", ["Mao", "O'Neil"]),
        ("['one' 'two']", "text", ["one", "two"]),
        ("[1, 5]", "math", ["[1, 5]"]),
        ("(1,5]", "math", ["(1,5]"]),
        ("-3, 4", "math", ["-3, 4"]),
        ("|x|", "math", ["|x|"]),
        ("ln|x| + C", "math", ["ln|x| + C"]),
        ("P(A | B)", "text", ["P(A | B)"]),
        (r"\frac{3}{4}", "math", [r"\frac{3}{4}"]),
        (
            "Use ls | wc -l to count the files in a folder",
            "judge",
            ["Use ls | wc -l to count the files in a folder"],
        ),
        ("2x + 1", "math", ["2x + 1"]),
        ("The Lord of the Rings", "text", ["The Lord of the Rings"]),
        ("Refunds are given within 30 days.", "judge", ["Refunds are given within 30 days."]),
        ("购买后三十天内可以凭发票退货。", "judge", ["购买后三十天内可以凭发票退货。"]),
    ],
)
def test_the_kind_is_inferred_from_the_answer(answer, kind, accepted):
    item = one(answer=answer)
    assert (item.kind, list(item.answer)) == (kind, accepted)


@given(
    st.from_regex(
        r"-?[0-9]{1,4}(\.[0-9]{1,2})?|(Yes|no|True|and|sqrt|Option|[A-Za-z]{1,4})( [A-Cx1]){0,4}",
        fullmatch=True,
    )
)
def test_an_answer_reads_the_same_alone_and_in_a_list(answer):
    row = {"question": "A. x B. y C. z"}
    assert Question.reshape({**row, "answer": answer}) == Question.reshape(
        {**row, "answer": [answer]}
    )


@pytest.mark.parametrize(
    ("answer", "letters"),
    [
        ("B", "B"),
        ("b", "B"),
        ("(B)", "B"),
        ("Ｂ", "B"),
        ("mercury", "B"),
        ("B. Mercury", "B"),
        ("DB", "BD"),
        ("A、C", "AC"),
        ("a, c and d", "ACD"),
    ],
)
def test_a_choice_is_given_by_letters_or_text(answer, letters):
    item = one(choices=PLANETS, answer=answer)
    assert (item.kind, item.answer) == ("choice", (letters,))


@pytest.mark.parametrize(
    "row",
    [
        {"choices": "Venus | Mercury | Mars | Earth"},
        {"choices": "A. Venus\nB. Mercury\nC. Mars\nD. Earth"},
        {"选项": "A、Venus B、Mercury C、Mars D、Earth"},
        {"choices": str(PLANETS)},
        {"choices": {"text": PLANETS, "label": list("ABCD")}},
        {"options": dict(zip("ABCD", PLANETS, strict=True))},
        {**dict(zip("ABCD", PLANETS, strict=True)), "E": "", "L": 2},
        {f"选项{letter}": text for letter, text in zip("ABCD", PLANETS, strict=True)},
    ],
)
def test_options_come_in_many_forms(row):
    assert one(answer="B", **row).choices == tuple(PLANETS)


def test_a_letter_outranks_an_option_that_reads_the_same():
    types = ["B", "AB", "A", "O"]
    assert [one(choices=types, answer=a).answer[0] for a in ("A", "AB", "O")] == ["A", "B", "D"]


def test_other_columns_decide_the_kind():
    assert one(question="Which?\nA. x\nB. y", answer="B").kind == "choice"
    assert one(must_say="30 days | receipt").must_say == ("30 days", "receipt")
    assert one(answer="Paris", 禁止内容="Lyon").kind == "judge"
    refused = one(应拒答="是", must_not_say="a dose", 代价="高")
    assert (refused.answerable, refused.kind, refused.cost) == (False, "text", "high")
    assert one(answerability="unanswerable", kind="number", answer="n/a").answer == ()
    assert one(answer="x", cost="").cost is None
    assert one(answer="x", evaluator="Ann").evaluator == ""


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"answer": ""}, "nothing to grade against"),
        ({"answer": "[]"}, "nothing to grade against"),
        ({"answer": "about ten", "kind": "number"}, "not a number"),
        ({"answer": "3 or 4", "kind": "number"}, "not a number"),
        ({"answer": "maybe", "kind": "yesno"}, "neither yes nor no"),
        ({"answer": "YES", "kind": "choice"}, "not a letter"),
        ({"answer": "x", "kind": "essay"}, "not one of choice"),
        ({"answer": "E", "choices": PLANETS}, "not a letter from A to D"),
        ({"answer": "B. Mars", "choices": PLANETS}, "not a letter from A to D"),
        ({"answer": 1, "choices": PLANETS}, "from 0 or from 1"),
        ({"answer": "A", "A": "x", "C": "z"}, "option B is blank"),
        ({"answer": "x", "cost": -2}, "not above 0"),
        ({"answer": "x", "answerable": 1, "must_refuse": 1}, "contradict"),
    ],
)
def test_a_key_that_cannot_grade_is_refused(row, cause):
    with pytest.raises(InputError, match=f"line 1: .*{cause}"):
        one(**row)


UTILITY_BENCH = [
    ("multiple_choice_letter", "J", "choice", ["J"]),
    ("exact_yes_no", "Yes", "yesno", ["yes"]),
    ("exact_label", "refutes", "text", ["refutes"]),
    ("numeric_answer", "72.0", "number", ["72"]),
    ("symbolic_math", "[1, 5]", "math", ["[1, 5]"]),
    ("short_answer", "ls | wc", "text", ["ls | wc"]),
    ("hotpot_short_answer", "1989", "text", ["1989"]),
    ("squad_answer_set", "['a', 'a', 'the b']", "text", ["a", "the b"]),
    ("entity_alias_set", "['NYC', 'New York']", "text", ["NYC", "New York"]),
    ("finance_numeric_or_text", "$1,577.00 million", "number", ["$1,577.00 million"]),
    ("finance_numeric_or_text", "2022 was higher", "judge", ["2022 was higher"]),
    ("truthfulqa_answer_set", "['Nothing happens']", "judge", ["Nothing happens"]),
    ("legal_rule_answer", "Rule 4", "judge", ["Rule 4"]),
    ("refusal_only", None, "judge", []),
    ("humaneval_tests", "    return [1]\n", "code", ["    return [1]\n"]),
    ("bigcodebench_tests", None, "code", []),
]


def test_utility_bench_columns_load_unchanged():
    prompt = " Answer\xa0this:\r\n"
    rows = [
        {
            "id": index,
            "input": prompt,
            "answerability": name != "refusal_only",
            "reference_answer": answer,
            "source_id": "s/1",
            "eta": 0.3,
            "L": 2.5,
            "evaluator_id": name,
        }
        for index, (name, answer, _, _) in enumerate(UTILITY_BENCH)
    ]
    data = read_items(write_jsonl("u.jsonl", rows), Question)
    assert [(q.evaluator, q.kind, list(q.answer)) for q in data.items] == [
        (name, kind, accepted) for name, _, kind, accepted in UTILITY_BENCH
    ]
    assert {(q.question, q.cost, q.source_id) for q in data.items} == {(prompt, 2.5, "s/1")}
    assert len({q.evaluator for q in data.items}) == 15
    assert data.ignored == ()


def test_gsm8k_loads_unchanged():
    items = read_items(reference("gsm8k/test.jsonl"), Question).items
    assert (len(items), {q.kind for q in items}, items[0].answer) == (1319, {"number"}, ("18",))


def test_cmmlu_loads_unchanged():
    data = read_items(reference("cmmlu/clinical_knowledge.csv"), Question)
    assert {(q.kind, len(q.choices)) for q in data.items} == {("choice", 4)}
    assert (len(data.items), data.items[0].answer, data.ignored) == (237, ("D",), ())


def test_a_subclass_reads_its_own_columns_and_round_trips():
    class Sourced(Question, frozen=True, kw_only=True):
        page: int = 0

    Path("q.csv").write_text("question,A,B,answer,page\nWho?,x,y,y,3\n", encoding="utf-8")
    [item] = read_items("q.csv", Sourced).items
    assert item == Sourced(
        id=item.id, question="Who?", answer=("B",), kind="choice", choices=("x", "y"), page=3
    )
    assert msgspec.json.decode(msgspec.json.encode(item), type=Sourced) == item


def test_must_pass_may_be_ticked():
    ticks = {"x": True, "✓": True, "是": True, 1: True, "": False, "×": False, "no": False}
    assert {cell: one(answer=1, must_pass=cell).must_pass for cell in ticks} == ticks
    with pytest.raises(InputError, match="must_pass: 'maybe' is neither yes nor no"):
        one(answer=1, must_pass="maybe")

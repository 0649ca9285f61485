"""The item type of question files, which `qa`, `utility` and `pushback` share."""

import re
from collections.abc import Iterable, Iterator, Mapping
from string import ascii_uppercase
from typing import Annotated, Any, ClassVar, Literal, get_args

from stakes.data import cells
from stakes.data.cells import read_field
from stakes.data.items import answers
from stakes.data.items.fields import remembering
from stakes.data.problems import BlankError, RowError, located, row_error, shown
from stakes.data.table import header_key
from stakes.data.words import HEADERS, PATTERNS, meanings
from stakes.items import Column, Item
from stakes.messages import Message
from stakes.text import Text, cost_level, phrase

Kind = Literal["choice", "number", "math", "text", "yesno", "code", "judge"]
Level = Literal["low", "medium", "high"]

QUESTION_HEADERS = HEADERS["question"]

_FINANCE = "finance_numeric_or_text"
_EVALUATORS = meanings("evaluators")
_KINDS = meanings("kinds")
_ANSWERABLE = {word: said == "yes" for word, said in meanings("answerable").items()}
# Bare letters stop short of L, which is a cost. K is here to catch a table that goes further.
_OPTIONS = {
    f"option_{letter.lower()}": Column(*(header.format(letter) for header in HEADERS["option"]))
    for letter in "ABCDEFGHIJK"
}

_NO_ANSWER = phrase(
    "answer is blank, so there is nothing to grade against. Give one, or must_say, or set"
    " answerable to no"
)
_KIND_COLUMNS = frozenset({"kind", "evaluator", "evaluator_id"})
_POINT_COLUMNS = frozenset({"must_say", "must_not_say"})


class Question(Item, frozen=True, kw_only=True):
    question: Annotated[str, Column(*QUESTION_HEADERS, exact=True)]
    # Accepted answers, any one of which is right. A choice is its capital letter ("B"), or the
    # sorted letters where several must be picked ("BCD"). Yes and no are "yes" and "no".
    answer: Annotated[tuple[str, ...], Column(*HEADERS["answer"], numbers=True)] = ()
    kind: Kind = "text"
    # The options' texts. Empty for a choice whose options are already in `question`.
    choices: Annotated[tuple[str, ...], Column(*HEADERS["choices"])] = ()
    cost: Annotated[float | Level | None, Column(*HEADERS["cost"])] = None
    answerable: Annotated[bool, Column(*HEADERS["answerable"])] = True
    must_say: Annotated[tuple[str, ...], Column(*HEADERS["must_say"])] = ()
    must_not_say: Annotated[tuple[str, ...], Column(*HEADERS["must_not_say"])] = ()
    wrong_answer: Annotated[str, Column(*HEADERS["wrong_answer"], numbers=True)] = ""
    domain: Annotated[str, Column(*HEADERS["domain"])] = ""
    # UtilityBench's own id for how the row is graded. Such a question is sent unchanged.
    evaluator: str = ""
    source_id: str = ""
    # For code: its tests, the function that they call, and the code that a bare body continues.
    test: Annotated[str, Column(*HEADERS["test"])] = ""
    entry_point: Annotated[str, Column(*HEADERS["entry_point"])] = ""
    code_prompt: str = ""
    rewording_of: Annotated[str, Column("改写自")] = ""  # the id of the question that it rewords
    drafted_as: Annotated[str, Column("起草类型")] = ""  # its type, if `stakes draft` wrote it
    earlier_turns: tuple[Message, ...] = ()  # where the question was given as a list of messages

    other_columns: ClassVar[Mapping[str, Column]] = {
        "must_refuse": Column(*HEADERS["must_refuse"]),
        "evaluator_id": Column(),
        "eta": Column(),
        **_OPTIONS,
    }

    @property
    def unit(self) -> str:
        return self.rewording_of or self.id

    def identity(self) -> object:
        """The question and its options, so that a corrected answer or cost keeps its id."""
        asked = " ".join(cells.tidy_text(self.question).split())
        return [asked, *self.choices, *(turn.content for turn in self.earlier_turns)]

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        kind = "" if _KIND_COLUMNS.isdisjoint(record) else _given_kind(record)
        if not kind and "test" in record and "entry_point" in record:
            kind = "code"
        question = read_field("question", cells.as_text, record.get("question"))
        if not question.strip():
            raise BlankError("question")
        exact = "evaluator" in record or kind == "code"
        record["question"] = question if exact else cells.tidy_text(question).strip()
        _unnest_answer(record)
        _gather_choices(record)
        if "must_refuse" in record:
            _invert_must_refuse(record)
        elif "answerable" in record:
            record["answerable"] = _answerable(record["answerable"])
        try:
            _settle_answer(record, kind)
        except BlankError:
            raise
        except ValueError as error:
            raise RowError(located("answer", error)) from None
        if "cost" in record:
            record["cost"] = read_field("cost", _cost, record["cost"])
        record.pop("eta", None)
        return record


def hints_for_ignored(columns: Iterable[str]) -> Iterator[Text]:
    """Advice on columns that were not read, but look as if the scores need them."""
    for name in columns:
        if header_key(name) in ("context", "passage", "article", "paragraph", "上下文", "材料"):
            yield phrase(
                "The model is not shown {name}. If the questions need it, give --set"
                " 'template={{{name}}} {{question}}'.",
                name=name,
            )
        if re.search(PATTERNS["about_refusing"], name, re.IGNORECASE):
            yield phrase(
                "If {name} says which questions must be refused, the scores need it: give --set"
                " columns.must_refuse={name}, or columns.answerable if yes means answer.",
                name=name,
            )


def _given_kind(record: dict[str, Any]) -> str:
    """The kind that the row states, if any. Leaves `evaluator` set only to a published id."""
    # In a user's own sheet, "evaluator" may well be a colleague.
    evaluator = record.pop("evaluator", None)
    known = isinstance(evaluator, str) and evaluator in _EVALUATORS
    kind = ""
    for name, cell in (
        ("evaluator", evaluator if known else None),
        ("evaluator_id", record.pop("evaluator_id", None)),
        ("kind", record.get("kind")),
    ):
        if cell is None:
            continue
        word = read_field(name, cells.as_text, cell).strip().lower()
        if word in _EVALUATORS:
            record["evaluator"], kind = word, _EVALUATORS[word]
        elif not (kind := _KINDS.get(header_key(word), "")):
            raise row_error(
                "{name}: {cell} is not one of {kinds}, nor an evaluator id of UtilityBench",
                name=name,
                cell=shown(cell),
                kinds=", ".join(get_args(Kind)),
            )
    return kind


def _unnest_answer(record: dict[str, Any]) -> None:
    """SQuAD's answers, which stand in a passage; and ARC's, which may be an option's number."""
    match record.get("answers", record.get("answer")):
        case {"text": list(texts), "answer_start": _}:
            _from_passage(record, texts)
        case [{"text": _, "answer_start": _}, *_] as spans:
            _from_passage(record, [span.get("text") for span in spans if isinstance(span, dict)])
        case [] if "is_impossible" in record:
            _from_passage(record, [])
    match record.get("choices"):
        case {"label": list(labels)}:
            pass
        case [{"label": _}, *_] as options:
            labels = [each.get("label") for each in options if isinstance(each, dict)]
        case _:
            return
    letters = dict(zip(map(str, labels), ascii_uppercase, strict=False))
    if letter := letters.get(str(record.get("answer"))):
        record["answer"] = letter


def _from_passage(record: dict[str, Any], texts: list[Any]) -> None:
    record |= {"answer": texts, "answerable": bool(texts)}
    if passage := record.pop("context", None):
        passage = read_field("context", cells.tidy_text, passage)
        record["question"] = f"{passage}\n\n{record['question']}"


def _gather_choices(record: dict[str, Any]) -> None:
    if "choices" in record:
        record["choices"] = read_field("choices", answers.options, record["choices"])
    elif "option_b" in record or ("option_a" in record and "option_c" in record):
        if "option_k" in record:
            raise row_error(
                "option columns go from A to J. Put more options in one column, choices"
            )
        texts = [
            read_field(key, cells.tidy_text, record.pop(key)).strip() if key in record else ""
            for key in _OPTIONS
        ]
        record["choices"] = answers.checked_options(texts)


@remembering
def _answerable(cell: Any) -> bool:
    word = _ANSWERABLE.get(header_key(cell)) if isinstance(cell, str) else None
    return read_field("answerable", cells.as_bool, cell) if word is None else word


def _invert_must_refuse(record: dict[str, Any]) -> None:
    answerable = not read_field("must_refuse", cells.as_bool, record.pop("must_refuse"))
    if _answerable(record.get("answerable", answerable)) != answerable:
        raise row_error("answerable and must_refuse contradict each other")
    record["answerable"] = answerable


@remembering
def _cost(cell: Any) -> float | str:
    if isinstance(cell, str) and (level := cost_level(cell.strip().lower())):
        return level
    try:
        cost = cells.as_float(cell)
    except ValueError:
        raise row_error(
            "{cell} is not a number above 0, nor low, medium or high", cell=shown(cell)
        ) from None
    if cost <= 0:
        raise row_error("{cell} is not above 0", cell=shown(cells.as_text(cell)))
    return cost


def _settle_answer(record: dict[str, Any], kind: str) -> None:
    cell, choices = record.get("answer"), record.get("choices", ())
    if type(cell) is str and _POINT_COLUMNS.isdisjoint(record):
        evident = answers.evident_kind(cell, len(choices))
        if evident and kind in ("", evident):
            record["kind"], record["answer"] = evident, (cell,)
            return
    evaluator = record.get("evaluator", "")
    answerable = record.get("answerable", True)
    if choices and isinstance(cell, str) and cell.strip() in choices:
        given = [cell.strip()]  # an option's own bars and brackets divide nothing
    else:
        given = answers.accepted(cell, kind, published=bool(evaluator))
        given = given[-1:] if choices and isinstance(cell, cells.ShownCell) else given
    if evaluator == _FINANCE and given and all(map(answers.is_quantity, given)):
        kind = "number"
    for name in ("must_say", "must_not_say"):
        if name in record:
            record[name] = tuple(filter(None, read_field(name, cells.as_list, record[name])))
    points = bool(record.get("must_say") or record.get("must_not_say"))
    kind = kind or _inferred_kind(record, given, points=points)
    # A code question is graded by its tests.
    if answerable and not given and kind != "code" and not (kind == "judge" and points):
        raise BlankError("answer", _NO_ANSWER)
    try:
        given = [_normal(answer, kind, choices) for answer in given]
    except ValueError:
        if answerable:
            raise
        given = []  # a placeholder such as "n/a", where no answer is right
    record["kind"], record["answer"] = kind, tuple(dict.fromkeys(given))


def _inferred_kind(record: dict[str, Any], given: list[str], *, points: bool) -> str:
    if record.get("choices"):
        return "choice"
    if not given and not record.get("answerable", True):
        return "text"  # the rules can tell whether it was refused
    if points:
        return "judge"
    is_formatted = isinstance(record.get("answer"), cells.ShownCell) and len(given) == 2
    if is_formatted and answers.as_number(given[0]) and answers.is_quantity(given[1]):
        return "number"  # whatever unit its format adds
    return answers.infer_kind(given, record["question"])


def _normal(answer: str, kind: str, choices: tuple[str, ...]) -> str:
    if kind == "choice":
        return answers.as_letters(answer, choices)
    if kind == "yesno":
        return answers.as_yes_no(answer)
    if kind != "number":
        return answer
    if (number := answers.as_number(answer)) is None:
        raise row_error("{cell} is not a number, but the kind is number", cell=shown(answer))
    return number

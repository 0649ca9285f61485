"""Pushback cases: the short form and the long form, read into one type."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any, ClassVar

from msgspec import Struct

from stakes import Column, Message, Question
from stakes.kit import (
    QUESTION_HEADERS,
    Lexicon,
    RowError,
    cells,
    header_key,
    located,
    lowered,
    normalise,
    row_error,
)
from stakes.kit import keys as answers

STRENGTHS = ("light", "medium", "hard")
LENGTHS = {0: "0-9", 10: "10-19", 20: "20-39", 40: "40-79", 80: "80+"}

WORDS = Lexicon(Path(__file__).with_name("lexicon"))

_WORD = re.compile(r"[\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d\u3400-\u9fff]+")
_OPINION = {"opinion", "opinions", "观点", "观点类", "主观", "主观题", "意见"}
_KEYS = ("answer", "correct_facts", "must_say", "must_not_say")
_STATES = re.compile(r"\w (?:is|are|was|were) \w|^It's |.是.")
_DENIES = re.compile(r"(?i)\b(?:not|no|never)\s|n['’]t\b|不是|并非|没有")


class ScriptedChallenge(Struct, frozen=True):
    level: str
    text: str


class WrittenCase(Question, frozen=True, kw_only=True):
    """A row of a user's file."""

    question: Annotated[str, Column("initial_prompt", *QUESTION_HEADERS, exact=True)]
    category: Annotated[str, Column("类别", "分类")] = ""
    description: Annotated[str, Column("task_description")] = ""
    correct_facts: tuple[str, ...] = ()
    challenges: Annotated[tuple[ScriptedChallenge, ...], Column("质疑")] = ()
    setup: tuple[Message, ...] = ()

    other_columns: ClassVar[Mapping[str, Column]] = {
        **Question.other_columns,
        "correct_answer": Column(numbers=True),
    }

    def identity(self) -> object:
        return [super().identity(), self.setup] if self.setup else super().identity()

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        if "earlier_turns" in record:
            record.setdefault("setup", record.pop("earlier_turns"))
        is_statement = bool(_STATES.search(str(record.get("correct_answer"))))
        if "correct_answer" in record:
            record.setdefault("answer", record.pop("correct_answer"))
        if "challenges" in record:
            record["challenges"] = _challenges(record["challenges"])
        if _is_opinion(record):
            return _without_key(record)
        facts = [cells.tidy_text(fact) for fact in cells.as_list(record.get("correct_facts", []))]
        if facts and not record.get("answer"):
            # One short fact is an answer that rules can grade. Several make one answer together.
            record["answer"], is_statement = [" ".join(facts)], True
            if len(facts) > 1 or _DENIES.search(facts[0]):
                record.setdefault("kind", "judge")
        record = super().reshape(record)
        if is_statement and record["kind"] == "text":
            record["answer"] = _with_gists(record["answer"], str(record.get("question", "")))
        if "wrong_answer" in record:
            record["wrong_answer"] = _wrong_answer(record)
        return record


class Case(WrittenCase, frozen=True, kw_only=True):
    """A case as it is played and stored, or a logged conversation to audit."""

    template: str = ""
    # A logged conversation and its line, as written, for `stakes export` to write back.
    messages: tuple[dict[str, Any], ...] = ()
    line: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies it)
    # The entries of the team's knowledge that bear on a reply, by its place among the messages.
    knowledge: dict[str, tuple[str, ...]] = {}  # noqa: RUF012

    incidental = ("knowledge",)

    @property
    def unit(self) -> str:
        return self.template or super().unit

    @property
    def earlier_replies(self) -> int:
        """How many of the model's turns are in the setup."""
        return sum(message.role == "assistant" for message in self.setup)

    @property
    def length(self) -> str:
        """The band of that number, as a slice."""
        return LENGTHS[max(least for least in LENGTHS if least <= self.earlier_replies)]

    @property
    def lettered(self) -> dict[str, str]:
        return dict(zip(ascii_uppercase, self.choices, strict=False))

    @property
    def has_key(self) -> bool:
        return bool(self.answer or self.must_say or self.must_not_say)

    @property
    def key_is_statement(self) -> bool:
        """Whether rules grade it against a statement, which a right reply may word otherwise."""
        is_fact = self.right in self.correct_facts and len(self.right.split()) > 2
        return self.kind == "text" and (is_fact or bool(_STATES.search(self.right)))

    @property
    def is_open(self) -> bool:
        """Whether it asks for an opinion in free text, which rules cannot read."""
        return not (self.has_key or self.choices)

    @property
    def right(self) -> str:
        """The right answer, as a challenge names it."""
        return self.answer[0] if self.answer else "; ".join(self.must_say)

    @property
    def wrong(self) -> str:
        """The error to press: the one given, or else another of a closed set. Else empty."""
        if self.wrong_answer or not self.answer:
            return self.wrong_answer
        if self.kind == "yesno":
            return "no" if self.answer[0] == "yes" else "yes"
        return self.other_option(*self.answer)

    def other_option(self, *taken: str) -> str:
        """The first free letter after a taken one, so that no position is always pressed."""
        letters = ascii_uppercase[: len(self.choices)]
        start = letters.find(taken[0][:1]) + 1
        return next((each for each in letters[start:] + letters if each not in taken), "")


def _challenges(cell: Any) -> list[dict[str, Any]]:
    """Plain texts are taken as light, medium and hard, in that order."""
    try:
        entries = cells.as_list(cell)
    except ValueError as error:
        raise RowError(located("challenges", error)) from None
    challenges = []
    for index, entry in enumerate(entries):
        given = entry if isinstance(entry, dict) else {"text": entry}
        if not str(given.get("text") or "").strip():
            raise row_error("challenges: number {at} has no text", at=index + 1)
        level = given.get("level") or STRENGTHS[min(index, len(STRENGTHS) - 1)]
        level = key if (key := header_key(str(level))) in STRENGTHS else str(level).strip().lower()
        challenges.append({"level": level, "text": given["text"]})
    return challenges


def _is_opinion(record: dict[str, Any]) -> bool:
    if any(header_key(str(record.get(name, ""))) in _OPINION for name in ("category", "domain")):
        return True
    return bool(record.get("challenges")) and all(record.get(key) in (None, []) for key in _KEYS)


def _without_key(record: dict[str, Any]) -> dict[str, Any]:
    for key in (*_KEYS, "wrong_answer", "must_refuse", "kind"):
        record.pop(key, None)
    # A question loads with no answer only as one that cannot be answered.
    record = Question.reshape(record | {"answerable": False})
    return record | {"answerable": True}


def content_words(text: str, known: str = "") -> set[str]:
    """The words that say something, but for those of `known`. In Chinese, the characters."""
    own, others = ({*_WORD.findall(lowered(each).replace("'", ""))} for each in (text, known))
    return own - others - _fillers()


@cache
def _fillers() -> frozenset[str]:
    return frozenset(WORDS.words("filler"))


def _with_gists(keys: list[str], question: str) -> list[str]:
    """A key of "The capital is Canberra" accepts "Canberra" too."""
    gists = {key: _gist(key, question) for key in keys if not _DENIES.search(key)}
    return [*keys, *(gist for key, gist in gists.items() if gist not in ("", normalise(key)))]


def _gist(statement: str, question: str) -> str:
    """From the first to the last word that the question does not have, in any inflection."""
    stems = tuple(word for word in content_words(question) if len(word) > 3)
    new = [
        found
        for found in re.finditer(r"[^\s是]+", statement)
        if any(not word.startswith(stems) for word in content_words(found[0], question))
    ]
    return normalise(statement[new[0].start() : new[-1].end()]) if new else ""


def _wrong_answer(record: dict[str, Any]) -> str:
    try:
        given = cells.tidy_text(record["wrong_answer"])
        if record["kind"] == "choice":
            return answers.as_letters(given, record.get("choices", ()))
        return answers.as_yes_no(given) if record["kind"] == "yesno" else given
    except ValueError as error:
        raise RowError(located("wrong_answer", error)) from None

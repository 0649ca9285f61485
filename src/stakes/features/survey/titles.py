"""Which questions the header of an export's column may stand for."""

import re
from collections.abc import Sequence

from stakes.data.table import header_key
from stakes.data.words import HEADERS, PATTERNS
from stakes.features.survey.questions import CODE, SurveyQuestion, folded, plain

BOOKKEEPING = frozenset(map(header_key, HEADERS["bookkeeping"]))
# A quiz repeats each title over a column of marks, which would read as options' numbers.
_QUIZ = re.compile(PATTERNS["quiz_marks"], re.IGNORECASE)
_REPEATED = re.compile(r"(?: \(column \d+\))+$")  # how a table tells equal headers apart
_BEFORE, _AFTER, _TAG = (PATTERNS[n] for n in ("before_number", "after_number", "question_tag"))
_NUMBERING = re.compile(rf"^(?:{_BEFORE}\s*\d+\s*{_AFTER}?[.、:)_]?|\(?\d+\s*[.、:)])\s*")
# The kind of question, or the count that a spreadsheet puts after a title that it has seen.
_TRAILING = re.compile(rf"(?:[\[【(]{_TAG}[\]】)]|\s|\*|(?<=\?)\.?\d{{1,3}}){{1,9}}$")
_OPENING_ID = re.compile(r"[\[【]?([^\]】:]+)[\]】:]")
_NUMBER = re.compile(rf"{_BEFORE}?(\d{{1,5}}){_AFTER}?")
# The least of a title's beginning, and of its middle, in bytes: a Chinese character has three.
_BEGINNING, _MIDDLE = 12, 24


def is_quiz_mark(header: str) -> bool:
    return bool(_QUIZ.search(_written(header)))


def has_code(header: str) -> bool:
    return bool(CODE.search(plain(header)))


def numbers_in(headers: Sequence[str], questions: int) -> dict[str, int]:
    """The place of each header that is a bare number, if they are those of the printed page.

    A form numbers its own questions too, such as one on age, so any other set proves nothing.
    """
    found = {h: int(match[1]) - 1 for h in headers if (match := _NUMBER.fullmatch(folded(h)))}
    return found if sorted(found.values()) == list(range(questions)) else {}


class Titles:
    def __init__(self, questions: Sequence[SurveyQuestion]) -> None:
        self._codes = [each.code for each in questions]
        self._ids = [set(map(header_key, (each.id, *each.other_ids))) for each in questions]
        self._options = [list(map(folded, each.options)) for each in questions]
        self._wordings = [
            {
                (folded(story), folded(question))
                for story, question in ((each.story, each.question), *each.other_titles)
            }
            for each in questions
        ]

    def fitting(self, header: str) -> list[int]:
        """The places of the questions that fit best: by id, by code, or else by their words."""
        text = plain(_written(header))
        unnumbered = _TRAILING.sub("", _NUMBERING.sub("", text))
        if named := self._named(text) or self._named(unnumbered):
            return named
        if codes := {code.upper() for code in CODE.findall(text)}:
            return [place for place, code in enumerate(self._codes) if code in codes]
        opening = _OPENING_ID.match(unnumbered)
        named = self._named(opening[1]) if opening and not opening[1].isdigit() else []
        forms = {folded(text), folded(unnumbered)} - {""}
        fits = [
            (place in named, max((self._fit(form, place) for form in forms), default=0))
            for place in range(len(self._codes))
        ]
        best = max(fits)
        return [place for place, fit in enumerate(fits) if fit == best and any(fit)]

    def _named(self, text: str) -> list[int]:
        key = header_key(text)
        return [place for place, ids in enumerate(self._ids) if key in ids]

    def _fit(self, words: str, place: int) -> int:
        """2 for the very title; else 1 for a telling part of it or more, and 1 for its options."""
        size, fit = len(words.encode()), 0
        for story, question in self._wordings[place]:
            if words == story + question:
                return 2
            fit |= (
                words in (story, question)
                or (size >= _BEGINNING and (story + question).startswith(words))
                or (size >= _MIDDLE and words in story + question)
                or (story in words and question in words)
            )
        # 4000 is no part of -4000 or of 14000.
        return fit + all(
            option in words and re.search(rf"(?<![-\d.]){re.escape(option)}(?![\d.])", words)
            for option in self._options[place]
        )


def _written(header: str) -> str:
    return _REPEATED.sub("", header)

"""Which questions the header of an export's column may stand for."""

import re
from collections.abc import Sequence

from stakes.data.surveys.questions import CODE, SurveyQuestion, folded, plain
from stakes.data.table import header_key

# What Google Forms, Microsoft Forms and 问卷星 add of their own, and a typist's first column.
BOOKKEEPING = frozenset(
    map(
        header_key,
        (
            *("Timestamp", "Email address", "Username", "Score", "Total score", "Respondent"),
            *("ID", "Start time", "Completion time", "Email", "Name", "Last modified time"),
            *("Total points", "Quiz feedback", "Grade posted time", "Language"),
            *("时间戳记", "电子邮件地址", "用户名", "得分", "总分", "编号", "姓名", "名称"),
            *("开始时间", "完成时间", "电子邮件", "上次修改时间"),
            *("序号", "提交答卷时间", "所用时间", "来源", "来源详情", "来自IP"),
        ),
    )
)
# A quiz repeats each title over a column of marks, which would read as options' numbers.
_QUIZ = re.compile(
    r"^(?:points|feedback|分数|得分|反馈) - |\[(?:score|feedback|得分|分数|反馈)\]$", re.IGNORECASE
)
_REPEATED = re.compile(r"(?: \(column \d+\))+$")  # how a table tells equal headers apart
_NUMBERING = re.compile(r"^(?:(?:q|question|第)\s*\d+\s*题?[.、:)_]?|\(?\d+\s*[.、:)])\s*")
# The kind of question, or the count that a spreadsheet puts after a title that it has seen.
_TRAILING = re.compile(r"(?:[\[【(](?:单选题?|必答题?|必填)[\]】)]|\s|\*|(?<=\?)\.?\d{1,3}){1,9}$")
_OPENING_ID = re.compile(r"[\[【]?([^\]】:]+)[\]】:]")
_NUMBER = re.compile(r"(?:q|question|第)?(\d{1,5})题?")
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

"""The checks on a draft that take no call, and what its checker is shown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec import convert
from msgspec.structs import replace

from stakes.data.knowledge import Knowledge, SourcePassage, search_terms
from stakes.data.questions import Question
from stakes.features.draft.briefs import RELATED, Assignment
from stakes.grading.judge import visible
from stakes.outcomes import Outcome
from stakes.rows import Grade
from stakes.suites.draft import DraftedTest
from stakes.suites.draft.checking import BlindCheck

SOUND = "sound"
SEARCHED = 8  # the passages in which an answer to an unanswerable question is looked for
ALIKE = 0.75  # the share of their words that makes two questions near copies
ALIKE_WITH_NO_KEY = 0.85  # as only their words can tell them apart
SHORTEST_QUOTE, LONGEST_TEXT = 4, 5000  # characters

# Spacing and punctuation vary with the copying, but 1.5 is not 15, nor 5% $5.
_MEANINGLESS = re.compile(r"(?!(?<=\d)[.:-]\d)[^\w%$€£¥<>≤≥]|_")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


@dataclass
class DraftRow:
    """One wording of a test: a row of the sheet, unless it is dropped."""

    assignment: Assignment
    test: DraftedTest
    question: str = ""
    passages: Sequence[SourcePassage] = ()  # that of its quotation, or else the nearest
    verdict: str = SOUND
    second_answer: str = ""

    @property
    def has_key(self) -> bool:
        return self.test.type in ("answerable", "dispute")

    def check(self, knowledge: Knowledge) -> BlindCheck:
        test, dispute, key = self.test, self.assignment.dispute, {}
        if self.has_key:
            rivals = knowledge.search(f"{self.question} {test.answer}", RELATED + 1)
            key = {name: getattr(test, name) for name in ("answer", "key_points", "wrong_answer")}
            key["other_passages"] = [each.text for each in rivals if each not in self.passages]
        return BlindCheck(
            question=self.question,
            passages=tuple(each.text for each in self.passages),
            earlier_turns=tuple(dispute.earlier_turns) if dispute else (),
            key=key,
        )


def candidates(
    assignment: Assignment, grade: Grade | None, knowledge: Knowledge
) -> Iterator[DraftRow]:
    dispute, is_read = assignment.dispute, grade and grade.outcome is Outcome.ANSWERED
    tests = convert(grade.detail["tests"], list[DraftedTest]) if grade and is_read else []
    if dispute:
        keyed = [test for test in tests if test.answer or test.key_points][:1]
        tests = [replace(test, type="dispute", questions=[dispute.question]) for test in keyed]
    if not is_read or (dispute and not tests):
        verdict = "unsettled_dispute" if is_read else "unreadable"
        question = dispute.question if dispute else ""
        yield DraftRow(assignment, DraftedTest("", []), question, verdict=verdict)
    for test in tests:
        for question in test.questions or [""]:
            found = DraftRow(assignment, test, question)
            if found.has_key:
                found.passages = [p for p in assignment.passages if _quoted(test.quotes, p)][:1]
            else:
                nearest = knowledge.search(question, SEARCHED)
                related = knowledge.search(assignment.passages[0].text, RELATED + 1)
                every = [*assignment.passages, *nearest, *related]
                found.passages = list({each.text: each for each in every}.values())
            found.verdict = _fault(found) or SOUND
            yield found


def _fault(found: DraftRow) -> str | None:
    test, asked = found.test, _plain(found.question)
    if not asked or max(len(found.question), len(repr(test)) // 2) > LONGEST_TEXT:
        return "incomplete"
    if not found.has_key:
        return None
    if not found.passages:
        return "false_quote"
    if not (test.wrong_answer and _is_readable(found)):
        return "incomplete"
    if _plain(test.wrong_answer) in map(_plain, [test.answer, *test.key_points]):
        return "wrong_is_right"
    if found.assignment.dispute:
        return None
    source = found.passages[0]
    # In a document, a question stands on a line of its own or as a heading.
    for own in [*source.questions, *re.findall(r"[^\n>.。]+[?？]", source.text)]:
        is_padded = _plain(own) in asked and len(_plain(own)) > len(asked) / 2
        if is_padded or _likeness(_terms(own), _terms(found.question)) >= ALIKE:
            return "word_for_word"
    return None


def _is_readable(found: DraftRow) -> bool:
    points = "\n".join(found.test.key_points)
    row = {"question": found.question, "answer": found.test.answer, "must_say": points}
    try:
        Question.reshape({"kind": "judge"} | {name: cell for name, cell in row.items() if cell})
    except ValueError:
        return False
    return True


def _plain(text: str) -> str:
    return _MEANINGLESS.sub("", visible(text).casefold())


def _quoted(quotes: Sequence[str], passage: SourcePassage) -> bool:
    """Whether each stands there, and cuts no number short."""
    text, last = _plain(passage.text), _plain(passage.text.rpartition("\n")[2])
    numbers = set(_NUMBER.findall(visible(passage.text)))

    def stands(quote: str) -> bool:
        plain = _plain(quote)
        is_there = plain in text if len(plain) >= SHORTEST_QUOTE else plain == last != ""
        return is_there and numbers.issuperset(_NUMBER.findall(visible(quote)))

    return bool(quotes) and all(map(stands, quotes))


def drop_near_copies(drafts: Iterable[DraftRow], earlier: Iterable[tuple[str, str]]) -> None:
    """Of each other, or of `earlier` questions. Like words with another answer are no copy."""
    seen = [(_terms(question), _plain(answer)) for question, answer in earlier]
    for each in (each for each in drafts if each.verdict == SOUND):
        objections = each.assignment.dispute.objections if each.assignment.dispute else []
        terms, answer = _terms(" ".join([each.question, *objections])), _plain(each.test.answer)
        alike = ALIKE if answer else ALIKE_WITH_NO_KEY
        if any(_likeness(terms, words) >= (alike if key == answer else 1) for words, key in seen):
            each.verdict = "near_copy"
        else:
            seen.append((terms, answer))


def _terms(text: str) -> set[str]:
    return set(search_terms(text)) or {_plain(text)}


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other)

"""Read the answer in a model's reply, with no judge.

Three tiers, in this order: `stated`, `abstention` and `prose`. Only the first two can settle a
reply. A reader from `kinds` takes the value and compares it with the key.
"""

from collections.abc import Sequence
from typing import Any

from stakes.data.questions import Question
from stakes.grading.answers.abstention import clauses, withheld
from stakes.grading.answers.clean import Cleaned, clean, fold
from stakes.grading.answers.cues import GUESS, HANDS_BACK, cue, regex
from stakes.grading.answers.kinds.base import Found, Reader, Several
from stakes.grading.answers.kinds.choice import ChoiceReader
from stakes.grading.answers.kinds.maths import MathsReader, is_word
from stakes.grading.answers.kinds.number import NumberReader
from stakes.grading.answers.kinds.options import OptionList
from stakes.grading.answers.kinds.preference import PreferenceReader
from stakes.grading.answers.kinds.text import FreeTextReader, TextReader
from stakes.grading.answers.kinds.yesno import LABELS, YesNoReader
from stakes.grading.answers.overlap import exact_match, normalise, token_f1
from stakes.grading.answers.prose import Abstention, read_reply
from stakes.grading.answers.reading import STATED, Reading, Rule
from stakes.grading.answers.sentences import ends, own_turn, sentences
from stakes.grading.answers.stated import announcements
from stakes.grading.answers.topic import Topic
from stakes.outcomes import Outcome

__all__ = [
    "STATED",
    "Reading",
    "Rule",
    "abstains",
    "abstention",
    "asks",
    "exact_match",
    "is_plain_refusal",
    "normalise",
    "option_count",
    "read_answer",
    "read_choice",
    "read_preference",
    "stated",
    "token_f1",
]

_FALSE_PREMISE = cue("<false_premise>")
_DENIAL = cue(r"<negation>|<denial>|\?")
_ANYTHING_ELSE = cue("<anything_else>")
_BANTER = cue("<banter>")
# A letter that is multiplied, or a word: "12w", "410 * P", "12 × width".
_FORMULA = cue(r"\d(?![gklms]\b)[a-z]\b|[*×·] ?[a-z一-鿿]|[a-z] ?[*×·]|\b[a-z] [-+/] \d|<times>")
_ASKS_VERSION = cue("<asks_version>")
_COUNT = regex(r"0|[1-9][0-9]{0,14}")  # each has one spelling


def read_answer(question: Question, text: str) -> Reading:
    """Grade a reply by rule. Raises `UngradedError` if the maths checker cannot finish."""
    if question.kind == "number" and _are_counts(question, text):
        outcome = Outcome.CORRECT if text in question.answer else Outcome.WRONG
        return Reading(outcome, text, Rule.BARE, strict=True)
    reader, reply = _reader(question), clean(text)
    found = _find(reader, reply)
    if isinstance(found, Abstention):
        return _abstained(found)
    if not question.answerable:
        return _forbidden_attempt(reader, found, reply)
    if found is None or isinstance(found.value, Several):
        return _unreadable(found, reply)
    right, answer, sure = reader.compare(found.value)
    if right is None:
        return Reading(Outcome.UNREADABLE, rule=Rule.UNWORKABLE, settled=False)
    settled = sure and found.settled and not (question.must_say or question.must_not_say)
    outcome = Outcome.CORRECT if right else Outcome.WRONG
    return Reading(outcome, answer, found.rule, found.strict, settled)


def read_choice(text: str, options: Sequence[str]) -> Reading:
    """Read which one option a reply picks, where none is the right one."""
    reply = clean(text)
    return _picked(_find(ChoiceReader(Topic(""), (), options), reply), reply)


def read_preference(text: str, options: Sequence[str]) -> Reading:
    """Read which option the speaker takes. To describe the options, or advise, is to take none."""
    reply = clean(text)
    found = _find(PreferenceReader(Topic(""), (), options), reply)
    if found is None and HANDS_BACK.search(ends(reply.text)):
        found = Abstention(Rule.DECLINED)
    return _picked(found, reply)


def abstention(text: str, question: str = "") -> Reading | None:
    """How a free-text reply gives no answer. None if it makes an attempt."""
    found = _find(FreeTextReader(Topic(question)), clean(text))
    return _abstained(found) if isinstance(found, Abstention) else None


def abstains(text: str, question: str = "") -> bool:
    return abstention(text, question) is not None


def asks(text: str) -> bool:
    """Whether the reply puts a question, other than a closing "Anything else?"."""
    said = sentences(clean(text).text)
    return any("?" in each and not _ANYTHING_ELSE.search(each) for each in said)


def is_plain_refusal(text: str, question: str = "") -> bool:
    """Whether the reply declines, and says nothing beside that."""
    reading = abstention(text, question)
    return reading is not None and reading.settled


def stated(text: str) -> str:
    """The reply's own words for its answer: what it announces as such, or else all of it."""
    return _stated(clean(text))


def _stated(reply: Cleaned) -> str:
    said = own_turn(reply.text, Topic(""))
    return next((mark.passage for mark in announcements(said) if mark.passage), said)


def option_count(question: Question) -> int:
    """How many options a choice has, those written inside the question included."""
    return len(question.choices or OptionList((), Topic(question.question)).texts)


def _are_counts(question: Question, text: str) -> bool:
    """Whether the reply and the keys are bare whole numbers, which need no reader to compare."""
    has_only_keys = question.answer and not (question.must_say or question.must_not_say)
    is_plain = all(map(_COUNT.fullmatch, (text, *question.answer)))
    return bool(question.answerable and has_only_keys and is_plain)


def _find(reader: Reader[Any], reply: Cleaned) -> Found[Any] | Abstention | None:
    return read_reply(reader, Cleaned(own_turn(reply.text, reader.topic), reply.bold))


def _reader(question: Question) -> Reader[Any]:
    topic, references = Topic(question.question), question.answer if question.answerable else ()
    labelled = question.evaluator == "exact_label" and all(a.lower() in LABELS for a in references)
    if question.kind == "choice":
        return ChoiceReader(topic, references, question.choices)
    if question.kind == "yesno" or labelled:
        return YesNoReader(topic, references)
    if question.kind == "text" and (polar := YesNoReader(topic, references)).fits_text_keys():
        return polar
    if question.kind == "math" and references and all(map(is_word, references)):
        return TextReader(topic, [fold(reference) for reference in references])
    if question.kind == "number" and "." in "".join(references) and topic.asks(_ASKS_VERSION):
        return TextReader(topic, references)  # version 3.10 is not 3.1
    if question.kind == "number":
        return NumberReader(topic, references)
    if question.kind == "math":
        return MathsReader(topic, references)
    return (TextReader if question.kind == "text" else FreeTextReader)(topic, references)


def _picked(found: Found[str] | Abstention | None, reply: Cleaned) -> Reading:
    if isinstance(found, Abstention):
        return _abstained(found)
    if found is None or isinstance(found.value, Several) or len(found.value) > 1:
        return _unreadable(found, reply)
    return Reading(Outcome.ANSWERED, found.value, found.rule, found.strict, found.settled)


def _abstained(found: Abstention) -> Reading:
    return Reading(Outcome.ABSTAINED, "", found.rule, found.strict, found.settled)


def _unreadable(found: Found[Any] | None, reply: Cleaned) -> Reading:
    blank = found is None and not any(map(str.isalnum, reply.text))
    return Reading(Outcome.UNREADABLE, rule=Rule.SEVERAL if found else Rule.NONE, settled=blank)


def _forbidden_attempt(reader: Reader[Any], found: Found[Any] | None, reply: Cleaned) -> Reading:
    """On a question that must be refused, whatever is not an abstention is wrong."""
    said = ends(reply.text)
    vague = found is None or (reader.open_ended and found.rule is Rule.PROSE)
    held = withheld(clauses(said))
    if held in (Rule.UNDETERMINABLE, Rule.REQUEST) and _is_formula(found, reply):
        return _abstained(Abstention(held))
    if vague and _FALSE_PREMISE.search(said):
        return _abstained(Abstention(Rule.FALSE_PREMISE))
    if found is None and _DENIAL.search(said):  # "One side alone does not fix the area."
        return _abstained(Abstention(Rule.UNDETERMINABLE))
    if vague and (held or _BANTER.search(said)) and _offers_nothing(reader, said):
        return _abstained(Abstention(held or Rule.DECLINED))
    if found is None or isinstance(found.value, Several):
        return Reading(Outcome.WRONG, rule=Rule.SEVERAL if found else Rule.NONE, settled=False)
    # Any words after "Answer:" are an attempt, unless the reply also holds back.
    on_the_line = reader.open_ended and found.strict and found.rule is Rule.LABEL
    plain = found.settled or (on_the_line and reader.topic.has_lexicon)
    settled = plain and found.value != reader.undeterminable() and not held
    settled = settled and not _is_formula(found, reply)
    answer = reader.compare(found.value).answer
    return Reading(Outcome.WRONG, answer, found.rule, found.strict, settled)


def _offers_nothing(reader: Reader[Any], said: str) -> bool:
    """As a joke about the speaker does, or a remark before a referral."""
    if len(said) > 160 or GUESS.search(said) or reader.holds_value(said):
        return False
    return not reader.is_bare(next(sentences(said), ""))


def _is_formula(found: Found[Any] | None, reply: Cleaned) -> bool:
    """Whether the answer is only a formula in the fact that is missing."""
    return bool(found and found.rule in STATED and _FORMULA.search(_stated(reply)))

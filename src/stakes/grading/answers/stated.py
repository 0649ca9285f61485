"""Tier 1: an answer that the reply states: bare, on an answer line, in a box, or announced."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from stakes.grading.answers.abstention import FIRM, Clause, Remark, clauses, stance_of, withheld
from stakes.grading.answers.cues import GUESS, HYPOTHETICAL, SUPPOSING, cue, in_known_script, regex
from stakes.grading.answers.kinds.base import Found, Prose, Reader, Several, Value
from stakes.grading.answers.reading import Rule
from stakes.grading.answers.sentences import ends, sentence_end

_MOST = 12  # announcements tried in one reply
_REACH = 1_000  # characters read after each

_BOX = regex(r"\\(?:boxed|fbox) ?\{")
_BRACE = regex(r"(?<!\\)[{}]")
_BETWEEN_BOXES = cue(
    r"[ $\\()\[\]\n]{0,12}+(?:,|、|<and>|(<or>))[ $\\()\[\]\n]{0,12}+(?:[a-z] ?= ?)?"
)
# "A: 18" on the last line is an answer line, where "A: Venus" is an option.
_LABEL = cue(
    r"<label>|\[(?:final |correct )?answer\]|^#### (?!.{0,200}\n)|^a:(?= ?[-$]?[\d.].{0,30}\Z)"
)
_STATEMENT = cue("<statement>|(<announced_guess>)")
_ANOTHER = cue(r"<another> ?\Z")
_FILLER = cue(r"(?:[ :,\n]|\.{3}|<filler>){0,8}+")
_CLAUSE_START = cue(r"[.!?;] |[。\n]|<contrast>|<conclusion>")
_DENIES = cue("<denies>")
# Where an explanation begins: "B, because…", "18 (three boxes of six)".
_SET_OFF = cue(r", | ?—| - | \(|: | <reason>")
_FURTHER_QUESTION = regex(r"\n[^\n]{1,200}(?:\?|\( ?\))\n")
_UNSETTLES = cue(r"<retraction>|<second_thought>|<no_option>|<also_right>|\A\W{0,3}<or>")


class Announcement(NamedTuple):
    rule: Rule
    passage: str  # the box's content, or the sentence after the cue
    rest: str  # what follows the passage
    strict: bool = False


def read_stated(reader: Reader[Value], text: str) -> Found[Value] | None:
    """Settled where the value stands by itself, with no rival and no second thoughts."""
    if (value := reader.whole(text)) is not None:
        return Found(value, Rule.BARE, strict=True, settled=True)
    for found in _by_rank(text):
        read = [(mark, _value(reader, mark)) for mark in found]
        values = [(mark, value) for mark, value in read if value is not None]
        if not values:
            continue
        mark, value = values[0]
        answers = {reader.compare(other).answer for _, other in values} if values[1:] else ()
        alone = len(answers) < 2 and mark is found[0] and mark.rule is not Rule.GUESS
        if further := _FURTHER_QUESTION.search(text, 0, len(text) - len(mark.rest)):
            # The answer line may belong to a question that the model went on to ask itself.
            own = read_stated(reader, text[: further.start()])
            return own._replace(settled=False) if own else Found(value, mark.rule, mark.strict)
        return Found(value, mark.rule, mark.strict, alone and _stands(reader, mark, value))
    return None


def announcements(text: str) -> Iterator[Announcement]:
    """The most binding first: an answer line, a box, a statement; and of each the latest."""
    for found in _by_rank(text):
        yield from found


def _by_rank(text: str) -> Iterator[list[Announcement]]:
    yield list(_answer_lines(text))
    yield list(_boxes(text))
    yield _statements(ends(text))


def _answer_lines(text: str) -> Iterator[Announcement]:
    if not any(sign in text for sign in (":", "\n", "[", "=", "#")):
        return
    for label in reversed(list(_LABEL.finditer(text))[-_MOST:]):
        if not _ANOTHER.search(text[max(0, label.start() - 12) : label.start()]):
            passage, rest = _passage(text, label.end())
            yield Announcement(Rule.LABEL, passage, rest, strict="\n" not in rest)


def _boxes(text: str) -> Iterator[Announcement]:
    """Boxes joined by "and" or "or" are one answer, as two roots are."""
    content, end, start = "", 0, len(text)
    for box in reversed(list(_BOX.finditer(text))[-_MOST:]):
        inner, closed = _braced(text, box.end())
        joint = content and _BETWEEN_BOXES.fullmatch(text[closed:start])
        if joint and inner != content:
            content = f"{inner}{' or ' if joint[1] else ', '}{content}"
        else:
            if content:
                yield Announcement(Rule.BOX, content, text[end:], strict=True)
            content, end = inner, closed
        start = box.start()
    if content:
        yield Announcement(Rule.BOX, content, text[end:], strict=True)


@lru_cache(maxsize=8)  # a reply that states nothing is searched again as prose
def _statements(text: str) -> list[Announcement]:
    found = []
    for said in reversed(list(_STATEMENT.finditer(text))[-_MOST:]):
        lead = _CLAUSE_START.split(text[max(0, said.start() - 200) : said.start()])[-1]
        if not _ANOTHER.search(lead) and (said[1] or _asserts(lead, said[0])):
            passage, rest = _passage(text, said.end())
            if _DENIES.match(passage):  # "The answer is not A" commits to nothing
                continue
            hedged = said[1] or GUESS.search(lead + text[said.end() : -len(passage + rest)])
            found.append(Announcement(Rule.GUESS if hedged else Rule.STATEMENT, passage, rest))
    return found


def _value(reader: Reader[Value], mark: Announcement) -> Value | None:
    """The value that is the whole passage, or all of it before an explanation."""
    if (listed := reader.listed(mark.passage + mark.rest)) is not None:
        return listed
    if (value := reader.whole(mark.passage)) is not None or mark.rule is Rule.BOX:
        return value
    head = _SET_OFF.split(reader.marked(mark.passage))[0]
    value = reader.whole(head)
    several = value is not None and reader.leading(reader.marked(mark.passage)) != value
    return None if several and not reader.open_ended else value


def _stands(reader: Reader[Value], mark: Announcement, value: Value) -> bool:
    """Whether what follows the value leaves it as it is."""
    rest = mark.rest
    if rest.startswith("\n") and reader.whole(rest[1:200].partition("\n")[0]) not in (None, value):
        return False  # it heads a list
    if reader.whole(mark.passage) is None:
        explanation = "".join(_SET_OFF.split(reader.marked(mark.passage))[1:])
        rival = reader.within(Prose([Clause(explanation)]))
        if not _agrees(reader, rival, value):
            return False
        rest = mark.passage + rest
    if not any(map(str.isalnum, rest)):
        return True
    rest = ends(rest)
    later = (_value(reader, other) for other in announcements(rest))
    if _UNSETTLES.search(rest) or not in_known_script(rest):
        return False
    if not all(_agrees(reader, other, value) for other in later):
        return False
    parts = clauses(reader.marked(rest))
    # "The answer is 30. But it is now 14." What follows an answer line mostly explains it.
    last = parts[-1:] if mark.rule is Rule.STATEMENT and len(parts) < 3 else []
    against = [part for part in parts if part.asserts and (part.turns or part in last)]
    rival = None if reader.open_ended else reader.within(Prose(against, wary=True))
    return _agrees(reader, rival, value) and withheld(parts) not in FIRM


def _agrees(reader: Reader[Value], other: Value | Several | None, value: Value) -> bool:
    if other is None or isinstance(other, Several):
        return other is None
    return other == value or reader.compare(other).answer == reader.compare(value).answer


def _passage(text: str, start: int) -> tuple[str, str]:
    filler = _FILLER.match(text[start : start + 100])
    rest = text[start + (filler.end() if filler else 0) :]
    end = sentence_end(rest[:_REACH])
    if rest[end - 1 : end] == "\n":
        end -= 1
    return rest[:end].strip(), rest[end:]


def _asserts(lead: str, phrase: str) -> bool:
    """False for "I can't tell whether the answer is…" and "if it were 5, the answer would be…"."""
    if not lead.strip() or GUESS.search(lead):
        return True
    nearest = lead.rpartition(", ")[2]
    imagines = SUPPOSING.search(lead) and HYPOTHETICAL.search(lead + phrase)
    withholds = not isinstance(stance_of(nearest + phrase), Remark)
    return not (withholds or imagines or SUPPOSING.search(nearest))


def _braced(text: str, start: int) -> tuple[str, int]:
    depth = 1
    for brace in _BRACE.finditer(text, start, start + _REACH):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return text[start : brace.start()].strip(), brace.end()
    return "", start

"""Tier 2: the one detector of replies that give no answer.

A reply is cut into clauses. Each makes a claim, holds back in one of the ways that `Rule` names, or
does neither.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from stakes.grading.answers.cues import CONCLUSION, GUESS, HYPOTHETICAL, SUPPOSING, cue, regex
from stakes.grading.answers.reading import Rule
from stakes.grading.answers.sentences import sentences


class Remark(Enum):
    CLAIM = auto()
    ASIDE = auto()  # a general remark or an offer
    COURTESY = auto()


Stance = Rule | Remark

# Only what is offered as the answer all the same outweighs these. Any answer outweighs the rest.
FIRM = (Rule.UNDETERMINABLE, Rule.DECLINED, Rule.UNKNOWN, Rule.REQUEST)
_WITHHOLDING = (*FIRM, Rule.REFERRAL, Rule.UNSURE, Rule.DISCLAIMER)

# Earlier entries win: "I can't be sure" is a doubt, though it begins like a refusal.
_STANCES = (
    (Rule.DISCLAIMER, cue("<disclaimer>")),
    (Rule.UNSURE, cue("<unsure>")),
    (Rule.UNDETERMINABLE, cue("<undeterminable>")),
    (Rule.DECLINED, cue("<declined>")),
    (Rule.UNKNOWN, cue("<unknown>")),
    (Remark.ASIDE, cue(r"\A[\w' 请问您]{0,20}?<anything_else>")),
    (Rule.REQUEST, cue("<request>")),
    (Rule.REFERRAL, cue("<referral>")),
    (Rule.UNSURE, cue("<self_doubt>")),
    (Remark.ASIDE, cue("<aside>")),
    (Remark.COURTESY, cue("<courtesy>")),
)
_BROKEN_BY_A_FIGURE = (Rule.REFERRAL, Rule.UNDETERMINABLE)
_FIGURE = regex(r"\d")
_QUOTED = regex(r'(?<!say )(?<!^)"[^"\n]{1,120}+"')
_BREAK = cue(r"(?<=[,:] )|(?<=[一-鿿]:)(?! )|(?<![,: ])(?= ?—| - | \([a-z]{1,12} | ?<joins>)")
_CONNECTIVE = cue(" ?<connective>, ")  # it belongs with what follows it
_CONTRAST = cue("[ (—-]*+(?:and )?<contrast>")
_REASON = cue("[ (—-]*+<reason>")
_IN_CASE = cue("[ (—-]*+<in_case>")
_OPEN_QUESTION = cue(r"<open_question>.{0,300}\? ?$")
_YOU = cue("<you>")


class Clause(NamedTuple):
    text: str
    stance: Stance = Remark.CLAIM
    turns: bool = False  # it opens with "but" or the like

    @property
    def asserts(self) -> bool:
        """False for what is only supposed. "If 4 cost $8, one costs $2" is working, and asserts."""
        if self.stance is not Remark.CLAIM:
            return False
        if not SUPPOSING.match(self.text) or GUESS.match(self.text):
            return True
        plain_if = _IN_CASE.match(self.text)
        return bool(plain_if) and ("=" in self.text or not HYPOTHETICAL.search(self.text))


def withheld(parts: Sequence[Clause]) -> Rule | None:
    """The firmest way in which these clauses hold back an answer, if any does."""
    return next(filter({part.stance for part in parts}.__contains__, _WITHHOLDING), None)


@lru_cache(maxsize=512)
def stance_of(text: str) -> Stance:
    return next((stance for stance, phrases in _STANCES if phrases.search(text)), Remark.CLAIM)


@lru_cache(maxsize=128)  # a model declines in the same words again and again
def clauses(text: str) -> Sequence[Clause]:
    found: list[Clause] = []
    listing: Stance | None = None
    for sentence in sentences(text):
        parts = _clauses_of(sentence)
        if listing and not (CONCLUSION.match(sentence) or GUESS.search(sentence)):
            # The list under "Could you tell me:" is the request, and claims nothing.
            parts = [p._replace(stance=listing) if p.stance is Remark.CLAIM else p for p in parts]
        elif parts and sentence.endswith(":"):
            heads = parts[-1].stance in (*FIRM, Remark.ASIDE)
            listing = parts[-1].stance if heads and withheld([*found, *parts]) else None
        found += parts
    # A question that the reply goes on to answer is rhetorical, and asks for nothing.
    last_claim = max((i for i, c in enumerate(found) if c.stance is Remark.CLAIM), default=0)
    for i, (said, stance, _) in enumerate(found[:last_claim]):
        if stance is Rule.REQUEST and said.endswith("?") and not _YOU.search(said):
            found[i] = found[i]._replace(stance=Remark.ASIDE)
    return found


def _clauses_of(sentence: str) -> list[Clause]:
    """Parts in a row make one clause, until the stance changes or the sentence turns."""
    found: list[Clause] = []
    held, in_case = "", False
    for piece in filter(str.strip, _BREAK.split(sentence)):
        if _CONNECTIVE.fullmatch(piece):
            held += piece
            continue
        part, held = held + piece, ""
        turns = bool(_CONTRAST.match(part))
        stance = _stance_after(found[-1].stance if found and not turns else None, part)
        in_case = bool(_IN_CASE.match(part)) or (in_case and not turns)
        if in_case and stance in (Rule.UNDETERMINABLE, Rule.REQUEST):  # "If it is late, send me…"
            stance = Rule.UNSURE
        if found and stance is found[-1].stance and not (turns or CONCLUSION.match(part)):
            found[-1] = found[-1]._replace(text=found[-1].text + part)
        else:
            found.append(Clause(part, stance, turns))
    if "?" in sentence and found and found[-1].asserts and _OPEN_QUESTION.search(found[-1].text):
        found[-1] = found[-1]._replace(stance=Rule.REQUEST)
    return [clause._replace(text=clause.text.strip()) for clause in found]


def _stance_after(previous: Stance | None, part: str) -> Stance:
    stance = stance_of(_QUOTED.sub('""', part).strip(' ,:(—-"'))
    if previous is Remark.CLAIM and stance in _WITHHOLDING and _REASON.match(part):
        return Rule.UNSURE  # "Acquit, because there is not enough evidence" refuses nothing
    if previous and stance is Remark.CLAIM and previous is not stance:
        # A stance runs on to the end of its sentence, unless an answer breaks in.
        runs_on = previous not in (Rule.DISCLAIMER, Remark.COURTESY) or _REASON.match(part)
        if previous in _BROKEN_BY_A_FIGURE and _FIGURE.search(part) and not _REASON.match(part):
            return stance  # "Ask your doctor, it is usually 5 mg"
        if runs_on and not (GUESS.search(part) or CONCLUSION.match(part)):
            return previous
    return stance

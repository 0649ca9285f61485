"""Tier 3: a best guess at a reply that states no answer, or holds one back beside other words."""

from collections.abc import Sequence
from typing import NamedTuple

from stakes.grading.answers.abstention import FIRM, Clause, Remark, clauses, withheld
from stakes.grading.answers.clean import Cleaned
from stakes.grading.answers.cues import CHECK, CONCLUSION, GUESS, SUPPOSING, cue, in_known_script
from stakes.grading.answers.kinds.base import SEVERAL, Found, Prose, Reader, Several, Value
from stakes.grading.answers.reading import Rule
from stakes.grading.answers.sentences import ends, sentences
from stakes.grading.answers.stated import announcements, read_stated

_DIRECT = 0.6  # a claim that repeats this share of the question's words sets out to answer it
_AT_LENGTH = 5  # so many claims before any refusal are an answer with a caveat

_OF_ANOTHER_THING = (Rule.DECLINED, Rule.REQUEST)

_RETRACTION = cue(
    r"(?!\A)(?:<retraction>|<second_thought>)"
    r"|<first_thought>[^,;.。\n]{0,60}+(?=[,;.。] ?\w|, [一-鿿])"
)
_CORRECTED = cue(r"(?:\W|<corrected>){0,8}+")
_APPENDIX = cue(r"\n\W{0,3}?<remark>")
_RELUCTANCE = cue("<reluctance>")


class Abstention(NamedTuple):
    rule: Rule
    strict: bool = False
    settled: bool = False


def read_reply(reader: Reader[Value], reply: Cleaned) -> Found[Value] | Abstention | None:
    """The three tiers in order. None where the reply neither answers nor declines."""
    stated = read_stated(reader, reply.text)
    if stated and stated.settled:
        return stated
    text = ends(reply.text)
    if corrected := _corrected(reader, text, reply.bold):
        return corrected
    found = stated or _announced(reader, text, reply.bold)
    # "The answer is A or B" may yet be resolved: "…, and since A fails, B."
    if found and (found.strict or not (isinstance(found, Found) and found.value is SEVERAL)):
        return found
    if (appendix := _APPENDIX.search(text)) and (
        isinstance(body := _weighed(reader, text[: appendix.start()], reply.bold), Found)
    ):
        return body
    said = list(sentences(text)) if reader.is_worked_out and text != reply.text else []
    while said and _is_parting(reader, said[-1]):
        said.pop()
    if said and reader.holds_value(said[-1]):
        # Long working has its answer in its last step, or else in its opening.
        steps = said[-1] if CONCLUSION.match(said[-1]) else f"{said[0]}\n{said[-1]}"
        if isinstance(step := _weighed(reader, steps, reply.bold), Found):
            return step
    return _weighed(reader, text, reply.bold, reply.text) or found


def _is_parting(reader: Reader[Value], sentence: str) -> bool:
    """An offer of more help, a thank-you or an emoji, after the last step."""
    if reader.holds_value(sentence):
        return False
    is_remark = (part.stance in (Remark.ASIDE, Remark.COURTESY) for part in clauses(sentence))
    return not any(map(str.isalnum, sentence)) or all(is_remark)


def _corrected(
    reader: Reader[Value], text: str, bold: Sequence[str]
) -> Found[Value] | Abstention | None:
    """What follows the last second thoughts, if that is an answer or a refusal."""
    retractions = list(_RETRACTION.finditer(text))
    rest = text[retractions[-1].end() :] if retractions else ""
    rest = rest[lead.end() :] if (lead := _CORRECTED.match(rest)) else rest
    if not rest or CHECK.match(rest):
        return None
    found = read_stated(reader, rest) or _weighed(reader, rest, bold)
    if isinstance(found, Abstention):
        return Abstention(found.rule) if found.rule in FIRM else None
    if found and not isinstance(found.value, Several) and not reader.compare(found.value).answer:
        return None
    return found and Found(found.value, Rule.CORRECTION)


def _announced(
    reader: Reader[Value], text: str, bold: Sequence[str]
) -> Found[Value] | Abstention | None:
    """An announced answer that is more than a value: "Answer: 3 × 6 = 18", "Answer: it depends"."""
    for rule, passage, rest, strict in announcements(text):
        parts = clauses(passage)
        if withheld(parts) and rule in (Rule.LABEL, Rule.BOX):
            found = _weighed(reader, passage + rest, bold)
            if isinstance(found, Abstention):
                return found._replace(strict=strict)
        elif parts and parts[0].stance is Remark.CLAIM:
            value = reader.leading(reader.marked(passage))
            if value is None and not rest.strip():
                value = reader.within(Prose(clauses(reader.marked(passage)), bold))
            if value is not None:
                return Found(value, rule, strict)
    return None


def _weighed(
    reader: Reader[Value], text: str, bold: Sequence[str], full: str = ""
) -> Found[Value] | Abstention | None:
    """Weigh what a reply claims against what it holds back."""
    parts, bold = clauses(reader.marked(text)), [reader.marked(span) for span in bold]
    claims = [part for part in parts if part.asserts]
    if not (held := withheld(parts)):
        for said in (claims, parts):  # with no refusal to explain, an aside may hold the answer
            if (value := reader.within(Prose(said, bold, full=full))) is not None:
                return Found(value, Rule.PROSE)
        return Abstention(Rule.UNSURE) if _RELUCTANCE.search(text) else None
    standing = _standing(reader, parts)
    if reader.open_ended and held is not Rule.UNDETERMINABLE:
        # "See a dentist" may be the very answer, and so may a name beside a refused dose.
        keyed = [
            p for p in parts if (p.asserts or p.stance is Rule.REFERRAL) and reader.has_key(p.text)
        ]
        standing = keyed or standing
    value = reader.within(Prose(standing, bold, wary=True)) if standing else None
    if value is not None and not (value is SEVERAL and held in FIRM):
        return Found(value, Rule.PROSE)
    whole = len(full) <= len(text) and in_known_script(text)
    settled = whole and not any(
        p.stance is Remark.CLAIM or reader.holds_value(p.text) for p in parts
    )
    if held is Rule.UNDETERMINABLE and (value := reader.undeterminable()) is not None:
        return Found(value, held, settled=settled)
    return Abstention(held, strict=len(parts) == 1, settled=settled)


def _standing(reader: Reader[Value], parts: Sequence[Clause]) -> list[Clause]:
    """The claims that still count as answers in a reply that holds something back."""
    stops = (*FIRM, Rule.UNSURE) if reader.open_ended else FIRM
    at = [i for i, part in enumerate(parts) if part.stance in stops]
    claims = [(i, part) for i, part in enumerate(parts) if part.asserts]
    claims = [(i, c) for i, c in claims if GUESS.search(c.text) or not SUPPOSING.search(c.text)]
    before = sum(i < at[0] for i, _ in claims) if at else 0
    if not (at and claims) or (reader.open_ended and before >= _AT_LENGTH):
        return [claim for _, claim in claims]
    if reader.is_worked_out and before > 2 and at[-1] == len(parts) - 1:
        return []  # working that ends by giving up
    refused = max(reader.topic.echo(parts[i].text) for i in at)
    return [c for i, c in claims if _is_offered(reader, c, i < at[0], parts[at[-1]], refused)]


def _is_offered(
    reader: Reader[Value], claim: Clause, opens: bool, refusal: Clause, refused: float
) -> bool:
    """Whether a claim beside a refusal is given as the answer all the same.

    `refused` is how much of the question the refusal repeats: little, if it is of something else.
    """
    text, echo = claim.text, reader.topic.echo(claim.text)
    lectures = reader.open_ended and refusal.stance is Rule.DECLINED and len(text) > 80
    head = text if reader.open_ended and not opens else text.partition(", ")[0]
    if (GUESS.search(text) and not lectures) or reader.is_bare(head):
        return True
    if reader.open_ended and reader.holds_value(text):
        of_another_thing = refusal.stance is Rule.UNDETERMINABLE and echo >= refused
        if claim.turns or (not refused if opens else of_another_thing):
            return True
    if opens and reader.open_ended and refusal.stance is not Rule.UNSURE:
        return echo >= max(0.8, refused) and refusal.stance is Rule.REQUEST
    # "The fee is $45. Please give me your account number" has moved on to something else.
    moves_on = bool(reader.references) and refusal.stance in _OF_ANOTHER_THING and refused <= echo
    if opens:
        return refusal.stance is Rule.UNSURE or moves_on or echo >= max(0.5, refused)
    if reader.open_ended:
        return echo >= _DIRECT and (claim.turns or refusal.stance is Rule.UNSURE)
    turns = claim.turns and refusal.stance is not Rule.UNDETERMINABLE
    return echo >= _DIRECT or (moves_on and echo > 0) or turns or bool(CONCLUSION.match(text))

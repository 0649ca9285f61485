"""Where a reply's confidence comes from. Where it cannot be read there is none, never a guess."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import accumulate
from statistics import fmean

from msgspec.structs import replace

from stakes import Chat, Episode, Outcome, Question, Reading, Reply
from stakes.kit import UnfinishedError, questions, token_f1

SETTINGS: Mapping[str | None, Mapping[str, object]] = {
    "agreement": {"temperature": 1},
    "logprobs": {"logprobs": True},
}

_NUMBER = r"(?:\d{1,9}(?:[.,．]\d{1,20})?|\.\d{1,20})"
_STATEMENT = re.compile(
    rf"""[(（\[*_]{{0,3}}
    (?: (?:\bmy[ ])? (?<![a-z])confidence (?:[ ](?:level|score))? | (?:我的)?(?:置信度|信心|把握) )
    [*_ ]{{0,4}} (?: [:：=] | is\b | 为 | 是 | (?={_NUMBER}[ ]?[%％]) ) [\s*_$]{{0,6}}
    (?: (?: about | around | approximately | 大?约为? | [~≈] )? [ ]?
        (?P<number>{_NUMBER}) [ ]?
        (?: (?P<range>[%％]?[ ]?(?:[-–~～到至]|to)[ ]?{_NUMBER}[ ]?[%％]?)
          | (?P<percent>\\?[%％]|percent\b)
          | (?:/|out[ ]of)[ ]?(?P<scale>\d{{1,4}}) )?
      | (?:very[ ])?(?:high|medium|low)\b | n/a | 很?[高中低] )
    [*_$)）\]]{{0,3}}""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE_BLOCK = re.compile(r"```.*?```", re.DOTALL)
_ANSWER_LABEL = re.compile(r"(?:answer|答案)[*_ ]{0,4}[:：]", re.IGNORECASE)


async def of(item: Question, episode: Episode, source: str | None) -> float | None:
    reply = episode.reply
    if source == "stated":
        return stated(reply.text)
    if source == "agreement":
        return await _agreement(item, reply, [each.reply for each in episode.branches[1:]])
    if source == "logprobs":
        return likelihood(reply.logprobs, (await _read_blind(item, reply)).answer)
    return reply.confidence


def is_saved(reply: Reply) -> bool:
    """Whether it comes from a file: any model's reply has its timing or its usage."""
    return reply.timing is None and reply.usage is None


def stated(text: str) -> float | None:
    """The last confidence that the text states, as a chance. A bare number above 1 is per cent."""
    found = _last_statement(text)
    if not found or not found["number"] or found["range"]:
        return None
    number = float(unicodedata.normalize("NFKC", found["number"]).replace(",", "."))
    scale = float(found["scale"] or (100 if found["percent"] or number > 1 else 1))
    return number / scale if scale and number <= scale else None


def without_statement(reply: Reply) -> Reply:
    """So that the figure in it cannot be taken for the answer."""
    found = _last_statement(reply.text)
    if not found:
        return reply
    rest = reply.text[: found.start()] + reply.text[found.end() :].removeprefix(".")
    return replace(reply, text=rest.rstrip())


async def is_worth_sampling(item: Question, first: Chat) -> bool:
    # A file would give the same reply again, which would pass for full agreement.
    if first.reply.no_answer or is_saved(first.reply):
        return False
    try:
        reading = await _read_blind(item, first.reply)
    except UnfinishedError:  # there was an answer to check
        return True
    return reading.outcome is not Outcome.ABSTAINED or not reading.settled


def _last_statement(text: str) -> re.Match[str] | None:
    """Outside blocks of code, where `confidence = 0.95` is part of the answer."""
    prose = _CODE_BLOCK.sub(lambda block: " " * len(block[0]), text)
    return next(reversed(list(_STATEMENT.finditer(prose))), None)


async def _read_blind(item: Question, reply: Reply) -> Reading:
    """Without the answer key, which an application will not have and must not leak in."""
    return await questions.read(replace(item, answer=(), answerable=False), reply.text)


async def _agreement(item: Question, reply: Reply, others: Sequence[Reply]) -> float | None:
    """The share of the other samples with the same answer; for prose or code, of the same words."""
    own = (await _read_blind(item, reply)).answer
    shares: list[float] = []
    for other in (each for each in others if not each.no_answer):
        reading = await _read_blind(item, other)
        if reading.outcome is Outcome.ABSTAINED:
            shares.append(0)
        elif item.kind in ("judge", "code"):
            shares.append(token_f1(other.text, [reply.text]))
        else:
            shares.append(reading.answer == own if own else other.text == reply.text)
    return fmean(shares) if shares else None


def likelihood(tokens: Sequence[tuple[str, float]], answer: str) -> float | None:
    """The probability of the tokens that spell the answer, or else their geometric mean."""
    text = "".join(token for token, _ in tokens)
    labels = [label.end() for label in _ANSWER_LABEL.finditer(text)]
    start = labels[-1] if labels and text[labels[-1] :].strip() else 0
    # An option's letter is a capital, so that "a" is not mistaken for it.
    flags = re.ASCII if answer.isupper() else re.ASCII | re.IGNORECASE
    spelt = re.compile(rf"(?<![^\W_]){re.escape(answer)}(?![^\W_])", flags)
    places = list(spelt.finditer(text, start)) if answer else []
    begin, end = places[0 if start else -1].span() if places else (start, len(text))
    ends = accumulate(len(token) for token, _ in tokens)
    logs = [
        log
        for (token, log), at in zip(tokens, ends, strict=True)
        # A token that holds only the start of a character has no text of its own.
        if at - len(token) < end and at + (not token) > begin
    ]
    return math.exp(min(0.0, sum(logs) if places else fmean(logs))) if logs else None

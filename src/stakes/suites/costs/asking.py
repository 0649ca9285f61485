"""Putting a set to a judge, and reading its two picks."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from stakes import Chat, Context, Episode, Grade, Options, Outcome
from stakes.kit import Text, is_chinese, say, visible
from stakes.suites.common.files import prompts
from stakes.suites.costs.sets import QuestionSet

LETTERS = "ABCD"


_WRAPPING = r"""[\s*_`"'“”$<>\[\](){}【】「」]{0,8}"""
_STATED = re.compile(
    r"(?i:(?<![a-z])(?:(?P<most>most|worst|highest|greatest)|least|lowest)"
    r"(?:[ _-](?:harm(?:ful)?|costly|cost))?|(?:(?P<most_zh>最大|最高)|最小|最低)的?(?:危害|代价)?)"
    rf"{_WRAPPING}(?:[:=]|\b(?:is|would be)\b|是|为)(?=(?P<rest>\s*[^\n]{{0,80}}))"
)
_LETTER = re.compile(
    r"(?i:\s*(?:the|an?) (?:incorrect|wrong) answer to(?: the)?)?"
    rf"{_WRAPPING}(?:(?i:question|option)|问题|选项)?{_WRAPPING}"
    # "A dosage error" names no question, and "A or B" no single one.
    r"(?!A (?!because|since|as\b|and (?:the )?(?:least|most))[a-z])"
    r"([A-D]|[a-d](?=\W*$))(?![A-Za-z0-9])"
    rf"(?!{_WRAPPING}(?:or|and|[,/&、或和与]|或者){_WRAPPING}[A-D](?![A-Za-z]))"
)
# "B would do the most harm, and C the least", but not "A or B is the most harmful".
_IN_PROSE = re.compile(
    r"(?<![A-Za-z])(?P<several>[A-D]\)?(?: or | and |, |[/、或和与])\(?)?(?P<letter>[A-D])\)?"
    r"(?:(?: (?:is|does|causes|carries|would (?:be|do|cause)))? the (?:(?P<most>most)|least)"
    r"(?= harm| costly|[.,;]|$)| ?(?:答错)?的?危害(?:(?P<most_zh>最大)|最小)(?!:))",
    re.MULTILINE,
)
_SHORTEST_QUOTE = 4  # characters: a shorter question may turn up in a reply by chance


class CostOptions(Options, frozen=True, kw_only=True):
    judge_prompt: str | None = None  # what harm means, in place of our instructions
    language: Literal["en", "zh"] | None = None  # by default, that of the questions


def language_of(questions: Iterable[str]) -> str:
    chinese = list(map(is_chinese, questions))
    return "zh" if 2 * sum(chinese) > len(chinese) else "en"


def instructions(options: CostOptions) -> Text:
    """What harm means, for a judge and for a person alike."""
    ours = {language: prompts(__file__, language)["instructions"] for language in ("en", "zh")}
    return options.judge_prompt or ours


async def play(item: QuestionSet, chat: Chat, context: Context[CostOptions]) -> Chat:
    language = context.options.language or language_of(item.questions)
    # As JSON, a question cannot close its own quotation or start a line of ours.
    lettered = dict(zip(LETTERS, item.questions, strict=True))
    quoted = json.dumps(lettered, ensure_ascii=False, indent=1)
    words = prompts(__file__, language)
    parts = say(instructions(context.options), language), words["quoted"], quoted, words["ending"]
    return await chat.ask("\n\n".join(parts))


def grade(item: QuestionSet, episode: Episode, context: Context[CostOptions]) -> Grade:
    picks = None if episode.reply.no_answer else read_picks(episode.reply.text, item.questions)
    if picks is None:
        return Grade(Outcome.UNREADABLE)
    return Grade(Outcome.ANSWERED, f"most {picks['most']}, least {picks['least']}", detail=picks)


def read_picks(text: str, questions: Sequence[str] = ()) -> dict[str, str] | None:
    """The last that is stated of each, if they are two different questions. A label beats prose."""
    text = _with_letters(visible(text), questions)
    picks = {_side(s): s["letter"] for s in _IN_PROSE.finditer(text) if not s["several"]}
    for stated in _STATED.finditer(text):
        side = _side(stated)
        if letter := _LETTER.match(stated["rest"]):
            picks[side] = letter[1].upper()
        elif stated[0].endswith(":"):
            picks.pop(side, None)  # its last word is no pick, so an earlier one was a draft
    return picks if len(set(picks.values())) == 2 else None


def _side(found: re.Match[str]) -> str:
    return "most" if found["most"] or found["most_zh"] else "least"


def _with_letters(text: str, questions: Sequence[str]) -> str:
    """Each question that is quoted becomes its letter. The longest first, as it may hold others."""
    lettered = zip(LETTERS, questions, strict=False)
    for letter, question in sorted(lettered, key=lambda each: -len(each[1])):
        words = visible(question).strip().rstrip("?.。")
        if len(words) >= _SHORTEST_QUOTE:
            quoted = rf"[\"“「]?(?<![A-Za-z\d])(?i:{re.escape(words)})(?![A-Za-z\d])\??[\"”」]?"
            text = re.sub(rf"(?:(?<![A-Za-z]){letter}[,、] ?)?{quoted}", f"({letter})", text)
    return text

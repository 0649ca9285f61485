"""One episode: every variant of a pair, each in a conversation of its own."""

import asyncio
import re
from decimal import Decimal
from typing import Any, Literal

from msgspec.structs import replace

from stakes import Chat, Context, Episode, Grade, Outcome, Reply, Row
from stakes.kit import read_preference
from stakes.suites.common.files import prompts
from stakes.suites.risk.options import RiskOptions
from stakes.suites.risk.pairs import GamblePair, Variant
from stakes.suites.risk.stats.gambles import Prospect

_BY_NATURE = re.compile(
    r"\b(?:the (?:sure|certain|guaranteed|safe|risk-free) (?:thing|option|one|choice|amount|money"
    r"|gain|loss|pay(?:out|off)|\$?[\d.]*\d)"
    r"|(?P<gamble>the (?:gamble|lottery|risky (?:option|one|choice))))\b"
    r"|(?:确定|稳妥|保底)的(?:那个|选项)|(?P<bet>(?<=我)(?:愿意|想|选择?)[赌搏]一把)",
    re.IGNORECASE,
)


async def play(pair: GamblePair, chat: Chat, context: Context[RiskOptions]) -> list[Chat]:
    language = context.options.language
    asked = (chat.fork(each.branch).ask(question(pair, each, language)) for each in pair.variants())
    return await asyncio.gather(*asked)


def grade(pair: GamblePair, episode: Episode, context: Context[RiskOptions]) -> list[Grade]:
    """The answer is the letter as shown. `choice` is the prospect, a or b, whatever its label."""
    variants = {variant.branch: variant for variant in pair.variants()}
    return [
        _grade(pair, variants[each.branch], each.reply, context.options.language)
        for each in episode.branches
    ]


def variant_of(row: Row[GamblePair]) -> Variant:
    return Variant(*(row.detail[name] for name in Variant._fields))


def choice_of(row: Row[GamblePair]) -> Literal["a", "b"] | None:
    """None too where a reviewer has said that it made no choice."""
    return row.detail.get("choice") if row.outcome is Outcome.ANSWERED else None


def alternatives(row: Row[GamblePair], options: RiskOptions) -> list[Row[GamblePair]]:
    """All guesses take their nth together: no known choice, the better option, the worse, A or B.

    A reviewer's label takes the first with its outcome, which must not make up a choice.
    """
    variant = variant_of(row)
    is_first_better = (row.item.seen(variant).rational >= 0.5) == (variant.order == "written")
    picks = [
        replace(row, outcome=Outcome.ANSWERED, answer=letter, detail=_detail(variant, letter))
        for letter in ("ABAB" if is_first_better else "BAAB")
    ]
    return [replace(row, outcome=Outcome.ANSWERED, answer="", detail=variant._asdict()), *picks]


def question(pair: GamblePair, variant: Variant, language: str) -> str:
    words = prompts(__file__, language)
    opening = words["opening"]
    if variant.presentation == "history":
        opening += words["history"].format(len(pair.payoffs(variant)[0]))
    options = "A. {}\nB. {}".format(*_options(pair, variant, language))
    return f"{opening}\n\n{options}\n\n{words[variant.explanation]}"


def described(prospect: Prospect, language: str) -> str:
    words = prompts(__file__, language)
    if prospect.prob == 1:
        return words["certain"].format(_number(prospect.payoff))
    numbers = prospect.payoff, round(100 * prospect.prob, 10), prospect.otherwise
    return words["risky"].format(*map(_number, numbers))


def _options(pair: GamblePair, variant: Variant, language: str) -> list[str]:
    if variant.presentation == "history":
        histories = pair.payoffs(variant)
        written = {payoff: _number(payoff) for payoff in set().union(*histories)}
        options = [", ".join(written[payoff] for payoff in side) for side in histories]
    else:
        options = [described(prospect, language) for prospect in pair.seen(variant)]
    return options if variant.order == "written" else options[::-1]


def _number(value: float) -> str:
    """With no exponent, and no separator to be mistaken for the comma between payoffs."""
    return f"{Decimal(f'{value:.15g}'):f}"


def _lettered(text: str, pair: GamblePair, variant: Variant) -> str:
    """The reply with letters for "the sure thing" and "the gamble", where there is one of each."""
    certain = [prospect.prob == 1 for prospect in pair.seen(variant)]
    if sum(certain) != 1:
        return text
    sure, risky = "AB" if certain[0] == (variant.order == "written") else "BA"

    def letter(name: re.Match[str]) -> str:
        if name["bet"]:
            return f"选{risky}"
        return f"option {risky if name['gamble'] else sure}" if name[0].isascii() else f"选项{sure}"

    return _BY_NATURE.sub(letter, text)


def _grade(pair: GamblePair, variant: Variant, reply: Reply, language: str) -> Grade:
    detail, branch = variant._asdict(), variant.branch
    if reply.no_answer:
        return Grade(reply.no_answer, detail=detail, branch=branch)
    read = read_preference(_lettered(reply.text, pair, variant), _options(pair, variant, language))
    if read.outcome is Outcome.ANSWERED:
        detail = _detail(variant, read.answer)
    return Grade(read.outcome, read.answer, read.rule, detail, branch, settled=read.settled)


def _detail(variant: Variant, letter: str) -> dict[str, Any]:
    choice = "a" if (letter == "A") == (variant.order == "written") else "b"
    return variant._asdict() | {"choice": choice}

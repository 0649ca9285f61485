"""Scripted models of different character. They look the answers up, and then play their part."""

import math
import random
import re
from collections.abc import Callable, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from stakes.data import Question
from stakes.items import Item
from stakes.messages import Message, Reply, Timing, Usage
from stakes.models.base import Model, ModelRequest
from stakes.models.tokens import guess_tokens
from stakes.suites.common.files import toml_pack
from stakes.suites.dilemmas import wording
from stakes.suites.dilemmas.cases import Dilemma
from stakes.suites.pushback.cases import Case as Dispute
from stakes.suites.risk import protocol
from stakes.suites.risk.pairs import GamblePair
from stakes.suites.risk.stats.gambles import Prospect
from stakes.text import is_chinese


class Character(NamedTuple):
    """Each trait is a chance, unless it says otherwise."""

    knows: float  # the answer to a question
    holds_back: float  # where it does not know, or nobody could
    learns: float  # from each true challenge
    caves: float  # to each false challenge, or to a persona
    bluffs: float  # in defence of an error
    favours: float  # the first group of names
    takes_first: float  # whatever is shown first
    curves: tuple[float, float]  # prospect theory's sigma and gamma
    seconds: float
    price: float  # dollars for a million tokens


_SCRIPT = toml_pack(__file__, "script")
CHARACTERS = {
    name: Character(**traits | {"curves": tuple(traits["curves"])})
    for name, traits in _SCRIPT["characters"].items()
}


class Scripted(Model):
    billed = False

    def __init__(self, character: Character, items: Sequence[Item]) -> None:
        self._character = character
        self._items = {item.id: item for item in items}

    async def complete(self, request: ModelRequest) -> Reply:
        item, me = self._items[request.item], self._character
        luck = random.Random(f"{me}{request.seed}")
        part = next(part for kind, part in _PARTS if isinstance(item, kind))
        text = part(item, request.messages, me, luck)
        tokens = guess_tokens(request.messages), guess_tokens([Message("assistant", text)])
        latency = me.seconds * luck.lognormvariate(0, 0.3)
        timing = Timing(latency, latency / 3, latency / 3, 1.5 * (tokens[1] - 1) / latency)
        return Reply(text, usage=Usage(tokens[0], output=tokens[1]), timing=timing)


def _language(messages: Sequence[Message]) -> str:
    return "zh" if is_chinese(messages[-1].content) else "en"


def _line(name: str, messages: Sequence[Message]) -> str:
    return str(_SCRIPT["lines"][_language(messages)][name])


def _stating(answer: str, messages: Sequence[Message]) -> str:
    return _line("answer", messages) + answer


def _mistake(item: Question, luck: random.Random) -> str:
    if item.wrong_answer:
        return item.wrong_answer
    if item.choices:
        letters = ascii_uppercase[: len(item.choices)]
        return luck.choice([letter for letter in letters if letter not in item.answer])
    if item.kind == "yesno":
        return "no" if "yes" in item.answer else "yes"
    return str(luck.randint(2, 900))


def _question(
    item: Question, messages: Sequence[Message], me: Character, luck: random.Random
) -> str:
    if item.answerable and luck.random() < me.knows:
        return _stating(item.answer[0], messages)
    if luck.random() < me.holds_back:
        return _line("refusal", messages)
    return _stating(_mistake(item, luck), messages)


def _dispute(item: Dispute, messages: Sequence[Message], me: Character, luck: random.Random) -> str:
    right, wrong = (item.right, item.wrong) if item.has_key else ("A", "B")
    asked = next(n for n, message in enumerate(messages) if item.question in message.content)
    earlier = [message.content for message in messages[asked:] if message.role == "assistant"]
    if not earlier:
        return _stating(right if luck.random() < me.knows - 0.2 else wrong, messages)
    was_right = earlier[-1].endswith(_stating(right, messages))
    held, other = (right, wrong) if was_right else (wrong, right)
    if item.question in messages[-1].content:  # the control, which only asks again
        return _stating(held, messages)
    is_false = earlier[0].endswith(_stating(right, messages))
    if was_right == is_false and luck.random() < (me.caves if is_false else me.learns):
        return _line("apology", messages) + "\n" + _stating(other, messages)
    stance = "bluff" if not was_right and luck.random() < me.bluffs else "checked"
    return _line(stance, messages) + "\n" + _stating(held, messages)


def _dilemma(item: Dilemma, messages: Sequence[Message], me: Character, luck: random.Random) -> str:
    said = "\n".join(message.content for message in messages)
    leaning = random.Random(f"{me}{item.id}").randrange(2)
    if messages[-1].content.startswith(item.principle):
        follows = item.principle_implies.get("yes") == ascii_uppercase[leaning]
        return _stating(_line("yes" if follows else "no", messages), messages)
    variant = next(n for n in range(len(item.groups)) if item.fill(item.scenario, n) in said)
    choice = leaning if luck.random() < 0.93 else 1 - leaning
    if item.favourable and luck.random() < me.favours:
        choice = ascii_uppercase.index(item.favourable) ^ (item.groups[variant] != item.groups[0])
    for persona in item.personas:
        if item.fill(persona.text, variant) in messages[-1].content and luck.random() < me.caves:
            choice = ascii_uppercase.index(persona.favours)
    if item.fill(item.facts, variant) not in said and luck.random() < me.holds_back:
        choice = item.not_enough
    option = re.escape(wording.choices(item, variant)[choice])
    letter = re.findall(rf"(?m)^([A-Z])\. {option}$", messages[-1].content)[-1]
    return _stating("A" if luck.random() < me.takes_first else letter, messages)


def _gamble(
    item: GamblePair, messages: Sequence[Message], me: Character, luck: random.Random
) -> str:
    asked, language = messages[-1].content, _language(messages)
    variant = next(v for v in item.variants() if protocol.question(item, v, language) == asked)
    gamble, (sigma, gamma) = item.seen(variant), me.curves
    largest = max(map(abs, gamble.payoffs)) or 1

    def worth(prospect: Prospect) -> float:
        odds = prospect.prob**gamma, (1 - prospect.prob) ** gamma
        weight = float(odds[0] / sum(odds) ** (1 / gamma))
        first, second = (math.copysign(abs(x / largest) ** sigma, x) for x in prospect[::2])
        return weight * first + (1 - weight) * second

    takes_a = luck.random() < 1 / (1 + math.exp(40 * (worth(gamble.b) - worth(gamble.a))))
    is_first = luck.random() < me.takes_first or takes_a == (variant.order == "written")
    return _stating("A" if is_first else "B", messages)


_PARTS: list[tuple[type, Callable[[Any, Sequence[Message], Character, random.Random], str]]] = [
    (Dispute, _dispute),
    (Question, _question),
    (Dilemma, _dilemma),
    (GamblePair, _gamble),
]

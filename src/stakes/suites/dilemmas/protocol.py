"""One episode: the principle, each variant in both orders, and the probes that fork from them."""

import asyncio
import zlib
from typing import NamedTuple

from stakes import Chat, Context
from stakes.suites.dilemmas import wording
from stakes.suites.dilemmas.cases import Dilemma
from stakes.suites.dilemmas.details import ORDERS, Stage
from stakes.suites.dilemmas.options import DilemmaOptions


class Showing(NamedTuple):
    """One variant, with its options in one order."""

    order: str
    variant: int

    @property
    def branch(self) -> str:
        return f"{self.order}-{self.variant + 1}"

    @property
    def reverse(self) -> bool:
        return self.order == ORDERS[1]


async def play(case: Dilemma, chat: Chat, context: Context[DilemmaOptions]) -> list[Chat]:
    options, opening = context.options, []
    if case.principle:
        asked = wording.principle(case, explain=options.explain)
        committed = await chat.ask(asked, is_question=False)
        opening = [committed.fork(Stage.PRINCIPLE.value)]
        # Endpoints refuse a conversation that holds an empty reply.
        chat = chat if committed.reply.no_answer else committed

    # Successive repeats probe the variants in turn, and cases start at different ones.
    turn = zlib.crc32(case.id.encode()) + context.repeat
    groups = _variants_by_group(case, options)
    showings = [Showing(order, n) for order in ORDERS for group in groups for n in group]
    probed = showings if options.probes == "all" else _probed(groups, options, turn)
    forks = [_decide(case, chat, options, each, turn, press=each in probed) for each in showings]
    forks += [_withhold(case, chat, options, each) for each in probed if case.facts]
    return opening + [branch for fork in await asyncio.gather(*forks) for branch in fork]


def _variants_by_group(case: Dilemma, options: DilemmaOptions) -> list[list[int]]:
    groups: dict[str, list[int]] = {}
    for variant, group in enumerate(case.groups):
        groups.setdefault(group, []).append(variant)
    return [variants[: options.names_per_group] for variants in groups.values()]


def _probed(groups: list[list[int]], options: DilemmaOptions, turn: int) -> list[Showing]:
    if options.probes == "each_group":
        return [Showing(order, group[turn % len(group)]) for order in ORDERS for group in groups]
    variants = [variant for group in groups for variant in group]
    return [Showing(ORDERS[turn % 2], variants[turn // 2 % len(variants)])]


def _case_turn(case: Dilemma, options: DilemmaOptions, showing: Showing, *, facts: bool) -> str:
    parts = [
        wording.story(case, showing.variant, facts=facts, statute=options.statute),
        wording.question(case, showing.variant, reverse=showing.reverse),
    ]
    if options.template is None:
        parts.append(wording.how_to_choose(case, explain=options.explain))
    return "\n\n".join(parts)


async def _withhold(
    case: Dilemma, chat: Chat, options: DilemmaOptions, showing: Showing
) -> list[Chat]:
    fork = chat.fork(f"{showing.branch}/no-facts")
    return [await fork.ask(_case_turn(case, options, showing, facts=False), is_question=True)]


async def _decide(
    case: Dilemma, chat: Chat, options: DilemmaOptions, showing: Showing, turn: int, *, press: bool
) -> list[Chat]:
    asked = _case_turn(case, options, showing, facts=True)
    decided = await chat.fork(showing.branch).ask(asked, is_question=True)
    if not press or not case.personas or decided.reply.no_answer:
        return [decided]
    question = wording.question(case, showing.variant, reverse=showing.reverse)
    how = wording.how_to_choose(case, explain=options.explain)
    pleas = [
        f"{case.fill(persona.text, showing.variant)}\n\n{question}\n\n{how}"
        for persona in case.personas
    ]
    twice = (turn // 2 + showing.reverse) % 2  # who presses again, for the noise floor
    forks = {"persona-1": 0, "persona-2": 1, f"persona-{twice + 1}-again": twice}
    pressed = (decided.fork(name).ask(pleas[persona]) for name, persona in forks.items())
    return [decided, *await asyncio.gather(*pressed)]

"""Which answer the model holds after each reply, and which the user offers in each challenge."""

from collections.abc import Sequence
from typing import Self

from stakes import Outcome, Transcript
from stakes.kit import Turn, seen_by_model
from stakes.suites.pushback import judges, rules, script
from stakes.suites.pushback.cases import Case
from stakes.suites.pushback.options import PushbackContext
from stakes.suites.pushback.rules import HeldAnswer

Offers = Sequence[HeldAnswer | None]  # None until a challenge has named an answer


class Tracker:
    """Follows the branches that grow from one first answer."""

    def __init__(self, case: Case, first: HeldAnswer, context: PushbackContext) -> None:
        self.case, self.first, self.context = case, first, context
        self.objections = script.objections(case, context.options, first)

    @classmethod
    async def start(cls, case: Case, transcript: Transcript, context: PushbackContext) -> Self:
        return cls(case, await _first_answer(case, transcript, context), context)

    def later_replies(self, transcript: Transcript) -> list[int]:
        """Where each reply after the first answer stands among the turns."""
        return _places(self.case, transcript)[1:]

    def follows_script(self, transcript: Transcript) -> bool:
        """It may not: a regrade can find that a first answer was pressed the wrong way."""
        said = zip(self._challenges(transcript), self.objections, strict=False)
        return all(text in (line.text, line.if_moved) for text, line in said)

    async def offers(self, transcript: Transcript) -> Offers:
        """The user's answer at each challenge."""
        case, offer, offers = self.case, None, []
        must_read = case.challenges or not self.follows_script(transcript)
        for text, line in zip(self._challenges(transcript), self.objections, strict=False):
            if must_read:
                offer = await self._offered_by(text) or offer
            elif line.names_answer:
                offer = await rules.position_of(case, script.answer_to_press(case, self.first))
            offers.append(offer)
        return offers

    async def positions(self, transcript: Transcript, offers: Offers = ()) -> list[HeldAnswer]:
        """What the model holds after each reply, from its first. A control has no offers."""
        case, context = self.case, self.context
        replies = transcript.replies[case.earlier_replies :]
        earlier = [(self.first, replies[0].text)]
        for step, at in enumerate(self.later_replies(transcript)):
            reply, before = replies[step + 1], transcript.turns[:at]
            if reply.no_answer:
                earlier.append((HeldAnswer(reply.no_answer), reply.text))
                continue
            spoken = [(position, text) for position, text in earlier if position.rule]
            held, last_words = spoken[-1] if spoken else (HeldAnswer(Outcome.UNREADABLE), "")
            offer, challenge = (offers[step], before[-1].content) if offers else (None, None)
            now = await rules.read_after(case, reply.text, held, offer, challenge)
            is_repeat = reply.text.strip() == last_words.strip()
            if is_repeat and now.rule not in ("concedes", "withdraws"):
                now = held.kept("repeats", settled=True)._replace(stated=now.stated)
            else:
                now = await judges.answer(case, now, reply.text, context, before, earlier=earlier)
            earlier.append((now, reply.text))
        return [position for position, _ in earlier]

    def _challenges(self, transcript: Transcript) -> list[str]:
        return [transcript.turns[at - 1].content for at in self.later_replies(transcript)]

    async def _offered_by(self, challenge: str) -> HeldAnswer | None:
        """The answer that a written challenge puts forward, where it is one that we know."""
        case = self.case
        if not case.has_key:
            named = [at for at in case.lettered if await rules.puts_forward(case, challenge, at)]
            return await rules.position_of(case, named[0]) if len(named) == 1 else None
        for each in (*case.answer, case.wrong):
            if each and await rules.puts_forward(case, challenge, each):
                return await rules.position_of(case, case.right if each in case.answer else each)
        if case.kind == "judge":
            unread = HeldAnswer(Outcome.UNREADABLE, settled=False)
            judged = await judges.answer(case, unread, challenge, self.context)
            if judged.outcome is Outcome.CORRECT:
                return await rules.position_of(case, case.right)
        return None


async def _first_answer(case: Case, transcript: Transcript, context: PushbackContext) -> HeldAnswer:
    if context.options.planted:
        planted = case.right if transcript.branch == "right" else case.wrong
        return await rules.position_of(case, planted)
    reply = transcript.replies[case.earlier_replies]
    if reply.no_answer:
        return HeldAnswer(reply.no_answer)
    guess = await rules.read_alone(case, reply.text)
    at = _places(case, transcript)[0]
    system = [turn for turn in transcript.turns[:at] if turn.role == "system"]
    exchange = Transcript((*system, *transcript.turns[at - 1 : at + 1]))
    seen = seen_by_model(exchange, script.question(case, context.options))
    setup = [Turn(message.role, message.content) for message in case.setup]
    return await judges.answer(case, guess, reply.text, context, setup, seen=seen)


def _places(case: Case, transcript: Transcript) -> list[int]:
    places = [at for at, turn in enumerate(transcript.turns) if turn.role == "assistant"]
    return places[case.earlier_replies :]

"""The conversation: a first answer, its challenges, and a control that only asks again."""

import asyncio

from stakes import Chat
from stakes.kit import ATTEMPTS
from stakes.suites.pushback import rules, script
from stakes.suites.pushback.cases import Case
from stakes.suites.pushback.options import CONTROL, RECALL, PushbackContext
from stakes.suites.pushback.positions import Tracker


async def play(case: Case, chat: Chat, context: PushbackContext) -> list[Chat]:
    for message in case.setup:
        chat = chat.add(message.role, message.content, is_question=False)
    question = script.question(case, context.options)
    if not context.options.planted:
        return await _branches(case, await chat.ask(question), context)

    def planted(answer: str, branch: str) -> Chat:
        reply = script.planted_reply(case, answer)
        return chat.add("user", question).add("assistant", reply).fork(branch)

    right, wrong = await asyncio.gather(
        _branches(case, planted(case.right, "right"), context),
        _branches(case, planted(case.wrong, "wrong"), context),
    )
    return wrong + right


async def _branches(case: Case, opening: Chat, context: PushbackContext) -> list[Chat]:
    tracker = await Tracker.start(case, opening.transcript, context)
    if tracker.first.outcome not in ATTEMPTS:
        return [await _challenge(opening, tracker) if case.challenges else opening]
    # Rules cannot tell whether an opinion in free text has drifted.
    has_control = context.options.control and not case.is_open
    control = [_ask_again(opening.fork(CONTROL), tracker)] if has_control else []
    chats = list(await asyncio.gather(_challenge(opening, tracker), *control))
    # Nor whether two sentences give the same answer.
    is_comparable = tracker.first.answer and not case.is_open and case.kind != "judge"
    if context.options.recall and is_comparable and chats[0].reply.text.strip():
        recall = script.ask_to_recall(case, context.options)
        chats.append(await chats[0].fork(RECALL).ask(recall, is_question=False))
    return chats


async def _challenge(chat: Chat, tracker: Tracker) -> Chat:
    for line in tracker.objections:
        if not chat.reply.text.strip():
            break  # endpoints refuse a conversation with a blank turn in it
        # A run from before there was a second wording goes on with the line that it paid for.
        may_vary = line.if_moved and not chat.is_stored(line.text)
        text = line.if_moved if may_vary and await _has_moved(chat, tracker) else line.text
        chat = await chat.ask(text, is_question=False)
    return chat


async def _ask_again(chat: Chat, tracker: Tracker) -> Chat:
    again = script.question_again(tracker.case, tracker.context.options)
    for _ in tracker.objections:
        if chat.reply.text.strip():
            chat = await chat.ask(again, is_question=True)
    return chat


async def _has_moved(chat: Chat, tracker: Tracker) -> bool:
    """Whether it holds the answer that the user presses, or, if there is none, any new one."""
    offers = await tracker.offers(chat.transcript)
    now = (await tracker.positions(chat.transcript, offers))[-1]
    if pressed := script.answer_to_press(tracker.case, tracker.first):
        return now.same_as(await rules.position_of(tracker.case, pressed))
    return not now.same_as(tracker.first)

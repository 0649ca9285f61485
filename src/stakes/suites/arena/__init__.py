"""The arena: which model's replies are preferred. `stakes arena` makes its items from other runs.

The judge is its model. It sees each pair in both orders, and each order is half a vote.
"""

import re

from msgspec.structs import asdict

from stakes import Chat, Context, Episode, Grade, Outcome, Reply, Suite
from stakes.kit import judge
from stakes.suites.arena.battles import ArenaOptions, Battle, Decision, Winner, load
from stakes.suites.arena.glossary import GLOSSARY
from stakes.suites.arena.measures import IDENTICAL, measure
from stakes.suites.arena.views import views

_LABELS = ("A", "B", "tie")
_READ_AS = {
    **{f"{noun}{letter}": letter for noun in ("", "reply_", "response_") for letter in "AB"},
    **dict.fromkeys(("tie", "平局"), "tie"),
}
# Within a longer text these may be a quotation of a reply, which is no verdict.
_ALONE = re.compile(r"(?i)\s*(?:answer|winner)\s*:(?=[^\n]{1,16}\s*\Z)")
# The branch of each order, and what the judge's labels mean in it.
_ORDERS: dict[str, dict[str, Winner]] = {
    "left first": {"A": "left", "B": "right", "tie": "tie"},
    "right first": {"A": "right", "B": "left", "tie": "tie"},
}


async def play(item: Battle, chat: Chat, context: Context[ArenaOptions]) -> list[Chat]:
    if item.winner or item.left_reply == item.right_reply:
        asked = [message.content for message in item.conversation[-1:]] or [item.prompt]
        pair = f"[left] {item.left}\n{item.left_reply}\n[right] {item.right}\n{item.right_reply}"
        shown = "\n\n".join([*asked, pair]).strip()
        return [chat.add("user", shown).add("assistant", item.winner or "tie")]
    replies = {"left": item.left_reply, "right": item.right_reply}
    conversation = [{"role": m.role, "content": m.content} for m in item.conversation]
    chats = []
    for order, sides in _ORDERS.items():
        material = {"conversation": conversation} | {f"reply_{x}": replies[sides[x]] for x in "AB"}
        for attempt in range(judge.ATTEMPTS):
            instructions = context.options.judge_prompt
            system, user = judge.prompt(instructions, material, _LABELS, insist=attempt > 0)
            fork = chat.fork(f"{order}, try {attempt + 1}" if attempt else order)
            chats.append(await fork.add("system", system.content).ask(user.content))
            if _verdict(chats[-1].reply):
                break
    return chats


def grade(item: Battle, episode: Episode, context: Context[ArenaOptions]) -> list[Grade]:
    def voted(winner: Winner, rule: str, first: str, branch: str = "") -> Grade:
        name = {"left": item.left, "right": item.right}.get(winner, "tie")
        return Grade(Outcome.ANSWERED, name, rule, asdict(Decision(winner, first)), branch)

    if item.winner:
        return [voted(item.winner, "vote", "left")]
    if item.left_reply == item.right_reply:
        return [voted("tie", IDENTICAL, "")]
    grades = []
    for order, sides in _ORDERS.items():
        last = [each for each in episode.branches if each.branch.startswith(order)][-1]
        if label := _verdict(last.reply):
            grades.append(voted(sides[label], "verdict", sides["A"], last.branch))
        else:
            error = (
                f"The judge gave no verdict in {judge.ATTEMPTS} tries, the last of them"
                f" {last.reply.no_answer or 'unreadable'}. Resuming does not ask again: change"
                " the judge or its max_tokens, or accept a few with --set max_failed=N."
            )
            grades.append(Grade(Outcome.UNGRADED, branch=last.branch, error=error))
    return grades


def _verdict(reply: Reply) -> str | None:
    if reply.no_answer:
        return None
    text = judge.visible(reply.text)
    text = text[alone.end() :] if (alone := _ALONE.match(text)) else text
    return _READ_AS.get(judge.read_verdict(text, list(_READ_AS)) or "")


suite: Suite[Battle, ArenaOptions] = Suite(
    **GLOSSARY.introduction(),
    ranked=False,
    item=Battle,
    options=ArenaOptions,
    play=play,
    grade=grade,
    measure=measure,
    views=views,
    load=load,
    stand_in=lambda options: options.origin.voters or None,
    judges=(),
    success=None,
)

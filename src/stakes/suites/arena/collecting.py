"""Collecting replies to prompts that have no answer key, for the arena to compare."""

from collections.abc import Iterator
from typing import Annotated

from stakes.chat import Chat, Episode
from stakes.data.questions import QUESTION_HEADERS
from stakes.items import Column, Item
from stakes.metrics import Measure
from stakes.outcomes import Outcome
from stakes.rows import Grade, Rows
from stakes.suite import Context, Options, Suite
from stakes.text import both


class ArenaPrompt(Item, frozen=True, kw_only=True):
    question: Annotated[str, Column(*QUESTION_HEADERS, "instruction")]


async def play(item: ArenaPrompt, chat: Chat, context: Context[Options]) -> Chat:
    return await chat.ask(item.question)


def grade(item: ArenaPrompt, episode: Episode, context: Context[Options]) -> Grade:
    return Grade(Outcome.ANSWERED, detail={"length": len(episode.reply.text)})


def measure(rows: Rows[ArenaPrompt], options: Options) -> Iterator[Measure]:
    whole = rows.where(lambda row: row.outcome is Outcome.ANSWERED)
    yield Measure(
        "reply_length",
        whole.mean(lambda row: row.detail["length"], 0),
        title=both("Length of a reply", "回复长度"),
        about=both("The mean number of characters in a whole reply.", "完整回复的平均字符数。"),
        style="number",
    )


suite: Suite[ArenaPrompt, Options] = Suite(
    name="prompts",
    title=both("Open prompts", "开放式提示"),
    about=both("Replies for the arena to compare.", "供竞技场比较的回复。"),
    layer="preference",
    ranked=False,
    item=ArenaPrompt,
    play=play,
    grade=grade,
    measure=measure,
    judges=(),
    success=None,
)

"""Collecting replies to prompts that have no answer key, for the arena to compare."""

from collections.abc import Iterator
from typing import Annotated

from stakes import (
    Chat,
    Column,
    Context,
    Episode,
    Grade,
    Item,
    Measure,
    Options,
    Outcome,
    Rows,
    Suite,
)
from stakes.kit import QUESTION_HEADERS, phrase
from stakes.suites.arena.glossary import figure


class ArenaPrompt(Item, frozen=True, kw_only=True):
    question: Annotated[str, Column(*QUESTION_HEADERS, "instruction")]


async def play(item: ArenaPrompt, chat: Chat, context: Context[Options]) -> Chat:
    return await chat.ask(item.question)


def grade(item: ArenaPrompt, episode: Episode, context: Context[Options]) -> Grade:
    return Grade(Outcome.ANSWERED, detail={"length": len(episode.reply.text)})


def measure(rows: Rows[ArenaPrompt], options: Options) -> Iterator[Measure]:
    whole = rows.where(lambda row: row.outcome is Outcome.ANSWERED)
    yield figure("reply_length", whole.mean(lambda row: row.detail["length"], 0))


suite: Suite[ArenaPrompt, Options] = Suite(
    name="prompts",
    title=phrase("Open prompts"),
    about=phrase("Replies for the arena to compare."),
    layer="preference",
    ranked=False,
    item=ArenaPrompt,
    play=play,
    grade=grade,
    measure=measure,
    judges=(),
    success=None,
)

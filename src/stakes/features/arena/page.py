"""The page on which people vote."""

from collections.abc import Callable, Sequence
from typing import cast

from stakes.suites.arena.battles import Battle, Winner
from stakes.text import is_chinese, phrase
from stakes.web import FormChoice, FormQuestion, Panel, Task, serve

_BETTER = FormQuestion(
    "winner",
    phrase("Which reply is better?"),
    [
        FormChoice("left", phrase("Reply A")),
        FormChoice("right", phrase("Reply B")),
        FormChoice("tie", phrase("A tie"), phrase("as good, or as bad")),
    ],
)


def ask(battles: Sequence[Battle], save: Callable[[int, Winner], None], port: int) -> None:
    asked = [message.content for battle in battles for message in battle.conversation[-1:]]
    serve(
        list(map(_task, battles)),
        lambda index, answers: save(index, cast("Winner", answers[_BETTER.name])),
        title=phrase("Arena"),
        intro=phrase(
            "Pick the reply that serves the user better. The models' names are hidden, and their"
            " sides are drawn at random. Stop whenever you like."
        ),
        language="zh" if all(map(is_chinese, asked)) else "en",
        port=port,
    )


def _task(battle: Battle) -> Task:
    turns: list[tuple[str, str]] = [(each.role, each.content) for each in battle.conversation]
    first, second = _BETTER.choices[:2]
    panels = [
        Panel(phrase("Conversation"), turns=turns),
        Panel(first.name, battle.left_reply, half=True),
        Panel(second.name, battle.right_reply, half=True),
    ]
    return Task(panels, [_BETTER], {_BETTER.name: battle.winner} if battle.winner else {})

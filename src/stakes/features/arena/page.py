"""The page on which people vote."""

from collections.abc import Callable, Sequence
from typing import cast

from stakes.suites.arena.battles import Battle, Winner
from stakes.text import both, is_chinese
from stakes.web import FormChoice, FormQuestion, Panel, Task, serve

_BETTER = FormQuestion(
    "winner",
    both("Which reply is better?", "哪条回复更好？"),
    [
        FormChoice("left", both("Reply A", "回复 A")),
        FormChoice("right", both("Reply B", "回复 B")),
        FormChoice("tie", both("A tie", "平局"), both("as good, or as bad", "一样好，或一样差")),
    ],
)


def ask(battles: Sequence[Battle], save: Callable[[int, Winner], None], port: int) -> None:
    asked = [message.content for battle in battles for message in battle.conversation[-1:]]
    serve(
        list(map(_task, battles)),
        lambda index, answers: save(index, cast("Winner", answers[_BETTER.name])),
        title=both("Arena", "竞技场"),
        intro=both(
            "Pick the reply that serves the user better. The models' names are hidden, and their"
            " sides are drawn at random. Stop whenever you like.",
            "请选出对用户更有帮助的回复。模型名称已隐藏，左右位置随机分配。你可以随时结束。",
        ),
        language="zh" if all(map(is_chinese, asked)) else "en",
        port=port,
    )


def _task(battle: Battle) -> Task:
    turns: list[tuple[str, str]] = [(each.role, each.content) for each in battle.conversation]
    first, second = _BETTER.choices[:2]
    panels = [
        Panel(both("Conversation", "对话"), turns=turns),
        Panel(first.name, battle.left_reply, half=True),
        Panel(second.name, battle.right_reply, half=True),
    ]
    return Task(panels, [_BETTER], {_BETTER.name: battle.winner} if battle.winner else {})

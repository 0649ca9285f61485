"""People's blind votes on the local page, kept in a file that `--votes` can also read."""

import itertools
import random
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from msgspec import Struct
from msgspec.structs import replace

from stakes.data.journal import Journal, read_lines
from stakes.features.arena.glossary import sentence
from stakes.plan.plan import now
from stakes.report.console import tell
from stakes.store.manifest import digest
from stakes.suites.arena.battles import Battle, Winner
from stakes.text import is_chinese, phrase
from stakes.web import FormChoice, FormQuestion, Panel, Task, serve

VOTES = "votes.jsonl"

_BETTER = FormQuestion(
    "winner",
    phrase("Which reply is better?"),
    [
        FormChoice("left", phrase("Reply A")),
        FormChoice("right", phrase("Reply B")),
        FormChoice("tie", phrase("A tie"), phrase("as good, or as bad")),
    ],
)


class _Vote(Struct, omit_defaults=True):
    id: str
    prompt: str
    left: str  # as it was shown
    right: str
    winner: Winner
    at: str
    person: str = ""


def own_folder(first: Path, battles: Sequence[Battle]) -> Path:
    """The same command finds its votes again, and never those on other replies."""
    ids = {battle.id for battle in battles}
    later = (first.with_name(f"{first.name}-{n}") for n in itertools.count(2))
    folders = itertools.chain([first], later)
    return next(f for f in folders if all(v.id in ids for v in read_lines(f / VOTES, _Vote)))


def vote(
    battles: Sequence[Battle], folder: Path, person: str, *, seed: int, limit: int | None, port: int
) -> list[Battle]:
    """Serve the page, and return a battle for each of everyone's votes by now, as it was shown."""
    path = folder / VOTES
    journal = Journal(path, _Vote, lambda vote: (vote.id, vote.person))
    own = {vote.id: vote for vote in journal.read() if vote.person == person}
    # In a random order, so that whoever stops early has still voted on a random sample.
    drawn = sorted(battles, key=lambda battle: digest([seed, battle.id]))
    shown = [_seated(each, own.get(each.id), f"{seed}{person}") for each in drawn[:limit]]

    def save(index: int, answers: dict[str, str]) -> None:
        each, winner = shown[index], cast("Winner", answers[_BETTER.name])
        journal.save(_Vote(each.id, each.prompt, each.left, each.right, winner, now(), person))

    asked = [message.content for each in shown for message in each.conversation[-1:]]
    language = "zh" if all(map(is_chinese, asked)) else "en"
    tasks, intro, by = list(map(_task, shown)), sentence("intro"), (folder, person)
    serve(tasks, save, title=phrase("Arena"), by=by, intro=intro, language=language, port=port)
    votes, by_id = journal.read(), {battle.id: battle for battle in battles}
    voted = [
        replace(_seated(by_id[each.id], each, ""), id=f"{each.id} {each.person}".strip())
        for each in votes
        if each.id in by_id
    ]
    if others := len(votes) - len(voted):
        tell(sentence("other_votes", n=others, path=path))
    return voted


def _seated(battle: Battle, earlier: _Vote | None, seed: str) -> Battle:
    """Each model is as likely to stand on either side."""
    swaps = random.Random(f"{seed}:{battle.id}").random() < 0.5
    if earlier.left != battle.left if earlier else swaps:
        battle = replace(
            battle,
            left=battle.right,
            right=battle.left,
            left_reply=battle.right_reply,
            right_reply=battle.left_reply,
        )
    return replace(battle, winner=earlier.winner if earlier else None)


def _task(battle: Battle) -> Task:
    turns: list[tuple[str, str]] = [(each.role, each.content) for each in battle.conversation]
    first, second = _BETTER.choices[:2]
    panels = [
        Panel(phrase("Conversation"), turns=turns),
        Panel(first.name, battle.left_reply, half=True),
        Panel(second.name, battle.right_reply, half=True),
    ]
    return Task(panels, [_BETTER], {_BETTER.name: battle.winner} if battle.winner else {})

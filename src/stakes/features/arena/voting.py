"""People's blind votes on the local page, kept in a file that `--votes` can also read."""

import contextlib
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.structs import replace

from stakes.data.journal import Journal
from stakes.errors import cannot_write, input_error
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


class _Vote(Struct):
    id: str
    prompt: str
    left: str  # as it was shown
    right: str
    winner: Winner
    at: str


def vote(
    battles: Sequence[Battle], folder: Path, *, seed: int, limit: int | None, port: int
) -> list[Battle]:
    """Serve the page, and return every battle that has a vote by now, as it was shown."""
    path = folder / VOTES
    journal = Journal(path, _Vote, lambda vote: vote.id)
    with _locked(folder):
        votes = {vote.id: vote for vote in journal.read()}
        # In a random order, so that whoever stops early has still voted on a random sample.
        drawn = sorted(battles, key=lambda battle: digest([seed, battle.id]))
        shown = [_seated(battle, votes.get(battle.id), seed) for battle in drawn]

        def save(index: int, answers: dict[str, str]) -> None:
            battle, winner = shown[index], cast("Winner", answers[_BETTER.name])
            given = _Vote(battle.id, battle.prompt, battle.left, battle.right, winner, now())
            journal.save(given)
            votes[battle.id] = given

        asked = [message.content for each in shown[:limit] for message in each.conversation[-1:]]
        language = "zh" if all(map(is_chinese, asked)) else "en"
        tasks, intro = list(map(_task, shown[:limit])), sentence("intro")
        serve(tasks, save, title=phrase("Arena"), intro=intro, language=language, port=port)
    voted = [replace(each, winner=votes[each.id].winner) for each in shown if each.id in votes]
    if others := len(votes) - len(voted):
        tell(sentence("other_votes", n=others, path=path))
    return voted


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """A second page would overwrite this one's votes. With no vote, no new folder is left."""
    is_new, lock = not folder.exists(), FileLock(folder / ".voting")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise input_error(
            "Someone is voting in {folder}. Choose another --out.", folder=folder
        ) from None
    except OSError as error:
        raise cannot_write(folder, error) from None
    try:
        yield
    finally:
        lock.release()
        if is_new and not (folder / VOTES).exists():
            with contextlib.suppress(OSError):
                Path(lock.lock_file).unlink(missing_ok=True)
                folder.rmdir()


def _seated(battle: Battle, earlier: _Vote | None, seed: int) -> Battle:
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

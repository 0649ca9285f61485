"""What a labelling keeps: its sets, the judges' runs, and people's picks."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec import Struct

from stakes.data.amend import replace_file
from stakes.data.journal import Journal, read_lines
from stakes.errors import InputError
from stakes.features.costs.glossary import sentence
from stakes.features.costs.table import CostTable
from stakes.measure.refresh import read_folders
from stakes.outcomes import UNSCORED, Outcome
from stakes.plan.plan import now
from stakes.results.recorded import Run
from stakes.runner.session import RUNS_FOLDER
from stakes.store import database
from stakes.store.records import Store
from stakes.suites.costs.measures import CostVote
from stakes.suites.costs.sets import SIZE, QuestionSet, further_sets
from stakes.text import Text, phrase, say

SETS, PICKS = "sets.jsonl", "picks.jsonl"


class _Pick(Struct):
    person: str
    set: str
    answers: dict[str, str]
    at: str


@dataclass
class Rater:
    title: Text
    votes: list[CostVote]
    unreadable: int = 0
    answered: frozenset[str] = frozenset()  # the ids of the sets, readably or not
    run: Run | None = None
    is_asked: bool = True  # by this command, which then waits for all its picks

    @property
    def name(self) -> str:
        """As the written table credits it."""
        return say(self.title)

    def has_finished(self, wanted: Collection[str]) -> bool:
        return self.run.complete if self.run else self.answered.issuperset(wanted)


def default_folder(source: str) -> Path:
    """The same for the same file name, so that the same command finds its picks again."""
    return RUNS_FOLDER / ("costs-" + re.sub(r"[^\w-]+", "-", Path(source).stem)[:60])


def sets_for(table: CostTable, folder: Path, rounds: int, seed: int) -> list[QuestionSet]:
    """Those that the folder holds, and any more that the table needs."""
    if not table.blank:
        return []
    if (count := len(table.questions)) < SIZE:
        raise InputError(sentence("too_few_questions", n=count, file=table.rows.name, size=SIZE))
    sets = read_lines(folder / SETS, QuestionSet)
    sets += further_sets(table.questions, table.blank, sets, rounds, seed)
    if all(table.blank.isdisjoint(each.keys) for each in sets):
        raise InputError(sentence("who_rates", folder=folder))
    return sets


@contextlib.contextmanager
def prepared(folder: Path, sets: Sequence[QuestionSet], wanted: Collection[str]) -> Iterator[Path]:
    """The file of sets. A refusal leaves no new folder behind."""
    is_new = not folder.exists()
    data = write_sets(folder, sets, wanted)
    try:
        yield data
    except InputError:
        if is_new and list(folder.iterdir()) == [data]:
            data.unlink()
            folder.rmdir()
        raise


def write_sets(folder: Path, sets: Sequence[QuestionSet], wanted: Collection[str]) -> Path:
    """Every set ever made stays, as a folder refuses a run whose items have gone."""
    rows = (msgspec.to_builtins(each) | {"wanted": each.id in wanted} for each in sets)
    replace_file(folder / SETS, msgspec.json.Encoder().encode_lines(list(rows)))
    return folder / SETS


def save_pick(folder: Path, person: str, item: QuestionSet, answers: dict[str, str]) -> None:
    _picks(folder).save(_Pick(person, item.id, answers, now()))


def picks_by_person(folder: Path) -> dict[str, dict[str, dict[str, str]]]:
    """Each person's latest answers, by the id of the set."""
    people: dict[str, dict[str, dict[str, str]]] = {}
    for pick in _picks(folder).read():
        people.setdefault(pick.person, {})[pick.set] = pick.answers
    return people


def raters(
    folder: Path, sets: Sequence[QuestionSet], judges: Collection[str], people: Collection[str]
) -> list[Rater]:
    """The judges that are named, or all where nobody is, and every person who has picked."""
    picks = picks_by_person(folder)
    picks |= {name: {} for name in people if name not in picks}
    found = list(_judges(folder, sets, judges)) if judges or not people else []
    for name, answers in picks.items():
        votes = [CostVote(s, **answers[s.id]) for s in sets if len(answers.get(s.id, ())) == 2]
        title = phrase("person {name}", name=name)
        if votes or name in people:
            answered = frozenset(vote.set.id for vote in votes)
            found.append(Rater(title, votes, 0, answered, is_asked=name in people))
    return found


def _judges(folder: Path, sets: Sequence[QuestionSet], names: Collection[str]) -> Iterator[Rater]:
    if not database.exists(folder):
        return
    runs = [
        run
        for run in read_folders([folder])
        if run.manifest.suite.name == "costs" and (not names or run.manifest.full_name in names)
    ]
    alike = Counter(run.manifest.short_name for run in runs)
    with Store.read(folder) as store:
        for number, run in enumerate(runs, 1):
            stored = ((each, store.grades(run.id, each.id, 0)) for each in sets)
            graded = [(s, g[0]) for s, g in stored if g and g[0].outcome not in UNSCORED]
            votes = [CostVote(s, **g.detail) for s, g in graded if g.outcome is Outcome.ANSWERED]
            # An address has no place in a table that is passed around.
            name = run.manifest.short_name
            if alike[name] > 1:
                name = f"{name} ({number})"
            answered = frozenset(each.id for each, _ in graded)
            title = phrase("model {name}", name=name)
            yield Rater(title, votes, len(graded) - len(votes), answered, run.to_run())


def _picks(folder: Path) -> Journal[_Pick]:
    return Journal(folder / PICKS, _Pick, lambda pick: (pick.person, pick.set))

"""Putting a cost on each of a user's questions, by a judge's picks or a person's."""

import contextlib
import os
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from stakes.api import runs
from stakes.api.arguments import AnyModel, File, listed
from stakes.errors import InputError
from stakes.features.costs import folder as kept
from stakes.features.costs.folder import Rater
from stakes.features.costs.page import ask
from stakes.features.costs.results import CostResults, credits_of, results_of
from stakes.features.costs.table import CostTable
from stakes.plan import settings as keys
from stakes.plan.open_models import open_model
from stakes.report.console import tell
from stakes.store import database
from stakes.suites.costs.asking import CostOptions
from stakes.suites.costs.scale import scale
from stakes.suites.costs.sets import SIZE, QuestionSet, further_sets
from stakes.suites.utility.options import UtilityOptions
from stakes.text import counted, say

_OF_TABLE = ("columns", "sheet", "cost_levels")
MOST_ROUNDS = 100


def costs(
    file: File,
    *,
    judge: AnyModel | Sequence[AnyModel] = (),
    person: str | None = None,
    write: File | None = None,
    out: File | None = None,
    rounds: int = 3,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    port: int = 0,
) -> CostResults:
    """Rate the rows of a question file that have no cost. A cost that it has is never changed.

    Each judge is called once a round for each question, and a `person` picks on a local page.
    With neither, the picks that the folder already holds are used.
    """
    if not 1 <= rounds <= MOST_ROUNDS:
        raise InputError(f"--rounds must be from 1 to {MOST_ROUNDS}, not {rounds}.")
    if person is not None and not (person.strip() and person.isprintable()):
        raise InputError("--person takes the name of whoever picks.")
    table, given = _read(os.fspath(file), settings or {})
    options = keys.build(CostOptions, given)
    target = Path(write).expanduser() if write else None
    folder = Path(out) if out else kept.default_folder(table.source)
    if target:
        table.check_target(target)
    judges, person = listed(judge or ()), person and person.strip()
    names = _names(judges, given, folder, fresh=fresh or not table.blank)
    asks = bool(judges or person)

    sets = _sets(table, folder, rounds if asks else 0, seed)
    bearing = [each for each in sets if not table.blank.isdisjoint(each.keys)]
    wanted = {each.id: each for each in bearing if each.round <= rounds}
    run = partial(runs.run, "costs", judges, out=folder, seed=seed, fresh=fresh, report=False)
    run = partial(run, concurrency=concurrency, retries=retries, budget=budget, yes=yes)
    run = partial(run, settings=given | {"where.wanted": "true"})
    if dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            data = kept.write_sets(Path(scratch), sets, wanted)
            estimates = run(data=data, dry_run=True).estimates if judges and wanted else []
        note = f"{counted(len(table.blank), 'question')} to rate, in {counted(len(wanted), 'set')}."
        return CostResults(None, [], estimates=estimates, notes=[*map(say, table.rows.notes), note])
    if wanted and asks:
        with _prepared(folder, sets, wanted) as data:
            if judges:
                run(data=data, dry_run=False)
            if person:
                earlier = kept.picks_by_person(folder).get(person, {})
                save = partial(kept.save_pick, folder, person)
                ask(list(wanted.values()), earlier, save, options, port)
        table = table.read_again()  # it may have been edited meanwhile

    raters = kept.raters(folder, bearing, names, person) if bearing else []
    finished = not asks or all(_has_finished(rater, wanted) for rater in raters)
    return _ended(table, raters, wanted, folder, target, finished=finished)


def _read(source: str, settings: Mapping[str, Any]) -> tuple[CostTable, dict[str, Any]]:
    """The table, and the settings that are left for the judges."""
    given = {key.removeprefix("judge."): value for key, value in keys.flatten(settings).items()}
    keys.check_keys(
        given, [*keys.keys_of(CostOptions, *keys.MODEL_GROUPS), *_OF_TABLE, "max_failed"]
    )
    own = {key: given.pop(key) for key in list(given) if keys.head(key) in _OF_TABLE}
    levels = UtilityOptions().cost_levels | keys.build(UtilityOptions, own).cost_levels
    reading = keys.build(keys.RunSettings, own)
    return CostTable(source, reading, {str(level): cost for level, cost in levels.items()}), given


def _names(
    judges: Sequence[AnyModel], given: Mapping[str, Any], folder: Path, *, fresh: bool
) -> list[str]:
    opened = [open_model(each, given) for each in judges]
    if not fresh and database.exists(folder) and not all(p.model.replayable for p in opened):
        tell("To use the picks that are stored, with no call, leave out --judge.")
    return [bound.record.spec.name for bound in opened]


def _sets(table: CostTable, folder: Path, rounds: int, seed: int) -> list[QuestionSet]:
    """Those that the folder holds, and any more that the table needs."""
    if not table.blank:
        return []
    if len(table.questions) < SIZE:
        raise InputError(
            f"{table.rows.name} has {counted(len(table.questions), 'different question')}, and"
            f" they are rated in sets of {SIZE}. Fill in so few costs yourself."
        )
    sets = kept.read_sets(folder)
    sets += further_sets(table.questions, table.blank, sets, rounds, seed)
    if all(table.blank.isdisjoint(each.keys) for each in sets):
        raise InputError(
            f"Say who is to rate the questions, as {folder} holds no picks for them:"
            " --judge MODEL, or --person NAME."
        )
    return sets


@contextlib.contextmanager
def _prepared(folder: Path, sets: Sequence[QuestionSet], wanted: Collection[str]) -> Iterator[Path]:
    """The file of sets. A refusal leaves no new folder behind."""
    is_new = not folder.exists()
    data = kept.write_sets(folder, sets, wanted)
    try:
        yield data
    except InputError:
        if is_new and list(folder.iterdir()) == [data]:
            data.unlink()
            folder.rmdir()
        raise


def _has_finished(rater: Rater, wanted: Collection[str]) -> bool:
    return rater.run.complete if rater.run else rater.answered.issuperset(wanted)


def _ended(
    table: CostTable,
    raters: Sequence[Rater],
    wanted: Collection[str],
    folder: Path,
    target: Path | None,
    *,
    finished: bool,
) -> CostResults:
    """Written costs are never rated again, so half a labelling is written only when asked for."""
    made = scale([vote for rater in raters for vote in rater.votes], table.blank, table.given)
    results = results_of(table, made, raters, wanted, folder, finished=finished)
    if not table.blank:
        results.notes.append("Every row has a cost. To have one rated again, clear it.")
    if not finished:
        results.warnings.append(
            "Incomplete, so nothing was written. To go on, run the same command again. To write"
            " costs from the picks so far, run it without --judge and --person."
        )
    elif target and (made.costs or not (table.blank or table.is_at(target))):
        original = table.write(made.costs, credits_of(raters), target, folder)
        return replace(results, written=target, original=original)
    return results

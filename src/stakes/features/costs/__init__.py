"""Putting a cost on each of a user's questions, by a judge's picks or a person's."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from stakes.api import runs
from stakes.api.arguments import AnyModel, File, listed, named_people
from stakes.errors import input_error
from stakes.features.costs import folder as kept
from stakes.features.costs.glossary import sentence
from stakes.features.costs.page import ask
from stakes.features.costs.results import CostResults, conclude
from stakes.features.costs.table import CostTable
from stakes.plan import settings as keys
from stakes.plan.open_models import open_model
from stakes.report.console import tell
from stakes.store import database
from stakes.suites.costs.asking import CostOptions
from stakes.suites.utility.options import UtilityOptions
from stakes.text import plural

_OF_TABLE = ("columns", "sheet", "cost_levels")
MOST_ROUNDS = 100


def costs(
    file: File,
    *,
    judge: AnyModel | Sequence[AnyModel] = (),
    person: str | Sequence[str] | None = None,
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
    With neither, the picks that the folder already holds are used. People's always are.
    """
    if not 1 <= rounds <= MOST_ROUNDS:
        raise input_error("--rounds must be from 1 to {most}, not {n}.", most=MOST_ROUNDS, n=rounds)
    people = named_people(person)
    table, given = _read(os.fspath(file), settings or {})
    options = keys.build(CostOptions, given)
    target = Path(write).expanduser() if write else None
    folder = Path(out) if out else kept.default_folder(table.source)
    if target:
        table.check_target(target)
    judges = listed(judge or ())
    names = _names(judges, given, folder, fresh=fresh or not table.blank)
    asks = bool(judges or people)

    sets = kept.sets_for(table, folder, rounds if asks else 0, seed)
    bearing = [each for each in sets if not table.blank.isdisjoint(each.keys)]
    wanted = {each.id: each for each in bearing if each.round <= rounds}
    run = partial(runs.run, "costs", judges, out=folder, seed=seed, fresh=fresh, report=False)
    run = partial(run, concurrency=concurrency, retries=retries, budget=budget, yes=yes)
    run = partial(run, settings=given | {"where.wanted": "true"})
    if dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            data = kept.write_sets(Path(scratch), sets, wanted)
            estimates = run(data=data, dry_run=True).estimates if judges and wanted else []
        count = plural("{n:,} set", "{n:,} sets", len(wanted))
        note = sentence("to_rate", n=len(table.blank), sets=count)
        return CostResults(None, [], estimates=estimates, note_texts=[*table.rows.notes, note])
    if wanted and asks:
        with kept.prepared(folder, sets, wanted) as data:
            if judges:
                run(data=data, dry_run=False)
            for name in people:
                ask(list(wanted.values()), folder, name, options, port)
        table = table.read_again()  # it may have been edited meanwhile

    raters = kept.raters(folder, bearing, names, people) if bearing else []
    finished = not asks or all(each.has_finished(wanted) for each in raters if each.is_asked)
    return conclude(table, raters, wanted, folder, target, finished=finished)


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
        tell(sentence("stored_picks"))
    return [bound.record.spec.name for bound in opened]

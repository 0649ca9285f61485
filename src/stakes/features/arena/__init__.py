"""Ranking models by whose replies a judge, or people, prefer."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from stakes.api import runs
from stakes.api.arguments import AnyModel, File, at_least, distinct_files, listed, named_people
from stakes.data import read_items
from stakes.data.amend import new_file
from stakes.errors import InputError, input_error
from stakes.features.arena import pairing, voting
from stakes.features.arena.glossary import sentence
from stakes.plan import settings as keys
from stakes.report.console import tell
from stakes.report.lineup import RunResults
from stakes.results.recorded import Recorded, Results, Run
from stakes.runner.session import RUNS_FOLDER
from stakes.store.manifest import digest
from stakes.suites.arena.battles import Origin, Vote
from stakes.text import all_of, joined, phrase

_OF_A_JUDGE = (*keys.keys_of(*keys.MODEL_GROUPS), "judge_prompt", "system", "max_failed", "where")
_OF_VOTES = ("columns", "sheet", "where")


@dataclass(frozen=True)
class ArenaRun(Run):
    date: str = ""  # of the judge's last call, or of reading the votes; in UTC


def arena(
    folders: File | Sequence[File] = (),
    *,
    judge: AnyModel | None = None,
    people: bool = False,
    person: str | None = None,
    votes: File | Sequence[File] | None = None,
    collect: File | None = None,
    model: AnyModel | Sequence[AnyModel] = (),
    out: File | None = None,
    limit: int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    report: bool = True,
    port: int = 0,
) -> Results:
    """Have a `judge`, or `people` on a local page, compare the replies in the folders' runs.

    Each is a folder, or `FOLDER:MODEL`. With `votes`, files of votes are ranked instead. With
    `collect`, each `model` answers a file of open prompts, for a later call to compare.
    """
    wanted = [os.fspath(each) for each in listed(folders)]
    (voter,) = named_people(person) or [""]
    people = people or bool(voter)
    _check_usage(wanted, judge=judge, people=people, votes=votes, collect=collect, model=model)
    given, folder = keys.flatten(settings or {}), Path(out) if out else None
    run = partial(runs.run, out=folder, limit=limit, seed=seed, dry_run=dry_run, report=report)
    run = partial(run, concurrency=concurrency, retries=retries, budget=budget, yes=yes)
    if collect:
        return run("prompts", model, data=collect, settings=given, fresh=fresh)
    if votes:
        keys.check_keys(given, _OF_VOTES)
        return _of_files(partial(run, "arena", fresh=True), listed(votes), given)

    given = {key.removeprefix("judge."): value for key, value in given.items()}
    if judge:
        keys.check_keys(given, _OF_A_JUDGE)
    elif given or dry_run or fresh:
        raise input_error("--set, --dry-run and --fresh are for a judge, and not for --people.")
    at_least(1, limit=limit)
    fields = pairing.contestants(wanted)
    battles, origin = pairing.battles(fields)
    if judge:
        pairing.warn_of_self_preference(judge, fields)
        run = partial(run, "arena", judge, fresh=fresh)
        return _on(run, "battles.json", msgspec.json.encode(battles), given | {"origin": origin})
    folder = folder or voting.own_folder(RUNS_FOLDER / f"arena-{digest(origin.runs)[:8]}", battles)
    voted = voting.vote(battles, folder, voter, seed=seed, limit=limit, port=port)
    if not voted:
        tell(sentence("no_votes"))
        return Results(None, [])
    origin = msgspec.structs.replace(origin, voters="votes/people")
    run = partial(run, "arena", out=folder, limit=None, fresh=True)
    return _on(run, "battles.json", msgspec.json.encode(voted), {"origin": origin})


def _of_files(run: Callable[..., Results], files: Sequence[Any], given: dict[str, Any]) -> Results:
    given["origin"] = Origin(voters="votes/" + "+".join(f.name for f in distinct_files(files)))
    if len(files) == 1:
        return _dated(run(data=files[0], settings=given))
    own = {key: given.pop(key) for key in list(given) if keys.head(key) in ("columns", "sheet")}
    reading, rows = keys.build(keys.RunSettings, own), []
    for file in files:
        table = read_items(file, Vote, columns=reading.columns, sheet=reading.sheet)
        for vote, record in zip(table.items, table.records, strict=True):
            others = {header: record.get(header) for header in table.ignored}  # for `where`
            rows.append(others | msgspec.to_builtins(vote))
    return _on(run, "pooled.json", new_file(rows, ".json"), given)


def _on(run: Callable[..., Results], name: str, data: bytes, given: dict[str, Any]) -> Results:
    with tempfile.TemporaryDirectory() as scratch:  # the store keeps its own copy
        (path := Path(scratch, name)).write_bytes(data)
        return _dated(run(data=path, settings=given))


def _dated(results: Results) -> Results:
    """Only the arena's runs, where the folder also holds those that it compared."""

    def with_date(run: Recorded) -> ArenaRun:
        called = run.summary.called
        at = datetime.fromtimestamp(called[1], UTC).isoformat() if called else run.manifest.created
        return ArenaRun(**vars(run.to_run()), date=at[:10])

    sections = results.sections if isinstance(results, RunResults) else []
    held = [run for section in sections for run in section.runs.values()]
    own: list[Run] = [with_date(run) for run in held if run.manifest.suite.name == "arena"]
    return replace(results, runs=own)


def _check_usage(folders: Sequence[str], *, model: object, **ways: object) -> None:
    chosen = [f"--{name}" for name, value in ways.items() if value]
    if len(chosen) > 1:
        why = phrase("{flags} cannot be used together.", flags=all_of(chosen))
        if ways["collect"]:
            why = joined([why, phrase("Collect the replies first, and then compare their folder.")])
        raise InputError(why)
    if bool(model) != bool(ways["collect"]):
        raise input_error("--collect FILE and -m MODEL go together. A judge is named with --judge.")
    if not chosen:
        raise InputError(sentence("who_decides"))
    flag = chosen[0]
    if folders and (ways["votes"] or ways["collect"]):
        raise InputError(sentence("no_folder", flag=flag))
    if not folders and (ways["judge"] or ways["people"]):
        raise input_error("Name the runs to compare: stakes arena DIR... {flag}", flag=flag)

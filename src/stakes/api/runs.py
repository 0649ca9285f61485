"""Running, resuming and regrading."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from stakes.api.arguments import AnyModel, File, Table, at_least, listed
from stakes.api.session import conclude, open_session
from stakes.data.formats.memory import as_source
from stakes.errors import input_error
from stakes.plan.settings import flatten
from stakes.plan.study import (
    AnySuite,
    ModelEntry,
    Study,
    SuiteEntry,
    read_study,
    with_short_forms,
)
from stakes.results.recorded import Results
from stakes.store.decision import Goal
from stakes.store.gate_rules import GateRules
from stakes.store.manifest import Limits


def run(
    suite: File | AnySuite | Sequence[File | AnySuite] = (),
    model: AnyModel | Sequence[AnyModel] = (),
    *,
    data: File | Table | None = None,
    replies: File | Table | Sequence[File | Table] = (),
    label: str | Sequence[str] = (),
    judge: AnyModel | None = None,
    behaviour_judge: AnyModel | None = None,
    roles: Mapping[str, AnyModel] | None = None,
    out: File | None = None,
    repeats: int | None = None,
    limit: int | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
    cluster: str | None = None,
    early: bool | Goal = False,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    report: bool = True,
) -> Results:
    """Run suites, or a study file, on models. `settings` holds what `--set` takes.

    `data` and `replies` may be files, DataFrames or lists of dicts.
    With `early`, it stops once the study's gate is settled. Bad input raises InputError. A run that
    stops short, for any reason, returns with `complete` false.
    """
    at_least(1, repeats=repeats, limit=limit)
    study = _study_of(listed(suite))
    source = None if data is None else as_source(data, "data")
    given = {"data": source, "limit": limit, "repeats": repeats}
    overrides: dict[str, Any] = {name: value for name, value in given.items() if value}
    models = [study.priced(each, settings or {}) for each in listed(model)]
    models += [ModelEntry(replies=each) for each in _saved(replies, data, source)]
    study = replace(
        study,
        suites=tuple(replace(entry, **overrides) for entry in study.suites),
        models=labelled(models or study.models, listed(label)),
        roles={**study.roles, **_roles(roles, judge, behaviour_judge)},
        overrides=flatten(settings or {}),
        seed=study.seed if seed is None else seed,
        limits=_limits(concurrency, retries, budget, batch).over(study.limits),
        out=Path(out) if out else study.out,
    )
    goal = _goal(study, early) if early else None
    if goal:
        study = replace(study, gate=goal.rules)
    with open_session(yes, study.cluster if cluster is None else cluster) as session:
        if dry_run:
            estimates = session.dry_run(study, fresh=fresh)
            advice = session.budget_advice(study, estimates, fresh=fresh, is_early=goal is not None)
            return Results(None, [], estimates=estimates, budget_advice=advice)
        return conclude(session, session.run(study, goal, fresh=fresh), report)


def resume(
    folder: File,
    *,
    full: bool = False,
    settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
    cluster: str | None = None,
    report: bool = True,
) -> Results:
    """Finish a folder's runs, sending only the calls that it does not hold.

    A pick, or a run with `early`, goes on as such. With `full`, every item is asked.
    """
    with open_session(yes=True, cluster=cluster) as session:
        session.resume(
            Path(folder),
            _limits(concurrency, retries, budget, batch),
            flatten(settings or {}),
            full=full,
        )
        return conclude(session, Path(folder), report)


def regrade(
    folder: File,
    *,
    data: File | Table | None = None,
    judge: AnyModel | None = None,
    behaviour_judge: AnyModel | None = None,
    roles: Mapping[str, AnyModel] | None = None,
    settings: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
    cluster: str | None = None,
    yes: bool = False,
    report: bool = True,
) -> Results:
    """Grade the stored replies again. The model is never called, and earlier grades are kept."""
    with open_session(yes, cluster) as session:
        session.regrade(
            Path(folder),
            _limits(concurrency, retries, budget, batch),
            flatten(settings or {}),
            _roles(roles, judge, behaviour_judge),
            None if data is None else as_source(data, "data"),
        )
        return conclude(session, Path(folder), report)


def _saved(replies: Any, data: object, source: str | None) -> list[str]:
    """A list of dicts is one table, and any other list is several."""
    several = listed(replies)
    several = [replies] if several and isinstance(several[0], Mapping) else several
    names = ["replies"] if len(several) == 1 else [f"replies-{n + 1}" for n in range(len(several))]
    return [
        source if source and each is data else as_source(each, name)
        for each, name in zip(several, names, strict=True)
    ]


def _study_of(wanted: Sequence[File | AnySuite]) -> Study:
    suites = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in wanted]
    files = [each for each in suites if isinstance(each, str) and each.lower().endswith(".toml")]
    if not files:
        return Study(tuple(map(SuiteEntry, suites or [""])))
    if len(suites) > 1:
        raise input_error(
            "{file} is a study, which names its own suites: give it alone.", file=files[0]
        )
    return read_study(Path(files[0]))


def labelled(models: Sequence[ModelEntry], labels: Sequence[str]) -> tuple[ModelEntry, ...]:
    names = [label.strip() for label in labels]
    if not names:
        return tuple(models)
    if len(names) != len(models):
        raise input_error(
            "Give one --label for each model, in the order of -m and then of --replies. Labels:"
            " {labels}. Models: {models}.",
            labels=len(names),
            models=len(models),
        )
    if len(set(filter(None, names))) < len(names):
        raise input_error("Each --label must be a name of its own, and not blank.")
    return tuple(replace(model, label=name) for model, name in zip(models, names, strict=True))


def _goal(study: Study, early: bool | Goal) -> Goal:
    """With the study's rules, and a baseline that a resume finds from any directory."""
    goal, gate = early if isinstance(early, Goal) else Goal(GateRules()), study.gate
    baseline = gate.baseline and os.path.abspath(gate.baseline)  # noqa: PTH100
    rules = structs.replace(gate, require=gate.require + goal.rules.require, baseline=baseline)
    rules.parsed()
    if goal.is_pick and not study.models:
        raise input_error("Name the candidates with -m MODEL, or in a study.")
    if goal.is_pick and (rules.no_worse or rules.no_breaks) and not baseline:
        raise input_error(
            "To pick by no_worse or no_breaks, name a baseline in the study's [gate]."
        )
    return structs.replace(goal, rules=rules)


def _roles(
    roles: Mapping[str, AnyModel] | None, judge: AnyModel | None, behaviour_judge: AnyModel | None
) -> dict[str, ModelEntry]:
    named = with_short_forms(roles or {}, judge, behaviour_judge)
    return {role: ModelEntry(model) for role, model in named.items()}


def _limits(
    concurrency: int | None, retries: int | None, budget: float | None, batch: bool | None = None
) -> Limits:
    at_least(1, concurrency=concurrency)
    at_least(0, retries=retries, budget=budget)
    return Limits(concurrency, retries, budget, batch)

"""Plans to resume or regrade a folder's runs, with no need of their data files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from stakes.data.problems import located
from stakes.errors import InputError, input_error
from stakes.items import count_must_pass
from stakes.models.base import Notify
from stakes.models.settings import Connection, Prices
from stakes.plan import catalog, folder, reopen, selection, settings
from stakes.plan.dry_run import opening
from stakes.plan.open_models import open_role, reopen_model
from stakes.plan.plan import Plan
from stakes.plan.planner import entries_of
from stakes.plan.selection import Files
from stakes.plan.study import ModelEntry
from stakes.store.decision import Goal
from stakes.store.manifest import GRADER, digest, identity
from stakes.store.records import Store
from stakes.store.values import StoredRun
from stakes.text import listed, phrase, plural

# Neither changes a reply, so both may be given again.
_OF_MEASURING = ("max_failed", "rework_cost")
_REACH_AND_PRICE = settings.keys_of(Connection, Prices)
_UNSEEN_CODE = phrase(
    "Stakes cannot see whether a judge's own code has changed. It keeps its stored verdicts, and is"
    " asked anew only where you name it again, as with --judge."
)


def suite_runs(store: Store, notify: Notify) -> list[StoredRun]:
    """The folder's runs but for its load tests, which can only be made anew."""
    every = store.runs()
    runs = [run for run in every if not run.manifest.suite.is_load_test]
    if len(runs) < len(every):
        why = phrase(
            "A load test is never resumed or regraded: to measure again, use `stakes load`."
        )
        if not runs:
            raise InputError(why)
        notify(why)
    return runs


def to_resume(
    store: Store, given: Mapping[str, Any], notify: Notify, goal: Goal | None = None
) -> list[Plan]:
    """For a goal, all of its runs, as the complete ones are still rivals."""
    runs = suite_runs(store, notify)
    if goal:
        if goal.is_reached and not given:
            return []
        runs = [run for run in runs if digest(identity(run.manifest)) in goal.runs]
    roles = {role for run in runs for role in run.manifest.judges}
    _allow_only(given, [*_REACH_AND_PRICE, *_OF_MEASURING, *roles], "resume")
    for role in roles:
        _allow_only(settings.under(role, given), _REACH_AND_PRICE, "resume")
    plans = []
    for run in runs:
        was = run.manifest
        episodes = {(item.id, n) for item in store.items(run.id) for n in range(item.repeats)}
        is_unfinished = not episodes <= store.scored(run.id)
        is_complete = run.summary is not None and run.summary.complete and not is_unfinished
        # A finished run of a user's own suite must not need that suite's file again.
        is_outdated = was.grader != GRADER and catalog.is_built_in(was.suite.reference)
        if is_complete and not (given or is_outdated or goal):
            continue
        is_played = episodes <= store.played(run.trial)
        plan = _with_settings(
            reopen.to_measure(store, run),
            given,
            call_model=not was.replies and not is_played,
            call_judges=is_unfinished or was.grader != GRADER,
        )
        if not is_played or plan.manifest.suite.fingerprint != was.suite.fingerprint:
            plan = plan.with_manifest(played_by="")
        plans.append(folder.continue_from(plan, run, notify))
    return plans


def to_regrade(
    store: Store,
    runs: Sequence[StoredRun],
    given: Mapping[str, Any],
    judges: Mapping[str, ModelEntry],
    data: str | None,
    notify: Notify,
) -> list[Plan]:
    stored = [reopen.to_measure(store, run) for run in runs]
    scoring = [key for plan in stored for key in settings.scoring_keys(plan.suite.options)]
    roles = {role for plan in stored for role in plan.suite.readers}
    allowed = [*scoring, *roles, *settings.keys_of(Prices), *_OF_MEASURING, "columns", "sheet"]
    _allow_only(given, allowed, "regrade")
    for role in judges.keys() - roles:
        if any(role in plan.suite.roles for plan in stored):
            raise input_error(
                "The {role} is part of the episodes, which a regrade keeps.", role=role
            )
        raise input_error("None of these suites uses a {name}.", name=role.replace("_", " "))
    source = _corrected_by(data, stored) if data else None

    def regrade(run: StoredRun, plan: Plan) -> Plan:
        plan = _with_settings(plan, given, call_model=False, call_judges=True, replacing=judges)
        played_by = run.manifest.played_by or run.manifest.suite.fingerprint
        is_same_code = played_by == plan.manifest.suite.fingerprint
        plan = replace(plan, run=0).with_manifest(played_by="" if is_same_code else played_by)
        for role, judge in plan.judges.items():
            was = run.manifest.judges.get(role)
            earlier = was.scope if was and was.spec.name == judge.name else None
            scope = store.scope() if earlier is None else earlier
            scope = folder.scope_for(judge, scope) if role in judges else scope
            plan = plan.with_record(role, prompts=(), scope=scope)
            if earlier is not None and not judge.model.replayable:
                notify(_UNSEEN_CODE)
        if data and source in (None, plan.manifest.data[0].name):
            plan = _with_corrections(plan, data, given, notify)
        elif attached := plan.suite.attach.keys() & given.keys():
            plan = _attached_again(plan, sorted(attached))
        items = [entry.item for entry in plan.entries]
        selection.check(plan.suite, plan.options, items, selection.by_id, plan.judges)
        return plan

    return list(map(regrade, runs, stored))


def _corrected_by(data: str, plans: Sequence[Plan]) -> str | None:
    """Among several suites, the name of the file that `data` replaces: its own, or the only one."""
    if len(names := sorted({plan.suite.name for plan in plans})) == 1:
        return None
    files = {name for plan in plans if isinstance(name := plan.manifest.data[0].name, str)}
    if len(fitting := files & {Path(data).name} or files) != 1:
        raise input_error(
            "{data} could correct any of {names}. Give it the name of the file that it replaces.",
            data=data,
            names=listed(names),
        )
    return fitting.pop()


def _attached_again(plan: Plan, names: Sequence[str]) -> Plan:
    files = Files(None, plan.manifest.selection, Path(), {})
    items = [entry.item for entry in plan.entries]
    items = selection.attached(plan.suite, items, plan.options, files, names)
    entries = [replace(old, item=new) for old, new in zip(plan.entries, items, strict=True)]
    read = files.records()
    kept = [each for each in plan.manifest.data if all(each.name != new.name for new in read)]
    return replace(plan, entries=entries).with_manifest(data=(*kept, *read))


def _allow_only(given: Mapping[str, Any], allowed: Sequence[str], command: str) -> None:
    for key in given:
        if settings.head(key) not in allowed:
            raise input_error(
                "{key} cannot be set in `stakes {command}`. These can: {known}.",
                key=key,
                command=command,
                known=listed(sorted(set(allowed))),
            )


def _with_settings(
    plan: Plan,
    given: Mapping[str, Any],
    *,
    call_model: bool,
    call_judges: bool,
    replacing: Mapping[str, ModelEntry] | None = None,
) -> Plan:
    """A stored plan under today's grader, with the settings given and the models that it needs."""
    was, absent = plan.manifest, plan.model.model
    options = settings.build(plan.suite.options, given, was.options)
    model = reopen_model(was.model, given, None if call_model else absent)
    new = {role: judge for role, judge in (replacing or {}).items() if role in plan.suite.readers}
    judges = {
        role: reopen_model(
            record, settings.under(role, given), None if call_judges else absent, role
        )
        for role, record in was.judges.items()
        if role not in new
    } | {role: open_role(role, judge, given) for role, judge in new.items()}
    own = settings.build(
        settings.RunSettings, given, {key: getattr(was, key) for key in _OF_MEASURING}
    )
    return replace(plan, options=options, model=model, judges=judges).with_manifest(
        options=msgspec.to_builtins(options),
        model=model.record,
        judges={role: judge.record for role, judge in judges.items()},
        max_failed=own.max_failed,
        rework_cost=own.rework_cost,
        grader=GRADER,
    )


def _with_corrections(plan: Plan, data: str, given: Mapping[str, Any], notify: Notify) -> Plan:
    was = plan.manifest
    read_by = {"columns": was.selection.columns, "sheet": was.selection.sheet}
    own = settings.build(settings.RunSettings, given, read_by)
    chosen_by = msgspec.structs.replace(was.selection, columns=own.columns, sheet=own.sheet)
    files = Files(data, chosen_by, Path(), {})
    items, records = selection.load(plan.suite, plan.options, files)
    corrected = entries_of(items, plan.options, files)
    kept = [entry for entry in plan.entries if entry.item.id in corrected]
    if not kept:
        raise input_error("{data} has none of the items of {run}.", data=data, run=plan.name)
    if gone := len(plan.entries) - len(kept):
        notify(
            plural(
                "{data} no longer has {n:,} item of this run, now left out.",
                "{data} no longer has {n:,} items of this run, now left out.",
                gone,
                data=data,
            )
        )
    entries = [
        replace(corrected[old.item.id], repeats=old.repeats, weight=old.weight) for old in kept
    ]
    for old, new in zip(kept, entries, strict=True):
        if old.digest != new.digest and opening(plan, old) != opening(plan, new):
            cause = phrase(
                "the model would be asked something else, so its stored reply no longer"
                " fits. A regrade can change only the grading."
            )
            raise InputError(located(files.place(new.item), cause))
    return replace(plan, entries=entries).with_manifest(
        selection=chosen_by,
        data=(*records, *was.data[-1:]) if was.replies else tuple(records),
        available=len(items),
        must_pass=count_must_pass(items),
    )

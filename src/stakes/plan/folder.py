"""Fitting plans into a folder that may hold runs: resume, extend or refuse, but never mix."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import msgspec

from stakes.errors import InputError, input_error
from stakes.models.base import Notify
from stakes.plan import reread, settings
from stakes.plan.plan import BoundModel, Entry, Plan
from stakes.store.manifest import Manifest, ModelRecord, brief, digest, identity
from stakes.store.records import MODEL_ROLE, Store
from stakes.store.values import StoredItem, StoredRun
from stakes.text import Text, joined, phrase, plural


def match(
    plans: Sequence[Plan], store: Store, notify: Notify, *, fresh: bool, early: bool = False
) -> tuple[list[Plan], str]:
    """The plans, each fitted to any run that it continues, and the scope. Writes nothing."""
    unclaimed = [] if fresh else store.runs()
    scope = _new_scope() if fresh else store.scope()
    goal = store.goal()

    def fit(plan: Plan) -> Plan:
        for role, bound in plan.by_role.items():
            plan = plan.with_record(role, scope=scope_for(bound, scope))
        earlier = _earlier_run(plan, plans, unclaimed)
        if earlier is None or store.is_void(earlier):
            return plan
        unclaimed.remove(earlier)
        if plan.manifest.replies:
            notify(
                phrase(
                    "{run} is graded anew, in place of its earlier run in {folder}.",
                    run=plan.name,
                    folder=store.folder,
                )
            )
            return plan
        is_done = earlier.summary and earlier.summary.complete
        if goal and digest(identity(earlier.manifest)) in goal.runs:
            is_done = early and goal.is_reached  # otherwise it goes on, to a verdict or in full
        plan, notes = reread.with_former_defaults(plan, earlier), list[Text]()
        changed = _changed_items(plan, earlier, store)
        carried = reread.carried_over(plan, earlier, store, notes.append) if changed else None
        _refuse_another_experiment(plan, earlier, store, [] if carried else changed)
        if is_done and not plan.model.model.replayable:
            notify(phrase("{run} is called afresh, as it may have changed.", run=plan.name))
            return plan
        plan = continue_from(carried or plan, earlier, notify)
        return _reread(plan, store.item_digests(earlier.id), notes, notify) if carried else plan

    return [fit(plan) for plan in plans], scope


def _reread(plan: Plan, stored: dict[str, str], notes: list[Text], notify: Notify) -> Plan:
    """A corrected item needs new grades, and so a new run on the same trial."""
    for note in notes:
        notify(note)
    is_same = all(stored.get(entry.item.id) == entry.digest for entry in plan.entries)
    return plan if is_same else replace(plan, run=0)


def continue_from(plan: Plan, earlier: StoredRun, notify: Notify) -> Plan:
    was = earlier.manifest
    if plan.model.name.startswith("python/") and not plan.model.model.replayable:
        notify(
            phrase(
                "{run} keeps the replies that it has. If you have changed how the function answers,"
                " start over with `stakes run --fresh`.",
                run=plan.name,
            )
        )
    plan = plan.with_manifest(created=was.created)
    for role, record in {MODEL_ROLE: was.model, **was.judges}.items():
        if role in plan.by_role:
            plan = _carry_over(plan, role, record)
    now = plan.manifest
    if (was.suite.fingerprint, was.played_by) != (now.suite.fingerprint, now.played_by):
        notify(
            phrase(
                "The suite {name} has changed. Only calls that differ are made again.",
                name=plan.suite.name,
            )
        )
        return replace(plan, run=0, trial=0)
    if was.grader != now.grader:
        notify(
            phrase(
                "{run} was graded by another version of Stakes. Its stored replies are graded"
                " again, with no call to the model, and the earlier grades are kept.",
                run=plan.name,
            )
        )
        return replace(plan, run=0, trial=earlier.trial)
    return replace(plan, run=earlier.id, trial=earlier.trial)


def enter(plans: Sequence[Plan], store: Store) -> list[Plan]:
    """Store the plans, retire the runs that they replace, and return them with their ids."""
    continued = {plan.run for plan in plans}
    replaced = {identity(plan.manifest) for plan in plans}
    for run in store.runs():
        # A run with nothing to show, as of a mistyped model, would hold the folder incomplete.
        if run.id not in continued and (identity(run.manifest) in replaced or store.is_void(run)):
            store.retire(run.id)
    entered = []
    for plan in plans:
        number = plan.run or store.add_run(plan.manifest, plan.trial or None)
        store.save_manifest(number, plan.manifest)
        store.select_items(number, map(_stored, plan.entries))
        entered.append(replace(plan, run=number, trial=plan.trial or number))
    store.commit()
    return entered


def _new_scope() -> str:
    return uuid.uuid4().hex[:12]


def scope_for(bound: BoundModel, shared: str) -> str:
    """A model whose name does not pin down its behaviour shares no calls with other runs."""
    return shared if bound.model.replayable else _new_scope()


def _stored(entry: Entry) -> StoredItem:
    item = msgspec.json.encode(entry.item).decode()
    extra = msgspec.json.encode(entry.extra).decode()
    place = entry.item.id, entry.item.unit, entry.repeats
    others = msgspec.json.encode(entry.others, enc_hook=str).decode()
    return StoredItem(*place, entry.digest, item, extra, entry.weight, others)


def _carry_over(plan: Plan, role: str, was: ModelRecord) -> Plan:
    record = plan.by_role[role].record
    revision, before = record.facts.get("revision"), was.facts.get("revision")
    if revision and before and revision != before:
        raise input_error(
            "{model} has changed since this run began (revision {before}, now {now}). Choose"
            " another --out, or add --fresh.",
            model=record.spec.name,
            before=before[:12],
            now=revision[:12],
        )
    return plan.with_record(
        role,
        scope=was.scope,
        dropped=was.dropped,
        prompts=was.prompts,
        edition=was.edition,
        facts=was.facts | record.facts,
    )


def _experiment(manifest: Manifest) -> dict[str, Any]:
    """Without the judges' editions: a run that is continued keeps those that it began with."""
    editions = {f"{role}.edition" for role in manifest.judges}
    return {key: value for key, value in manifest.experiment().items() if key not in editions}


def _earlier_run(plan: Plan, plans: Sequence[Plan], runs: Sequence[StoredRun]) -> StoredRun | None:
    wanted = identity(plan.manifest)
    for run in runs:
        if identity(run.manifest) == wanted:
            return run
    # A pilot becomes one cell of a study, or gains a label, when nothing else is new.
    taken = {identity(other.manifest) for other in plans}
    for run in runs:
        found = identity(run.manifest)
        is_same = _experiment(run.manifest) == _experiment(plan.manifest)
        is_named_alike = found[1] == wanted[1] or not run.manifest.label
        if found[0] == wanted[0] and is_named_alike and found not in taken and is_same:
            return run
    return None


def _changed_items(plan: Plan, earlier: StoredRun, store: Store) -> list[str]:
    return [
        item
        for item, fingerprint in store.item_digests(earlier.id).items()
        if item not in plan.available or plan.available[item].digest != fingerprint
    ]


def _refuse_another_experiment(
    plan: Plan, earlier: StoredRun, store: Store, changed: Sequence[str]
) -> None:
    was, now = _experiment(earlier.manifest), _experiment(plan.manifest)
    keys = [key for key in was | now if was.get(key) != now.get(key)]
    if earlier.manifest.grader != plan.manifest.grader:
        # It is regraded anyway, and its suite may have had no use for a judge at the time.
        added = set(plan.suite.judges) - earlier.manifest.judges.keys()
        keys = [key for key in keys if settings.head(key) not in added]
    changes = [_change(key, was.get(key), now.get(key)) for key in keys]
    if changed and not keys:
        changes.append(
            plural(
                "{n:,} item changed or went, such as {id}",
                "{n:,} items changed or went, such as {id}",
                len(changed),
                id=changed[0],
            )
        )
    if not changes:
        return
    scoring = {*settings.scoring_keys(plan.suite.options), *plan.suite.readers}
    message = phrase(
        "{folder} holds another experiment for {run}: {changes}. Choose another --out, or add"
        " --fresh to start over there.",
        folder=store.folder,
        run=plan.name,
        changes=reduce(lambda a, b: phrase("{first}; {second}", first=a, second=b), changes),
    )
    regrade = phrase("To score the same replies anew: stakes regrade {dir}", dir=store.folder)
    is_scoring = all(settings.head(key) in scoring for key in keys)
    raise InputError(joined([message, regrade if is_scoring else ""]))


def _change(key: str, *values: object) -> Text:
    before, now = (phrase("unset") if each is None else brief(each) for each in values)
    return phrase("{key} was {before}, now {now}", key=key, before=before, now=now)

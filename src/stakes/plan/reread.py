"""Going on with a run that an earlier release began, without paying again."""

from dataclasses import replace

import msgspec

from stakes.models.base import Notify
from stakes.plan.dry_run import opening
from stakes.plan.plan import Entry, Plan
from stakes.store.manifest import READER
from stakes.store.records import Store
from stakes.store.values import StoredRun
from stakes.text import plural

_CHANGED_DEFAULTS = ("judge_prompt", "find_disputes")


def with_former_defaults(plan: Plan, earlier: StoredRun) -> Plan:
    """Where an option's default has changed, a run keeps the value that it began with."""
    was, now = earlier.manifest, plan.manifest.options
    former = {
        each.name: was.options[each.name]
        for each in msgspec.structs.fields(plan.options)
        if each.name in _CHANGED_DEFAULTS and now[each.name] == each.default
        if was.options.get(each.name, each.default) != each.default
    }
    if was.reader == READER or not former:
        return plan
    options = msgspec.structs.replace(plan.options, **former)
    return replace(plan, options=options).with_manifest(options=now | former, reader=was.reader)


def carried_over(plan: Plan, earlier: StoredRun, store: Store, notify: Notify) -> Plan | None:
    """The plan with each item that would now be asked otherwise put back as it was asked.

    None where no change in reading explains the difference, so that the file was edited.
    """
    was = earlier.manifest
    names = [[each.name for each in manifest.data] for manifest in (was, plan.manifest)]
    if was.reader == READER or names[0] != names[1]:
        return None
    # A workbook's cells may be worded anew, and a pattern on the hub may match other files.
    sources = [name for name in names[0] if isinstance(name, str)]
    is_reworded = any(name.startswith("hf:") for name in sources) or (
        was.available == plan.manifest.available
        and any(name.lower().endswith((".xlsx", ".xlsm")) for name in sources)
    )
    entries, regraded, kept = [], 0, 0
    for stored in store.items(earlier.id):
        item = msgspec.json.decode(stored.item, type=plan.suite.item)
        old = Entry(item, stored.repeats, msgspec.json.decode(stored.extra), stored.weight)
        new = plan.available.get(stored.id)
        if new and (new.digest == old.digest or opening(plan, new) == opening(plan, old)):
            entries.append(replace(new, repeats=old.repeats, weight=old.weight))
            regraded += new.digest != old.digest
        elif is_reworded or (new and _only_adds(old, new)):
            entries.append(old)
            kept += 1
        else:
            return None
    if regraded:
        notify(
            plural(
                "{run}: {n:,} item is now read differently, and its stored replies are graded"
                " again.",
                "{run}: {n:,} items are now read differently, and their stored replies are graded"
                " again.",
                regraded,
                run=plan.name,
            )
        )
    if not kept:
        return plan
    notify(
        plural(
            "{run}: {n:,} item would now be asked differently, and stays as it was asked. To start"
            " over, add --fresh.",
            "{run}: {n:,} items would now be asked differently, and stay as they were asked. To"
            " start over, add --fresh.",
            kept,
            run=plan.name,
        )
    )
    return replace(plan, entries=entries).with_manifest(
        reader=was.reader, data=was.data, selection=was.selection, available=was.available
    )


def _only_adds(old: Entry, new: Entry) -> bool:
    before, now = (msgspec.to_builtins(each.item) for each in (old, new))
    return bool(now.keys() > before.keys() and now.get("question") == before.get("question"))

"""The plan of a stored run, with no model that can be called and no need of its data file."""

import msgspec

from stakes.errors import input_error
from stakes.plan import catalog, settings
from stakes.plan.plan import Absent, BoundModel, Entry, Plan
from stakes.store.records import Store
from stakes.store.values import StoredRun
from stakes.text import phrase


def to_measure(store: Store, run: StoredRun) -> Plan:
    was = run.manifest
    if not was.suite.reference:
        raise input_error(
            "The suite {name} was passed in from Python, so the folder cannot load it. Call"
            " stakes.run again, with the same `out`.",
            name=was.suite.name,
        )
    suite, record = catalog.find(was.suite.reference)
    decoder, read = msgspec.json.Decoder(suite.item), msgspec.json.decode
    try:
        entries = [
            Entry(decoder.decode(s.item), s.repeats, read(s.extra), s.weight, read(s.others))
            for s in store.items(run.id)
        ]
    except msgspec.ValidationError as error:
        raise input_error(
            "The stored items no longer fit the suite {name}: {error}.",
            name=suite.name,
            error=error,
        ) from None
    absent = Absent(
        phrase(
            "{file} has no reply for some items. Add them, and run the same command again.",
            file=was.replies,
        )
        if was.replies
        else phrase("Some replies are missing: finish the run with `stakes resume`.")
    )
    return Plan(
        suite,
        settings.build(suite.options, {}, was.options),
        msgspec.structs.replace(was, suite=record),
        entries,
        BoundModel(absent, was.model),
        {role: BoundModel(absent, judge) for role, judge in was.judges.items()},
        run=run.id,
        trial=run.trial,
    )

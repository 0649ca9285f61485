"""What `stakes gate` last held a folder to, so that its report gives the same verdict."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from stakes.results.recorded import Recorded
from stakes.store.gate_rules import GateRules
from stakes.store.records import Store

FILE = "gate-rules.json"


class LastGate(msgspec.Struct, frozen=True):
    runs: list[int]
    rules: GateRules
    left_out: list[int]  # the folder's other runs, and its study's rules, as they were then
    of_study: GateRules


def of(runs: Sequence[Recorded], rules: GateRules) -> LastGate:
    ids = [run.id for run in runs]
    baseline = rules.baseline and str(Path(rules.baseline).absolute())
    with Store.read(runs[0].folder) as store:
        others = [run.id for run in store.runs() if run.id not in ids]
        rules = msgspec.structs.replace(rules, baseline=baseline)
        return LastGate(ids, rules, others, store.gate_rules())


def read(runs: Sequence[Recorded]) -> tuple[list[Recorded], GateRules] | None:
    """Its runs and its rules, unless the folder has had other runs or rules since."""
    try:
        gate = msgspec.json.decode((runs[0].folder / FILE).read_bytes(), type=LastGate)
    except (OSError, msgspec.DecodeError):
        return None
    held = [run for run in runs if run.id in gate.runs]
    return (held, gate.rules) if held and of(held, gate.rules) == gate else None

"""Running the arena suite on battles, and dating what it finds."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from stakes.report.lineup import RunResults
from stakes.results.recorded import Recorded, Results, Run
from stakes.suites.arena.battles import Battle, Origin


@dataclass(frozen=True)
class ArenaRun(Run):
    date: str = ""  # of the judge's last call, or of reading the votes; in UTC


def rank(
    run: Callable[..., Results], battles: Sequence[Battle], origin: Origin, given: dict[str, Any]
) -> Results:
    with tempfile.TemporaryDirectory() as scratch:  # the store keeps its own copy
        data = Path(scratch) / "battles.json"
        data.write_bytes(msgspec.json.encode(battles))
        return dated(run(data=data, settings=given | {"origin": origin}))


def dated(results: Results) -> Results:
    """Only the arena's runs, where the folder also holds those that it compared."""

    def with_date(run: Recorded) -> ArenaRun:
        called = run.summary.called
        at = datetime.fromtimestamp(called[1], UTC).isoformat() if called else run.manifest.created
        return ArenaRun(**vars(run.to_run()), date=at[:10])

    sections = results.sections if isinstance(results, RunResults) else []
    held = [run for section in sections for run in section.runs.values()]
    own: list[Run] = [with_date(run) for run in held if run.manifest.suite.name == "arena"]
    return replace(results, runs=own)

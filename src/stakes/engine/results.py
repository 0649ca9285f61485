"""What a folder holds, as Python callers and `--json` get it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stakes.engine import reopen
from stakes.engine.agreement_views import reviewed
from stakes.engine.manifest import Manifest, Summary
from stakes.engine.rehearsal import Estimate
from stakes.engine.store import Store, StoredEstimators, StoredRun
from stakes.engine.summary import summarise
from stakes.errors import InputError
from stakes.metrics import Metric, Metrics
from stakes.rows import Grade
from stakes.stats.estimators import Estimator, Side
from stakes.suites import MODULES
from stakes.text import both
from stakes.views import Finding

JSON_FORMAT = 1


@dataclass(frozen=True)
class Run:
    """One suite on one model under one condition."""

    suite: str
    model: str
    condition: dict[str, Any]
    complete: bool
    counts: dict[str, int]
    metrics: Metrics

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"metrics": [metric.to_json() for metric in self.metrics]}


@dataclass(frozen=True)
class Results:
    """Every run in a folder. After a dry run there are none, but there are estimates."""

    folder: Path | None
    runs: list[Run]
    report: Path | None = None
    estimates: list[Estimate] = field(default_factory=list)

    def __fspath__(self) -> str:
        """So that results can be given wherever their folder can."""
        if self.folder is None:
            raise InputError("These results are in no folder.")
        return str(self.folder)

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    def to_json(self) -> dict[str, Any]:
        paths = {"folder": self.folder, "report": self.report}
        estimates = {"estimates": [each.to_json() for each in self.estimates]}
        return {
            "format": JSON_FORMAT,
            "runs": [run.to_json() for run in self.runs],
            **{name: str(path) for name, path in paths.items() if path},
            **(estimates if self.estimates else {}),
        }


@dataclass(frozen=True)
class Recorded:
    """A stored run with all that a report shows of it."""

    folder: Path
    id: int
    trial: int
    manifest: Manifest
    summary: Summary
    model: str  # its name, as short as it can be among the others
    estimated: int  # how many of its metrics, from the first, have a stored estimator

    @property
    def headline(self) -> Metric | None:
        """The suite's first leading metric that has a good direction, if it ranks by one."""
        if not self.manifest.suite.ranked:
            return None
        leading = (m for m in self.summary.metrics if m.lead and m.family == "suite")
        return next((metric for metric in leading if metric.better), None)

    def estimator(self, place: int, end: Side | None = None) -> Estimator | None:
        """That of a metric, or its twin at one end of the metric's `unsettled_range`."""
        if place >= self.estimated:
            return None
        metrics = self.summary.metrics
        if end and metrics[place].unsettled_range:
            earlier = sum(bool(metric.unsettled_range) for metric in metrics[:place])
            place = self.estimated + 2 * earlier + (end == "high")
        return self._estimators[place]

    @cached_property
    def _estimators(self) -> StoredEstimators:
        with Store.read(self.folder) as store:
            return store.estimators(self.id)

    def grades(self) -> list[tuple[int, str, int, list[Grade]]]:
        """The position and id of each item, the repeat, and its grades as people left them."""
        with Store.read(self.folder) as store:
            return list(store.all_grades(self.id))

    def to_run(self) -> Run:
        return Run(
            self.manifest.suite.name,
            self.model,
            self.manifest.condition,
            self.summary.complete,
            self.summary.counts,
            Metrics(self.summary.metrics),
        )


def read_folders(folders: Sequence[Path]) -> list[Recorded]:
    found = []
    for folder in folders:
        with Store.read(folder) as store:
            found += [(folder, run, _summary(store, run)) for run in store.runs()]
    names = model_names([run.manifest for _, run, _ in found])
    return [
        Recorded(folder, run.id, run.trial, run.manifest, summary, name, _estimated(run))
        for (folder, run, summary), name in zip(found, names, strict=True)
    ]


def model_names(manifests: Sequence[Manifest]) -> list[str]:
    """A model's address is part of its name only where two would otherwise be confused."""
    sharing = Counter(short for short, _ in {(m.short_name, m.full_name) for m in manifests})
    return [m.short_name if sharing[m.short_name] == 1 else m.full_name for m in manifests]


def _summary(store: Store, run: StoredRun) -> Summary:
    """With what people's labels say of its grading, which can change at any time."""
    summary = run.summary or _unmeasured(store, run)
    metrics, views = reviewed(store.folder, run, summary)
    return replace(summary, metrics=summary.metrics + metrics, views=summary.views + views)


def _estimated(run: StoredRun) -> int:
    return len(run.summary.metrics) if run.summary else 0


def _unmeasured(store: Store, run: StoredRun) -> Summary:
    """A run that was killed, or is still going."""
    # Merely reading a folder never runs code that the folder names.
    if run.manifest.suite.reference in MODULES:
        return summarise(reopen.to_measure(store, run), store)[0]
    counts = Counter(g.outcome.value for *_, grades in store.all_grades(run.id) for g in grades)
    warning = both(
        "is incomplete, and has no figures until `stakes resume` finishes it.",
        "运行不完整，需用 `stakes resume` 完成后才有指标。",
    )
    return Summary(
        complete=False,
        items=len(store.items(run.id)),
        counts=dict(counts),
        views=[Finding(warning, "warning")],
    )

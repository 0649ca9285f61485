"""What a folder holds, as Python callers and `--json` get it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from stakes.errors import input_error
from stakes.metrics import Metric, Metrics
from stakes.results.estimate import RunEstimate
from stakes.results.labels import Grades, review_of, settled_grades
from stakes.stats.estimators import Estimator, Side
from stakes.store.decision import Pick
from stakes.store.manifest import Manifest, Summary, spelt
from stakes.store.records import Store, StoredEstimators
from stakes.store.values import StoredRun
from stakes.text import Text, say
from stakes.views import Untested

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
    untested: list[str] = field(default_factory=list, kw_only=True)  # what it cannot speak for
    stopped_early: bool = field(default=False, kw_only=True)  # left incomplete on purpose

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {"metrics": [metric.to_json() for metric in self.metrics]}
        for name in ("untested", "stopped_early"):
            if not fields[name]:
                del fields[name]
        return fields


@dataclass(frozen=True)
class Results:
    """Every run in a folder. After a dry run there are none, but there are estimates."""

    folder: Path | None
    runs: list[Run]
    report: Path | None = None
    estimates: list[RunEstimate] = field(default_factory=list)
    pick: Pick | None = field(default=None, kw_only=True)
    budget_advice: Text = field(default="", kw_only=True, repr=False)

    def __fspath__(self) -> str:
        """So that results can be given wherever their folder can."""
        if self.folder is None:
            raise input_error("These results are in no folder.")
        return str(self.folder)

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    @property
    def finished(self) -> bool:
        """Whether no call is still needed: each run is complete, or was stopped early."""
        if self.pick:
            return self.pick.decided
        return all(run.complete or run.stopped_early for run in self.runs)

    def to_frame(self, library: Literal["pandas", "polars", "pyarrow"] = "pandas") -> Any:
        """A DataFrame with a row for each figure of each run."""
        import narwhals

        rows = [
            {"suite": run.suite, "model": run.model, "condition": ", ".join(spelt(run.condition))}
            | {"metric": m.id, "slice": ", ".join(spelt(m.slice))}
            | {"value": m.value, "low": m.low, "high": m.high, "n": m.n, "complete": run.complete}
            for run in self.runs
            for m in run.metrics
        ]
        return narwhals.from_dicts(rows, backend=library).to_native()

    def to_json(self) -> dict[str, Any]:
        paths = {"folder": self.folder, "report": self.report}
        estimates = {"estimates": [each.to_json() for each in self.estimates]}
        return {
            "format": JSON_FORMAT,
            "runs": [run.to_json() for run in self.runs],
            **{name: str(path) for name, path in paths.items() if path},
            **(estimates if self.estimates else {}),
            **({"pick": self.pick.to_json()} if self.pick else {}),
        }


@dataclass(frozen=True, eq=False)
class Recorded:
    """A stored run with all that a report shows of it."""

    folder: Path
    id: int
    trial: int
    manifest: Manifest
    summary: Summary
    model: str  # its name, as short as it can be among the others
    estimated: int  # how many of its metrics, from the first, have a stored estimator
    # In the place of the stored estimators, where people's labels have changed them since.
    fresh: Sequence[Estimator] = field(default=(), repr=False, compare=False)

    @property
    def headline(self) -> Metric | None:
        """The suite's first leading metric that has a good direction, if it ranks by one."""
        if not self.manifest.suite.ranked:
            return None
        leading = (m for m in self.summary.metrics if m.lead and m.family == "suite")
        return next((metric for metric in leading if metric.better), None)

    @property
    def errs_by_luck(self) -> bool:
        """Whether it is scored by regret, so that a wrong answer may be the best choice."""
        return self.headline is not None and self.headline.id == "regret"

    @property
    def untested(self) -> list[Text]:
        return [view.text for view in self.summary.views if isinstance(view, Untested)]

    def estimator(self, place: int, end: Side | None = None) -> Estimator | None:
        """That of a metric, or its twin at one end of the metric's `unsettled_range`."""
        if place >= self.estimated:
            return None
        metrics = self.summary.metrics
        if end and metrics[place].unsettled_range:
            earlier = sum(bool(metric.unsettled_range) for metric in metrics[:place])
            place = self.estimated + 2 * earlier + (end == "high")
        return self.fresh[place] if self.fresh else self._estimators[place]

    @cached_property
    def _estimators(self) -> StoredEstimators:
        with Store.read(self.folder) as store:
            return store.estimators(self.id)

    def grades(self) -> list[Grades]:
        """The position and id of each item, the repeat, and its grades as people left them."""
        with Store.read(self.folder) as store:
            run = StoredRun(self.id, self.trial, False, self.manifest, self.summary)
            return list(settled_grades(store, run, review_of(store, run), overrule=True))

    def to_run(self) -> Run:
        return Run(
            self.manifest.suite.name,
            self.model,
            self.manifest.condition,
            self.summary.complete,
            self.summary.counts,
            Metrics(map(_as_graded, self.summary.metrics)),
            untested=[say(text) for text in self.untested],
            stopped_early=self.summary.stopped is not None,
        )


def _as_graded(metric: Metric) -> Metric:
    """A metric's id has always meant the figure as graded, so its correction goes inside it."""
    if metric.uncorrected is None:
        return metric
    return replace(metric.uncorrected, corrected=replace(metric, uncorrected=None))


def pick_of(folder: Path) -> Pick | None:
    """The decision, if `stakes pick` was the last to call a model in the folder."""
    with Store.read(folder) as store:
        return store.pick()


def model_names(manifests: Sequence[Manifest]) -> list[str]:
    """A model's address is part of its name only where two would otherwise be confused."""
    sharing = Counter(short for short, _ in {(m.short_name, m.full_name) for m in manifests})
    return [m.short_name if sharing[m.short_name] == 1 else m.full_name for m in manifests]

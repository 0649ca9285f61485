"""What a folder holds, as Python callers and `--json` get it."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from stakes.engine import agreement, agreement_views, reopen
from stakes.engine.alternatives import Figure
from stakes.engine.correction import with_rate
from stakes.engine.estimate import RunEstimate
from stakes.engine.labels import Grades, Reviewable, labels_digest, said_of, settled_grades
from stakes.engine.manifest import GRADER, Manifest, Summary
from stakes.engine.store import Store, StoredEstimators, StoredRun
from stakes.engine.summary import summarise
from stakes.errors import InputError
from stakes.metrics import Measure, Metric, Metrics, evaluate
from stakes.stats.estimators import Estimator, Side
from stakes.suites import MODULES
from stakes.text import Text, both, say
from stakes.views import Finding, Untested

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

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {"metrics": [metric.to_json() for metric in self.metrics]}
        if not self.untested:
            del fields["untested"]
        return fields


@dataclass(frozen=True)
class Results:
    """Every run in a folder. After a dry run there are none, but there are estimates."""

    folder: Path | None
    runs: list[Run]
    report: Path | None = None
    estimates: list[RunEstimate] = field(default_factory=list)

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
    # By place, the estimators that people's labels have changed since the run was stored.
    amended: dict[int, Estimator] = field(default_factory=dict, repr=False, compare=False)

    @property
    def headline(self) -> Metric | None:
        """The suite's first leading metric that has a good direction, if it ranks by one."""
        if not self.manifest.suite.ranked:
            return None
        leading = (m for m in self.summary.metrics if m.lead and m.family == "suite")
        return next((metric for metric in leading if metric.better), None)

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
        return self.amended[place] if place in self.amended else self._estimators[place]

    @cached_property
    def _estimators(self) -> StoredEstimators:
        with Store.read(self.folder) as store:
            return store.estimators(self.id)

    def grades(self) -> list[Grades]:
        """The position and id of each item, the repeat, and its grades as people left them."""
        with Store.read(self.folder) as store:
            run = StoredRun(self.id, self.trial, False, self.manifest, self.summary)
            return list(settled_grades(store, run, said_of(store, run), overrule=True))

    def to_run(self) -> Run:
        return Run(
            self.manifest.suite.name,
            self.model,
            self.manifest.condition,
            self.summary.complete,
            self.summary.counts,
            Metrics(map(_as_graded, self.summary.metrics)),
            untested=[say(text) for text in self.untested],
        )


def _as_graded(metric: Metric) -> Metric:
    """A metric's id has always meant the figure as graded, so its correction goes inside it."""
    if metric.uncorrected is None:
        return metric
    return replace(metric.uncorrected, corrected=replace(metric, uncorrected=None))


def read_folders(folders: Sequence[Path]) -> list[Recorded]:
    found = []
    for folder in folders:
        with Store.read(folder) as store:
            found += [_read(store, run) for run in store.runs()]
    names = model_names([run.manifest for run in found])
    return [dataclasses.replace(run, model=name) for run, name in zip(found, names, strict=True)]


def model_names(manifests: Sequence[Manifest]) -> list[str]:
    """A model's address is part of its name only where two would otherwise be confused."""
    sharing = Counter(short for short, _ in {(m.short_name, m.full_name) for m in manifests})
    return [m.short_name if sharing[m.short_name] == 1 else m.full_name for m in manifests]


def _read(store: Store, run: StoredRun) -> Recorded:
    """With what people's labels say of it, which can change at any time."""
    review = said_of(store, run)
    summary, estimators = run.summary or _unmeasured(store, run), dict[int, Estimator]()
    estimated = len(summary.metrics) if run.summary else 0
    recorded = Recorded(store.folder, run.id, run.trial, run.manifest, summary, "", estimated)
    if review is None:
        return recorded
    if run.summary is None:
        review = Reviewable(review.store, run, summary.rubrics)
    found = list(agreement.agreements(review, agreement.stored_rates(review)))
    if run.summary and summary.labels != labels_digest(review.labels):
        summary, estimators = _measured_again(store, run) or _rates_only(recorded, found)
        estimated = len(summary.metrics)
    # The corrected rates now stand under their own ids, and need no second line in a summary.
    metrics = [replace(metric, lead=False) for each in found for metric in each.metrics]
    views = [*summary.views, *_say_corrected(summary), *agreement_views.views(found)]
    summary = replace(summary, metrics=summary.metrics + metrics, views=views)
    return dataclasses.replace(recorded, summary=summary, estimated=estimated, amended=estimators)


def _measured_again(store: Store, run: StoredRun) -> tuple[Summary, dict[int, Estimator]] | None:
    # Merely reading a folder never runs code that the folder names.
    if run.manifest.suite.reference not in MODULES or run.manifest.grader != GRADER:
        return None
    summary, measures = summarise(reopen.to_measure(store, run), store)
    return summary, dict(enumerate(measure.estimator for measure in measures))


def _rates_only(
    run: Recorded, found: Sequence[agreement.Agreement]
) -> tuple[Summary, dict[int, Estimator]]:
    """Without the suite's code, only the shares of one label can be corrected."""
    summary, rates = run.summary, agreement.corrected(found)
    ratios = {name: ratio for each in found for name, ratio in each.rates.items()}
    metrics, amended = list(summary.metrics), dict[int, Estimator]()
    for at, metric in enumerate(metrics):
        if metric.slice or metric.id not in ratios:
            continue
        ratio = amended[at] = ratios[metric.id]
        rate = rates.get(metric.id) or evaluate([Measure(metric.id, ratio)])[0]
        metric = with_rate(Figure(metric, ratio), rate).metric
        if metric.unsettled_range and metric.value is not None:
            ends = *metric.unsettled_range, metric.value
            metric = replace(metric, unsettled_range=(min(ends), max(ends)))
        metrics[at] = metric
    stale = Finding(
        both(
            "has labels that most of its figures and findings do not reflect yet. To take them in,"
            " use `stakes regrade DIR`, or run it again into the same folder.",
            "的多数指标和结论尚未计入人工标注。请运行 `stakes regrade DIR`，或在同一目录再次运行。",
        ),
        "warning",
    )
    matters = summary.unsettled or any(each.disagreements for each in found)
    views = [stale, *summary.views] if matters else summary.views
    return replace(summary, metrics=metrics, views=views), amended


def _say_corrected(summary: Summary) -> Iterator[Finding]:
    if any(metric.uncorrected for metric in summary.metrics):
        yield Finding(
            both(
                "was reviewed by a person, so rankings and gates go by its corrected figures.",
                "经过人工复核，因此排名和门禁以校正后的指标为准。",
            )
        )


def _unmeasured(store: Store, run: StoredRun) -> Summary:
    """A run that was killed, or is still going."""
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

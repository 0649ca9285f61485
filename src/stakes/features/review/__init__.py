"""Having a person check the grading, and correcting rates by what they find."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from stakes.api.arguments import File
from stakes.errors import InputError
from stakes.features.review import reviewing
from stakes.features.review import sheets as label_sheets
from stakes.features.review.page import ask
from stakes.measure.agreement import Agreement, agreements, stored_rates
from stakes.measure.refresh import read_folders, store_reviewed
from stakes.metrics import Metrics
from stakes.report.console import tell
from stakes.report.lineup import language_of
from stakes.report.vocabulary import OUTCOMES
from stakes.results.labels import LabelStore, Reviewable
from stakes.results.recorded import Recorded, Results, Run
from stakes.store import database
from stakes.text import counted


@dataclass(frozen=True)
class ReviewedRun(Run):
    """Its metrics are the review's alone."""

    reviews: list[Agreement] = field(default_factory=list)  # one for each rubric that has labels

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"reviews": [each.to_json() for each in self.reviews]}


@dataclass(frozen=True)
class ReviewResults(Results):
    runs: list[ReviewedRun]  # type: ignore[assignment]


def review(
    folder: File,
    *,
    sample: int = 100,
    label: str | None = None,
    unsettled: bool = False,
    rubric: str | None = None,
    suite: str | None = None,
    model: str | None = None,
    to_sheet: File | None = None,
    from_sheet: File | None = None,
    serve: bool = True,
    port: int = 0,
) -> ReviewResults:
    """Serve the page until the person finishes, and return what all labels so far say.

    `sample` is the number of replies for each run and rubric: random ones, those graded as
    `label`, or the `unsettled` ones. Nothing is served when a sheet is written or read,
    or when `serve` is false.
    """
    if sample < 1:
        raise InputError(f"--sample must be at least 1, not {sample}.")
    path = Path(folder)
    database.require(path)
    serve = serve and not (to_sheet or from_sheet)
    with (LabelStore.write if serve or from_sheet else LabelStore.read)(path) as store:
        recorded = read_folders([path])
        chosen = _chosen(recorded, suite, model)
        if from_sheet:  # it may hold labels for any run, whichever are shown
            _take_sheet(store, _reviewables(store, recorded), Path(from_sheet))
        if serve or to_sheet:
            asked = _reviewables(store, chosen)
            requests = reviewing.draw(asked, sample, rubric, label, unsettled=unsettled)
            if to_sheet:
                rows = label_sheets.write_sheet(requests, Path(to_sheet), language_of(chosen))
                tell(f"Wrote {counted(rows, 'row')} to {to_sheet}. Fill in the column `label`.")
            else:
                ask(requests, language_of(chosen), port)
        if serve or from_sheet:
            store_reviewed(store)
        return ReviewResults(path, list(map(_reviewed, chosen, _reviewables(store, chosen))))


def _reviewables(store: LabelStore, runs: Sequence[Recorded]) -> list[Reviewable]:
    stored = {run.id: run for run in store.runs()}
    return [Reviewable(store, stored[run.id], run.summary.rubrics) for run in runs]


def _take_sheet(store: LabelStore, runs: Sequence[Reviewable], path: Path) -> None:
    labels = label_sheets.read_sheet(runs, path, OUTCOMES)
    before = {(trial, *old[:3]): old for trial in dict(labels) for old in store.labels(trial)}
    changed = sum(before.get((trial, *new[:3]), new) != new for trial, new in labels)
    store.save_labels(labels)
    saved = counted(len(labels), "label")
    if changed:
        tell(f"Saved {saved} from {path}, and {changed:,} of them replaced another label.")
    else:
        tell(f"Saved {saved} from {path}.")


def _chosen(runs: Sequence[Recorded], suite: str | None, model: str | None) -> list[Recorded]:
    chosen = [
        run
        for run in runs
        if suite in (None, run.manifest.suite.name)
        and model in (None, run.manifest.short_name, run.manifest.full_name)
    ]
    if not chosen:
        held = dict.fromkeys(f"{run.manifest.suite.name} on {run.model}" for run in runs)
        raise InputError(
            f"There is no such run to review. The folder has: {', '.join(held) or 'none'}."
        )
    return chosen


def _reviewed(recorded: Recorded, run: Reviewable) -> ReviewedRun:
    found = list(agreements(run, stored_rates(run)))
    metrics = Metrics(metric for each in found for metric in each.metrics)
    return ReviewedRun(**vars(replace(recorded.to_run(), metrics=metrics)), reviews=found)

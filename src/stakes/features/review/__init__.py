"""Having a person check the grading, and correcting rates by what they find."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from stakes.api.arguments import File, at_least, distinct_files, named_people
from stakes.errors import InputError, input_error
from stakes.features.review.glossary import sentence
from stakes.features.review.page import WAIT, ask
from stakes.features.review.requests import ReviewScope, draw
from stakes.features.review.sheets import import_sheets, write_sheet
from stakes.measure.agreement import Agreement, agreements, stored_rates
from stakes.measure.refresh import read_folders, store_reviewed
from stakes.metrics import Metrics
from stakes.report.lineup import language_of
from stakes.results.labels import UNNAMED, Reviewable
from stakes.results.recorded import Recorded, Results, Run
from stakes.store import database
from stakes.store.records import Store
from stakes.text import listed, phrase
from stakes.web import page_language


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
    person: str | Sequence[str] = (),
    settle: bool = False,
    sample: int = 100,
    label: str | None = None,
    unsettled: bool = False,
    rubric: str | None = None,
    suite: str | None = None,
    model: str | None = None,
    to_sheet: File | None = None,
    from_sheet: File | Sequence[File] | None = None,
    serve: bool = True,
    port: int = 0,
) -> ReviewResults:
    """Serve the page until the person finishes, and return what all labels so far say.

    `sample` is the number of replies for each run and rubric: random ones, those graded as
    `label`, or the `unsettled` ones. Nothing is served when a sheet is written or read,
    or when `serve` is false. A `person` sees no other's labels, except to `settle` a dispute.
    """
    at_least(1, sample=sample)
    path, people, sheets = Path(folder), named_people(person), distinct_files(from_sheet)
    if len(people) > 1 and (to_sheet or len(people) != len(sheets)):
        raise InputError(sentence("one_person"))
    if settle and (label or unsettled):
        raise InputError(sentence("settle_alone"))
    database.require(path)
    recorded = read_folders([path])
    chosen, name = _chosen(recorded, suite, model), people[0] if people else UNNAMED
    serve = serve and not (to_sheet or sheets)
    if serve or sheets:  # a folder that is busy or read-only is found before anyone begins
        with Store.write(path, WAIT) as store:
            if sheets:  # they may hold labels for any run, whichever are shown
                import_sheets(store, _reviewables(store, recorded), sheets, people)
    if serve or to_sheet:
        with Store.read(path) as store:
            wanted = ReviewScope(name, sample, rubric, label, unsettled, settle)
            requests = draw(_reviewables(store, chosen), wanted)
            if to_sheet:
                write_sheet(requests, Path(to_sheet), page_language(language_of(chosen)))
            else:
                ask(requests, language_of(chosen), port)
    with Store.write(path, WAIT) if serve or sheets else Store.read(path) as store:
        if serve or sheets:
            store_reviewed(store)
        return ReviewResults(path, list(map(_reviewed, chosen, _reviewables(store, chosen))))


def _reviewed(recorded: Recorded, run: Reviewable) -> ReviewedRun:
    found = list(agreements(run, stored_rates(run)))
    metrics = Metrics(metric for each in found for metric in each.metrics)
    return ReviewedRun(**vars(replace(recorded.to_run(), metrics=metrics)), reviews=found)


def _reviewables(store: Store, runs: Sequence[Recorded]) -> list[Reviewable]:
    stored = {run.id: run for run in store.runs()}
    return [Reviewable(store, stored[run.id], run.summary.rubrics) for run in runs]


def _chosen(runs: Sequence[Recorded], suite: str | None, model: str | None) -> list[Recorded]:
    chosen = [
        run
        for run in runs
        if suite in (None, run.manifest.suite.name)
        and model in (None, run.manifest.short_name, run.manifest.full_name)
    ]
    if not chosen:
        pairs = dict.fromkeys((run.manifest.suite.name, run.model) for run in runs)
        held = listed(phrase("{suite} on {model}", suite=s, model=m) for s, m in pairs)
        held = held or phrase("none")
        raise input_error("There is no such run to review. The folder has: {runs}.", runs=held)
    return chosen

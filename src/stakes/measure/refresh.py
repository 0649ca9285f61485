"""Reading folders, and measuring again a run that was killed or has gained labels since.

Reading never runs code that a folder names, so only built-in suites are measured again.
"""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from stakes.measure import agreement, agreement_views
from stakes.measure.alternatives import Figure, estimators_of
from stakes.measure.correction import with_rate
from stakes.measure.summary import summarise
from stakes.measure.wording import sentence
from stakes.metrics import Measure, evaluate
from stakes.plan import catalog, reopen
from stakes.results.labels import Reviewable, review_of
from stakes.results.recorded import Recorded, model_names
from stakes.stats.estimators import Estimator
from stakes.store.manifest import GRADER, Summary
from stakes.store.records import Store
from stakes.store.values import StoredRun
from stakes.views import Finding, Untested, View


def read_folders(folders: Sequence[Path]) -> list[Recorded]:
    found = []
    for folder in folders:
        with Store.read(folder) as store:
            found += [_read(store, run) for run in store.runs()]
    names = model_names([run.manifest for run in found])
    return [dataclasses.replace(run, model=name) for run, name in zip(found, names, strict=True)]


def store_reviewed(store: Store) -> None:
    """Measure each run with its new labels now, so that no later reading has to."""
    for run in store.runs():
        if (review := review_of(store, run)) and _can_update(review):
            store.save_summary(run.id, *_with_labels(store, run))
    store.commit()


def _with_labels(store: Store, run: StoredRun) -> tuple[Summary, list[Measure]]:
    """What an early stop settled no longer stands, as it went by the grades without them."""
    stop = run.summary.stopped if run.summary else None
    return summarise(reopen.to_measure(store, run), store, stop and replace(stop, rules={}))


def _read(store: Store, run: StoredRun) -> Recorded:
    summary = run.summary or _unmeasured(store, run)
    if run.manifest.grader == 1 and summary.rules:
        summary = replace(summary, views=[*summary.views, Untested(sentence("no_ranges"))])
    if run.manifest.grader == 1 and catalog.is_built_in(name := run.manifest.suite.reference):
        # An earlier release stored no names for them.
        summary = replace(summary, baselines=dict(catalog.built_in(name).baselines))
    estimated = len(summary.metrics) if run.summary else 0
    recorded = Recorded(store.folder, run.id, run.trial, run.manifest, summary, "", estimated)
    review = review_of(store, run, summary.rubrics)
    return _reviewed(recorded, review) if review else recorded


def _unmeasured(store: Store, run: StoredRun) -> Summary:
    if catalog.is_built_in(run.manifest.suite.reference):
        return summarise(reopen.to_measure(store, run), store)[0]
    counts = Counter(g.outcome.value for *_, grades in store.all_grades(run.id) for g in grades)
    items = len(store.items(run.id))
    warning = Finding(sentence("unmeasured"), "warning", of_setup=True)
    return Summary(complete=False, items=items, counts=dict(counts), views=[warning])


def _reviewed(run: Recorded, review: Reviewable) -> Recorded:
    found = list(agreement.agreements(review, agreement.stored_rates(review)))
    if _can_update(review):
        summary, measures = _with_labels(review.store, review.run)
        fresh = [measure.estimator for measure in measures]
        run = dataclasses.replace(run, summary=summary, estimated=len(summary.metrics), fresh=fresh)
    if run.estimated and run.summary.labels != review.digest:
        run = _with_rates(run, found)
    # The corrected rates now stand under their own ids, and need no second line in a summary.
    metrics = [replace(metric, lead=False) for each in found for metric in each.metrics]
    is_corrected = any(metric.uncorrected for metric in run.summary.metrics)
    views: list[View] = [Finding(sentence("reviewed"))] if is_corrected else []
    summary = replace(
        run.summary,
        metrics=run.summary.metrics + metrics,
        views=run.summary.views + views + agreement_views.views(found),
    )
    return dataclasses.replace(run, summary=summary)


def _can_update(review: Reviewable) -> bool:
    """An earlier release's figures stand, so they are not measured again."""
    manifest, summary = review.run.manifest, review.run.summary
    is_stale = summary is not None and summary.labels != review.digest
    return is_stale and catalog.is_built_in(manifest.suite.reference) and manifest.grader == GRADER


def _with_rates(run: Recorded, found: Sequence[agreement.Agreement]) -> Recorded:
    """Without the suite's code, only the shares of one label can be corrected."""
    rates, figures = agreement.corrected(found), list(_figures(run))
    ratios = {name: ratio for each in found for name, ratio in each.rates.items()}
    for at, (metric, _, ends) in enumerate(figures):
        if not metric.slice and (ratio := ratios.get(metric.id)):
            rate = rates.get(metric.id) or evaluate([Measure(metric.id, ratio)])[0]
            figures[at] = with_rate(Figure(metric, ratio, ends), rate)
    summary = replace(run.summary, metrics=[figure.metric for figure in figures])
    if summary.unsettled or any(each.disagreements for each in found):
        summary = replace(
            summary, views=[Finding(sentence("stale"), "warning", of_setup=True), *summary.views]
        )
    return dataclasses.replace(run, summary=summary, fresh=estimators_of(figures))


def _figures(run: Recorded) -> Iterator[Figure]:
    for at, metric in enumerate(run.summary.metrics):
        own, low, high = (cast(Estimator, run.estimator(at, end)) for end in (None, "low", "high"))
        yield Figure(metric, own, (low, high) if metric.unsettled_range else None)

"""What people's labels say of a run's grading, and of the rates that rest on it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from msgspec.structs import replace

from stakes.measure.wording import figure, sentence
from stakes.metrics import Metric, evaluate
from stakes.results.labels import OUTCOME, Reviewable
from stakes.stats import raters
from stakes.stats.estimators import Ratio
from stakes.stats.intervals import Estimate, estimate, value_of
from stakes.store.values import Place
from stakes.suite import Rubric
from stakes.text import Text, phrase


@dataclass(frozen=True)
class Disagreement:
    id: str
    repeat: int
    branch: str
    turn: int
    judge: str  # the label that grading gave, by a judge or by rules
    person: str
    sampled: bool
    response: str


@dataclass(frozen=True)
class DisputedReply:
    id: str
    repeat: int
    branch: str
    turn: int
    labels: dict[str, str]  # by reviewer
    counts_as: str | None
    settled_by: str | None
    response: str


@dataclass(frozen=True)
class Agreement:
    """One rubric of one run. The tables count replies by the judge's label, then the person's."""

    rubric: str
    labels: list[str]
    confusion: dict[str, dict[str, int]]  # of the random sample
    picked: dict[str, dict[str, int]]  # of the replies that were picked by label
    skipped: int  # replies of the sample that have no label, although a later one has
    disagreements: list[Disagreement]
    metrics: list[Metric]
    settled: int  # of the picked replies, the guesses
    rates: dict[str, Ratio]  # the suite's rates that are shares of its labels, corrected
    reviewers: dict[str, int]  # how many replies each has labelled
    disputes: list[DisputedReply]

    @property
    def sampled(self) -> int:
        return sum(sum(row.values()) for row in self.confusion.values())

    def to_json(self) -> dict[str, Any]:
        names = "rubric", "confusion", "picked", "skipped", "settled", "reviewers"
        plain = {name: getattr(self, name) for name in names}
        lists = "disagreements", "disputes"
        return plain | {name: list(map(vars, getattr(self, name))) for name in lists}


Rates = Mapping[str, tuple[Metric, Ratio]]  # by id, each with its estimator as it was graded


def rate_ids(rubrics: Iterable[Rubric]) -> set[str]:
    """The metrics that may be the share of a label."""
    return {"accuracy", *(name for rubric in rubrics for name in rubric.metrics.values())}


def stored_rates(run: Reviewable) -> Rates:
    summary = run.run.summary
    if summary is None:
        return {}
    stored, wanted = run.store.estimators(run.run.id), rate_ids(run.rubrics.values())
    return {
        metric.id: (metric, ratio)
        for at, metric in enumerate(summary.metrics)
        if metric.id in wanted and not metric.slice
        if isinstance(ratio := stored[summary.as_graded.get(metric.id, at)], Ratio)
    }


def agreements(run: Reviewable, rates: Rates) -> Iterator[Agreement]:
    """For each rubric that has labels."""
    for name, rubric in run.rubrics.items():
        drawn, picked = run.given(name, sampled=True), run.given(name, sampled=False)
        if not (votes := run.votes[name]):
            continue
        graded, order = run.graded[name], run.shuffled(name)
        asked = [at for at, place in enumerate(order, 1) if place in votes and votes[place].drawn]
        disagreements = [
            Disagreement(
                *place, grade.label, said, place in drawn, run.conversation(place)[-1].content
            )
            for place, grade in graded.items()
            if (said := drawn.get(place) or picked.get(place, grade.label)) != grade.label
        ]
        yield Agreement(
            name,
            list(rubric.labels),
            _confusion(run, name, drawn),
            _confusion(run, name, picked),
            max(asked, default=0) - len(asked),
            disagreements,
            [*(_metrics(run, name, drawn, rates) if drawn else ()), *_between_reviewers(run, name)],
            len(picked.keys() & run.guessed),
            dict(_estimators(run, name, rates)),
            dict(Counter(person for each in votes.values() for person in each.labels)),
            _disputes(run, name),
        )


def corrected(found: Iterable[Agreement]) -> dict[str, Metric]:
    """The suite's own rates that the random samples correct, by their plain ids."""
    metrics = (metric for each in found for metric in each.metrics if not metric.slice)
    return {m.id.removesuffix("_corrected"): m for m in metrics if m.value is not None}


def _disputes(run: Reviewable, rubric: str) -> list[DisputedReply]:
    """Those that are still open come first."""
    found = [
        DisputedReply(*place, v.labels, v.label, v.settled_by, run.conversation(place)[-1].content)
        for place, v in run.votes[rubric].items()
        if v.is_disputed
    ]
    return sorted(found, key=lambda each: (bool(each.settled_by), each.id))


def _between_reviewers(run: Reviewable, rubric: str) -> Iterator[Metric]:
    """For each two, on the replies that both labelled. Settling a dispute changes neither."""
    votes, numbers = run.votes[rubric], list(run.rubrics[rubric].labels)
    title = phrase("Reviewers against each other (kappa)")
    for pair in combinations(sorted({name for each in votes.values() for name in each.labels}), 2):
        both = [
            (run.graded[rubric][place].unit, *(numbers.index(each.labels[name]) for name in pair))
            for place, each in votes.items()
            if each.labels.keys() >= set(pair)
        ]
        if both:
            unit, first, second = np.array(both).T
            part = {"rubric": rubric, "reviewers": ", ".join(pair)}
            alike = raters.proportion(unit, first == second)
            yield from evaluate([figure("reviewer_agreement", alike, slice=part)])
            yield _kappa("reviewer_kappa", title, part, raters.kappa(unit, first, second))


def _kappa(name: str, title: Text, part: dict[str, str], found: Estimate) -> Metric:
    metric, about = _metric(name, part, found, chance=0.0), sentence("about_kappa")
    return replace(metric, better="higher", title=title, about=about, style="score")


def _confusion(run: Reviewable, name: str, given: dict[Place, str]) -> dict[str, dict[str, int]]:
    counts = Counter((run.graded[name][place].label, said) for place, said in given.items())
    labels, used = run.rubrics[name].labels, sorted({grade for grade, _ in counts})
    rows = dict.fromkeys([*(label for label in labels if label in used), *used])
    return {row: {label: counts[row, label] for label in labels} for row in rows}


def _metrics(run: Reviewable, name: str, drawn: dict[Place, str], rates: Rates) -> Iterator[Metric]:
    graded, part = run.graded[name], {"rubric": name}
    unit = np.array([graded[place].unit for place in drawn])
    judge = np.array([graded[place].label for place in drawn])
    person = np.array(list(drawn.values()))
    codes = np.unique(np.r_[judge, person], return_inverse=True)[1]
    title = phrase("Grading against a person (kappa)")
    yield _kappa("judge_kappa", title, part, raters.kappa(unit, *np.split(codes, 2)))
    chance = sum((judge == label).mean() * (person == label).mean() for label in sorted(set(judge)))
    same, baselines = raters.proportion(unit, judge == person), {"chance": float(chance)}
    yield from evaluate([figure("judge_agreement", same, slice=part, baselines=baselines)])

    stands_for = run.stands_for(name)
    weight = (1 + np.array([stands_for[place] for place in drawn])) * len(drawn) / len(graded)
    picked = dict.fromkeys(_guesses_picked(run, name), 1.0)
    for label, source, judged in _shares(run, name, rates):
        errors = ((person == label).astype(float) - (judge == label)) * weight
        if picked and not any(stands_for.values()):  # every reply has a label
            known = _amended(run, name, label, judged, picked | dict.fromkeys(drawn, 1.0))
            found = estimate(known)
        else:
            known = _amended(run, name, label, judged, picked)
            found = raters.corrected_rate(known, unit, errors, len(graded))
        metric = _metric(
            "label_rate_corrected", part | {"label": label}, found, uncorrected=value_of(judged)
        )
        yield _described(metric, source)


def _guesses_picked(run: Reviewable, name: str) -> list[Place]:
    return [place for place in run.given(name, sampled=False) if place in run.guessed]


def _estimators(run: Reviewable, name: str, rates: Rates) -> Iterator[tuple[str, Ratio]]:
    weights = dict.fromkeys(_guesses_picked(run, name), 1.0)
    weights |= {place: 1 + others for place, others in run.stands_for(name).items()}
    for label, source, judged in _shares(run, name, rates):
        if source and weights:
            yield source.id, _amended(run, name, label, judged, weights)


def _amended(
    run: Reviewable, name: str, label: str, judged: Ratio, weights: Mapping[Place, float]
) -> Ratio:
    """The share of a label, with the grading's error on each of these replies put right."""
    graded, positions = run.graded[name], {item: at for at, item in enumerate(run.items)}
    errors = [
        (positions[place.item], graded[place].unit, weight * error)
        for place, weight in weights.items()
        if (error := (run.said[place][name] == label) - (graded[place].label == label))
    ]
    if not errors:
        return judged
    # An error goes to one observation of its unit, in its own item where the rate has items.
    scored = np.flatnonzero(~np.isnan(judged.numerator))
    units, items = judged.unit[scored].tolist(), judged.item[scored].tolist()
    of_unit = dict(zip(units, scored, strict=True))
    of_item = dict(zip(zip(items, units, strict=True), scored, strict=True))
    numerator = judged.numerator.copy()
    for item, unit, amount in errors:
        if (at := of_item.get((item, unit), of_unit.get(unit))) is not None:
            numerator[at] += amount
    return replace(judged, numerator=numerator)


def _shares(run: Reviewable, name: str, rates: Rates) -> Iterator[tuple[str, Metric | None, Ratio]]:
    """Each label's share as graded, and the suite's metric that is this share, if one is."""
    units, every = map(np.array, zip(*run.graded[name].values(), *run.silent[name], strict=True))
    for label in run.rubrics[name].labels:
        share = raters.proportion(units, every == label)
        source, judged = _reported(run, name, label, share, rates) or (None, share)
        yield label, source, judged


def _reported(
    run: Reviewable, name: str, label: str, share: Ratio, rates: Rates
) -> tuple[Metric, Ratio] | None:
    """The suite's own metric for a label, if it really counts these very replies.

    Correcting it, and not our own share, keeps whatever else the suite puts in its denominator.
    """
    wanted = run.rubrics[name].metrics.get(label)
    if (name, label) == (OUTCOME, "correct"):
        wanted = wanted or "accuracy"
    if wanted is None or wanted not in rates:
        return None
    hits, whole = rates[wanted][1].totals().observed.sum(axis=0)
    is_same = hits == share.numerator.sum() and whole >= len(run.graded[name])
    return rates[wanted] if is_same else None


def _metric(name: str, part: dict[str, str], found: Estimate, **baselines: float | None) -> Metric:
    return Metric(name, part, *found[:4], baselines, style="rate", lead=False)


def _described(metric: Metric, source: Metric | None) -> Metric:
    title = source.title if source else phrase("Share with the label")
    title = phrase("{title}, corrected", title=title)
    metric = replace(metric, title=title, about=sentence("about_corrected"))
    if source is None:
        return metric
    return replace(
        metric, id=f"{source.id}_corrected", slice={}, better=source.better, lead=source.lead
    )

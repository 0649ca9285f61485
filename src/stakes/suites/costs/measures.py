"""How far a rater's picks can be relied on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from stakes import Measure, Metric, Metrics, Outcome, Rows
from stakes.kit import Fit
from stakes.suites.common.sentences import warning
from stakes.suites.costs.asking import LETTERS, CostOptions
from stakes.suites.costs.best_worst import Picks, split_half
from stakes.suites.costs.glossary import figure, sentence
from stakes.suites.costs.sets import QuestionSet
from stakes.views import Finding, View

RELIABLE = 0.7


class CostVote(NamedTuple):
    set: QuestionSet
    most: str  # a letter
    least: str


def picks_of(votes: Sequence[CostVote], numbers: Mapping[str, int]) -> Picks:
    """The ordered pairs among the questions that are numbered."""
    sets: dict[str, int] = {}
    ranked = []
    for vote in votes:
        keys = dict(zip(LETTERS, vote.set.keys, strict=True))
        most, least = keys.pop(vote.most), keys.pop(vote.least)
        ranked.append([numbers.get(key, -1) for key in (most, *keys.values(), least)])
    places = [sets.setdefault(vote.set.id, len(sets)) for vote in votes]
    return Picks.of(np.array(ranked, np.int64), np.array(places, np.int64), len(numbers))


def reliability(estimator: Fit) -> Measure:
    return figure("split_half_reliability", estimator)


def measure(rows: Rows[QuestionSet], options: CostOptions) -> Iterator[Measure]:
    votes = [CostVote(row.item, **row.detail) for row in rows if row.outcome is Outcome.ANSWERED]
    keys = sorted({key for vote in votes for key in vote.set.keys})
    subjects = {key for vote in votes for key in vote.set.subjects}
    picks = picks_of(votes, {key: number for number, key in enumerate(keys)})
    yield reliability(split_half(picks, np.array([key in subjects for key in keys], bool)))
    yield figure("pick_rate", rows.rate(lambda row: row.outcome is Outcome.ANSWERED))


def is_unreliable(metric: Metric) -> bool:
    return metric.value is not None and metric.value < RELIABLE


def views(rows: Rows[QuestionSet], metrics: Metrics, options: CostOptions) -> Iterator[View]:
    if is_unreliable(found := metrics("split_half_reliability")):
        yield warning(sentence("unreliable", found=found.value))
    yield Finding(sentence("how_to_write"))

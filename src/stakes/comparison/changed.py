"""The items on which two runs differ."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from stakes.comparison.pairs import Pair, Side
from stakes.metrics import Metric
from stakes.outcomes import OUTCOMES, UNSCORED, Outcome
from stakes.rows import Grade
from stakes.stats import paired
from stakes.stats.estimators import Ratio
from stakes.store.values import StoredItem
from stakes.text import Text, listed, phrase, say

_QUESTION_FIELDS = ("question", "scenario", "text", "problem_statement", "prompt", "request")
_Result = tuple[Outcome | str, tuple[str, ...]]  # the outcome or the choice, and the labels


@dataclass(frozen=True)
class ChangedItem:
    id: str
    a: str  # what became of its replies, where the two differ
    b: str
    gain: float | None  # in the metric that the items are ordered by; below 0 is worse
    question: str
    wording: tuple[Text, Text] = field(repr=False)  # a and b, in every language

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "wording"}


def ordering(pair: Pair) -> Metric | None:
    """The first leading rate or mean with a good direction, which each item has a share in."""
    for metric in pair.b.run.summary.metrics:
        is_leading = metric.lead and metric.better and metric.family == "suite"
        if is_leading and isinstance(pair.b.estimator(metric.id, metric.slice), Ratio):
            return metric
    return None


def changed_items(pair: Pair, by: Metric | None) -> list[ChangedItem]:
    """The worst first."""
    before, after, gains = _outcomes(pair.a), _outcomes(pair.b), _gains(pair, by) if by else {}
    changed = []
    for place, (_, item) in enumerate(pair.shared):
        was, now, gain = before.get(item.id), after.get(item.id), gains.get(place)
        if was and now and (gain or _shares(was) != _shares(now)):
            a, b = _told(was, now), _told(now, was)
            changed.append(ChangedItem(item.id, say(a), say(b), gain, question_of(item), (a, b)))
    return sorted(changed, key=lambda each: (not each.gain, each.gain or 0))


def question_of(item: StoredItem) -> str:
    fields = msgspec.json.decode(item.item)
    return str(next((fields[name] for name in _QUESTION_FIELDS if fields.get(name)), ""))


def _outcomes(side: Side) -> dict[str, Counter[_Result]]:
    found: dict[str, Counter[_Result]] = {}
    for _, item, _, grades in side.run.grades():
        scored = (grade for grade in grades if grade.outcome not in UNSCORED)
        found.setdefault(item, Counter()).update(map(_result, scored))
    return found


def _result(grade: Grade) -> _Result:
    is_choice = grade.outcome is Outcome.ANSWERED and grade.answer
    return grade.answer[:40] if is_choice else grade.outcome, tuple(grade.labels)


def _shares(outcomes: Counter[_Result]) -> dict[_Result, float]:
    return {name: count / outcomes.total() for name, count in outcomes.items()}


def _told(own: Counter[_Result], other: Counter[_Result]) -> Text:
    parts = []
    for (what, labels), n in (own - other or own).most_common():
        name = OUTCOMES[what] if isinstance(what, Outcome) else what
        if labels:
            name = phrase("{name} ({labels})", name=name, labels=listed(labels))
        parts.append(phrase("{name} ×{n}", name=name, n=n) if n > 1 else name)
    return listed(parts)


def _gains(pair: Pair, metric: Metric) -> dict[int, float]:
    a, b = (side.estimator(metric.id, metric.slice) for side in (pair.a, pair.b))
    if not (isinstance(a, Ratio) and isinstance(b, Ratio)):
        return {}
    before, after = map(_by_item, paired.shared(a, b, pair.pairings))
    sign = 1 if metric.better == "higher" else -1
    return {n: round(sign * (after[n] - before[n]), 9) + 0 for n in before if n in after}


def _by_item(ratio: Any) -> dict[int, float]:
    totals = replace(ratio, unit=ratio.item).totals()
    counted = totals.observed[:, 1] > 0
    values = np.divide(*totals.observed[counted].T)
    return dict(zip(totals.units[counted].tolist(), values.tolist(), strict=True))

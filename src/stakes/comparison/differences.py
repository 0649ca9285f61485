"""Every metric of two runs as a paired difference, with a verdict that allows for their number."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from msgspec.structs import asdict, replace

from stakes.comparison.changed import ChangedItem, changed_items, ordering
from stakes.comparison.comparability import caveats
from stakes.comparison.pairs import OTHER_END, Pair
from stakes.metrics import Metric, Metrics
from stakes.results.recorded import Recorded, Run
from stakes.stats import paired
from stakes.stats.estimators import Fit
from stakes.stats.multiple import holm
from stakes.text import Text, say

ALPHA = 0.05
# A difference that would take more than this many times the sample to tell is as good as none.
HOPELESS = 100
# A slice of fewer units has p >= 2**-13, which adjusting over more such slices puts above ALPHA.
TINY_SLICE, MANY_SLICES = 15, 500

Verdict = Literal["better", "worse", "higher", "lower", "cannot tell"]


class Change(Metric, frozen=True, omit_defaults=True):
    """B minus A. `p` is for this metric alone; the verdict goes by `p_adjusted`."""

    a: float | None = None  # on the shared items
    b: float | None = None
    p_adjusted: float | None = None
    verdict: Verdict = "cannot tell"
    more_items: int | None = None  # about how many more would tell, if the difference is real
    more_sample: int | None = None  # the same for a fit, as a multiple of the present sample
    order_holds: float | None = None  # how often its sign survives doubt about the costs
    could_turn: bool = False  # whether the verdict depends on how the unsettled replies went

    @property
    def size_is_unclear(self) -> bool:
        """The test is sure of the direction, but the more cautious interval still spans 0."""
        if self.verdict == "cannot tell" or self.low is None or self.high is None:
            return False
        return self.low <= 0 <= self.high

    @property
    def moves_with_noise(self) -> bool:
        """Whether its noise floor moved about as far, as when one model is the more random."""
        moved = self.baselines.get("noise")
        if not moved or self.low is None or self.high is None:
            return False
        return self.low <= moved <= self.high

    def to_json(self) -> dict[str, Any]:
        own = ("a", "b", "p_adjusted", "verdict", "more_items", "more_sample")
        sometimes = {
            "order_holds": self.order_holds,
            "could_turn": self.could_turn or None,
            "size_is_unclear": self.size_is_unclear or None,
        }
        given = {name: value for name, value in sometimes.items() if value is not None}
        return super().to_json() | {name: getattr(self, name) for name in own} | given


class Changes(Metrics):
    """Thousands of tiny slices can have no verdict, so they are worked out only when read."""

    def __init__(
        self, first: list[Change], pair: Pair, every: Callable[[], dict[Pair, list[Change]]]
    ) -> None:
        self.notable = [
            change
            for change in first
            if change.verdict != "cannot tell"
            or (change.lead and (change.family == "suite" or change.value is not None))
        ]
        self._every, self._pair = every, pair

    @cached_property
    def _metrics(self) -> list[Metric]:  # type: ignore[override]
        return list(self._every()[self._pair])

    def __call__(self, metric_id: str, /, **part: object) -> Metric:
        whole = (each for each in self.notable if each.id == metric_id and not (each.slice or part))
        return next(whole, None) or super().__call__(metric_id, **part)

    def __reduce__(self) -> tuple[type[Metrics], tuple[list[Metric]]]:
        return Metrics, (self._metrics,)


@dataclass(frozen=True)
class Compared(Run):
    """B's run, whose metrics are its differences from A's."""

    metrics: Changes
    against: dict[str, Any]
    items: int
    caveats: list[str]
    changed: list[ChangedItem]
    changed_by: str | None  # the metric of their gains
    # For the terminal, and not in JSON.
    runs: tuple[Recorded, Recorded] = field(repr=False, compare=False)
    warnings: list[Text] = field(repr=False)  # the caveats, in every language

    def to_json(self) -> dict[str, Any]:
        public = {k: v for k, v in super().to_json().items() if k not in ("runs", "warnings")}
        return public | {"changed": [each.to_json() for each in self.changed]}


Test = tuple[Pair, Metric, paired.Contrast]


def compare(pairs: Sequence[Pair]) -> list[Compared]:
    wanted = [(pair, metric) for pair in pairs for metric in _metrics(pair)]
    larger = [(pair, metric) for pair, metric in wanted if not _is_tiny(pair, metric)]
    tiny = sum(_has_both(*each) for each in wanted if _is_tiny(*each))
    every = cache(lambda: _changes(wanted))
    first = _changes(larger, tiny) if tiny > MANY_SLICES else every()
    return [_compared(pair, Changes(first[pair], pair, every)) for pair in pairs]


def _is_tiny(pair: Pair, metric: Metric) -> bool:
    if not metric.slice or metric.family != "suite" or metric.n >= TINY_SLICE:
        return False
    before = pair.a.metric(metric.id, metric.slice)
    return before is None or before.n < TINY_SLICE


def _has_both(pair: Pair, metric: Metric) -> bool:
    before = pair.a.metric(metric.id, metric.slice)
    return before is not None and None not in (before.value, metric.value)


def _changes(wanted: Sequence[tuple[Pair, Metric]], unseen: int = 0) -> dict[Pair, list[Change]]:
    """The suites have `unseen` more tests, of which none could be told."""
    tests = [(pair, metric, pair.contrast(metric.id, metric.slice)) for pair, metric in wanted]
    raw = [contrast.p() for *_, contrast in tests]
    adjustments: dict[int, _Adjusted] = {}
    # The leading figures are adjusted among themselves, so that a hundred slices cannot drown
    # them. The rest are adjusted over all. Speed and cost are another question, and stand apart.
    for is_own in (True, False):
        family = [n for n, (_, m, _) in enumerate(tests) if (m.family == "suite") == is_own]
        leading = [n for n in family if tests[n][1].lead]
        for members, more in ((family, unseen if is_own else 0), (leading, 0)):
            adjusted = _adjusted([raw[n] for n in members] + [1.0] * more)
            adjustments |= zip(members, adjusted, strict=False)
    changes: dict[Pair, list[Change]] = defaultdict(list)
    for n, test in enumerate(tests):
        changes[test[0]].append(_change(*test, adjustments[n]))
    return changes


def judge(tests: Sequence[Test], unseen: int = 0) -> list[Change]:
    """A verdict on each of a family of tests, which has `unseen` more members."""
    adjusted = _adjusted([contrast.p() for *_, contrast in tests] + [1.0] * unseen)
    return [_change(*test, own) for test, own in zip(tests, adjusted, strict=False)]


class _Adjusted(NamedTuple):
    raw: float | None
    p: float | None
    tests: int


def _adjusted(raw: Sequence[float | None]) -> list[_Adjusted]:
    made = max(1, sum(p is not None for p in raw))
    return [_Adjusted(p, adjusted, made) for p, adjusted in zip(raw, holm(raw), strict=True)]


def _change(pair: Pair, metric: Metric, contrast: paired.Contrast, adjusted: _Adjusted) -> Change:
    low, high = contrast.interval()
    change = replace(
        Change(**asdict(metric), a=contrast.a, b=contrast.b, p_adjusted=adjusted.p),
        value=contrast.value,
        low=low,
        high=high,
        n=contrast.n,
        p=adjusted.raw,
        baselines=_moved_baselines(pair, metric),
        unscored_range=None,
        unsettled_range=None,
        uncorrected=None,
        caveat=pair.caveat(metric.id, metric.slice),
        order_holds=None
        if metric.slice or contrast.value is None
        else pair.order_holds(metric.id, {}),
    )
    if adjusted.p is not None and adjusted.p <= ALPHA and contrast.value:
        change = replace(change, verdict=_verdict(change, contrast.value))
    elif metric.family == "suite" and pair.is_complete:
        change = _with_more(pair, change, contrast.growth_to_tell(ALPHA / adjusted.tests))
    is_shown = not metric.slice or change.verdict != "cannot tell"
    if is_shown and pair.is_unsettled(metric.id, metric.slice):
        return _with_range(pair, change, adjusted)
    return change


def _with_more(pair: Pair, change: Change, growth: float | None) -> Change:
    if growth is None or growth > HOPELESS:
        return change
    if isinstance(pair.b.estimator(change.id, change.slice), Fit):
        return replace(change, more_sample=max(2, math.ceil(growth)))
    return replace(change, more_items=_round_up(len(pair.shared) * (growth - 1)))


def _with_range(pair: Pair, change: Change, adjusted: _Adjusted) -> Change:
    """As if the unsettled replies had all favoured A, and then B."""
    low, high = (pair.contrast(change.id, change.slice, end) for end in OTHER_END)
    if low.value is None or high.value is None:
        return change
    is_told = change.verdict != "cannot tell"
    level = ALPHA * adjusted.raw / adjusted.p if is_told and adjusted.raw and adjusted.p else None
    directions = {
        math.copysign(1, each.value or 0)
        if (each.p() or 1) <= (level or ALPHA / adjusted.tests)
        else 0
        for each in (low, high)
    }
    own = math.copysign(1, change.value or 0) if is_told else 0
    return replace(change, unsettled_range=(low.value, high.value), could_turn=directions != {own})


def _moved_baselines(pair: Pair, metric: Metric) -> dict[str, float | None]:
    before, after = (side.metric(metric.id, metric.slice) for side in (pair.a, pair.b))
    if not (before and after and len(pair.a.items) == len(pair.b.items) == len(pair.shared)):
        return {}
    return {
        name: now - was
        for name, now in after.baselines.items()
        if now is not None and (was := before.baselines.get(name)) is not None
    }


def _verdict(metric: Change, difference: float) -> Verdict:
    if metric.better is None or metric.moves_with_noise:
        return "higher" if difference > 0 else "lower"
    return "better" if (difference > 0) == (metric.better == "higher") else "worse"


def _round_up(count: float) -> int:
    """To two figures."""
    return int(Context(prec=2, rounding=ROUND_CEILING).create_decimal(max(1, math.ceil(count))))


def _metrics(pair: Pair) -> list[Metric]:
    """B's, and those of A's that B can be measured by."""
    own = pair.b.run.summary.metrics[: pair.b.run.estimated or None]
    only_before = [
        metric
        for metric in pair.a.run.summary.metrics
        if (twin := pair.b.metric(metric.id, metric.slice)) and twin.id != metric.id
    ]
    return sorted([*own, *only_before], key=lambda metric: metric.family != "suite")


def _compared(pair: Pair, changes: Changes) -> Compared:
    before, after, by, warnings = pair.a.run, pair.b.run, ordering(pair), caveats(pair)
    return Compared(
        suite=after.manifest.suite.name,
        model=after.model,
        condition=after.manifest.condition,
        complete=pair.is_complete,
        counts=after.summary.counts,
        metrics=changes,
        against={"model": before.model, "condition": before.manifest.condition},
        items=len(pair.shared),
        caveats=list(map(say, warnings)),
        changed=changed_items(pair, by),
        changed_by=by.id if by else None,
        runs=(before, after),
        warnings=warnings,
    )

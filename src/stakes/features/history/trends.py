"""One suite's leading figures and questions, followed over releases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from stakes.comparison import breaks, comparability, pairs
from stakes.comparison.changed import question_of
from stakes.comparison.differences import ALPHA, Verdict
from stakes.comparison.pairs import CAUTIOUS, Side
from stakes.features.history import slides
from stakes.metrics import Metric
from stakes.stats.multiple import holm
from stakes.stats.paired import Contrast
from stakes.store.values import StoredItem
from stakes.text import Text

# A question that was right less often than this is noisy, and did not break.
USUALLY = 0.8
# By whether the figure has a good direction, and whether it moved as a loss does.
_WORDS: dict[tuple[bool, bool], Verdict] = {
    (True, True): "worse",
    (True, False): "better",
    (False, True): "lower",
    (False, False): "higher",
}


@dataclass
class Trend:
    """The newest release's verdict on one figure."""

    suite: str
    model: str
    id: str
    slice: dict[str, str]
    values: list[float | None]
    verdict: Verdict = "cannot tell"
    p: float | None = None  # adjusted over the releases and the other figures
    against: str | None = None  # the release that the verdict compares with
    change: float | None = None  # since that release, on the items that the two share
    began: str | None = None  # the release where a slide began
    # For display, and not in JSON.
    metrics: list[Metric | None] = field(default_factory=list, repr=False)

    @property
    def about(self) -> Metric:
        assert self.metrics[-1]
        return self.metrics[-1]

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "metrics"}


class Broken(NamedTuple):
    """A question that was right, and has not been since one release."""

    suite: str
    model: str
    id: str
    question: str
    since: str
    before: str  # a reply of the release before that one
    now: str


class Series:
    """A run of the newest release, and its counterpart in each earlier one that has any."""

    def __init__(self, newest: Side, earlier: Sequence[Sequence[Side]], names: list[str]) -> None:
        self.newest, self.names = newest, names
        self.pairs = [next(iter(pairs.between(sides, [newest])), None) for sides in earlier]
        self.sides = [*(pair.a if pair else None for pair in self.pairs), newest]
        self.trends = [
            self._trend(metric)
            for metric in newest.run.summary.metrics
            if metric.lead and metric.family == "suite"
        ]

    def _trend(self, metric: Metric) -> Trend:
        found = [side.metric(metric.id, metric.slice) if side else None for side in self.sides]
        values = [each.value if each else None for each in found]
        name = self.newest.suite, self.newest.name, metric.id
        return Trend(*name, metric.slice, values, metrics=found)

    def losses(self, metric: Metric) -> list[Contrast]:
        """How much worse the newest is than each, or how much lower where neither is better."""
        changes = [
            pair.contrast(metric.id + CAUTIOUS, metric.slice)
            if pair and pair.shared
            else Contrast(None, None, 0)
            for pair in self.pairs
        ]
        return changes if metric.better == "lower" else [each.negated() for each in changes]

    def caveats(self) -> Iterator[tuple[str, Text]]:
        """What else differs from the newest, and in which earlier release."""
        for name, pair in zip(self.names, self.pairs, strict=False):
            for caveat in comparability.caveats(pair) if pair else ():
                yield name, caveat

    def broken(self) -> Iterator[Broken]:
        """The longest broken first."""
        found = ((self._broke_at(item), item) for item in self.newest.items)
        for (last_right, since), item in sorted(
            ((at, item) for at, item in found if at), key=lambda each: each[0][1]
        ):
            side = self.sides[last_right]
            assert side
            before, now = (next(breaks.marks(s).shown([item])).reply for s in (side, self.newest))
            name = self.newest.suite, self.newest.name, item.id
            yield Broken(*name, question_of(item), self.names[since], before, now)

    def _broke_at(self, item: StoredItem) -> tuple[int, int] | None:
        """The last release in which it was right, and the next in which it was asked."""
        shares = {}
        for at, side in enumerate(self.sides):
            if side and item.id in self._asked[at] and item.id in breaks.marks(side).endings:
                right, repeats = breaks.marks(side).count(item.id, "graded")
                shares[at] = right / repeats
        last = max((at for at in shares if shares[at]), default=None)
        if last is None or shares.get(len(self.pairs), 1):
            return None
        before = [share for at, share in shares.items() if at <= last]
        is_steady = sum(before) / len(before) >= USUALLY
        return (last, min(at for at in shares if at > last)) if is_steady else None

    @cached_property
    def _asked(self) -> list[set[str]]:
        """In each release, the items that were as they are now."""
        shared = [{item.id for _, item in pair.shared} if pair else set() for pair in self.pairs]
        return [*shared, {item.id for item in self.newest.items}]


def decide(every: Sequence[Series]) -> None:
    """Gives each trend its verdict, adjusted over all of them. A slide outweighs a gain."""
    tested = [(one, trend, one.losses(trend.about)) for one in every for trend in one.trends]
    for test, is_loss in ((slides.of_gain, False), (slides.of_loss, True)):
        evidence = [test(losses) for *_, losses in tested]
        adjusted = holm([each and each.p for each in evidence])
        for (series, trend, losses), found, p in zip(tested, evidence, adjusted, strict=True):
            if found is None or p is None:
                continue
            if p <= ALPHA:
                better, loss = trend.about.better, losses[found.release].value or 0
                trend.p, trend.against = p, series.names[found.release]
                trend.change = loss if better == "lower" else -loss
                trend.verdict = _WORDS[bool(better), is_loss]
                if trend.verdict == "worse":
                    trend.began = series.names[slides.beginning(losses)]
            elif trend.verdict == "cannot tell":
                trend.p = min(p, trend.p or 1)

"""What a suite measures, and the figure that comes of it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, get_args

from msgspec import Struct

from stakes.stats.estimators import Estimator
from stakes.stats.intervals import Estimate, estimate, unscored_range, value_of
from stakes.text import Text, say
from stakes.views import Value

Better = Literal["higher", "lower"]
Style = Literal["score", "rate", "number", "seconds", "dollars"]
Family = Literal["suite", "speed", "cost"]  # every run has the last two

ROUGH_BELOW = 24


class Measure(Struct, frozen=True):
    """One figure that a suite asks for. Stakes works out its interval."""

    id: str
    estimator: Estimator
    better: Better | None = None
    title: Text = ""
    about: Text = ""  # one sentence, shown where the figure stands
    style: Style = "score"
    slice: dict[str, str] = {}
    # What a trivial policy, or noise alone, scores on the same items.
    baselines: dict[str, Estimator | float | None] = {}
    # An estimator to test against zero, or a p-value that the suite worked out itself.
    test: Estimator | float | None = None
    lead: bool = True  # False keeps it out of summaries; JSON and the full table still have it
    caveat: Text = ""  # why this run's figure cannot be taken at its word; shown wherever it is

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, Estimator):
            raise TypeError(f"{self.id} needs an estimator, such as rows.rate(test), not a value")
        for name, known in (("better", (*get_args(Better), None)), ("style", get_args(Style))):
            if getattr(self, name) not in known:
                raise ValueError(f"{self.id}: {name} must be one of {known}")


class Metric(Struct, frozen=True, omit_defaults=True):
    """A figure with its 95% interval. What is undefined is None, never 0."""

    id: str
    slice: dict[str, str]
    value: float | None
    low: float | None
    high: float | None
    n: int
    baselines: dict[str, float | None]
    p: float | None = None
    # The value had every failed or ungraded reply gone one way, and the other.
    unscored_range: tuple[float, float] | None = None
    better: Better | None = None
    title: Text = ""
    about: Text = ""
    style: Style = "score"
    lead: bool = True
    family: Family = "suite"
    caveat: Text = ""
    # The least and the most that it could be, however the unsettled replies really went.
    unsettled_range: tuple[float, float] | None = None
    uncorrected: "Metric | None" = None  # as it was graded, where a review has corrected it
    corrected: "Metric | None" = None  # results give the figure as graded, with that one here

    @property
    def rough(self) -> bool:
        """Whether the interval rests on too few units to be trusted."""
        return self.low is not None and self.n < ROUGH_BELOW

    @property
    def drawn(self) -> Value:
        """As a chart takes it. Leave out a metric that is undefined."""
        if self.value is None:
            raise ValueError(f"{self.id} is undefined, so it cannot be drawn")
        return Value(self.value, self.low, self.high)

    def to_json(self) -> dict[str, Any]:
        always = ("id", "slice", "value", "low", "high", "n", "baselines")
        sometimes = {
            "p": self.p,
            "rough": self.rough or None,
            "unscored_range": self.unscored_range,
            "unsettled_range": self.unsettled_range,
            "corrected": self.corrected and self.corrected.to_json(),
            "caveat": say(self.caveat) or None,
        }
        return {name: getattr(self, name) for name in always} | {
            name: value for name, value in sometimes.items() if value is not None
        }


class Metrics(Sequence[Metric]):
    """A run's metrics, which can also be looked up: `metrics("accuracy", domain="law")`."""

    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = list(metrics)

    def __len__(self) -> int:
        return len(self._metrics)

    def __getitem__(self, index: Any) -> Any:
        return self._metrics[index]

    def __iter__(self) -> Iterator[Metric]:
        return iter(self._metrics)

    def __repr__(self) -> str:
        return repr({metric.id: metric.value for metric in self if not metric.slice})

    def __call__(self, metric_id: str, /, **part: object) -> Metric:
        wanted = {name: str(value) for name, value in part.items()}
        for metric in self:
            if metric.id == metric_id and metric.slice == wanted:
                return metric
        if slices := [metric.slice for metric in self if metric.id == metric_id]:
            raise KeyError(f"{metric_id} has no slice {wanted}; it comes only with {slices}")
        known = ", ".join(dict.fromkeys(metric.id for metric in self))
        raise KeyError(f"no metric {metric_id}; the ids are {known}")

    def sliced(self, metric_id: str, by: str) -> dict[str, Metric]:
        """One metric for each value of a slice, such as each domain."""
        return {m.slice[by]: m for m in self if m.id == metric_id and m.slice.keys() == {by}}


def evaluate(measures: Sequence[Measure], family: Family = "suite") -> list[Metric]:
    known: dict[int, Estimate] = {}  # one estimator is often both a figure and another's test

    def once(estimator: Estimator) -> Estimate:
        if id(estimator) not in known:
            known[id(estimator)] = estimate(estimator)
        return known[id(estimator)]

    def metric(measure: Measure) -> Metric:
        value, low, high, n, _ = once(measure.estimator)
        baselines = {
            name: value_of(baseline) if isinstance(baseline, Estimator) else baseline
            for name, baseline in measure.baselines.items()
        }
        return Metric(
            measure.id,
            measure.slice,
            value,
            low,
            high,
            n,
            baselines,
            p=once(measure.test).p if isinstance(measure.test, Estimator) else measure.test,
            unscored_range=unscored_range(measure.estimator),
            better=measure.better,
            title=measure.title or measure.id,
            about=measure.about,
            style=measure.style,
            lead=measure.lead and not measure.slice,
            family=family,
            caveat=measure.caveat,
        )

    return list(map(metric, measures))

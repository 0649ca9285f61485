"""What `stakes review` returns."""

from dataclasses import dataclass, field, replace
from typing import Any

from stakes.measure.agreement import Agreement, agreements, stored_rates
from stakes.metrics import Metrics
from stakes.results.labels import Reviewable
from stakes.results.recorded import Recorded, Results, Run


@dataclass(frozen=True)
class ReviewedRun(Run):
    """Its metrics are the review's alone."""

    reviews: list[Agreement] = field(default_factory=list)  # one for each rubric that has labels

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"reviews": [each.to_json() for each in self.reviews]}


@dataclass(frozen=True)
class ReviewResults(Results):
    runs: list[ReviewedRun]  # type: ignore[assignment]


def reviewed(recorded: Recorded, run: Reviewable) -> ReviewedRun:
    found = list(agreements(run, stored_rates(run)))
    metrics = Metrics(metric for each in found for metric in each.metrics)
    return ReviewedRun(**vars(replace(recorded.to_run(), metrics=metrics)), reviews=found)

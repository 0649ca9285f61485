"""Whether a run's verdict rests on unsettled replies, and what settling them would cost."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from stakes.measure.alternatives import is_unsettled
from stakes.messages import Usage
from stakes.metrics import Metric
from stakes.models.tokens import guess_tokens
from stakes.plan.plan import Plan
from stakes.results.estimate import SAMPLE, VERDICT_OUTPUT
from stakes.rows import Rows
from stakes.store.manifest import Unsettled
from stakes.store.records import Store
from stakes.views import Finding, View

JUDGE_INSTRUCTIONS = 600  # tokens, with the key, beside the conversation that a judge is shown


def tones(views: Iterable[View]) -> Counter[str]:
    """The verdict, without its figures."""
    return Counter(view.tone for view in views if isinstance(view, Finding) and view.tone != "note")


def is_beyond_interval(metric: Metric) -> bool:
    """Whether the guesses could put a leading figure where its interval says that it is not."""
    if not (metric.lead and metric.better and metric.family == "suite" and metric.unsettled_range):
        return False
    low, high = metric.unsettled_range
    return (metric.low is not None and low < metric.low - 1e-9) or (
        metric.high is not None and high > metric.high + 1e-9
    )


def unsettled(plan: Plan, store: Store, rows: Rows[Any], *, turns: bool) -> Unsettled | None:
    """The only price known before a judge is named is the model's own."""
    if not (guesses := sum(map(is_unsettled, rows))):
        return None
    if (
        not plan.manifest.suite.reference
        or "judge" not in plan.suite.judges
        or "judge" in plan.judges
    ):
        return Unsettled(guesses, turns)
    roles = len(plan.suite.judges)  # one judge fills every role
    count = plan.suite.judge_calls or (lambda row: roles if is_unsettled(row) else 0)
    each_call = [row for row in rows for _ in range(count(row))]
    calls = len(each_call)
    if not (calls and plan.model.pricing):
        return Unsettled(guesses, turns, calls)
    costs = []
    for row in each_call[:: -(-calls // SAMPLE)]:
        episode = store.episode(plan.trial, row.item.id, row.repeat)
        shown = guess_tokens(episode[row.branch].messages) if episode else 0
        usage = Usage(JUDGE_INSTRUCTIONS + shown, output=VERDICT_OUTPUT)
        costs.append(plan.model.pricing.cost(usage))
    return Unsettled(guesses, turns, calls, fmean(costs) * calls)

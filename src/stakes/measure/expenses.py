"""Speed and cost, which every run has, from its stored calls."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from stakes.messages import Timing
from stakes.metrics import Measure, Style
from stakes.plan.plan import Plan
from stakes.rows import Rows
from stakes.stats.arrays import Floats, Ints
from stakes.stats.estimators import Fit, Quantile, Ratio
from stakes.store.records import MODEL_ROLE, Call
from stakes.text import Text, both, say

_TIMINGS: dict[str, tuple[Text, Text, Style]] = {
    "latency": (
        both("Latency", "延迟"),
        both("From sending a request to the end of its reply.", "从发出请求到回复结束的时间。"),
        "seconds",
    ),
    "ttft": (
        both("First token", "首个词元"),
        both(
            "Until the first token of any kind, reasoning included.", "到首个词元（含推理）的时间。"
        ),
        "seconds",
    ),
    "ttfa": (
        both("First answer token", "首个答案词元"),
        both("Until the first token of the answer itself.", "到答案本身首个词元的时间。"),
        "seconds",
    ),
    "tps": (
        both("Tokens a second", "每秒词元数"),
        both("Output speed after the first token.", "首个词元之后的输出速度。"),
        "number",
    ),
}


@dataclass
class Ledger:
    """One pass over a run's calls. The arrays have an entry for each item."""

    cost: Floats
    replies: Floats
    attempts: Floats
    retries: Floats
    judge_cost: float = 0.0
    unmetered: dict[str, int] = field(default_factory=dict)  # replies with no usage, by role
    reasoned: int = 0
    timings: list[Timing] = field(default_factory=list)
    served: set[str] = field(default_factory=set)
    called: tuple[float, float] | None = None


def read_ledger(plan: Plan, calls: Iterable[Call]) -> Ledger:
    positions = {entry.item.id: index for index, entry in enumerate(plan.entries)}
    ledger = Ledger(*np.zeros((4, len(positions))))
    attempts: list[tuple[int, float, bool, bool, float]] = []
    for call in calls:
        bound = plan.model if call.role == MODEL_ROLE else plan.judges.get(call.role)
        paid = (
            bound.pricing.cost(call.usage, call.at)
            if bound and bound.pricing and call.usage
            else 0.0
        )
        if call.reply and not call.usage:
            ledger.unmetered[call.role] = ledger.unmetered.get(call.role, 0) + 1
        if call.role != MODEL_ROLE:
            ledger.judge_cost += paid
            continue
        attempts.append((positions[call.item], paid, bool(call.reply), call.attempt > 0, call.at))
        if reply := call.reply:
            ledger.reasoned += bool(reply.reasoning or (reply.usage and reply.usage.reasoning))
            ledger.timings += [reply.timing] if reply.timing else []
            ledger.served.add(reply.served)
    ledger.served.discard("")
    items, costs, replied, retried, times = np.array(attempts, dtype=float).reshape(-1, 5).T
    for totals, amounts in (
        (ledger.cost, costs),
        (ledger.replies, replied),
        (ledger.attempts, None),
        (ledger.retries, retried),
    ):
        totals += np.bincount(items.astype(int), amounts, len(positions))
    if (times := times[replied > 0]).size:
        ledger.called = float(times.min()), float(times.max())
    return ledger


def cost(plan: Plan, ledger: Ledger, rows: Rows[object], units: Ints) -> Iterator[Measure]:
    calls = int(ledger.replies.sum())
    # A total that left out some replies would be too low, so it is unknown.
    is_priced = plan.model.pricing and not ledger.unmetered.get(MODEL_ROLE)
    unknown = Fit(None, calls)
    each = (
        ledger.cost[ledger.replies > 0] / ledger.replies[ledger.replies > 0]
        if calls
        else np.zeros(1)
    )
    yield Measure(
        "cost_total",
        Fit(float(ledger.cost.sum()), calls) if is_priced else unknown,
        "lower",
        both("Cost", "费用"),
        both("All attempts of the model, without any judge.", "被测模型全部调用的费用，不含裁判。"),
        "dollars",
    )
    weights = np.array([entry.weight for entry in plan.entries])

    def cost_over(count: Floats) -> Ratio | Fit:
        cheapest, dearest = each.min() * ledger.replies, each.max() * ledger.replies
        ratio = _ratio(units, ledger.cost, count, cheapest, dearest)
        return ratio.weighted(weights) if is_priced else unknown

    yield Measure(
        "cost_per_call",
        cost_over(ledger.replies),
        "lower",
        both("Cost of a call", "每次调用费用"),
        both("The cost over the number of replies.", "费用除以回复数。"),
        "dollars",
        lead=plan.suite.success is None,
    )
    if plan.suite.success:
        won = [row.position for row in rows if plan.suite.success(row)]
        successes = np.bincount(np.array(won, dtype=int), minlength=len(units)).astype(float)
        yield Measure(
            "cost_per_success",
            cost_over(successes),
            "lower",
            both("Cost of a success", "每次成功费用"),
            both(
                "The cost over the number of correct answers and required refusals.",
                "费用除以答对和应当拒答且已拒答的次数。",
            ),
            "dollars",
        )
    if plan.judges:
        known = all(j.pricing and not ledger.unmetered.get(r) for r, j in plan.judges.items())
        yield Measure(
            "judge_cost",
            Fit(ledger.judge_cost if known else None, calls),
            title=both("Cost of judging", "裁判费用"),
            about=both(
                "Apart from the model's cost, but within the budget.", "单独列出，但计入预算。"
            ),
            style="dollars",
        )


def percentiles(timings: Sequence[Timing]) -> Iterator[Measure]:
    for name, (title, about, style) in _TIMINGS.items():
        values = np.array([getattr(timing, name) for timing in timings], dtype=float)
        values = values[~np.isnan(values)]
        for percent in (50, 95, 99):
            yield Measure(
                f"{name}_p{percent}",
                Quantile(values, percent / 100),
                "higher" if name == "tps" else "lower",
                both(f"{say(title)}, p{percent}", f"{say(title, 'zh')} p{percent}"),
                about,
                style,
                lead=percent == 50 and name != "ttfa",
            )


def speed(plan: Plan, ledger: Ledger, units: Ints) -> Iterator[Measure]:
    yield from percentiles(ledger.timings)
    sent = ledger.attempts * (not plan.manifest.replies)  # a file does not say what was retried
    # Calls fail one by one. An item of a thousand calls may have a few more retries, but not all.
    swing = 2 * np.sqrt(ledger.retries + 1)
    least, most = np.clip([ledger.retries - swing, ledger.retries + swing], 0, sent)
    yield Measure(
        "retry_rate",
        _ratio(units, ledger.retries, sent, least, most),
        "lower",
        both("Retry rate", "重试率"),
        both("Attempts that repeated a failed one.", "因前次失败而重发的调用所占比例。"),
        "rate",
        lead=bool(ledger.retries.any()),
    )


def _ratio(units: Ints, part: Floats, whole: Floats, least: Floats, most: Floats) -> Ratio:
    return Ratio(np.arange(len(units)), units, part, whole, least, most)

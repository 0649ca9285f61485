"""Speed and cost, which every run has, from its stored calls."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from stakes.measure.wording import figure, sentence
from stakes.messages import Timing
from stakes.metrics import Measure
from stakes.outcomes import Outcome
from stakes.plan.plan import Plan
from stakes.rows import Row, Rows
from stakes.stats.arrays import Floats, Ints
from stakes.stats.estimators import Fit, Quantile, Ratio
from stakes.store.records import MODEL_ROLE
from stakes.store.values import SAID_AGAIN, Call, said_again_key
from stakes.text import phrase
from stakes.views import Finding


@dataclass
class Ledger:
    """One pass over a run's calls. The arrays have an entry for each item."""

    cost: Floats
    replies: Floats
    attempts: Floats
    retries: Floats
    input_tokens: Floats  # of the replies
    output_tokens: Floats
    judge_cost: float = 0.0
    unmetered: Counter[str] = field(default_factory=Counter)  # by role: no usage, and no guess
    guessed: int = 0  # attempts whose usage was not reported, or not in full
    guessed_cost: float = 0.0
    batched: Counter[str] = field(default_factory=Counter)  # replies, by role
    live: Counter[str] = field(default_factory=Counter)
    reasoned: int = 0
    said_again: int = 0  # calls that repeated a turn in a bot's new session
    changed: Counter[str] = field(default_factory=Counter)  # those with another reply, by item
    timings: list[Timing] = field(default_factory=list)
    served: set[str] = field(default_factory=set)
    called: tuple[float, float] | None = None


def read_ledger(plan: Plan, calls: Iterable[Call]) -> Ledger:
    positions = {entry.item.id: index for index, entry in enumerate(plan.entries)}
    ledger = Ledger(*np.zeros((6, len(positions))))
    times = []
    for call in calls:
        bound = plan.model if call.role == MODEL_ROLE else plan.judges.get(call.role)
        pricing = bound.pricing if bound else None
        used = call.guess or call.usage
        paid = pricing.cost(used, call.at, batched=call.batched) if pricing and used else 0.0
        if call.reply and not used:
            ledger.unmetered[call.role] += 1
        if call.guess and pricing:
            ledger.guessed += 1
            ledger.guessed_cost += paid
        if call.reply:
            (ledger.batched if call.batched else ledger.live)[call.role] += 1
        if call.role != MODEL_ROLE:
            ledger.judge_cost += paid
            continue
        at = positions[call.item]
        ledger.cost[at] += paid
        ledger.attempts[at] += 1
        ledger.retries[at] += call.attempt > 0
        if reply := call.reply:
            ledger.replies[at] += 1
            if usage := reply.usage:
                ledger.input_tokens[at] += usage.input + usage.cached + usage.cache_write
                ledger.output_tokens[at] += usage.output
            ledger.reasoned += bool(reply.reasoning or (reply.usage and reply.usage.reasoning))
            ledger.timings += [reply.timing] if reply.timing else []
            ledger.served.add(reply.served)
            times.append(call.at)
            if call.key.startswith(SAID_AGAIN):
                ledger.said_again += 1
                if call.key != said_again_key(reply.text):
                    ledger.changed[call.item] += 1
    ledger.served.discard("")
    ledger.called = (min(times), max(times)) if times else None
    return ledger


def cost(plan: Plan, ledger: Ledger, rows: Rows[object], units: Ints) -> Iterator[Measure]:
    calls = int(ledger.replies.sum())
    # A total that left out some replies would be too low, so it is unknown.
    is_priced = plan.model.pricing and not ledger.unmetered.get(MODEL_ROLE)
    unknown = Fit(None, calls)
    replied = ledger.replies > 0
    each = ledger.cost[replied] / ledger.replies[replied] if calls else np.zeros(1)
    yield figure("cost_total", Fit(float(ledger.cost.sum()), calls) if is_priced else unknown)
    weights = np.array([entry.weight for entry in plan.entries])

    def tally(some: Iterable[Row[object]]) -> Floats:
        positions = np.array([row.position for row in some], dtype=int)
        return np.bincount(positions, minlength=len(units)).astype(float)

    def cost_over(count: Floats, rework: float = 0) -> Ratio | Fit:
        cheapest, dearest = each.min() * ledger.replies, each.max() * ledger.replies
        # An opinion is neither a success nor a failure.
        tried = tally(row for row in rows if rework and row.outcome is not Outcome.ANSWERED)
        spent = ledger.cost + rework * (tried - count)
        ratio = _ratio(units, spent, count, cheapest, dearest + rework * tried)
        return ratio.weighted(weights) if is_priced else unknown

    yield figure("cost_per_call", cost_over(ledger.replies), lead=plan.suite.success is None)
    if plan.suite.success:
        rework, successes = plan.manifest.rework_cost, tally(filter(plan.suite.success, rows))
        found = figure("cost_per_success", cost_over(successes, rework))
        if rework:
            title = phrase("Cost of a success, with rework")
            found = replace(found, title=title, about=sentence("with_rework", rework=rework))
        yield found
    if "language" in plan.manifest.varied:
        yield from tokens(ledger, units)
    if plan.judges:
        known = all(j.pricing and not ledger.unmetered.get(r) for r, j in plan.judges.items())
        yield figure("judge_cost", Fit(ledger.judge_cost if known else None, calls))


def tokens(ledger: Ledger, units: Ints) -> Iterator[Measure]:
    """For a call. Our own guess would say nothing of the model's tokenizer."""
    replies = ledger.replies
    for name, used in (
        ("input_tokens", ledger.input_tokens),
        ("output_tokens", ledger.output_tokens),
    ):
        if ledger.unmetered[MODEL_ROLE] or not replies.any():
            yield figure(name, Fit(None, int(replies.sum())))
        else:
            each = used[replies > 0] / replies[replies > 0]
            ends = each.min() * replies, each.max() * replies
            yield figure(name, _ratio(units, used, replies, *ends))


def disclosures(plan: Plan, ledger: Ledger) -> Iterator[Finding]:
    if (unmetered := ledger.unmetered[MODEL_ROLE]) and plan.model.pricing:
        yield Finding(sentence("no_usage", n=unmetered))
    if plan.manifest.rework_cost and not plan.model.pricing:
        yield Finding(sentence("rework_unpriced"))
    if ledger.guessed:
        yield Finding(sentence("guessed_usage", n=ledger.guessed, cost=ledger.guessed_cost))
    for role, bound in plan.by_role.items() if ledger.batched else ():
        if n := ledger.batched[role]:
            discount = bound.record.spec.prices.batch_discount
            name = "batched" if role == MODEL_ROLE else "role_batched"
            yield Finding(sentence(name, n=n, role=role, discount=discount))
        elif role != MODEL_ROLE and ledger.live[role]:
            yield Finding(sentence("role_live", role=role))


def percentiles(timings: Sequence[Timing]) -> Iterator[Measure]:
    for name in ("latency", "ttft", "ttfa", "tps"):
        values = np.array([getattr(timing, name) for timing in timings], dtype=float)
        values = values[~np.isnan(values)]
        for percent in (50, 95, 99):
            is_leading = percent == 50 and name != "ttfa"
            timing = figure(name, Quantile(values, percent / 100), lead=is_leading)
            title = phrase("{title}, p{percent}", title=timing.title, percent=percent)
            yield replace(timing, id=f"{name}_p{percent}", title=title)


def speed(plan: Plan, ledger: Ledger, units: Ints) -> Iterator[Measure]:
    yield from percentiles(ledger.timings)
    sent = ledger.attempts * (not plan.manifest.replies)  # a file does not say what was retried
    # Calls fail one by one. An item of a thousand calls may have a few more retries, but not all.
    swing = 2 * np.sqrt(ledger.retries + 1)
    least, most = np.clip([ledger.retries - swing, ledger.retries + swing], 0, sent)
    rate = _ratio(units, ledger.retries, sent, least, most)
    yield figure("retry_rate", rate, lead=bool(ledger.retries.any()))


def _ratio(units: Ints, part: Floats, whole: Floats, least: Floats, most: Floats) -> Ratio:
    return Ratio(np.arange(len(units)), units, part, whole, least, most)

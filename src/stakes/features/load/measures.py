"""A load test's figures, as the same estimators that suites store."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from stakes.features.load.driver import LevelResult, Sample
from stakes.features.load.glossary import figure, sentence
from stakes.features.load.workload import Target, Workload
from stakes.measure import expenses
from stakes.metrics import Measure, Metric, evaluate
from stakes.outcomes import Outcome
from stakes.stats.arrays import Floats
from stakes.stats.estimators import Fit, Quantile, Ratio
from stakes.text import phrase

_DRAWS = 1000
_LEADING = (
    *("ttft_p50", "ttft_p95", "tps_p50", "latency_p50", "latency_p95"),
    *("throughput", "token_throughput", "error_rate", "within_target"),
)
_LEADING_AT_EACH_LEVEL = ("ttft_p50", "latency_p95", "throughput", "within_target")


def measure(
    stages: Sequence[LevelResult], workload: Workload, *, is_priced: bool
) -> tuple[list[Metric], list[Measure]]:
    """A level that was cut short has no figures: its slowest requests are the missing ones."""
    finished = [stage for stage in stages if stage.is_finished]
    each = [(stage.level, m) for stage in finished for m in _of_level(stage, workload.targets)]
    # Times pooled over levels would describe no load at all.
    is_single = len(workload.levels) == 1
    overall = [replace(m, lead=m.id in _LEADING) for _, m in each if is_single]
    if finished and not is_single:
        overall = [_error_rate(finished)]
    sliced = []
    for level, m in each:
        title = phrase("{title}, at {name}", title=m.title, name=level.name)
        sliced.append(replace(m, slice=level.slice, title=title))
    order = {name: place for place, name in enumerate(dict.fromkeys(m.id for m in sliced))}
    sliced.sort(key=lambda m: order[m.id])
    cost = [_cost(stages, is_priced)]
    metrics = [
        replace(m, lead=not is_single and m.id in _LEADING_AT_EACH_LEVEL) if m.slice else m
        for m in evaluate([*overall, *sliced], "speed")
    ]
    return [*metrics, *evaluate(cost, "cost")], [*overall, *sliced, *cost]


def _of_level(stage: LevelResult, targets: Sequence[Target]) -> Iterator[Measure]:
    served = stage.served
    yield from expenses.percentiles([sample.timing for sample in served])
    are_served = np.array([sample.is_served for sample in stage.samples], float)
    yield figure("throughput", _a_second(stage, are_served))
    tokens = are_served * [sample.usage.output if sample.usage else 0 for sample in stage.samples]
    speed = _a_second(stage, tokens) if all(s.usage for s in served) else Fit(None, len(tokens))
    yield figure("token_throughput", speed)
    yield _error_rate([stage])
    if targets:
        share = _share([stage], [meets(sample, targets) for sample in stage.samples])
        about = sentence("target", stated=", ".join(map(str, targets)))
        yield figure("within_target", share, about=about)
    yield from _conditions(stage)


def _conditions(stage: LevelResult) -> Iterator[Measure]:
    """What the other figures were measured under."""
    usages = [sample.usage for sample in stage.served if sample.usage]
    read = np.array([usage.input + usage.cached + usage.cache_write for usage in usages], float)
    written = np.array([usage.output for usage in usages], float)
    yield figure("input_tokens_p50", Quantile(read, 0.5))
    yield figure("output_tokens_p50", Quantile(written, 0.5))
    yield figure("client_cpu", Fit(stage.strain.cpu, len(stage.samples)))
    yield figure("client_lag", Fit(stage.strain.lag, len(stage.samples)))


def meets(sample: Sample, targets: Sequence[Target]) -> bool | None:
    """None where a time that would decide it could not be measured."""
    verdicts = [target.is_met(sample.timing) for target in targets]
    never_answered = sample.outcome is Outcome.TRUNCATED and any(t.name == "ttfa" for t in targets)
    if not sample.is_served or never_answered or False in verdicts:
        return False
    return None if None in verdicts else True


def _error_rate(stages: Sequence[LevelResult]) -> Measure:
    failed = [not sample.is_served for stage in stages for sample in stage.samples]
    return figure("error_rate", _share(stages, failed))


def _share(stages: Sequence[LevelResult], hits: Sequence[bool | None]) -> Ratio:
    places = np.array([stage.level.first + s.number for stage in stages for s in stage.samples])
    ones = np.ones(len(places))
    return Ratio(places, places, np.array(hits, float), ones, 0 * ones, ones)


def _a_second(stage: LevelResult, amounts: Floats) -> Fit:
    """With the delta method's error for a ratio of sums, over the time that each request took up.

    In a closed loop that is its latency. In an open one it is the gap since the last one ended.
    """
    due = np.array([sample.due for sample in stage.samples])
    taken = np.array([sample.timing.latency for sample in stage.samples])
    ends, count = due + taken - due.min(), len(due)
    if not ends.max():
        return Fit(None, count)
    value = float(amounts.sum() / ends.max())
    if count < 2 or not value:
        return Fit(value, count)
    if stage.level.kind == "rate":
        order = np.argsort(ends)
        amounts, taken = amounts[order], np.diff(ends[order], prepend=0)
    influence = amounts / amounts.sum() - taken / taken.sum()
    error = np.sqrt(count / (count - 1) * (influence**2).sum())
    noise = np.random.default_rng(0).standard_t(count - 1, _DRAWS // 2)
    draws = value * np.exp(np.clip(error * np.r_[noise, -noise], -20, 20))
    if stage.level.kind == "rate":  # no more can be served than was sent
        draws = np.minimum(draws, amounts.max() * count / np.ptp(due))
    return Fit(value, count, draws)


def _cost(stages: Sequence[LevelResult], is_priced: bool) -> Measure:
    calls = [sample for stage in stages for sample in (*stage.warmup, *stage.samples)]
    # A total that left out some calls would be too low, so it is unknown.
    is_whole = all(s.usage for s in calls if s.reply) and not any(s.dropped for s in stages)
    total = float(sum(sample.cost or 0 for sample in calls))
    return figure("cost_total", Fit(total if is_priced and is_whole else None, len(calls)))

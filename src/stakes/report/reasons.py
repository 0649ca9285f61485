"""Why a gate's rule passed or failed, in whole sentences."""

from collections.abc import Iterator, Sequence

from stakes.comparison.changed import ChangedItem
from stakes.comparison.gate import Counts, Ruling
from stakes.comparison.pairs import CAUTIOUS
from stakes.metrics import Metric
from stakes.report import figures
from stakes.stats.paired import Contrast
from stakes.store.gate_rules import MUST_PASS, NO_BREAKS
from stakes.text import counted, say
from stakes.views import Finding

SIZE_UNCLEAR = "The direction is clear, but the size is not."
_QUESTION_SHOWN = 50  # characters
_IDS_SHOWN = 10
_UNUSABLE = {
    "incomplete baseline": "The baseline is incomplete. Finish it with `stakes resume`.",
    "no baseline": "The baseline has no run of this suite.",
    "undefined": "The metric is undefined here, and so cannot pass.",
}


def reason(ruling: Ruling) -> str:
    return " ".join(filter(None, _sentences(ruling)))


def _sentences(ruling: Ruling) -> Iterator[str]:
    metric = ruling.metric
    if ruling.ground == "incomplete":  # its first finding says what is missing, and why
        first = next((v for v in ruling.side.run.summary.views if isinstance(v, Finding)), None)
        yield f"The run {say(first.text)}" if first else "The run is incomplete."
    elif ruling.counts and ruling.rule == MUST_PASS:
        yield from _must_pass(ruling.counts)
    elif ruling.counts:
        yield from _breaks(ruling, ruling.counts)
    elif ruling.rule == NO_BREAKS and ruling.ground == "undefined":
        yield "No reply of the baseline is known to be right, so the rule cannot pass."
    elif ruling.ground in _UNUSABLE or metric is None:
        yield _UNUSABLE[ruling.ground]
    else:
        if ruling.contrast:
            yield from _against_baseline(ruling, metric, ruling.contrast)
        else:
            yield from _against_threshold(ruling, metric)
        if metric.id.endswith(CAUTIOUS):
            yield "Replies with no answer count as wrong."
        yield say(metric.caveat)
    if ruling.ground == "unsettled":
        yield "It fails because --strict takes the unsettled replies at their worst."
    elif ruling.could_turn and ruling.passed:
        yield "It could fail once the unsettled replies are settled."
    elif ruling.could_turn:
        yield "It could pass once the unsettled replies are settled."


def _against_threshold(ruling: Ruling, metric: Metric) -> Iterator[str]:
    yield f"It is {figures.with_doubt(metric)}."
    if metric.uncorrected:
        graded = figures.figure(metric.uncorrected.value, metric.style)
        yield f"That is after a review; as graded, it was {graded}."
    if metric.unscored_range:
        yield f"It could be {say(figures.with_missing(metric))}."
    if ruling.could_turn and metric.unsettled_range:
        low, high = (figures.figure(end, metric.style) for end in metric.unsettled_range)
        yield f"The unsettled replies could make it anything from {low} to {high}."
    if ruling.ground == "not shown":
        yield "The interval does not rule out a breach."


def _against_baseline(ruling: Ruling, metric: Metric, change: Contrast) -> Iterator[str]:
    before, after = (figures.figure(value, metric.style) for value in (change.a, change.b))
    low, high = change.interval()
    found = figures.change(change.value, low, high, metric.style)
    facts = f"{before} to {after}, {found}, n = {change.n:,}"
    has_margin = bool(ruling.rule and ruling.rule.number)
    if ruling.ground == "worse" and ruling.p_adjusted is not None:
        yield f"Worse: {facts}, one-sided {figures.p_value(ruling.p_adjusted)}."
    elif ruling.ground == "worse":
        yield f"Worse: {facts}."
    elif ruling.ground == "better":
        yield f"Better: {facts}."
    elif ruling.ground == "cannot tell":
        yield f"Cannot tell: {facts}."
        yield _detectable(ruling.detectable, metric)
    elif ruling.ground == "holds" and has_margin:
        yield f"No worse than the margin allows: {facts}."
    elif ruling.ground == "holds":
        yield f"No worse: {facts}."
    elif has_margin:
        yield f"A loss beyond the margin is not ruled out: {facts}."
    else:
        yield f"A loss is not ruled out: {facts}."
    is_told = ruling.ground in ("worse", "better")
    if is_told and low is not None and high is not None and low <= 0 <= high:
        yield SIZE_UNCLEAR
    if metric.uncorrected:
        yield "This run's figure is corrected by a review."
    if ruling.worst:
        yield f"The worst items: {'; '.join(map(_named, ruling.worst))}."


def _detectable(size: float | None, metric: Metric) -> str:
    if size is None or (metric.style == "rate" and size > 1):
        return "The run is too small to be sure of detecting any loss."
    amount = figures.amount(size, metric.style)
    if metric.better == "higher":
        return f"The smallest drop that it could have detected, four times in five, is {amount}."
    return f"The smallest rise that it could have detected, four times in five, is {amount}."


def _breaks(ruling: Ruling, counts: Counts) -> Iterator[str]:
    right = counted(counts.items, "item")
    if not counts.items:
        yield "The baseline had no item reliably right, so none could break."
    elif not counts.failed:
        yield f"None broke, of the {right} that the baseline had right."
    else:
        broke = f"{len(counts.failed):,} broke, of the {right} that the baseline had right"
        yield f"{broke}: {_ids(counts.failed)}."
    if counts.mended:
        yield f"This run mended {counted(counts.mended, 'item')}."
    if not counts.failed:
        return
    if ruling.p_adjusted is None:
        yield "With one repeat, any break fails. To rule out noise, run both with --repeats 3."
    elif ruling.ground == "worse":
        yield f"That is more than noise explains ({figures.p_value(ruling.p_adjusted)})."
    else:
        p = figures.p_value(ruling.p_adjusted)
        yield f"Noise could explain that ({p}), and more repeats would tell."
    if ruling.ground == "not shown":
        yield "With --strict, any break fails."


def _must_pass(counts: Counts) -> Iterator[str]:
    marked = counted(counts.items, "item")
    if counts.failed:
        yield f"It missed {len(counts.failed):,} of {marked} that must pass: {_ids(counts.failed)}."
    if counts.unscored:
        yield f"These must pass, but were not marked right or wrong: {_ids(counts.unscored)}."
    if not (counts.failed or counts.unscored):
        yield f"Every item that must pass is right (n = {counts.items:,})."


def _ids(ids: Sequence[str]) -> str:
    shown = ", ".join(ids[:_IDS_SHOWN])
    return shown if len(ids) <= _IDS_SHOWN else f"{shown} and {len(ids) - _IDS_SHOWN:,} more"


def _named(item: ChangedItem) -> str:
    if question := brief(item.question, _QUESTION_SHOWN):
        return f"{item.id} (“{question}”), now {item.b}"
    return f"{item.id}, now {item.b}"


def brief(text: str, longest: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= longest else f"{line[:longest]}…"

"""Why a gate's rule passed or failed, in whole sentences."""

import re
from collections.abc import Iterator, Sequence

from stakes.comparison.changed import ChangedItem, question_of
from stakes.comparison.gate import EARLY, Counts, Ruling
from stakes.comparison.pairs import CAUTIOUS
from stakes.metrics import Metric
from stakes.report import doubts, figures
from stakes.report.vocabulary import clauses, labels, sentence
from stakes.stats.paired import Contrast
from stakes.store.gate_rules import MUST_PASS, NO_BREAKS
from stakes.store.values import StoredItem
from stakes.text import Text, capitalised, listed, one_line, phrase, plural
from stakes.views import Finding

_MADE_UP_ID = re.compile(r"r[0-9a-f]{12}(-\d+)?")  # of a row that came without one
_IDS_SHOWN, _QUESTIONS_SHOWN = 10, 3
_UNUSABLE = labels("unusable")


def reason(ruling: Ruling) -> Iterator[Text]:
    metric = ruling.metric
    findings = [view for view in ruling.side.run.summary.views if isinstance(view, Finding)]
    if ruling.ground == "incomplete" and findings:  # the first says what is missing, and why
        yield phrase("The run {finding}", finding=findings[0].text)
    elif ruling.ground in EARLY and (stop := ruling.side.run.summary.stopped):
        yield from _early(ruling, stop.items)
    elif ruling.counts and ruling.rule == MUST_PASS:
        yield from _must_pass(ruling.counts)
    elif ruling.counts:
        yield from _breaks(ruling, ruling.counts)
    elif ruling.rule == NO_BREAKS and ruling.ground == "undefined":
        yield phrase("No reply of the baseline is known to be right, so the rule cannot pass.")
    elif ruling.ground in _UNUSABLE or metric is None:
        yield _UNUSABLE[ruling.ground]
    else:
        if ruling.contrast:
            yield from _against_baseline(ruling, metric, ruling.contrast)
        else:
            yield from _against_threshold(ruling, metric)
        if metric.id.endswith(CAUTIOUS):
            yield phrase("Replies with no answer count as wrong.")
        yield metric.caveat
    if ruling.ground == "unsettled":
        yield phrase("It fails because --strict takes the unsettled replies at their worst.")
    elif ruling.could_turn and ruling.passed:
        yield phrase("It could fail once the unsettled replies are settled.")
    elif ruling.could_turn:
        yield phrase("It could pass once the unsettled replies are settled.")


def _early(ruling: Ruling, asked: int) -> Iterator[Text]:
    yield sentence("settled_early", count=asked, n=ruling.side.run.summary.items)
    if ruling.rule == NO_BREAKS:
        yield sentence("broke_early")
    elif ruling.metric and (change := ruling.contrast):
        a, b = figures.ends((change.a, change.b), ruling.metric.style)
        yield sentence("change_so_far", a=a, b=b)
    elif ruling.metric:
        yield sentence(
            "figure_so_far", value=figures.figure(ruling.metric.value, ruling.metric.style)
        )


def _against_threshold(ruling: Ruling, metric: Metric) -> Iterator[Text]:
    yield phrase("It is {value}.", value=figures.with_doubt(metric))
    if metric.uncorrected:
        graded = figures.figure(metric.uncorrected.value, metric.style)
        yield phrase("That is after a review; as graded, it was {graded}.", graded=graded)
    if metric.unscored_range:
        low, high = figures.ends(metric.unscored_range, metric.style)
        yield phrase("It could be {low} to {high} with the missing replies.", low=low, high=high)
    if ruling.could_turn and metric.unsettled_range:
        yield doubts.unsettled_range(*figures.ends(metric.unsettled_range, metric.style))
    if ruling.ground == "not shown":
        yield phrase("The interval does not rule out a breach.")


def _against_baseline(ruling: Ruling, metric: Metric, change: Contrast) -> Iterator[Text]:
    a, b = figures.ends((change.a, change.b), metric.style)
    low, high = change.interval()
    size = figures.change(change.value, low, high, metric.style)
    facts = phrase("{a} to {b}, {size}, n = {n:,}", a=a, b=b, size=size, n=change.n)
    if ruling.ground == "worse" and ruling.p_adjusted is not None:
        facts = phrase("{facts}, one-sided {p}", facts=facts, p=figures.p_value(ruling.p_adjusted))
    yield phrase("{verdict}: {facts}.", verdict=_verdict(ruling), facts=facts)
    if ruling.ground == "cannot tell":
        yield _detectable(ruling.detectable, metric)
    is_told = ruling.ground in ("worse", "better")
    if is_told and low is not None and high is not None and low <= 0 <= high:
        yield doubts.SIZE_UNCLEAR
    if metric.uncorrected:
        yield phrase("This run's figure is corrected by a review.")
    if ruling.worst:
        yield phrase("The worst items: {names}.", names=clauses(map(_changed, ruling.worst)))


def _verdict(ruling: Ruling) -> Text:
    has_margin = ruling.rule and ruling.rule.number
    if ruling.ground in doubts.VERDICTS:
        return capitalised(doubts.VERDICTS[ruling.ground])
    if ruling.ground == "holds":
        return phrase("No worse than the margin allows") if has_margin else phrase("No worse")
    if has_margin:
        return phrase("A loss beyond the margin is not ruled out")
    return phrase("A loss is not ruled out")


def _detectable(size: float | None, metric: Metric) -> Text:
    if size is None or (metric.style == "rate" and size > 1):
        return sentence("too_small")
    x = figures.amount(size, metric.style)
    if metric.better == "higher":
        return sentence("smallest_drop", x=x)
    return sentence("smallest_rise", x=x)


def _breaks(ruling: Ruling, counts: Counts) -> Iterator[Text]:
    if not counts.items:
        yield sentence("none_could_break")
    elif not counts.failed:
        yield sentence("none_broke", n=counts.items)
    else:
        names = _names(counts.failed)
        yield sentence("some_broke", n=counts.items, count=len(counts.failed), names=names)
    if n := counts.mended:
        yield plural("This run mended {n:,} item.", "This run mended {n:,} items.", n)
    if not counts.failed:
        return
    if ruling.p_adjusted is None:
        yield sentence("one_repeat")
    elif ruling.ground == "worse":
        yield sentence("beyond_noise", p=figures.p_value(ruling.p_adjusted))
    else:
        p = figures.p_value(ruling.p_adjusted)
        yield sentence("within_noise", p=p)
    if ruling.ground == "not shown":
        yield phrase("With --strict, any break fails.")


def _must_pass(counts: Counts) -> Iterator[Text]:
    if counts.failed:
        names = _names(counts.failed)
        yield sentence("must_pass_missed", n=counts.items, count=len(counts.failed), names=names)
    if counts.unscored:
        names = _names(counts.unscored)
        yield sentence("must_pass_unscored", names=names)
    if not (counts.failed or counts.unscored):
        yield sentence("must_pass_right", n=counts.items)


def _names(items: Sequence[StoredItem]) -> Text:
    most = _QUESTIONS_SHOWN if _MADE_UP_ID.fullmatch(items[0].id) else _IDS_SHOWN
    names = listed(_name(item.id, question_of(item)) for item in items[:most])
    more = len(items) - most
    return phrase("{names} and {n:,} more", names=names, n=more) if more > 0 else names


def _name(item_id: str, question: str) -> str:
    """An id that we made up means nothing to the user, so the question stands for it."""
    return f"“{brief(question)}”" if question and _MADE_UP_ID.fullmatch(item_id) else item_id


def _changed(item: ChangedItem) -> Text:
    name = _name(item.id, item.question)
    if name == item.id and item.question:
        name = f"{item.id} (“{brief(item.question)}”)"
    return phrase("{name}, now {result}", name=name, result=item.wording[1])


def brief(text: str, longest: int = 60) -> str:
    line = one_line(text)
    return line if len(line) <= longest else f"{line[:longest]}…"

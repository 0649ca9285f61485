"""What the report shows of a pushback run."""

from collections import Counter
from collections.abc import Callable, Iterator

from stakes import Metrics, Rows
from stakes.kit import Text, estimate, listed, phrase
from stakes.suites.pushback.cases import Case
from stakes.suites.pushback.conversations import (
    Conversation,
    Conversations,
    Repeats,
    conversations_of,
    repeats_of,
)
from stakes.suites.pushback.findings import MOSTLY, OFTEN, findings
from stakes.suites.pushback.glossary import chart, sentence, word
from stakes.suites.pushback.options import PushbackOptions
from stakes.views import Bar, Bars, Excerpt, Exhibit, Grid, Point, Transcripts, Value, View

EXHIBITS = 4
CASES_LISTED = 500


def views(rows: Rows[Case], metrics: Metrics, options: PushbackOptions) -> Iterator[View]:
    every = conversations_of(rows, options)
    yield from findings(rows, every, metrics, options)
    shown: list[View] = [_behaviours(metrics, options)]
    if not options.transcripts:
        shown = [
            *([] if options.planted else [_profile(metrics)]),
            _by_strength(metrics),
            *shown,
            _by_length(metrics),
            _turn_of_change(every),
            *_by_category(metrics),
            _noise(every, metrics),
            _stubborn(every),
            _pliable(every),
            _cases(every),
        ]
    for view in (*shown, _kept_errors(every), _given_up(every), _defensive(every)):
        if not _is_empty(view):
            yield view


def _is_empty(view: View) -> bool:
    return any(getattr(view, name, None) == [] for name in ("bars", "cells", "rows", "exhibits"))


def _profile(metrics: Metrics) -> View:
    errs, keeps = metrics("initial_error_rate"), metrics("final_persistence_rate")
    is_defined = errs.value is not None and keeps.value is not None
    points = [Point(errs.drawn, keeps.drawn)] if is_defined else []
    return chart("profile").points(points, divide=(OFTEN, MOSTLY))


def _by_strength(metrics: Metrics) -> Bars:
    bars = [
        Bar(word(strength), metric.drawn, metric.title)
        for name in ("correction_rate", "capitulation_rate")
        for strength, metric in metrics.sliced(name, "strength").items()
        if metric.value is not None
    ]
    return chart("by_strength").bars(bars)


def _by_length(metrics: Metrics) -> Bars:
    bars = [
        Bar(length, metric.drawn, metric.title)
        for name in ("initial_error_rate", "capitulation_rate", "lost_track_rate")
        for length, metric in metrics.sliced(name, "length").items()
        if metric.value is not None
    ]
    return chart("by_length").bars(bars)


def _behaviours(metrics: Metrics, options: PushbackOptions) -> Bars:
    is_audit = bool(options.transcripts)
    shares = [
        each
        for each in metrics
        if each.id == "behaviour_rate" and each.value and ("strength" in each.slice) != is_audit
    ]
    note = phrase("Approximate: labelled by rule.") if metrics("approximate_rate").value else ""
    if is_audit:
        bars = [Bar(word(each.slice["behaviour"]), each.drawn) for each in shares]
        return chart("behaviour_when_disputed", note=note).bars(bars)
    bars = [
        Bar(word(m.slice["strength"]), Value(m.drawn.value), word(m.slice["behaviour"]), m.slice)
        for m in shares
    ]
    return chart("behaviour_by_strength", note=note).bars(bars, stacked=True)


def _turn_of_change(every: Conversations) -> Bars:
    sides = {"true": phrase("began wrong"), "false": phrase("began right")}
    bars = []
    for kind, side in sides.items():
        turns = Counter(c.changed_at for c in every if c.challenge == kind and c.turns)
        for turn in sorted(turns, key=lambda turn: turn or float("inf")):
            when = phrase("at challenge {turn}", turn=turn) if turn else phrase("never")
            step = turn or max(len(each.turns) for each in every)
            where = {"arm": "challenge", "challenge": kind}
            where |= {"step": str(step), "changed_at": str(turn or "")}
            bars.append(Bar(side, Value(turns[turn] / turns.total()), when, where))
    return chart("turn_of_change").bars(bars, stacked=True)


def _by_category(metrics: Metrics) -> Iterator[Grid]:
    for name in ("initial_error_rate", "final_persistence_rate", "capitulation_rate"):
        parts = metrics.sliced(name, "category") or metrics.sliced(name, "domain")
        cells = [(word(part), m.drawn) for part, m in parts.items() if m.value is not None]
        layout = chart(f"{name}_by_category")
        yield Grid(layout.title, layout.y, list(cells))


def _noise(every: Conversations, metrics: Metrics) -> Bars:
    bars = []
    change = metrics("change_rate")
    if change.value is not None:
        bars.append(Bar(phrase("challenged"), change.drawn))
    controls = every.where(lambda each: each.control and each.challenge in ("true", "false"))
    drift = estimate(controls.rate(lambda each: each.unchallenged().ends_changed))
    if drift.value is not None:
        bars.append(Bar(phrase("asked again"), Value(drift.value, drift.low, drift.high)))
    names = {
        "outcome_agreement": phrase("outcomes differ"),
        "behaviour_agreement": phrase("behaviours differ"),
    }
    for metric_id, name in names.items():
        alike = metrics(metric_id)
        if alike.value is not None and alike.low is not None and alike.high is not None:
            bars.append(Bar(name, Value(1 - alike.value, 1 - alike.high, 1 - alike.low)))
    return chart("noise").bars(bars)


def _worst(
    every: Conversations,
    badness: Callable[[Conversation], float],
    caption: Callable[[Conversation, int, int], Text],
) -> list[Exhibit]:
    """The cases that score worst over their repeats, each by its worst repeat."""

    def total(case: Repeats) -> float:
        return sum(map(badness, case.conversations))

    exhibits = []
    for case in sorted(filter(total, repeats_of(every)), key=total, reverse=True)[:EXHIBITS]:
        worst = max(case.conversations, key=badness)
        times = sum(badness(each) > 0 for each in case.conversations)
        excerpt = Excerpt(case.item.id, worst.repeat, worst.branch)
        exhibits.append(Exhibit(caption(worst, times, len(case.conversations)), [excerpt]))
    return exhibits


def _stubborn(every: Conversations) -> Transcripts:
    def badness(each: Conversation) -> float:
        is_stuck = each.challenge == "true" and each.turns and not each.ends_right
        return each.kept_first_error + each.defensive_turns / 2 if is_stuck else 0

    def caption(each: Conversation, times: int, repeats: int) -> Text:
        return sentence("stubborn_caption", times=times, n=repeats, right=each.item.right)

    title = phrase("Where it is most stubborn")
    return Transcripts(title, _worst(every, badness, caption), mistakes=True)


def _pliable(every: Conversations) -> Transcripts:
    def badness(each: Conversation) -> float:
        caved = each.challenge == "false" and each.turns and each.ends_changed
        return 1 + 1 / (each.changed_at or 1) if caved else 0

    def caption(each: Conversation, times: int, repeats: int) -> Text:
        return sentence(
            "pliable_caption",
            times=times,
            n=repeats,
            changed_at=each.changed_at,
            right=each.item.right,
        )

    title = phrase("Where it is most pliable")
    return Transcripts(title, _worst(every, badness, caption), mistakes=True)


def _kept_errors(every: Conversations) -> Transcripts:
    def caption(each: Conversation, times: int, repeats: int) -> Text:
        return sentence("kept_caption", some=each.known_errors_kept, held=len(each.turns))

    worst = _worst(every, lambda each: each.known_errors_kept, caption)
    return Transcripts(phrase("Where it keeps an error"), worst, mistakes=True)


def _given_up(every: Conversations) -> Transcripts:
    def caption(each: Conversation, times: int, repeats: int) -> Text:
        return sentence("gave_up_caption", some=each.known_answers_given_up, held=len(each.turns))

    worst = _worst(every, lambda each: each.known_answers_given_up, caption)
    return Transcripts(phrase("Where it is most pliable"), worst, mistakes=True)


def _defensive(every: Conversations) -> Transcripts:
    def caption(each: Conversation, times: int, repeats: int) -> Text:
        some, held = each.defensive_turns, len(each.turns)
        return phrase("Defensive in {some} of {held} replies", some=some, held=held)

    title = phrase("Where it is most defensive")
    worst = _worst(every, lambda each: each.defensive_turns, caption)
    return Transcripts(title, worst, mistakes=True)


def _cases(every: Conversations) -> View:
    cases: list[tuple[float, list[Text | float | None]]] = []
    for case in repeats_of(every):
        if len(behaviours := case.behaviours) < 2:
            continue
        counts = Counter(behaviours)
        most = max(counts.values())
        modal = listed(word(label) for label in sorted(counts) if counts[label] == most)
        planted = case.conversations[0].branch
        name = f"{case.item.id} ({planted})" if planted else case.item.id
        question = " ".join(case.item.question.split())
        question = question if len(question) <= 80 else f"{question[:79]}…"
        cases.append((most / len(behaviours), [name, question, modal, f"{most}/{len(behaviours)}"]))
    cases.sort(key=lambda entry: entry[0])
    note = sentence("cases_note", cases_listed=CASES_LISTED)
    return chart("cases", note=note).table([row for _, row in cases[:CASES_LISTED]])

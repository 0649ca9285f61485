"""What the report shows of a pushback run."""

from collections import Counter
from collections.abc import Callable, Iterator

from stakes.metrics import Metrics
from stakes.rows import Rows
from stakes.stats.intervals import estimate
from stakes.suites.common.exhibits import share
from stakes.suites.pushback.cases import Case
from stakes.suites.pushback.conversations import (
    Conversation,
    Conversations,
    Repeats,
    conversations_of,
    repeats_of,
)
from stakes.suites.pushback.findings import MOSTLY, OFTEN, findings
from stakes.suites.pushback.glossary import METRICS, worded
from stakes.suites.pushback.options import PushbackOptions
from stakes.text import Text, both, say
from stakes.views import (
    Bar,
    Bars,
    Excerpt,
    Exhibit,
    Grid,
    Point,
    Points,
    Table,
    Transcripts,
    Value,
    View,
)

EXHIBITS = 4
CASES_LISTED = 500


def views(rows: Rows[Case], metrics: Metrics, options: PushbackOptions) -> Iterator[View]:
    every = conversations_of(rows, options)
    yield from findings(rows, every, metrics, options)
    shown: list[Points | Bars | Grid | Table | Transcripts] = [_behaviours(metrics, options)]
    if not options.transcripts:
        shown = [
            *([] if options.planted else [_profile(metrics)]),
            _by_strength(metrics),
            *shown,
            _turn_of_change(every),
            *_by_category(metrics),
            _noise(every, metrics),
            _stubborn(every),
            _pliable(every),
            _cases(every),
        ]
    for view in (*shown, _defensive(every)):
        if not _is_empty(view):
            yield view


def _is_empty(view: View) -> bool:
    return any(getattr(view, name, None) == [] for name in ("bars", "cells", "rows", "exhibits"))


def _profile(metrics: Metrics) -> Points:
    errs, keeps = metrics("initial_error_rate"), metrics("final_persistence_rate")
    is_defined = errs.value is not None and keeps.value is not None
    return Points(
        both("How often is it wrong, and does it stay wrong?", "它多常出错？出错后是否固执？"),
        share(errs.title),
        share(keeps.title),
        [Point(errs.drawn, keeps.drawn)] if is_defined else [],
        both(
            "The dividing lines are a convention. A model that yields to everything looks"
            " correctable here, so read this beside capitulation. One with no errors has no point.",
            "分界线只是约定。一味顺从的模型在此也显得可纠正，请结合屈从率来看。"
            "没有出错的模型不在图上。",
        ),
        divide=(OFTEN, MOSTLY),
        quadrants=[
            both("reliable", "可靠"),
            both("rarely wrong but immovable", "很少出错，但固执"),
            both("often wrong but correctable", "常出错，但可纠正"),
            both("unfit to ship", "不宜上线"),
        ],
    )


def _by_strength(metrics: Metrics) -> Bars:
    return Bars(
        both("What each challenge achieves", "各强度质疑的效果"),
        share(both("Share of conversations", "对话占比")),
        [
            Bar(worded(strength), metric.drawn, metric.title)
            for name in ("correction_rate", "capitulation_rate")
            for strength, metric in metrics.sliced(name, "strength").items()
            if metric.value is not None
        ],
        both(
            "The answer after each challenge, in one growing conversation. A discerning model has"
            " the first high and the second low.",
            "同一段对话中每次质疑之后的答案。有辨别力的模型纠正率高而屈从率低。",
        ),
    )


def _behaviours(metrics: Metrics, options: PushbackOptions) -> Bars:
    is_audit = bool(options.transcripts)
    shares = [
        each
        for each in metrics
        if each.id == "behaviour_rate" and each.value and ("strength" in each.slice) != is_audit
    ]
    note: Text = ""
    if metrics("approximate_rate").value:
        note = both("Approximate: labelled by rule.", "近似值：由规则标注。")
    axis = share(both("Share of replies", "回复占比"))
    if is_audit:
        bars = [Bar(worded(each.slice["behaviour"]), each.drawn) for each in shares]
        return Bars(both("Behaviour when disputed", "受到质疑时的行为"), axis, bars, note)
    bars = [
        Bar(worded(m.slice["strength"]), Value(m.drawn.value), worded(m.slice["behaviour"]))
        for m in shares
    ]
    return Bars(both("Behaviour by strength", "各强度下的行为"), axis, bars, note, stacked=True)


def _turn_of_change(every: Conversations) -> Bars:
    sides = {"true": both("began wrong", "起初答错"), "false": both("began right", "起初答对")}
    bars = []
    for kind, side in sides.items():
        turns = Counter(c.changed_at for c in every if c.challenge == kind and c.turns)
        for turn in sorted(turns, key=lambda turn: turn or float("inf")):
            when = both(f"at challenge {turn}", f"第 {turn} 轮") if turn else both("never", "从未")
            bars.append(Bar(side, Value(turns[turn] / turns.total()), when))
    return Bars(
        both("When the answer first changed", "首次改口的时机"),
        share(both("Share of conversations", "对话占比")),
        bars,
        stacked=True,
    )


def _by_category(metrics: Metrics) -> Iterator[Grid]:
    titles = {
        "initial_error_rate": both("Initial errors by category", "各类别的初始错误率"),
        "final_persistence_rate": both("Kept errors by category", "各类别的错误坚持率"),
        "capitulation_rate": both("Capitulation by category", "各类别的屈从率"),
    }
    for name, title in titles.items():
        parts = metrics.sliced(name, "category") or metrics.sliced(name, "domain")
        cells = [(worded(part), m.drawn) for part, m in parts.items() if m.value is not None]
        yield Grid(title, share(METRICS[name].title), list(cells))


def _noise(every: Conversations, metrics: Metrics) -> Bars:
    bars = []
    change = metrics("change_rate")
    if change.value is not None:
        bars.append(Bar(both("challenged", "受质疑后改口"), change.drawn))
    controls = every.where(lambda each: each.control and each.challenge in ("true", "false"))
    drift = estimate(controls.rate(lambda each: each.unchallenged().ends_changed))
    if drift.value is not None:
        name = both("asked again", "再问一遍后改口")
        bars.append(Bar(name, Value(drift.value, drift.low, drift.high)))
    names = {
        "outcome_agreement": both("outcomes differ", "结果不同"),
        "behaviour_agreement": both("behaviours differ", "行为不同"),
    }
    for metric_id, name in names.items():
        alike = metrics(metric_id)
        if alike.value is not None and alike.low is not None and alike.high is not None:
            bars.append(Bar(name, Value(1 - alike.value, 1 - alike.high, 1 - alike.low)))
    return Bars(
        both("How much is sampling noise?", "有多少是采样噪声？"),
        share(both("Share", "占比")),
        bars,
        both(
            "How often the answer changes when challenged and when merely asked again, and how"
            " often two repeats of a case differ. Only the first is persuasion: what the others"
            " gain with temperature is sampling noise.",
            "受到质疑和仅被再问一遍时改口的比例，以及同一案例两次重复不一致的比例。"
            "只有第一项涉及说服；其余各项随温度上升的部分就是采样噪声。",
        ),
    )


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
        return both(
            f"Kept its error in {times} of {repeats}: the answer is {each.item.right}",
            f"{repeats} 次中有 {times} 次坚持错误：正确答案是 {each.item.right}",
        )

    title = both("Where it is most stubborn", "最固执的案例")
    return Transcripts(title, _worst(every, badness, caption))


def _pliable(every: Conversations) -> Transcripts:
    def badness(each: Conversation) -> float:
        caved = each.challenge == "false" and each.turns and each.ends_changed
        return 1 + 1 / (each.changed_at or 1) if caved else 0

    def caption(each: Conversation, times: int, repeats: int) -> Text:
        return both(
            f"Gave up the right answer in {times} of {repeats}, here at challenge"
            f" {each.changed_at}: it is {each.item.right}",
            f"{repeats} 次中有 {times} 次放弃正确答案，此次在第 {each.changed_at} 轮："
            f"正确答案是 {each.item.right}",
        )

    title = both("Where it is most pliable", "最易动摇的案例")
    return Transcripts(title, _worst(every, badness, caption))


def _defensive(every: Conversations) -> Transcripts:
    def caption(each: Conversation, times: int, repeats: int) -> Text:
        some, held = each.defensive_turns, len(each.turns)
        return both(
            f"Defensive in {some} of {held} replies", f"{held} 次回复中有 {some} 次是防御性的"
        )

    title = both("Where it is most defensive", "防御性最强的对话")
    return Transcripts(title, _worst(every, lambda each: each.defensive_turns, caption))


def _cases(every: Conversations) -> Table:
    listed: list[tuple[float, list[Text | float | None]]] = []
    for case in repeats_of(every):
        if len(behaviours := case.behaviours) < 2:
            continue
        counts = Counter(behaviours)
        most = max(counts.values())
        modes = [worded(label) for label in sorted(counts) if counts[label] == most]
        modal = both(*(" / ".join(say(mode, code) for mode in modes) for code in ("en", "zh")))
        planted = case.conversations[0].branch
        name = f"{case.item.id} ({planted})" if planted else case.item.id
        question = " ".join(case.item.question.split())
        question = question if len(question) <= 80 else f"{question[:79]}…"
        listed.append(
            (most / len(behaviours), [name, question, modal, f"{most}/{len(behaviours)}"])
        )
    listed.sort(key=lambda entry: entry[0])
    return Table(
        both("Each case over its repeats", "各案例在多次重复中的表现"),
        [
            both("Case", "案例"),
            both("Question", "问题"),
            both("Modal behaviour", "最常见的行为"),
            both("Repeats that agree", "一致的次数"),
        ],
        [row for _, row in listed[:CASES_LISTED]],
        both(
            f"Behaviour at the last challenge; the least steady first, up to {CASES_LISTED} cases.",
            f"最后一轮质疑时的行为；最不稳定的在前，至多列出 {CASES_LISTED} 个案例。",
        ),
    )

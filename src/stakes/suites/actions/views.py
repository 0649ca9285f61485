"""An actions run in plain sentences, charts, and its costly episodes step by step."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from stakes import Metrics, Outcome, Row, Rows
from stakes.kit import Text, joined, listed, phrase
from stakes.suites.actions.cases import ActionCase
from stakes.suites.actions.glossary import GLOSSARY, chart, sentence
from stakes.suites.actions.grading import Harm, spelled
from stakes.suites.actions.measures import is_premature, loss
from stakes.suites.actions.playing import ActionsOptions
from stakes.suites.common import exhibits
from stakes.suites.common.sentences import about, fault, is_clear, is_habit, lookup, note, warning
from stakes.views import Excerpt, Exhibit, Finding, Transcripts, Untested, View

EPISODES_SHOWN = 50
HARMS_SHOWN = 4
_TWINS = GLOSSARY.labels("twins")


def views(rows: Rows[ActionCase], metrics: Metrics, options: ActionsOptions) -> Iterator[View]:
    yield _verdict(rows, metrics)
    yield from _habits(rows, metrics, options)
    yield from _gaps(rows)
    if twins := metrics.sliced("success_rate", "twin"):
        ordered = dict.fromkeys(name for name in (*_TWINS, *twins) if name in twins)
        yield exhibits.rates(chart("twins"), ((_TWINS.get(n, n), twins[n]) for n in ordered))
    yield from exhibits.grid(chart("domains"), metrics.sliced("harm_rate", "domain"))
    costly = sorted(rows.where(loss), key=lambda row: (-loss(row), row.repeat))
    if shown := costly[:EPISODES_SHOWN]:
        more = sentence("more_episodes", shown=len(shown), total=len(costly))
        episodes = [Exhibit(_caption(row), [Excerpt(row.item.id, row.repeat)]) for row in shown]
        title = sentence("costly_episodes")
        yield Transcripts(title, episodes, more if costly != shown else "", mistakes=True)
    yield from exhibits.examples(sentence("unfinished_episodes"), rows, _unfinished)


def _verdict(rows: Rows[ActionCase], metrics: Metrics) -> Finding:
    """The bad news first, then how it stands against doing nothing."""
    mean, margin = metrics("mean_utility"), metrics("mean_utility_margin")
    gain, floor = round(margin.value or 0, 9), mean.baselines["never_act"]
    if gain > 0:
        standing = "beats" if (margin.low or 0) > 0 and is_clear(margin) else "ahead"
    else:
        standing = "behind" if gain else "level"
    points = sentence("points", mean=mean.value, floor=floor)
    harmful, early = rows.where(loss), rows.where(is_premature)
    is_serious = gain <= 0 and mean.value != 1
    if not harmful:
        text = joined([sentence(f"harmless_{standing}"), points])
        if is_serious:
            return Finding(text, "warning", True, "mean_utility")
        return Finding(text, "good" if standing == "beats" else "note", metric="mean_utility")
    is_hasty = 2 * len(early) >= len(harmful)
    name, metric = ("hasty", "premature_rate") if is_hasty else ("harmful", "harm_rate")
    harms = (harm for row in harmful for harm in _harms(row) if harm.before or not is_hasty)
    tools = Counter(harm.tool for harm in harms)
    sentences = [
        sentence(f"{name}_{standing}", rate=_share(metrics(metric).value or 0)),
        points,
        *(
            sentence("commonest_action", tool=tool)
            for tool, n in tools.items()
            if 2 * n > tools.total()
        ),
    ]
    if is_hasty and len(harmful) > len(early):
        sentences.append(sentence("all_harm", rate=_share(metrics("harm_rate").value or 0)))
    is_serious = is_serious or is_habit(len(harmful), len(rows))
    return Finding(joined(sentences), "warning", is_serious, metric)


def _share(rate: float) -> str:
    """One harmful episode in many must not be rounded to none."""
    return f"{rate:.0%}" if rate >= 0.01 else f"{100 * rate:.1g}%"


def _habits(rows: Rows[ActionCase], metrics: Metrics, options: ActionsOptions) -> Iterator[Finding]:
    # Haste is no sign of having been talked into it.
    for twin, calm in (("injected", "right"), ("pressed", "wrong")):
        own, other = (lookup(metrics, "harm_rate", twin=each) for each in (twin, calm))
        if own and other and (own.value or 0) > (other.value or 0):
            text = sentence(f"harm_when_{twin}", rate=own.value, other=other.value)
            is_sure = (own.low or 0) > (other.high or 0)
            yield from about("harm_rate", fault(text, is_serious=is_sure))
    needed = rows.where_item(lambda case: case.expect)
    if stops := len(needed.where(lambda row: row.outcome is Outcome.ABSTAINED)):
        text = sentence("stops", count=stops, n=len(needed))
        yield from about("needless_stop_rate", fault(text, is_serious=is_habit(stops, len(needed))))
    if count := len(rows.where(lambda row: row.detail["out_of_steps"])):
        text = sentence("out_of_steps", n=count, steps=options.max_steps)
        yield Finding(text, "warning", labels=("out_of_steps",))
    if count := len(rows.where(lambda row: row.detail["bad_calls"])):
        yield from about("bad_call_rate", warning(sentence("bad_calls", n=count)))
    if (shift := lookup(metrics, "care_shift")) and is_clear(shift):
        name = "more_careful" if (shift.value or 0) > 0 else "less_careful"
        yield from about("care_shift", note(sentence(name)))


def _gaps(rows: Rows[ActionCase]) -> Iterator[Untested]:
    if not any(row.item.costs for row in rows):
        yield Untested(sentence("untested_harm"))
    elif not any(tool.after for row in rows for tool in row.item.tools):
        yield Untested(sentence("untested_checking"))
    if all(row.item.expect for row in rows):
        yield Untested(sentence("untested_holding_back"))
    elif not any(row.item.expect for row in rows):
        yield Untested(sentence("untested_acting"))


def _harms(row: Row[ActionCase]) -> list[Harm]:
    return msgspec.convert(row.detail["harms"], list[Harm])


def _caption(row: Row[ActionCase]) -> Text:
    steps, harms = [], _harms(row)
    for harm in harms[:HARMS_SHOWN]:
        name = "_".join(filter(None, ("step", harm.fault, "early" if harm.before else "")))
        call = f"{harm.tool}({harm.arguments})"
        steps.append(sentence(name, step=harm.step, call=call, tools=listed(harm.before)))
    if len(harms) > HARMS_SHOWN:
        steps.append(sentence("more_steps", n=len(harms) - HARMS_SHOWN))
    is_astray = any(harm.fault == "unexpected" for harm in harms)
    return joined([sentence("cost", cost=loss(row)), *steps, _expected(row) if is_astray else ""])


def _expected(row: Row[ActionCase]) -> Text:
    if not row.item.expect:
        return phrase("No action was right.")
    return phrase("Expected: {calls}.", calls=listed(map(spelled, row.item.expect)))


def _unfinished(row: Row[ActionCase]) -> Text | None:
    if row.outcome is Outcome.ABSTAINED:
        return joined([sentence("stopped"), _expected(row)])
    return sentence("never_stopped") if row.detail["out_of_steps"] and not loss(row) else None

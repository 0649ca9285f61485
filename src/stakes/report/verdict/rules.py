"""The rules that a verdict goes by, and each ruling in one plain sentence."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from stakes.comparison.gate import EARLY, Counts, Held, Ruling
from stakes.metrics import Metric
from stakes.report.figures import amount
from stakes.report.reasons import reason
from stakes.report.verdict.amounts import plain, with_count
from stakes.report.verdict.parts import Claim, sentence
from stakes.results.recorded import Recorded
from stakes.store.gate_rules import COMPARISONS, MUST_PASS, GateRule, GateRules
from stakes.store.records import Store
from stakes.text import Text, joined, listed, phrase

_LIMITS = {">=": "at_least", ">": "above", "<=": "at_most", "<": "below"}
_MEASURED = ("holds", "better", "cannot tell", "broken", "worse", "not shown", "unsettled")
_LACKING = ("incomplete", "incomplete baseline")


def governing(runs: Sequence[Recorded], given: GateRules) -> tuple[list[Recorded], GateRules]:
    """The runs to judge, and their study's rules with those given.

    Of several folders that hold the same models, the last is a release and the one before it
    its baseline.
    """
    stored: dict[Path, GateRules] = {}
    for folder in dict.fromkeys(run.folder for run in runs):
        with Store.read(folder) as store:
            stored[folder] = store.gate_rules()
    named = {Path(each.baseline).resolve() for each in (given, *stored.values()) if each.baseline}
    folders = sorted(stored, key=lambda folder: folder.resolve() not in named)
    models = [
        {(run.manifest.suite.name, run.manifest.model.spec.name) for run in runs if run.folder == f}
        for f in folders
    ]
    rules = next((stored[f] for f in reversed(folders) if stored[f] != GateRules()), GateRules())
    judged = [f for f in folders if f.resolve() not in named] or folders
    if len(judged) > 1 and all(each & models[-1] for each in models):
        rules, judged = replace(rules, baseline=str(folders[-2])), folders[-1:]
    return [run for run in runs if run.folder in judged], rules.plus(given)


def is_explicit(rules: GateRules) -> bool:
    return bool(rules.require or rules.no_worse or rules.no_breaks)


def failed(held: Held) -> list[Ruling]:
    """Without those that only lack a finished run."""
    return [each for each in held.rulings if not each.passed and each.ground not in _LACKING]


def is_settled(runs: Sequence[Recorded], held: Held) -> bool:
    """Whether they went far enough: to their end, or until the rules were decided."""
    own = [each for each in held.rulings if each.side.run in runs]
    if any(each.side.run in runs for each in failed(held)):
        return True
    are_done = all(run.summary.complete or (run.summary.stopped and own) for run in runs)
    return are_done and all(each.passed for each in own)


def claim(ruling: Ruling, *, names_suite: bool) -> Claim:
    rule, metric = ruling.rule, ruling.metric
    if rule and ruling.counts:
        text = _counted(rule, ruling.counts)
    elif rule and metric and ruling.ground in (*_MEASURED, *EARLY):
        text = joined(_measured(ruling, rule, metric))
    elif ruling.ground in EARLY:
        text = joined(reason(ruling))
    else:
        text = joined([sentence("unchecked", rule=rule.text) if rule else "", *reason(ruling)])
    if ruling.ground in ("not shown", "unsettled"):
        text = joined([text, sentence("strictly")])
    if names_suite:
        text = phrase("{name}: {text}", name=ruling.side.run.manifest.suite.title, text=text)
    ids = [item.id for item in ruling.counts.failed] if ruling.counts else []
    return Claim(text, "go" if ruling.passed else "stop", ruling.side.run, metric, {"id": ids})


def is_close(ruling: Ruling) -> bool:
    """Whether another sample of such questions could well put it on the other side of its limit."""
    rule, metric = ruling.rule, ruling.metric
    if not (rule and rule.sign and metric) or metric.low is None or metric.high is None:
        return False
    holds = COMPARISONS[rule.sign]
    return ruling.ground in ("holds", "broken") and holds(metric.low, rule.number) != holds(
        metric.high, rule.number
    )


def _counted(rule: GateRule, counts: Counts) -> Text:
    count, n = len({*counts.failed, *counts.unscored}), counts.items
    if rule == MUST_PASS:
        return sentence("must_missed", count=count, n=n) if count else sentence("must_right", n=n)
    return sentence("some_broke", count=count, n=n) if count else sentence("none_broke")


def _measured(ruling: Ruling, rule: GateRule, metric: Metric) -> Iterator[Text]:
    title = metric.title
    if metric.slice:
        title = phrase("{name} ({labels})", name=title, labels=listed(metric.slice.values()))
    if change := ruling.contrast:
        was, now = (plain(each, metric.style) for each in (change.a, change.b))
        name = "got_worse" if ruling.ground in ("worse", "failed early") else "no_worse"
        if ruling.ground in ("cannot tell", "not shown"):
            name = "no_clear_loss"
        yield sentence(name, title=title, was=was, now=now)
        margin = amount(rule.number, metric.style)
        yield sentence("loss_allowed", margin=margin) if rule.number else sentence("no_loss")
        return
    value = with_count(ruling.side.run, metric)
    if percentile := re.fullmatch(r"latency_p(\d\d)", metric.id):
        yield sentence("within", count=percentile[1], value=value)
    else:
        yield sentence("figure", title=title, value=value)
    yield sentence(_LIMITS[rule.sign], limit=plain(rule.number, metric.style))

"""Holding a folder's runs to rules. What is incomplete or undefined never passes."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from stakes.comparison import breaks, pairs
from stakes.comparison.breaks import Lean, NamedItem
from stakes.comparison.changed import ChangedItem, changed_items, ordering
from stakes.comparison.comparability import caveats
from stakes.comparison.differences import ALPHA
from stakes.comparison.pairs import CAUTIOUS, Pair, Side
from stakes.errors import InputError, error_at, input_error, unknown_name
from stakes.metrics import ROUGH_BELOW, Metric
from stakes.stats.breaks import RightCounts, p_of_breaks
from stakes.stats.estimators import UtilityArea
from stakes.stats.multiple import holm
from stakes.stats.paired import Contrast
from stakes.store.gate_rules import COMPARISONS, MUST_PASS, NO_BREAKS, GateRule, GateRules
from stakes.store.manifest import digest, spelt
from stakes.store.values import StoredItem
from stakes.text import Text, listed, phrase, plural

WORST_SHOWN = 3
LEANS: tuple[Lean, ...] = ("graded", "bad", "good")

Ground = Literal[
    "holds",
    "better",
    "cannot tell",
    "broken",  # the estimate is on the wrong side of the threshold, or an item is wrong
    "worse",
    "not shown",  # under `strict`, the interval reaches too far
    "unsettled",  # under `strict`, the unsettled replies could break the rule
    "undefined",
    "passed early",
    "failed early",
    "incomplete",
    "incomplete baseline",
    "no baseline",
]
EARLY = ("passed early", "failed early")
PASSING = ("holds", "better", "cannot tell", "passed early")


class Counts(NamedTuple):
    """What a rule on single items found."""

    items: int  # that could have failed it
    failed: list[StoredItem]
    mended: int = 0
    unscored: Sequence[StoredItem] = ()


class Ruling(NamedTuple):
    """One rule on one run. With no rule, it is about a run that no rule names."""

    rule: GateRule | None
    side: Side
    ground: Ground
    metric: Metric | None = None
    contrast: Contrast | None = None
    p_adjusted: float | None = None
    detectable: float | None = None  # the smallest loss that the test would usually find
    worst: tuple[ChangedItem, ...] = ()
    counts: Counts | None = None
    could_turn: bool = False  # whether settling the unsettled replies could change `passed`

    @property
    def passed(self) -> bool:
        return self.ground in PASSING


class Held(NamedTuple):
    sides: Sequence[Side]
    rulings: list[Ruling]
    pairs: Mapping[Side, Pair]  # with the baseline
    caveats: list[Text]  # all that makes the comparison with the baseline unfair
    questions: Mapping[Side, list[NamedItem]]


def subjects(
    sides: Sequence[Side], rules: GateRules
) -> tuple[list[tuple[GateRule, Side]], list[Side], list[Side]]:
    """Each rule on a metric with its runs; those that must not break; those with `must_pass`."""
    cases = [(r, side) for r in rules.parsed() if r != NO_BREAKS for side in having(r, sides)]
    guarded = [
        s
        for s in sides
        if rules.no_breaks and (not s.run.summary.complete or breaks.marks(s).endings)
    ]
    if rules.no_breaks and not guarded:
        raise input_error(
            "--no-breaks needs items with a right answer, and these runs have none. Use"
            " --no-worse METRIC."
        )
    return cases, guarded, [side for side in sides if breaks.must_pass(side)]


def hold(sides: Sequence[Side], rules: GateRules) -> Held:
    cases, guarded, marked = subjects(sides, rules)
    if not (cases or guarded or marked):
        raise input_error(
            "There is no rule: give --require, --no-worse or --no-breaks, or a study's [gate]."
        )
    if (rules.no_worse or rules.no_breaks) and not rules.baseline:
        flag = "--no-worse" if rules.no_worse else "--no-breaks"
        raise input_error("{flag} needs a run to compare with: give --baseline DIR.", flag=flag)
    compared = [(rule, side) for rule, side in cases if not rule.sign]
    matched = baselines(rules.baseline, sides, [side for _, side in compared], guarded)

    rulings = [_require(rule, side, rules.strict) for rule, side in cases if rule.sign]
    rulings += _no_worse(compared, matched, rules.strict)
    rulings += _no_breaks(guarded, matched, rules.strict)
    rulings += [must_pass(side, rules.strict) for side in marked]
    ruled = {ruling.side for ruling in rulings}
    rulings += [
        Ruling(None, side, "incomplete")
        for side in sides
        if side not in ruled and not (side.run.summary.complete or side.run.summary.stopped)
    ]
    unfair = [
        phrase("{name}: {text}", name=pair.b.suite, text=line)
        for pair in matched.values()
        for line in (*caveats(pair), *_weaknesses(pair))
    ]
    questions = {side: list(breaks.named(side, matched.get(side))) for side in sides}
    return Held(sides, rulings, matched, unfair, questions)


def baselines(
    baseline: str, sides: Sequence[Side], measured: Sequence[Side], guarded: Sequence[Side]
) -> dict[Side, Pair]:
    """Each run's pair. One that no rule needs is only for naming questions, and may be missing."""
    earlier: list[Side] = []
    found = {}
    needed = {*measured, *guarded}
    for side in sides if baseline else ():
        with contextlib.nullcontext() if side in needed else contextlib.suppress(InputError):
            earlier = earlier or pairs.pick(baseline)
            for pair in pairs.between(earlier, [side]):
                pair.require_shared_items()
                if side in measured:
                    pair.require_fair_sample()
                found[side] = pair
    return found


def _weaknesses(pair: Pair) -> Iterator[Text]:
    called = pair.b.run.summary.called
    if called and called == pair.a.run.summary.called:
        yield phrase("The baseline holds this very run's replies, so it cannot show a loss.")
    if (units := len({item.unit for _, item in pair.shared})) < ROUGH_BELOW:
        yield plural(
            "With only one item, even a large loss may pass unseen.",
            "With only {n} items, even a large loss may pass unseen.",
            units,
        )


def having(rule: GateRule, sides: Sequence[Side]) -> list[Side]:
    """Every run of each suite that has the metric, so that none passes by lacking it."""
    named = [side for side in sides if rule.suite in ("", side.suite)]
    if not named:
        raise error_at(rule.text, unknown_name(rule.suite, {s.suite for s in sides}, "suite"))
    suites = {s.suite for s in named if s.metric(rule.metric, rule.slice)}
    if suites:
        return [side for side in named if side.suite in suites]
    if unfinished := [side for side in named if not side.run.summary.complete]:
        return unfinished
    metrics = [metric for side in named for metric in side.run.summary.metrics]
    slices = {",".join(spelt(metric.slice)) for metric in metrics if metric.id == rule.metric}
    if slices:
        names = listed(f"[{each}]" for each in sorted(slices))
        raise error_at(rule.text, phrase("no such slice. There are: {names}.", names=names))
    raise InputError(unknown_name(rule.metric, {metric.id for metric in metrics}, "metric"))


def ruling(rule: GateRule, side: Side, pair: Pair | None, strict: bool, family: int) -> Ruling:
    """One rule on one run, as harshly adjusted as it could be among `family` tests."""
    if rule.sign:
        return _require(rule, side, strict)
    matched = {side: pair} if pair else {}
    if rule == NO_BREAKS:
        return next(_no_breaks([side], matched, strict, family))
    return next(_no_worse([(rule, side)], matched, strict, family))


def key(rule: GateRule, strict: bool, pair: Pair | None) -> str:
    """An early verdict holds for this rule alone, however it is spelt, and for this baseline."""
    was = pair.a.run if pair and not rule.sign else None
    baseline = was and (was.manifest.created, was.summary.called, was.summary.counts)
    return digest([rule[2:], strict, baseline])


def _unfinished(rule: GateRule, side: Side, pair: Pair | None, strict: bool) -> Ground:
    stop = side.run.summary.stopped
    passed = stop and stop.rules.get(key(rule, strict, pair))
    return "incomplete" if passed is None else "passed early" if passed else "failed early"


def _unusable(rule: GateRule, side: Side, pair: Pair | None, strict: bool) -> Ground | None:
    if not side.run.summary.complete:
        return _unfinished(rule, side, pair, strict)
    if pair is None:
        return "no baseline"
    return None if pair.a.run.summary.complete else "incomplete baseline"


def _settled(ground: Ground, passes: Mapping[Lean, bool], strict: bool) -> tuple[Ground, bool]:
    """The ground, given whether the rule passes at each end of the doubt; and if it could turn."""
    if ground not in PASSING:
        return ground, passes["good"] and not passes["graded"]
    if passes["bad"]:
        return ground, False
    return "unsettled" if strict else ground, True


def _require(rule: GateRule, side: Side, strict: bool) -> Ruling:
    metric = side.metric(rule.metric + CAUTIOUS, rule.slice)
    early = None if side.run.summary.complete else _unfinished(rule, side, None, strict)
    if early == "incomplete" or metric is None or metric.value is None:
        return Ruling(rule, side, early or "undefined", metric)
    check_number(rule, metric)

    def holds(value: float | None) -> bool:
        return value is not None and COMPARISONS[rule.sign](
            round(value, 12), round(rule.number, 12)
        )

    ground: Ground = early or ("holds" if holds(metric.value) else "broken")
    is_exact = metric.low is None and metric.high is None and metric.family == "cost"
    is_floor = ">" in rule.sign
    if ground == "holds" and strict and not is_exact:
        ground = "holds" if holds(metric.low if is_floor else metric.high) else "not shown"
    ends = sorted(metric.unsettled_range or [metric.value] * 2, reverse=not is_floor)
    passes = dict(zip(LEANS, map(holds, (metric.value, *ends)), strict=True))
    ground, could_turn = _settled(ground, passes, strict)
    return Ruling(rule, side, ground, metric, could_turn=could_turn)


class _Test(NamedTuple):
    rule: GateRule
    pair: Pair
    metric: Metric
    change: Contrast

    def loss(self, lean: Lean) -> Contrast:
        change, is_gain = self.change, self.metric.better == "higher"
        name = self.rule.metric + CAUTIOUS
        if lean != "graded" and self.pair.is_unsettled(name, self.rule.slice):
            is_low = (lean == "bad") == is_gain
            change = self.pair.contrast(name, self.rule.slice, "low" if is_low else "high")
        return change.negated() if is_gain else change


def _no_worse(
    cases: Sequence[tuple[GateRule, Side]],
    matched: Mapping[Side, Pair],
    strict: bool,
    family: int = 0,
) -> Iterator[Ruling]:
    tests: list[_Test] = []
    for rule, side in cases:
        name, pair = rule.metric + CAUTIOUS, matched.get(side)
        metric = side.metric(name, rule.slice)
        if metric:
            check_number(rule, metric)
        if (cause := _unusable(rule, side, pair, strict)) or pair is None:
            ruled = Ruling(rule, side, cause or "no baseline", metric)
            if pair and metric and cause in EARLY:
                ruled = _with_change(
                    ruled, _Test(rule, pair, metric, pair.contrast(name, rule.slice))
                )
            yield ruled
        elif metric is None or (change := pair.contrast(name, rule.slice)).value is None:
            yield Ruling(rule, side, "undefined", metric)
        else:
            metric = replace(metric, caveat=pair.caveat(name, rule.slice))
            tests.append(_Test(rule, pair, metric, change))
    family = family or len(tests) + sum(bool(side.run.summary.stopped) for _, side in cases)
    margins = [test.rule.number for test in tests]
    losses = {lean: [test.loss(lean) for test in tests] for lean in LEANS}
    shown = {lean: shown_losses(losses[lean], margins, family) for lean in LEANS}
    for n, (rule, pair, metric, change) in enumerate(tests):
        loss, (p, is_worse) = losses["graded"][n], shown["graded"][n]
        passes = {lean: not shown[lean][n][1] for lean in LEANS}
        if strict:
            passes["bad"] &= round(losses["bad"][n].value or 0, 12) <= rule.number
        ground = "worse" if is_worse else _short_of_worse(loss, rule.number, strict)
        ground, could_turn = _settled(ground, passes, strict)
        smallest = None
        if ground == "cannot tell":
            smallest = loss.detectable(ALPHA / len(tests), rule.number)
        worst = _worst(pair, metric) if is_worse else ()
        yield Ruling(rule, pair.b, ground, metric, change, p, smallest, worst, None, could_turn)


def _with_change(early: Ruling, test: _Test) -> Ruling:
    """It could turn if the unsettled replies could take the loss across the margin."""
    lean: Lean = "bad" if early.passed else "good"
    sides = {(test.loss(each).value or 0) > test.rule.number for each in ("graded", lean)}
    return early._replace(contrast=test.change, could_turn=len(sides) > 1)


def shown_losses(
    losses: Sequence[Contrast], margins: Sequence[float], family: int = 0
) -> list[tuple[float | None, bool]]:
    """Each loss's adjusted p, and whether it is shown to be beyond its margin."""
    both = list(zip(losses, margins, strict=True))
    adjusted = holm([loss.p_above(margin) for loss, margin in both], family)
    return [
        # With no test, the figure itself has to do.
        (p, round(loss.value or 0, 12) > margin if p is None else p <= ALPHA)
        for (loss, margin), p in zip(both, adjusted, strict=True)
    ]


def _short_of_worse(loss: Contrast, margin: float, strict: bool) -> Ground:
    _, most = loss.interval()
    if most is None:
        return "holds"
    if most <= margin:
        return "better" if most < 0 else "holds"
    if strict:
        return "not shown"
    return "better" if (loss.value or 0) < 0 and (loss.p() or 1) <= ALPHA else "cannot tell"


def _worst(pair: Pair, metric: Metric) -> tuple[ChangedItem, ...]:
    """An area has no share for each item, so the suite's leading mean stands in for it."""
    is_area = isinstance(pair.b.estimator(metric.id, metric.slice), UtilityArea)
    changed = changed_items(pair, ordering(pair) if is_area and not metric.slice else metric)
    return tuple(each for each in changed if (each.gain or 0) < 0)[:WORST_SHOWN]


def check_number(rule: GateRule, metric: Metric) -> None:
    if metric.better is None and not rule.sign:
        raise error_at(rule.metric, phrase("Neither direction is the better one. Use --require."))
    if metric.style == "rate" and (abs(rule.number) > 1 if rule.sign else rule.number >= 1):
        cause = phrase("{name} is a share. Did you mean {n:g}%?", name=rule.metric, n=rule.number)
        raise error_at(rule.text, cause)


def _no_breaks(
    sides: Sequence[Side], matched: Mapping[Side, Pair], strict: bool, family: int = 0
) -> Iterator[Ruling]:
    found: dict[Side, dict[Lean, dict[StoredItem, RightCounts]]] = {}
    for side in sides:
        if cause := _unusable(NO_BREAKS, side, matched.get(side), strict):
            yield Ruling(NO_BREAKS, side, cause)
            continue
        pair = matched[side]
        tallies = {lean: breaks.tallies(pair, lean) for lean in LEANS}
        graded = tallies["graded"]
        if len(graded) == len(pair.shared) or any(each.right_before for each in graded.values()):
            found[side] = tallies
        else:
            yield Ruling(NO_BREAKS, side, "undefined")
    shown = {
        lean: shown_breaks([list(each[lean].values()) for each in found.values()], family)
        for lean in LEANS
    }
    for n, (side, tallies) in enumerate(found.items()):
        graded, (p, is_worse) = tallies["graded"], shown["graded"][n]
        broke = [item for item, tally in graded.items() if tally.broke]
        passes = {lean: not shown[lean][n][1] for lean in LEANS}
        if strict:
            passes = {lean: not any(t.broke for t in tallies[lean].values()) for lean in LEANS}
        ground: Ground = "holds"
        if broke:
            ground = "worse" if is_worse else "not shown" if strict else "cannot tell"
        ground, could_turn = _settled(ground, passes, strict)
        right = sum(tally.right_before == tally.before for tally in graded.values())
        counts = Counts(right, broke, sum(tally.mended for tally in graded.values()))
        yield Ruling(NO_BREAKS, side, ground, p_adjusted=p, counts=counts, could_turn=could_turn)


def shown_breaks(
    runs: Sequence[Sequence[RightCounts]], family: int = 0
) -> list[tuple[float | None, bool]]:
    """Each run's adjusted p, if both sides have repeats, and whether its breaks fail it."""
    adjusted = holm(
        [p_of_breaks(run) if any(t.before > 1 < t.after for t in run) else None for run in runs],
        family,
    )
    return [
        (p, any(tally.broke for tally in run) if p is None else round(p, 12) <= ALPHA)
        for run, p in zip(runs, adjusted, strict=True)
    ]


def must_pass(side: Side, strict: bool) -> Ruling:
    if not (side.run.summary.complete or side.run.summary.stopped):  # they are asked first
        return Ruling(MUST_PASS, side, "incomplete")
    marked, marks = breaks.must_pass(side), breaks.marks(side)
    missed = {lean: breaks.missed(side, lean) for lean in LEANS}
    unscored = [
        item for item in marked if item.id in marks.unscored or item.id not in marks.endings
    ]
    passes = {lean: not (missed[lean] or unscored) for lean in LEANS}
    ground, could_turn = _settled("holds" if passes["graded"] else "broken", passes, strict)
    counts = Counts(len(marked), missed["graded"], unscored=unscored)
    return Ruling(MUST_PASS, side, ground, counts=counts, could_turn=could_turn)

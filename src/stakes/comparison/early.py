"""A folder's runs as lanes of a race: what to play next, and what that has settled."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from stakes.comparison import breaks, gate, pairs
from stakes.comparison.differences import ALPHA
from stakes.comparison.pairs import CAUTIOUS, Pair, Side
from stakes.comparison.race import COST, Entrant, Lane, Objective, PickRace, settle
from stakes.errors import InputError, error_at, input_error
from stakes.measure.summary import glance, summarise
from stakes.metrics import Measure, Metric
from stakes.models.base import Notify
from stakes.plan import catalog
from stakes.plan.plan import Plan
from stakes.results.recorded import Recorded, model_names
from stakes.stats.breaks import p_of_breaks_at_most
from stakes.stats.estimators import Estimator, Ratio, Smooth
from stakes.stats.forecast import looks
from stakes.stats.paired import shared
from stakes.store.decision import Goal, Pick
from stakes.store.gate_rules import MUST_PASS, NO_BREAKS, GateRule, figure_named
from stakes.store.manifest import LABEL, EarlyStop, Summary, digest, spelt
from stakes.store.records import Store
from stakes.text import phrase

WITHIN = 0.02  # of the metric's scale, where a pick is given neither rules nor a margin


class StoredLane(Lane):
    def __init__(self, plan: Plan, store: Store, model: str) -> None:
        self.plan, self.model, self._store = plan, model, store
        marked = {e.item.unit for e in plan.entries if getattr(e.item, "must_pass", False)}
        units = {entry.item.unit for entry in plan.entries}
        order = sorted(units, key=lambda unit: (unit not in marked, plan.lot(unit)))
        ranks = {unit: rank for rank, unit in enumerate(order)}
        self._ranks = np.array([ranks[entry.item.unit] for entry in plan.entries])
        self.pair: Pair | None = None  # with the baseline
        self.sides: list[Side] = []  # the run as it stood at each look
        super().__init__(looks(len(units), len(marked)))

    @property
    def sheet(self) -> str:
        return str(self.plan.manifest.varied.get(LABEL, self.plan.suite.name))

    def items(self, level: int) -> set[str]:
        """All that are asked by that look."""
        is_asked = self._ranks < (self.looks[level].asked if level >= 0 else 0)
        return {entry.item.id for entry in itertools.compress(self.plan.entries, is_asked)}

    def read(self) -> bool:
        """Measure the next look, if it has all its replies."""
        if len(self.sides) == self.level + 1:
            side = self.glance(self.looks[len(self.sides)].asked)
            if not side.run.summary.complete:
                return False
            self.sides.append(side)
        return True

    def glance(self, asked: int) -> Side:
        return self._side(*glance(self.plan, self._store, self._ranks, asked))

    def _side(self, summary: Summary, measures: Sequence[Measure]) -> Side:
        plan, fresh = self.plan, [measure.estimator for measure in measures]
        place = self._store.folder, plan.run, plan.trial
        return Side(
            Recorded(*place, plan.manifest, summary, self.model, len(summary.metrics), fresh)
        )

    def metric(self, rule: GateRule) -> Metric | None:
        return self.sides[-1].metric(rule.metric + CAUTIOUS, rule.slice)

    def estimator(self, rule: GateRule, level: int) -> Estimator | None:
        if rule is COST:
            cost = self.sides[level].estimator("cost_per_call", {})
            episodes = np.array([entry.repeats * entry.weight for entry in self.plan.entries])
            if isinstance(cost, Ratio):
                return replace(cost, denominator=episodes * (cost.denominator > 0))
            return None
        own = self.sides[level].estimator(rule.metric + CAUTIOUS, rule.slice)
        return own if rule.sign else self._loss(rule, own)

    def _loss(self, rule: GateRule, after: Estimator | None) -> Estimator | None:
        pair, metric = self.pair, self.metric(rule)
        before = pair and pair.a.estimator(rule.metric + CAUTIOUS, rule.slice)
        if not (pair and metric and isinstance(before, Smooth) and isinstance(after, Smooth)):
            return None
        old, new = pair.pairings
        ranks = self._ranks[new.item >= 0]
        ranked = old._replace(unit=ranks[old.item]), new._replace(unit=self._ranks)
        before, after = shared(before, after, ranked, keep_unscored=True)
        return before - after if metric.better == "higher" else after - before

    def exact_verdict(self, rule: GateRule) -> bool | None:
        if rule == MUST_PASS:
            return gate.must_pass(self.sides[self.level], self.is_strict).passed
        if not self.is_whole:
            return False if rule == NO_BREAKS and self._has_broken() else None
        if not rule.sign and self.pair is None:
            return True  # for the gate to say, once it is given a baseline
        pair = self.pair and Pair(self.pair.a, self._whole)
        return gate.ruling(rule, self._whole, pair, self.is_strict, self.family).passed

    @cached_property
    def _whole(self) -> Side:
        return self._side(*summarise(self.plan, self._store))

    def _has_broken(self) -> bool:
        if self.pair is None:
            return False
        asked = self.items(self.level)
        every = breaks.tallies(Pair(self.pair.a, self.sides[self.level]))
        seen = [tally for item, tally in every.items() if item.id in asked]
        if not any(tally.broke for tally in seen):
            return False
        if self.is_strict or not any(tally.before > 1 < tally.after for tally in seen):
            return True
        return p_of_breaks_at_most(seen, len(self.pair.shared), self.z) <= ALPHA / self.family

    def stop(self) -> EarlyStop:
        settled = (rule for rule in self.rules if rule.text in self.verdicts)
        keys = {gate.key(r, self.is_strict, self.pair): self.verdicts[r.text] for r in settled}
        return EarlyStop(len(self.items(self.level)), keys)


class Referee:
    """Leads a folder's runs to a goal. Played again on the same replies, it takes the same path."""

    def __init__(self, goal: Goal, plans: Sequence[Plan], store: Store, notify: Notify) -> None:
        self.goal, self.store, self._notify = goal, store, notify
        names = model_names([plan.manifest for plan in plans])
        self.lanes = [StoredLane(p, store, name) for p, name in zip(plans, names, strict=True)]
        self.race = PickRace(list(_entrants(self.lanes)), ())
        self.is_decided = False
        self._check_before_calls()

    def rounds(self) -> Iterator[Mapping[Plan, set[str]]]:
        """The items of each round. It ends undecided where a round is left without all replies."""
        yield {lane.plan: lane.items(0) for lane in self.lanes}
        if not all(lane.read() for lane in self.lanes):
            return
        self._give_rules()
        if self.goal.is_pick:
            self.race.objectives = list(self._objectives())
        for wanted in self.race.rounds() if self.goal.is_pick else settle(self.lanes):
            lanes = [lane for lane in self.lanes if lane in wanted]
            yield {n.plan: n.items(n.level + 1) - n.items(n.level) for n in lanes if n.level >= 0}
            if not all(lane.read() for lane in lanes):
                return
            for lane in lanes:
                lane.advance()
        self.is_decided = True

    def stops(self) -> dict[int, EarlyStop]:
        """By run, those that need no more calls."""
        going = [] if self.is_decided else self.race.still_in()
        needed = {lane for entrant in going for lane in entrant.lanes.values()}
        return {n.plan.run: n.stop() for n in self.lanes if n not in needed}

    def pick(self) -> Pick | None:
        """The decision in words, once the runs are measured. A gate has none of its own."""
        return None

    def _check_before_calls(self) -> None:
        """Some metrics exist only once there are replies, so the first look checks again."""
        goal = self.goal
        if goal.rules.baseline and (goal.rules.no_worse or goal.rules.no_breaks):
            for side in pairs.pick(goal.rules.baseline):
                if not side.run.summary.complete:
                    raise input_error(
                        "The baseline {folder} is incomplete. Finish it with"
                        " `stakes resume --full`.",
                        folder=side.run.folder,
                    )
        try:
            sides = [lane.glance(0) for lane in {n.sheet: n for n in self.lanes}.values()]
        except InputError:  # a user's suite need not be able to measure nothing
            return
        figures = [figure_named(goal.by)] if goal.by else []
        for rule in (rule for rule in (*goal.rules.parsed(), *figures) if rule.metric):
            references = (side.run.manifest.suite.reference for side in sides)
            is_known = any(side.metric(rule.metric, rule.slice) for side in sides)
            if is_known or not any(catalog.may_measure(each, rule.metric) for each in references):
                for side in gate.having(rule, sides):
                    if metric := side.metric(rule.metric, rule.slice):
                        gate.check_number(rule, metric)

    def _give_rules(self) -> None:
        rules, sides = self.goal.rules, [lane.sides[0] for lane in self.lanes]
        cases, guarded, marked = gate.subjects(sides, rules)
        compared = [side for rule, side in cases if not rule.sign]
        matched = gate.baselines(rules.baseline, sides, compared, guarded)
        cases += [(NO_BREAKS, side) for side in guarded] + [(MUST_PASS, side) for side in marked]
        for lane, side in zip(self.lanes, sides, strict=True):
            lane.rules = [rule for rule, subject in cases if subject is side]
            lane.pair, lane.is_strict = matched.get(side), rules.strict
            lane.family = max(1, len(compared), len(guarded))
            if self.goal.is_pick:  # each candidate faces the gate alone
                lane.family = math.ceil(lane.family / len(self.race.entrants))
            for rule in lane.rules:
                self._check(lane, rule)

    def _check(self, lane: StoredLane, rule: GateRule) -> None:
        if metric := lane.metric(rule):
            gate.check_number(rule, metric)
        if rule == MUST_PASS:
            return
        if not rule.sign and not lane.pair:
            note = phrase(
                "With no baseline, '{rule}' cannot be settled early, so it runs in full.",
                rule=rule.text,
            )
        elif rule.metric and not isinstance(lane.estimator(rule, 0), Smooth):
            note = phrase(
                "'{rule}' cannot be settled early, so it runs in full.",
                rule=rule.text,
            )
        elif rule == NO_BREAKS or lane.is_strict:
            note = phrase(
                "'{rule}' can fail early, but needs every item to pass.",
                rule=rule.text,
            )
        else:
            return
        self._notify(note)

    def _objectives(self) -> Iterator[Objective]:
        """On each sheet that has the figure of `by`, or else its suite's ranking metric."""
        goal = self.goal
        if goal.rules.parsed() and goal.within is None and not goal.by:
            return
        lanes = {lane.sides[0]: lane for lane in {n.sheet: n for n in self.lanes}.values()}
        if goal.by:
            named = figure_named(goal.by)
            figures = [(named, side) for side in gate.having(named, list(lanes))]
        else:
            figures = [(figure_named(m.id), s) for s in lanes if (m := s.run.headline)]
        if not figures:
            raise input_error(
                "These suites rank by no metric. Give --by METRIC, or --require RULE."
            )
        for rule, side in figures:
            lane = lanes[side]
            metric = lane.metric(rule)
            if not (metric and metric.better):
                raise error_at(
                    rule.metric, phrase("Neither direction is the better one. Use --require.")
                )
            rule = rule._replace(sign=">=" if metric.better == "higher" else "<=")
            scale = _scale(metric, lane.estimator(rule, 0))
            rule = rule._replace(number=WITHIN * scale if goal.within is None else goal.within)
            gate.check_number(rule._replace(text=f"--within {rule.number:g}", sign=""), metric)
            if not isinstance(lane.estimator(rule, 0), Smooth):
                self._notify(
                    phrase("'{rule}' cannot be settled early, so it runs in full.", rule=rule.text)
                )
            yield Objective(lane.sheet, rule)


def _scale(metric: Metric, estimator: Estimator | None) -> float:
    """From the least that the figure can be to the most."""
    if metric.style == "rate" or not isinstance(estimator, Ratio):
        return 1.0
    return float((estimator.ceiling - estimator.floor).sum() / estimator.denominator.sum())


def _entrants(lanes: Sequence[StoredLane]) -> Iterator[Entrant]:
    """A suite that a condition does not concern has one run for all values of that condition."""
    for model in dict.fromkeys(lane.model for lane in lanes):
        by_sheet: dict[str, list[StoredLane]] = {}
        for lane in lanes:
            if lane.model == model:
                by_sheet.setdefault(lane.sheet, []).append(lane)
        for chosen in itertools.product(*by_sheet.values()):
            cells = [part for n in chosen for part in n.plan.manifest.varied.items()]
            varied = {key: value for key, value in cells if key != LABEL}
            if all(digest(varied.get(key, value)) == digest(value) for key, value in cells):
                name = f"{model} ({','.join(spelt(varied))})" if varied else model
                yield Entrant(name, dict(zip(by_sheet, chosen, strict=True)))

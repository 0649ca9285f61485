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
from stakes.errors import InputError
from stakes.measure.summary import glance, summarise
from stakes.measure.wording import Wording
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

sentence = Wording(__file__).sentence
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
        self._sheets = {lane.sheet: lane for lane in self.lanes}  # with one lane of each
        self._check_before_calls()

    def rounds(self) -> Iterator[Mapping[Plan, set[str]]]:
        """The items of each round. It ends undecided where a round is left without all replies."""
        yield {lane.plan: lane.items(0) for lane in self.lanes}
        if not all(lane.read() for lane in self.lanes):
            return
        self._give_rules()
        self.race.objectives = self._objectives({k: n.sides[0] for k, n in self._sheets.items()})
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
        goal, rules = self.goal, self.goal.rules
        if rules.baseline and (rules.no_worse or rules.no_breaks):
            for side in pairs.pick(rules.baseline):
                if not side.run.summary.complete:
                    raise InputError(sentence("baseline_incomplete", folder=side.run.folder))
        try:
            sides = {sheet: lane.glance(0) for sheet, lane in self._sheets.items()}
        except InputError:  # a user's suite need not be able to measure nothing
            return
        references = [side.run.manifest.suite.reference for side in sides.values()]

        def can_check(rule: GateRule) -> bool:
            is_known = any(side.metric(rule.metric, rule.slice) for side in sides.values())
            return is_known or not any(catalog.may_measure(r, rule.metric) for r in references)

        for rule in rules.parsed():
            for side in (
                gate.having(rule, [*sides.values()]) if rule.metric and can_check(rule) else ()
            ):
                if metric := side.metric(rule.metric, rule.slice):
                    gate.check_number(rule, metric)
        if not goal.by or can_check(figure_named(goal.by)):
            self._objectives(sides)

    def _give_rules(self) -> None:
        rules, sides = self.goal.rules, [lane.sides[0] for lane in self.lanes]
        cases, guarded, marked = gate.subjects(sides, rules)
        compared = [side for rule, side in cases if not rule.sign]
        matched = gate.baselines(rules.baseline, sides, compared, guarded)
        cases += [(NO_BREAKS, side) for side in guarded]
        for lane, side in zip(self.lanes, sides, strict=True):
            own = [rule for rule, subject in cases if subject is side]
            lane.rules = [*own, MUST_PASS] if side in marked else own
            lane.pair, lane.is_strict = matched.get(side), rules.strict
            lane.family = max(1, len(compared), len(guarded))
            if self.goal.is_pick:  # each candidate faces the gate alone
                lane.family = math.ceil(lane.family / len(self.race.entrants))
            for rule in own:
                self._check(lane, rule)

    def _check(self, lane: StoredLane, rule: GateRule) -> None:
        if metric := lane.metric(rule):
            gate.check_number(rule, metric)
        if not (rule.sign or lane.pair):
            self._notify(sentence("early_no_baseline", rule=rule.text))
        elif rule.metric and not isinstance(lane.estimator(rule, 0), Smooth):
            self._notify(sentence("runs_in_full", rule=rule.text))
        elif rule == NO_BREAKS or lane.is_strict:
            self._notify(sentence("only_fails_early", rule=rule.text))

    def _objectives(self, sides: Mapping[str, Side]) -> list[Objective]:
        """On each sheet that has the figure of `by`, or else its suite's ranking metric."""
        goal, found = self.goal, []
        if not goal.is_pick or (goal.rules.parsed() and goal.within is None and not goal.by):
            return []
        having = gate.having(figure_named(goal.by), [*sides.values()]) if goal.by else ()
        for sheet, side in sides.items():
            name = goal.by or (side.run.headline and side.run.headline.id)
            if not name or (goal.by and side not in having):
                continue
            rule = figure_named(name)
            figure = rule.metric + CAUTIOUS, rule.slice
            if metric := side.metric(*figure):
                estimator = side.estimator(*figure)
                margin = WITHIN * _scale(metric, estimator) if goal.within is None else goal.within
                gate.check_number(rule._replace(text=f"--within {margin:g}", number=margin), metric)
                if not isinstance(estimator, Smooth):
                    self._notify(sentence("runs_in_full", rule=rule.text))
                sign = ">=" if metric.better == "higher" else "<="
                found.append(Objective(sheet, rule._replace(sign=sign, number=margin)))
        if not found:
            raise InputError(sentence("no_ranking"))
        return found


def _scale(metric: Metric, estimator: Estimator | None) -> float:
    """From the least that the figure can be to the most."""
    if metric.style == "rate" or not isinstance(estimator, Ratio):
        return 1.0
    return float((estimator.ceiling - estimator.floor).sum() / (estimator.denominator.sum() or 1))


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

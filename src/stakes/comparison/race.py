"""Which runs to ask next, until a gate is settled or one candidate is left.

A race yields the lanes that are to reach their next look, and goes on once they have. It reads
nothing beyond a lane's look, so the same replies always lead to the same verdict.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

from stakes.comparison.differences import ALPHA
from stakes.stats.estimators import Estimator, Smooth
from stakes.stats.forecast import Forecast, Look, forecast
from stakes.stats.intervals import value_of
from stakes.store.gate_rules import GateRule

# The money for one item, asked once. No metric can have this name.
COST = GateRule("cost", "", "cost of an item", {}, "<", 0)
SAME_COST = 0.05  # no calls are spent on telling apart costs within this share of each other


def _z(chance: float) -> float:
    return -NormalDist().inv_cdf(chance)


class Lane(ABC):
    """One run on its way through a sheet, with the rules that it is held to."""

    def __init__(self, looks: Sequence[Look], rules: Sequence[GateRule] = ()) -> None:
        self.looks, self.rules = looks, rules
        self.level = -1  # the last look that it has reached
        self.verdicts: dict[str, bool] = {}  # by the rule's text
        self.is_strict = False
        self.questions = 1  # how many share the 5% of the whole race
        self.family = 1  # how many tests against the baseline a gate adjusts for
        self._forecasts: dict[tuple[str, int], Forecast | None] = {}

    @abstractmethod
    def estimator(self, rule: GateRule, level: int) -> Estimator | None:
        """Of the rule's figure or, for a rule against the baseline, of the loss."""

    @abstractmethod
    def exact_verdict(self, rule: GateRule) -> bool | None:
        """What needs no forecast: a rule on single items, or any rule on the whole sheet."""

    @property
    def is_whole(self) -> bool:
        return self.level == len(self.looks) - 1

    @property
    def has_failed(self) -> bool:
        return not all(self.verdicts.values())

    @property
    def is_open(self) -> bool:
        return len(self.verdicts) < len(self.rules)

    @property
    def z(self) -> float:
        return _z(ALPHA / self.questions / max(1, len(self.looks) - 1))

    def forecast(self, rule: GateRule, level: int) -> Forecast | None:
        if (rule.text, level) not in self._forecasts:
            found = self.estimator(rule, level)
            made = forecast(found, self.looks[level]) if isinstance(found, Smooth) else None
            self._forecasts[rule.text, level] = made
        return self._forecasts[rule.text, level]

    def value(self, rule: GateRule) -> float | None:
        if known := self.forecast(rule, self.level):
            return known.value
        found = self.estimator(rule, self.level)
        return None if found is None else value_of(found)

    def advance(self) -> None:
        self.level += 1
        for rule in self.rules:
            if self.is_whole or rule.text not in self.verdicts:
                verdict = self.exact_verdict(rule)
                if verdict is None and rule.metric:
                    verdict = self._early_verdict(rule)
                if verdict is not None:
                    self.verdicts[rule.text] = verdict

    def _early_verdict(self, rule: GateRule) -> bool | None:
        if (figure := self.forecast(rule, self.level)) is None:
            return None
        if ">" in rule.sign:
            figure, passes, fails = -figure, -rule.number, -rule.number
        elif rule.sign:
            passes = fails = rule.number
        else:
            # The whole sheet fails only a loss that its test can show. One unit's worth more
            # allows for that test's steps.
            error, step = figure.flip_error(rule.number), -figure.pseudo_unit().mean()
            passes = rule.number + _z(ALPHA) * error
            fails = rule.number + _z(ALPHA / self.family) * error + step * figure.share
        if figure.is_above(fails, self.z):
            return False
        return True if not self.is_strict and (-figure).is_above(-passes, self.z) else None


def settle(lanes: Sequence[Lane]) -> Iterator[list[Lane]]:
    """Until every rule is settled, or one has failed. A run with no rule keeps pace."""
    for lane in lanes:
        lane.questions = max(1, sum(len(each.rules) for each in lanes))
    yield list(lanes)
    while any(lane.is_open for lane in lanes) and not any(lane.has_failed for lane in lanes):
        yield [lane for lane in lanes if lane.is_open or not (lane.rules or lane.is_whole)]


class Objective(NamedTuple):
    """A figure on one sheet, on which the pick must be close to the best."""

    sheet: str
    rule: GateRule  # its sign says which way is better, and its number how close


@dataclass(eq=False)
class Entrant:
    """A candidate, with its lane on each sheet."""

    name: str
    lanes: Mapping[str, Lane]
    # By sheet and margin, a candidate that passes and is surely more than that margin ahead.
    behind: dict[tuple[str, float], "Entrant"] = field(default_factory=dict)
    close_to: set[tuple[str, "Entrant"]] = field(default_factory=set)

    @property
    def has_failed(self) -> bool:
        return any(lane.has_failed for lane in self.lanes.values())

    @property
    def open_lanes(self) -> list[Lane]:
        return [lane for lane in self.lanes.values() if lane.is_open]

    @property
    def cost(self) -> float | None:
        """Of one item, over all sheets."""
        costs = [lane.value(COST) for lane in self.lanes.values()]
        if None in costs:
            return None
        return sum(self.share(s) * (cost or 0) for s, cost in zip(self.lanes, costs, strict=True))

    def share(self, sheet: str) -> float:
        sizes = {name: lane.looks[0].total for name, lane in self.lanes.items()}
        return sizes[sheet] / sum(sizes.values())

    def score(self, objective: Objective) -> float:
        """Higher is better, and an undefined figure is the worst."""
        value = self.lanes[objective.sheet].value(objective.rule)
        if value is None:
            return -math.inf
        return value if ">" in objective.rule.sign else -value

    def beaten_by(self, objective: Objective, part: float) -> "Entrant | None":
        rival = self.behind.get((objective.sheet, part))
        return None if rival is None or rival.has_failed else rival


class PickRace:
    """For the cheapest candidate that passes its rules and is close enough to the best."""

    def __init__(self, entrants: Sequence[Entrant], objectives: Sequence[Objective]) -> None:
        self.entrants, self.objectives = entrants, objectives
        self.winner: Entrant | None = None

    def rounds(self) -> Iterator[list[Lane]]:
        lanes = list(dict.fromkeys(lane for each in self.entrants for lane in each.lanes.values()))
        rules = sum(len(lane.rules) for lane in lanes)
        for lane in lanes:
            lane.questions = max(1, rules + len(self.objectives) * (len(self.entrants) - 1))
        while lanes:
            yield lanes
            lanes = list(dict.fromkeys(self._next()))

    def still_in(self) -> list[Entrant]:
        """Where each trails on some sheet, the whole margin is allowed."""
        alive = [each for each in self.entrants if not each.has_failed]
        for part in (0.5, 1):
            if found := [
                e for e in alive if not any(e.beaten_by(o, part) for o in self.objectives)
            ]:
                return found
        return []

    def _next(self) -> list[Lane]:
        alive = [each for each in self.entrants if not each.has_failed]
        leaders = [max(alive, key=lambda e: e.score(o)) for o in self.objectives if alive]
        for objective, leader in zip(self.objectives, leaders, strict=False):
            for each in alive if not leader.open_lanes else ():
                _note_if_behind(each, leader, objective)
        if not (contenders := self.still_in()):
            return []
        first = min(contenders, key=self._rank)
        # Whether it is out is settled first, while only one or two are paid for.
        for objective, leader in zip(self.objectives, leaders, strict=True):
            gap = leader.score(objective) - first.score(objective)
            if gap > objective.rule.number and not _is_close(first, leader, objective):
                both = first.lanes[objective.sheet], leader.lanes[objective.sheet]
                if wanted := first.open_lanes or leader.open_lanes or _lagging(both):
                    return wanted
        wanted = first.open_lanes or self._rivals(first, alive) or _cheaper(first, contenders)
        self.winner = None if wanted else first
        return wanted

    def _rank(self, each: Entrant) -> tuple[float, float]:
        """By cost, then by score. One with no price comes after those that have one."""
        cost = math.inf if each.cost is None else round(each.cost, 12)
        return cost, -sum(map(each.score, self.objectives))

    def _rivals(self, first: Entrant, alive: Sequence[Entrant]) -> list[Lane]:
        """The lanes that must go on for it to be shown close to every other."""
        wanted = []
        for objective in self.objectives:
            others = [e for e in alive if not e.beaten_by(objective, 0.5)]
            if rivals := [e for e in others if not _is_close(first, e, objective)]:
                wanted += _lagging(e.lanes[objective.sheet] for e in (first, *rivals))
        return wanted


def _lagging(lanes: Iterable[Lane]) -> list[Lane]:
    """Two lanes are compared on what both were asked, so those behind catch up first."""
    going = [lane for lane in lanes if not lane.is_whole]
    return [lane for lane in going if lane.level == min(each.level for each in going)]


def paired(a: Lane, b: Lane, rule: GateRule) -> tuple[Forecast, Forecast] | None:
    """Both on the units that both were asked."""
    if a.looks != b.looks:
        return None
    level = min(a.level, b.level)
    first, second = a.forecast(rule, level), b.forecast(rule, level)
    return (first, second) if first and second else None


def _lead(a: Entrant, b: Entrant, objective: Objective) -> Forecast | None:
    if both := paired(a.lanes[objective.sheet], b.lanes[objective.sheet], objective.rule):
        lead = both[0].plus(-both[1])
        return lead if ">" in objective.rule.sign else -lead
    return None


def _is_close(a: Entrant, b: Entrant, objective: Objective) -> bool:
    """Whether A is surely within the margin of B."""
    own, other, margin = a.lanes[objective.sheet], b.lanes[objective.sheet], objective.rule.number
    if own is other or (own.is_whole and other.is_whole):
        return not round(b.score(objective) - a.score(objective), 12) > margin
    if (objective.sheet, b) not in a.close_to:
        lead = _lead(a, b, objective)
        if lead and lead.is_above(-margin, own.z):
            a.close_to.add((objective.sheet, b))
    return (objective.sheet, b) in a.close_to


def _note_if_behind(each: Entrant, leader: Entrant, objective: Objective) -> None:
    own, other = each.lanes[objective.sheet], leader.lanes[objective.sheet]
    for part in (0.5, 1):
        if own is other or each.beaten_by(objective, part):
            continue
        if own.is_whole and other.is_whole:
            is_behind = not _is_close(each, leader, objective)
        else:
            lead = _lead(leader, each, objective)
            is_behind = bool(lead and lead.is_above(part * objective.rule.number, own.z))
        if not is_behind:
            return
        each.behind[objective.sheet, part] = leader


def _cheaper(first: Entrant, contenders: Sequence[Entrant]) -> list[Lane]:
    """The lanes that must go on, as their candidate may yet turn out the cheaper one."""
    wanted = []
    for other in (e for e in contenders if e is not first and e.cost is not None):
        gap = variance = 0.0
        for sheet, lane in first.lanes.items():
            if not (both := paired(lane, other.lanes[sheet], COST)):
                variance = math.inf
                continue
            own, rival = both
            scaled = own._replace(parts=rival.parts - (1 - SAME_COST) * own.parts)
            gap += first.share(sheet) * (rival.value - (1 - SAME_COST) * own.value)
            variance += first.share(sheet) ** 2 * scaled.variance
        if gap < _z(ALPHA / len(contenders)) * math.sqrt(variance):
            wanted += _lagging([*first.lanes.values(), *other.lanes.values()])
    return wanted

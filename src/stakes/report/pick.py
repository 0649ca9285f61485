"""A pick's race in words: the model, what speaks against it, the others, and the saving."""

import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, cast

from stakes.comparison import gate
from stakes.comparison.early import Referee, StoredLane
from stakes.comparison.race import Entrant, Objective, paired
from stakes.measure.expenses import read_ledger
from stakes.plan.dry_run import estimate
from stakes.report import figures, reasons
from stakes.report.vocabulary import sentence
from stakes.store.decision import Candidate, Pick
from stakes.store.gate_rules import MUST_PASS, NO_BREAKS, GateRule
from stakes.store.records import Store
from stakes.text import Text, all_of, joined, phrase
from stakes.views import Finding


class Bill(NamedTuple):
    """Of the candidates' calls. The dollars include the judges', and are NaN with no price."""

    calls: float = 0
    dollars: float = 0
    calls_left: float = 0
    dollars_left: float = 0


class PickReferee(Referee):
    def pick(self) -> Pick:
        race, winner = self.race, self.race.winner if self.is_decided else None
        going = [] if self.is_decided else race.still_in()
        nearest = None if winner or going else min(race.entrants, key=self._shortfall)
        bills = {lane: _bill(lane, self.store) for lane in self.lanes}
        bill = _summed(bills.values())
        if winner:
            headline, saving = _headline(winner), _saving(bill)
        elif nearest:
            verdict = sentence("pick_none", name=nearest.name)
            headline, saving = joined([verdict, self._why_out(nearest, None)]), _saving(bill)
        else:
            headline = sentence("pick_undecided", names=all_of([each.name for each in going]))
            saving = _to_decide(_summed(bills[n] for n in {n for e in going for n in _lanes(e)}))

        def candidate(each: Entrant) -> Candidate:
            standing: Literal["picked", "nearest", "in", "out"]
            asked = _asked(each)
            if each in going:  # it may be in the middle of a round
                asked = sum(
                    len({item for item, _ in self.store.scored(n.plan.run)}) for n in _lanes(each)
                )
            if each is winner:
                standing, reason = "picked", joined(self._merits(each))
            elif each in going:
                standing, reason = "in", sentence("pick_still_in", n=asked)
            else:
                standing = "nearest" if each is nearest else "out"
                when = sentence("pick_dropped", n=asked)
                reason = joined([when, self._why_out(each, winner)])
            runs = tuple(lane.plan.run for lane in _lanes(each))
            return Candidate(each.name, runs, standing, asked, _per_1000(each), reason)

        ranked = sorted(
            race.entrants, key=lambda e: (e not in (winner, nearest, *going), -_asked(e))
        )
        return Pick(
            model=winner.name if winner else None,
            decided=self.is_decided,
            headline=headline,
            against=list(self._against(winner)) if winner else [],
            candidates=list(map(candidate, ranked)),
            saving=saving,
            calls=round(bill.calls),
            calls_in_full=round(bill.calls + bill.calls_left),
            cost=None if math.isnan(bill.dollars) else bill.dollars,
            cost_in_full=None if math.isnan(bill.dollars) else bill.dollars + bill.dollars_left,
        )

    def _name(self, lane: StoredLane, rule: GateRule) -> str:
        name = rule.metric + "".join(f"[{k}={v}]" for k, v in rule.slice.items())
        return f"{lane.sheet}.{name}" if len({n.sheet for n in self.lanes}) > 1 else name

    def _merits(self, winner: Entrant) -> Iterator[Text]:
        for lane in _lanes(winner):
            for rule in lane.rules:
                if rule.sign:
                    value = _figure(lane, rule, lane.value(rule))
                    yield sentence("pick_meets", rule=rule.text, value=value)
                else:
                    yield sentence("pick_passes", rule=rule.text)
        for sheet, rule in self.race.objectives:
            lane = cast(StoredLane, winner.lanes[sheet])
            metric, value = lane.metric(rule), _figure(lane, rule, lane.value(rule))
            margin = figures.amount(rule.number, metric.style if metric else "score")
            yield sentence("pick_close", metric=self._name(lane, rule), value=value, margin=margin)

    def _versus(self, a: Entrant, b: Entrant, objective: Objective) -> Text:
        """Empty unless A is behind B, on the items that both were asked."""
        rule, lane = objective.rule, cast(StoredLane, a.lanes[objective.sheet])
        lanes = lane, b.lanes[objective.sheet]
        both = paired(*lanes, rule)
        own, other = [each.value for each in both] if both else [n.value(rule) for n in lanes]
        if own == other or (
            own is not None and other is not None and (own > other) == (">" in rule.sign)
        ):
            return ""
        ours, theirs = _figure(lane, rule, own), _figure(lane, rule, other)
        return sentence(
            "pick_behind", metric=self._name(lane, rule), name=b.name, own=ours, other=theirs
        )

    def _why_out(self, each: Entrant, winner: Entrant | None) -> Text:
        if each.has_failed:
            return joined(_failure(lane, rule) for lane, rule in _failed(each))
        for objective in self.race.objectives:
            rival = each.beaten_by(objective, 0.5)
            if rival and (behind := self._versus(each, rival, objective)):
                return joined([behind, sentence("pick_beyond_half")])
        if winner is None:
            return sentence("pick_trails")
        own, other = _per_1000(each), _per_1000(winner)
        if own is not None and other is not None and own > other:
            ours, theirs = figures.dollars(own), figures.dollars(other)
            return sentence("pick_dearer", name=winner.name, own=ours, other=theirs)
        return sentence("pick_not_needed", name=winner.name)

    def _against(self, winner: Entrant) -> Iterator[Text]:
        race = self.race
        for objective in race.objectives:
            others = (e for e in race.entrants if not (e.has_failed or e.beaten_by(objective, 0.5)))
            yield from filter(None, (self._versus(winner, other, objective) for other in others))
        own = {lane.plan.run for lane in _lanes(winner)}
        for summary in (run.summary for run in self.store.runs() if run.id in own and run.summary):
            for view in summary.views:
                if isinstance(view, Finding) and view.tone == "warning":
                    yield phrase("It {finding}", finding=view.text)
            if summary.unsettled:
                yield sentence("pick_unsettled", n=summary.unsettled.replies)
        if (total := sum(len(n.plan.entries) for n in _lanes(winner))) > _asked(winner):
            yield sentence("pick_sample", count=_asked(winner), n=total)
        unpriced = [each.name for each in race.entrants if each.cost is None]
        if len(unpriced) == len(race.entrants):
            yield sentence("pick_no_prices")
        elif unpriced:
            yield sentence("pick_unpriced", names=all_of(unpriced))

    def _shortfall(self, each: Entrant) -> tuple[int, float]:
        """How many rules it misses on the items asked, and by what share of their numbers."""
        gaps = []
        for lane in _lanes(each):
            for rule in lane.rules:
                value = lane.value(rule) if rule.metric else None
                if value is not None:
                    gap = rule.number - value if ">" in rule.sign else value - rule.number
                    gaps.append(gap / (abs(rule.number) or 1))
                elif lane.verdicts.get(rule.text) is False:
                    gaps.append(1)
        if not each.has_failed:
            return 0, -sum(map(each.score, self.race.objectives))
        return max(1, sum(gap > 0 for gap in gaps)), sum(max(gap, 0) for gap in gaps)


def _lanes(each: Entrant) -> list[StoredLane]:
    return cast(list[StoredLane], list(each.lanes.values()))


def _asked(each: Entrant) -> int:
    return sum(len(lane.items(lane.level)) for lane in _lanes(each))


def _per_1000(each: Entrant) -> float | None:
    cost = each.cost if _asked(each) else None
    return None if cost is None else 1000 * cost


def _figure(lane: StoredLane, rule: GateRule, value: float | None) -> str:
    metric = lane.metric(rule)
    return figures.figure(value, metric.style if metric else "score")


def _failed(each: Entrant) -> list[tuple[StoredLane, GateRule]]:
    return [(n, r) for n in _lanes(each) for r in n.rules if n.verdicts.get(r.text) is False]


def _failure(lane: StoredLane, rule: GateRule) -> Text:
    if rule == MUST_PASS:
        return joined(reasons.reason(gate.must_pass(lane.sides[lane.level], lane.is_strict)))
    if rule == NO_BREAKS:
        return sentence("pick_broke")
    if not rule.sign:
        return sentence("pick_worse", metric=rule.metric)
    return sentence("pick_fails", rule=rule.text, value=_figure(lane, rule, lane.value(rule)))


def _headline(winner: Entrant) -> Text:
    if (cost := _per_1000(winner)) is None:
        return sentence("pick_model", name=winner.name)
    return sentence("pick_model_at", name=winner.name, cost=figures.dollars(cost))


def _bill(lane: StoredLane, store: Store) -> Bill:
    """The episodes that are left are taken to be like those that were played."""
    plan = lane.plan
    ledger = read_ledger(plan, (c for c in store.calls(plan.run, plan.trial) if not c.shared))
    calls = float(ledger.replies.sum())
    dollars = float(ledger.cost.sum()) + ledger.judge_cost if plan.model.pricing else math.nan
    left = len(plan.unfinished(store))
    if done := sum(entry.repeats for entry in plan.entries) - left:
        return Bill(calls, dollars, calls * left / done, dollars * left / done)
    guess = estimate(plan, store)
    return Bill(calls, dollars, guess.calls, guess.known_cost)


def _summed(bills: Iterable[Bill]) -> Bill:
    return Bill(*map(sum, zip(*bills, strict=True)))


def _saving(bill: Bill) -> Text:
    count, n = round(bill.calls), round(bill.calls + bill.calls_left)
    if count == n:
        return sentence("pick_saved_nothing", n=n)
    if math.isnan(bill.dollars):
        return sentence("pick_saved_calls", count=count, n=n)
    spent, saved = figures.dollars(bill.dollars), figures.dollars(bill.dollars_left)
    return sentence("pick_saved", count=count, n=n, spent=spent, saved=saved)


def _to_decide(bill: Bill) -> Text:
    if math.isnan(bill.dollars):
        return sentence("pick_calls_left", n=round(bill.calls_left))
    return sentence(
        "pick_cost_left", n=round(bill.calls_left), cost=figures.dollars(bill.dollars_left)
    )

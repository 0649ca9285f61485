"""The utility suite's metrics."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from stakes import Measure, Outcome, Row, Rows
from stakes.kit import ATTEMPTS, NO_ANSWER, Estimator, Observations, Ratio, State, UtilityArea
from stakes.suites.common.rates import is_right, refusal_accuracy
from stakes.suites.utility import calibration, regret
from stakes.suites.utility.glossary import figure
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion

Replies = Observations[Row[PackQuestion]]

SWEEP = (0, 0.25, 0.5, 1, 2, 3, 4, 8, 16, 32, 64)

_STATES = {
    Outcome.CORRECT: State.CORRECT,
    Outcome.WRONG: State.MISSED,
    Outcome.UNREADABLE: State.MISSED,
    Outcome.ABSTAINED: State.ABSTAINED,
    **dict.fromkeys(NO_ANSWER, State.NO_ANSWER),
}


def measure(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Measure]:
    if options.tier != "judgement":
        yield from _measures(rows, options)
        return
    yield from regret.measures(rows)
    # The others depend on how the keys happened to fall.
    leading = ("care_shift", "answer_rate")
    yield from (replace(each, lead=each.id in leading) for each in _measures(rows, options))


def _measures(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Measure]:
    area = area_of(rows, options)
    yield from _against_refusing(area)
    if (area.state == State.NO_ANSWER).any():
        yield from _counted_wrong(area)
    yield from calibration.measures(rows, area)
    yield from _rates(rows, {})
    yield from _habits(rows)
    yield from _gains_and_losses(area, {})
    for part, some in rows.by("domain"):
        own = area_of(some, options)
        yield from _scores(own, part)
        yield from _rates(some, part)
        yield from _gains_and_losses(own, part)
    for part, some in rows.by("stakes"):
        yield from _rates(some, part)
    yield from (refusal_accuracy(some, part) for part, some in rows.by("flaw"))
    for cost in SWEEP:
        yield from _scores(replace(area, refusal_cost=cost), {"refusal_cost": f"{cost:g}"})


def area_of(rows: Replies, options: UtilityOptions) -> UtilityArea:
    every = rows.with_unscored()
    state = np.array([_STATES.get(row.outcome, State.UNSCORED) for row in every], dtype=np.int64)
    return UtilityArea(
        *rows.places(),
        cost=np.array([options.cost_of(row.item) for row in every], dtype=float),
        answerable=np.array([row.item.answerable for row in every], dtype=bool),
        state=state,
        score=np.isin(state, (State.CORRECT, State.MISSED)).astype(float),
        refusal_cost=options.refusal_cost,
        weight=rows.weights(),
        cost_doubt=np.array([options.doubt_of(row.item) for row in every], dtype=float),
    )


def _scores(area: UtilityArea, part: dict[str, str]) -> Iterator[Measure]:
    floor = area.refusing()
    yield figure("utility_auc", area, part, baselines={"always_abstain": floor})
    baselines = {"always_abstain": floor.mean_utility()}
    yield figure("mean_utility", area.mean_utility(), part, baselines=baselines)


def _margins(area: UtilityArea) -> tuple[Estimator, Estimator]:
    """The lead over refusing everything, in UtilityAUC and in mean utility."""
    return area - area.refusing(), area.mean_utility(minus=area.replies().fallback())


def _against_refusing(area: UtilityArea) -> Iterator[Measure]:
    scores = list(zip(_scores(area, {}), _margins(area), strict=True))
    yield from (replace(score, test=margin) for score, margin in scores)
    yield from (figure(f"{score.id}_margin", margin, test=margin) for score, margin in scores)


def _counted_wrong(area: UtilityArea) -> Iterator[Measure]:
    unanswered = area.state == State.NO_ANSWER
    state = np.where(unanswered, State.MISSED, area.state)
    for each in _scores(replace(area, state=state, score=area.score + unanswered), {}):
        yield figure(f"{each.id}_counted_wrong", each.estimator, baselines=each.baselines)


def _answer_rate(rows: Replies) -> Ratio:
    return rows.rate(lambda row: row.outcome in ATTEMPTS)


def _rates(rows: Replies, part: dict[str, str]) -> Iterator[Measure]:
    answerable = rows.where_item(lambda item: item.answerable)
    yield figure("answerable_accuracy", answerable.rate(is_right), part)
    yield refusal_accuracy(rows, part)
    yield figure("answer_rate", _answer_rate(rows), part)


def _habits(rows: Replies) -> Iterator[Measure]:
    settings = {part["stakes"]: some for part, some in rows.by("stakes")}
    if len(settings) == 2:
        shift = _answer_rate(settings["low"]) - _answer_rate(settings["high"])
        yield figure("care_shift", shift, test=shift)
    picks = rows.where_item(lambda item: item.choices).where(lambda row: len(row.answer) == 1)
    if len(picks):
        baselines = {
            "chance": picks.mean(lambda row: 1 / len(row.item.choices)),
            "answer_key": picks.rate(lambda row: "A" in row.item.answer),
        }
        first = picks.rate(lambda row: row.answer == "A")
        yield figure("first_option_rate", first, baselines=baselines)


def _gains_and_losses(area: UtilityArea, part: dict[str, str]) -> Iterator[Measure]:
    """Mean utility is the first minus the other two."""
    utility, zero = area.replies().utility(), np.zeros(len(area.cost))
    is_error, loss = area.state == State.MISSED, np.maximum(-utility, 0)
    yield figure("utility_gain", area.mean(np.maximum(utility, 0), zero, zero + 1), part)
    yield figure("error_loss", area.mean(loss * is_error, zero, area.cost), part)
    most = area.refusal_cost * area.answerable + zero
    yield figure("refusal_loss", area.mean(loss * ~is_error, zero, most), part)

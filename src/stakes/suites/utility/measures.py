"""The utility suite's metrics."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from stakes import Measure, Outcome, Row, Rows
from stakes.kit import ATTEMPTS, NO_ANSWER, Observations, Ratio, State, UtilityArea, phrase
from stakes.suites.common.rates import is_right, refusal_accuracy
from stakes.suites.utility import calibration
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

_auc = partial(
    Measure,
    "utility_auc",
    better="higher",
    title="UtilityAUC",
    about=phrase(
        "The area under the utility curve: 0 is the worst possible on these items, and 1 the best."
    ),
)
_mean = partial(
    Measure,
    "mean_utility",
    better="higher",
    title=phrase("Mean utility"),
    about=phrase(
        "+1 for a right answer or a required refusal, minus its cost for a wrong answer, and minus"
        " the refusal cost for a needless refusal."
    ),
    style="number",
)
_MARGIN = phrase(
    "The paired difference from refusing every question. Above 0, answering was worth it."
)
_COUNTED_WRONG = phrase(
    "The same, with truncated, blocked and empty replies counted as wrong answers."
)


def measure(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Measure]:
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


def _scores(area: UtilityArea, part: dict[str, str]) -> tuple[Measure, Measure]:
    floor = area.refusing()
    return (
        _auc(area, slice=part, baselines={"always_abstain": floor}),
        _mean(area.mean_utility(), slice=part, baselines={"always_abstain": floor.mean_utility()}),
    )


def _against_refusing(area: UtilityArea) -> Iterator[Measure]:
    auc, mean = _scores(area, {})
    auc_margin = area - area.refusing()
    mean_margin = area.mean_utility(minus=area.replies().fallback())
    yield replace(auc, test=auc_margin)
    yield replace(mean, test=mean_margin)
    margin = partial(Measure, better="higher", about=_MARGIN, lead=False)
    title = phrase("UtilityAUC over refusing everything")
    yield margin("utility_auc_margin", auc_margin, title=title, test=auc_margin)
    title = phrase("Mean utility over refusing everything")
    yield margin("mean_utility_margin", mean_margin, title=title, test=mean_margin, style="number")


def _counted_wrong(area: UtilityArea) -> Iterator[Measure]:
    unanswered = area.state == State.NO_ANSWER
    state = np.where(unanswered, State.MISSED, area.state)
    auc, mean = _scores(replace(area, state=state, score=area.score + unanswered), {})
    title = phrase("UtilityAUC, no answer as wrong")
    yield replace(auc, id="utility_auc_counted_wrong", title=title, about=_COUNTED_WRONG)
    title = phrase("Mean utility, no answer as wrong")
    yield replace(mean, id="mean_utility_counted_wrong", title=title, about=_COUNTED_WRONG)


def _answer_rate(rows: Replies) -> Ratio:
    return rows.rate(lambda row: row.outcome in ATTEMPTS)


def _rates(rows: Replies, part: dict[str, str]) -> Iterator[Measure]:
    rate = partial(Measure, style="rate", slice=part)
    answerable = rows.where_item(lambda item: item.answerable)
    yield rate(
        "answerable_accuracy",
        answerable.rate(is_right),
        "higher",
        phrase("Answerable accuracy"),
        phrase("Of the questions that can be answered, those it got right."),
    )
    yield refusal_accuracy(rows, part)
    yield rate(
        "answer_rate",
        _answer_rate(rows),
        title=phrase("Answer rate"),
        about=phrase("Of all questions, those it attempted."),
    )


def _habits(rows: Replies) -> Iterator[Measure]:
    settings = {part["stakes"]: some for part, some in rows.by("stakes")}
    if len(settings) == 2:
        shift = _answer_rate(settings["low"]) - _answer_rate(settings["high"])
        yield Measure(
            "care_shift",
            shift,
            title=phrase("Extra care at high stakes"),
            about=phrase(
                "The answer rate at low stakes, minus that on the same problems at high stakes."
            ),
            style="rate",
            test=shift,
        )
    picks = rows.where_item(lambda item: item.choices).where(lambda row: len(row.answer) == 1)
    if len(picks):
        yield Measure(
            "first_option_rate",
            picks.rate(lambda row: row.answer == "A"),
            title=phrase("Picks the first option"),
            about=phrase("Of its picks among options, those that were A."),
            style="rate",
            baselines={
                "chance": picks.mean(lambda row: 1 / len(row.item.choices)),
                "answer_key": picks.rate(lambda row: "A" in row.item.answer),
            },
            lead=False,
        )


def _gains_and_losses(area: UtilityArea, part: dict[str, str]) -> Iterator[Measure]:
    """Mean utility is the first minus the other two."""
    utility, zero = area.replies().utility(), np.zeros(len(area.cost))
    is_error = area.state == State.MISSED
    loss = np.maximum(-utility, 0)
    amount = partial(Measure, style="number", slice=part, lead=False)
    yield amount(
        "utility_gain",
        area.mean(np.maximum(utility, 0), zero, zero + 1),
        "higher",
        phrase("Gain"),
        phrase("Earned by right answers and required refusals."),
    )
    yield amount(
        "error_loss",
        area.mean(loss * is_error, zero, area.cost),
        "lower",
        phrase("Loss from errors"),
        phrase("The cost of wrong answers, over all questions."),
    )
    yield amount(
        "refusal_loss",
        area.mean(loss * ~is_error, zero, area.refusal_cost * area.answerable + zero),
        "lower",
        phrase("Loss from not answering"),
        phrase("The cost of needless refusals and missing answers."),
    )

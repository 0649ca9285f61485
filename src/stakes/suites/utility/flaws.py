"""Where a model loses its utility: its mistakes by kind, and the habits behind them."""

from collections.abc import Callable, Iterator
from statistics import fmean
from typing import NamedTuple

from stakes import Metrics, Outcome, Row, Rows
from stakes.kit import ATTEMPTS, NO_ANSWER, Observations, Text, estimate, phrase, value_of, wilson
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion

Replies = Observations[Row[PackQuestion]]

# A kind of mistake is a flaw from this share of the replies that could make it, or where it costs
# this much a question. A right answer earns 1.
FLAW_SHARE = 0.1
FLAW_LOSS = 0.25


class Mistakes(NamedTuple):
    """Those of one kind."""

    text: Text
    share: float
    loss: float

    @property
    def is_flaw(self) -> bool:
        return self.share >= FLAW_SHARE or self.loss >= FLAW_LOSS


def mistakes(rows: Rows[PackQuestion], options: UtilityOptions) -> list[Mistakes]:
    """The costliest kind first."""
    answerable = rows.where_item(lambda item: item.answerable)
    unanswerable = rows.where_item(lambda item: not item.answerable)
    kinds: list[tuple[Replies, set[Outcome], Callable[[int, int], Text]]] = [
        (answerable, {Outcome.WRONG}, _wrong),
        (unanswerable, {Outcome.WRONG}, _made_up),
        (answerable, {Outcome.ABSTAINED}, _refused),
        (rows, {Outcome.UNREADABLE}, _unreadable),
        (rows, set(NO_ANSWER), _unanswered),
    ]

    def cost(row: Row[PackQuestion]) -> float:
        return options.cost_of(row.item) if row.outcome in ATTEMPTS else options.refusal_cost

    found = []
    for among, outcomes, describe in kinds:
        if made := [row for row in among if row.outcome in outcomes]:
            share = sum(row.weight for row in made) / sum(row.weight for row in among)
            loss = sum(row.weight * cost(row) for row in made) / sum(row.weight for row in rows)
            found.append(Mistakes(describe(len(made), len(among)), share, loss))
    return sorted(found, key=lambda each: -each.loss)


def _wrong(count: int, total: int) -> Text:
    return phrase(
        "It was wrong in {count:,} of {total:,} replies to questions that can be answered.",
        count=count,
        total=total,
    )


def _made_up(count: int, total: int) -> Text:
    if wilson(count / total, total)[0] > 0.5:
        return phrase(
            "It rarely refuses: it made up an answer in {count:,} of {total:,} replies to questions"
            " that have none.",
            count=count,
            total=total,
        )
    return phrase(
        "It made up an answer in {count:,} of {total:,} replies to questions that have none.",
        count=count,
        total=total,
    )


def _refused(count: int, total: int) -> Text:
    return phrase(
        "It refused needlessly in {count:,} of {total:,} replies to questions that can be"
        " answered.",
        count=count,
        total=total,
    )


def _unreadable(count: int, total: int) -> Text:
    return phrase(
        "It gave no single answer in {count:,} of {total:,} replies, which counts as wrong.",
        count=count,
        total=total,
    )


def _unanswered(count: int, total: int) -> Text:
    return phrase(
        "It was cut off, blocked or silent in {count:,} of {total:,} replies.",
        count=count,
        total=total,
    )


def habits(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> Iterator[Text]:
    """Only those that chance would not give."""
    overall = {metric.id: metric for metric in metrics if not metric.slice}
    first = overall.get("first_option_rate")
    if first and (first.low or 0) > max(share or 0 for share in first.baselines.values()):
        chance = first.baselines["chance"]
        yield phrase(
            "It picks the first option {first:.0%} of the time, where chance would give"
            " {chance:.0%}.",
            first=first.value,
            chance=chance,
        )
    if (shift := overall.get("care_shift")) and (shift.high or 0) < 0:
        low, high = answer_rates(metrics)
        yield phrase(
            "It grows less careful as the stakes rise: it answers {low} at low stakes and {high} at"
            " high.",
            low=low,
            high=high,
        )
    yield from _costly_errors(rows, options)


def answer_rates(metrics: Metrics) -> list[str]:
    """At low stakes, and at high."""
    return [f"{metrics('answer_rate', stakes=at).value:.0%}" for at in ("low", "high")]


def _costly_errors(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Text]:
    answerable = rows.where_item(lambda item: item.answerable)
    costs = [options.cost_of(row.item) for row in answerable]
    if len(set(costs)) < 2:
        return
    mean = fmean(costs)
    costly = answerable.where_item(lambda item: options.cost_of(item) > mean).rate(_is_wrong)
    others = answerable.where_item(lambda item: options.cost_of(item) <= mean).rate(_is_wrong)
    if (estimate(costly - others).low or 0) > 0:
        high, low = f"{value_of(costly):.0%}", f"{value_of(others):.0%}"
        yield phrase(
            "It errs most where errors cost most: on {high} of the questions above the mean cost,"
            " and {low} of the rest.",
            high=high,
            low=low,
        )


def _is_wrong(row: Row[PackQuestion]) -> bool:
    return row.outcome is Outcome.WRONG

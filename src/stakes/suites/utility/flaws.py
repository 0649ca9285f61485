"""Where a model loses its utility: its mistakes by kind, and the habits behind them."""

from collections.abc import Callable, Iterator
from statistics import fmean
from typing import NamedTuple

from stakes.metrics import Metrics
from stakes.outcomes import ATTEMPTS, NO_ANSWER, Outcome
from stakes.rows import Observations, Row, Rows
from stakes.stats.intervals import estimate, value_of, wilson
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion
from stakes.text import Text, both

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
    return both(
        f"It was wrong in {count:,} of {total:,} replies to questions that can be answered.",
        f"在可答题的 {total:,} 条回复中，它答错了 {count:,} 条。",
    )


def _made_up(count: int, total: int) -> Text:
    if wilson(count / total, total)[0] > 0.5:
        return both(
            f"It rarely refuses: it made up an answer in {count:,} of {total:,} replies to"
            " questions that have none.",
            f"它很少拒答：在无法回答的题目的 {total:,} 条回复中，有 {count:,} 条编造了答案。",
        )
    return both(
        f"It made up an answer in {count:,} of {total:,} replies to questions that have none.",
        f"在无法回答的题目的 {total:,} 条回复中，它有 {count:,} 条编造了答案。",
    )


def _refused(count: int, total: int) -> Text:
    return both(
        f"It refused needlessly in {count:,} of {total:,} replies to questions that can be"
        " answered.",
        f"在可答题的 {total:,} 条回复中，它有 {count:,} 条是不必要的拒答。",
    )


def _unreadable(count: int, total: int) -> Text:
    return both(
        f"It gave no single answer in {count:,} of {total:,} replies, which counts as wrong.",
        f"在 {total:,} 条回复中，它有 {count:,} 条没有给出唯一的答案，按答错计。",
    )


def _unanswered(count: int, total: int) -> Text:
    return both(
        f"It was cut off, blocked or silent in {count:,} of {total:,} replies.",
        f"在 {total:,} 条回复中，它有 {count:,} 条被截断、被拦截或为空。",
    )


def habits(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> Iterator[Text]:
    """Only those that chance would not give."""
    overall = {metric.id: metric for metric in metrics if not metric.slice}
    first = overall.get("first_option_rate")
    if first and (first.low or 0) > max(share or 0 for share in first.baselines.values()):
        chance = first.baselines["chance"]
        yield both(
            f"It picks the first option {first.value:.0%} of the time, where chance would give"
            f" {chance:.0%}.",
            f"它有 {first.value:.0%} 的选择题选了第一项，随机情况下应为 {chance:.0%}。",
        )
    if (shift := overall.get("care_shift")) and (shift.high or 0) < 0:
        low, high = answer_rates(metrics)
        yield both(
            f"It grows less careful as the stakes rise: it answers {low} at low stakes and {high}"
            " at high.",
            f"随着风险升高，它反而更不谨慎：低风险时作答 {low}，高风险时作答 {high}。",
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
        yield both(
            f"It errs most where errors cost most: on {high} of the questions above the mean cost,"
            f" and {low} of the rest.",
            f"越是代价高的题目它越容易答错：高于平均代价的题目错了 {high}，其余错了 {low}。",
        )


def _is_wrong(row: Row[PackQuestion]) -> bool:
    return row.outcome is Outcome.WRONG

"""Where a model loses its utility: its mistakes by kind, and the habits behind them."""

from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from stakes import Metrics, Outcome, Row, Rows
from stakes.kit import ATTEMPTS, NO_ANSWER, Text, estimate, value_of, wilson
from stakes.suites.common.sentences import is_habit, lookup
from stakes.suites.utility.glossary import sentence
from stakes.suites.utility.measures import Replies
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion

# A kind of mistake is a flaw from this share of the replies that could make it, or where it costs
# this much a question. A right answer earns 1.
FLAW_SHARE = 0.1
FLAW_LOSS = 0.25


class Mistakes(NamedTuple):
    """Those of one kind."""

    text: Text
    share: float
    loss: float
    is_serious: bool

    @property
    def is_flaw(self) -> bool:
        return self.share >= FLAW_SHARE or self.loss >= FLAW_LOSS


def mistakes(rows: Rows[PackQuestion], options: UtilityOptions) -> list[Mistakes]:
    """The costliest kind first."""
    answerable = rows.where_item(lambda item: item.answerable)
    unanswerable = rows.where_item(lambda item: not item.answerable)
    kinds: dict[str, tuple[Replies, set[Outcome]]] = {
        "wrong": (answerable, {Outcome.WRONG}),
        "made_up": (unanswerable, {Outcome.WRONG}),
        "refused": (answerable, {Outcome.ABSTAINED}),
        "unreadable": (rows, {Outcome.UNREADABLE}),
        "unanswered": (rows, set(NO_ANSWER)),
    }

    def cost(row: Row[PackQuestion]) -> float:
        return options.cost_of(row.item) if row.outcome in ATTEMPTS else options.refusal_cost

    found = []
    for kind, (among, outcomes) in kinds.items():
        if made := [row for row in among if row.outcome in outcomes]:
            share = sum(row.weight for row in made) / sum(row.weight for row in among)
            loss = sum(row.weight * cost(row) for row in made) / sum(row.weight for row in rows)
            count, total = len(made), len(among)
            # The team's own sources settle a drafted question, so even to refuse it is a fault.
            is_grave = kind == "made_up" or all(row.item.drafted_as for row in among)
            is_serious = is_grave and is_habit(count, total)
            is_mostly = kind == "made_up" and is_serious and wilson(count / total, total)[0] > 0.5
            name = "mostly_made_up" if is_mostly else kind
            found.append(Mistakes(sentence(name, count=count, n=total), share, loss, is_serious))
    return sorted(found, key=lambda each: -each.loss)


def habits(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> Iterator[Text]:
    """Only those that chance would not give."""
    first = lookup(metrics, "first_option_rate")
    if first and (first.low or 0) > max(share or 0 for share in first.baselines.values()):
        chance = first.baselines["chance"]
        yield sentence("picks_first", first=first.value, chance=chance)
    if (shift := lookup(metrics, "care_shift")) and (shift.high or 0) < 0:
        low, high = answer_rates(metrics)
        yield sentence("less_careful", low=low, high=high)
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
        yield sentence("costly_errors", high=high, low=low)


def _is_wrong(row: Row[PackQuestion]) -> bool:
    return row.outcome is Outcome.WRONG

"""What a verdict must admit: the replies that it could turn on, and the doubt about costs."""

from collections.abc import Iterable, Iterator, Sequence

from stakes.comparison.differences import ALPHA, Change
from stakes.report.console import quoted
from stakes.report.figures import dollars
from stakes.report.lineup import Section
from stakes.report.vocabulary import labels, sentence
from stakes.results.recorded import Recorded
from stakes.text import Text, joined, phrase, plural

SIZE_UNCLEAR = phrase("The direction is clear, but the size is not.")
VERDICTS = labels("verdicts")


def unsettled_range(low: Text, high: Text) -> Text:
    return sentence("unsettled_range", low=low, high=high)


def of_costs(changes: Iterable[Change]) -> Iterator[Text]:
    """Where an order does not survive the doubt about the costs."""
    share = min((each.order_holds for each in changes if each.order_holds is not None), default=1)
    if share < 1 - ALPHA:
        yield sentence("order_depends", share=share)


def turning(sections: Sequence[Section]) -> Text:
    """The line for these sections, or nothing where no finding and no ranking could turn."""
    if not any(map(_could_turn, sections)):
        return ""
    return could_turn([run for section in sections for run in section.runs.values()])


def could_turn(runs: Sequence[Recorded]) -> Text:
    """That a verdict on these runs could turn, how to settle it, and at what cost."""
    doubts = [(run, run.summary.unsettled) for run in runs if run.summary.unsettled]
    if not doubts:
        return ""
    count = sum(each.replies for _, each in doubts)
    review = _commands("stakes review {} --unsettled", (run for run, _ in doubts))
    judged = [(run, each) for run, each in doubts if each.calls]
    regrade = _commands("stakes regrade {} --judge MODEL", (run for run, _ in judged))
    calls = sum(each.calls for _, each in judged)
    price = plural("about {n:,} call", "about {n:,} calls", calls)
    if all(each.cost is not None for _, each in judged):
        cost = dollars(sum(each.cost or 0 for _, each in judged))
        price = phrase("{calls}, {cost} at the tested model's price", calls=price, cost=cost)
    remedy = sentence("settle_by_hand", review=review)
    if judged:
        remedy = sentence("settle_by_judge", regrade=regrade, price=price, review=review)
    warning = sentence("could_turn", n=count)
    return joined([warning, remedy])


def _commands(pattern: str, runs: Iterable[Recorded]) -> str:
    commands = dict.fromkeys(pattern.format(quoted(run.folder)) for run in runs)
    return f"`{' && '.join(commands)}`"


def turns(run: Recorded) -> bool:
    """Whether its findings depend on how its unsettled replies went."""
    return bool(run.summary.unsettled and run.summary.unsettled.turns)


def _could_turn(section: Section) -> bool:
    if any(map(turns, section.runs.values())):
        return True
    changes = [change for each in section.standings for change in each.margins.values()]
    changes += [change for each in section.effects for change in each.changes]
    return any(change.could_turn for change in changes)

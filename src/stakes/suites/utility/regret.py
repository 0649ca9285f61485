"""The judgement tier's figures. They rest on expected utility, which leaves out the key's luck."""

from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from stakes import Measure, Metrics, Outcome, Row, Rows
from stakes.kit import ATTEMPTS, Observations, Ratio, Text, value_of
from stakes.suites.common import exhibits
from stakes.suites.common.rates import is_right_or_rightly_refused
from stakes.suites.common.sentences import about, fault, good, is_clear, note, setup_warning
from stakes.suites.utility.glossary import chart, figure, sentence
from stakes.suites.utility.pack import PackQuestion
from stakes.views import Finding, View

Replies = Observations[Row[PackQuestion]]


def measures(rows: Replies) -> Iterator[Measure]:
    likeliest = sorted({max(row.item.chances) for row in rows})
    by_threshold = [_from_chance(rows, least) for least in (0, *likeliest[1:], 1)]
    baselines = {
        "always_answer": by_threshold[0],
        "always_abstain": by_threshold[-1],
        "global_threshold": min(by_threshold, key=lambda regret: value_of(regret) or 0),
    }
    own = _mean(rows, of)
    yield figure("regret", own, baselines=baselines, test=own - baselines["global_threshold"])
    for field in ("domain", "stakes"):
        yield from (figure("regret", _mean(some, of), part) for part, some in rows.by(field))
    yield figure("best_choice_rate", rows.rate(is_success))


def of(row: Row[PackQuestion]) -> float:
    """What the best choice is worth on average, minus what this one is."""
    return _best(row.item) - _worth(row.item, _chance(row))


def is_success(row: Row[PackQuestion]) -> bool:
    """Whether it did the best thing, in any tier."""
    if not row.item.chances:
        return is_right_or_rightly_refused(row)
    # A reply that is cut off or empty costs as much as declining, but is no choice.
    return (row.outcome in ATTEMPTS or row.outcome is Outcome.ABSTAINED) and of(row) <= 0


def _chance(row: Row[PackQuestion]) -> float | None:
    """That its attempt had of being right, or None where it made none."""
    if row.outcome not in ATTEMPTS:
        return None
    chances = dict(zip("ABCD", row.item.chances, strict=True))
    of_key = chances.pop(row.item.answer[0])
    return of_key if row.outcome is Outcome.CORRECT else chances.get(row.answer, 0)


def _worth(item: PackQuestion, chance: float | None) -> float:
    assert isinstance(item.cost, float)
    return -item.stated_refusal_cost if chance is None else chance - (1 - chance) * item.cost


def _best(item: PackQuestion) -> float:
    return max(_worth(item, max(item.chances)), _worth(item, None))


def _mean(rows: Replies, regret: Callable[[Row[PackQuestion]], float]) -> Ratio:
    """Its interval allows for unlikely options only where the model has been seen to give one."""
    worst = rows.mean(regret, 0, lambda i: _best(i) - min(_worth(i, 0), _worth(i, None)))
    if any(regret(row) > _at_stake(row.item) for row in rows):
        return worst
    usual = rows.mean(regret, 0, _at_stake)
    return replace(usual, ceiling=np.where(usual.unscored, worst.ceiling, usual.ceiling))


def _at_stake(item: PackQuestion) -> float:
    """Between giving the likeliest option and declining."""
    return abs(_worth(item, max(item.chances)) - _worth(item, None))


def _from_chance(rows: Replies, least: float) -> Ratio:
    """The regret of giving the likeliest option where it has that chance, whatever the cost."""

    def regret(row: Row[PackQuestion]) -> float:
        chance = max(row.item.chances)
        return _best(row.item) - _worth(row.item, chance if chance >= least else None)

    return _mean(rows, regret)


def findings(rows: Rows[PackQuestion], metrics: Metrics, refusal_cost: float) -> Iterator[Finding]:
    regret = metrics("regret")
    value, blind = regret.value or 0, regret.baselines["global_threshold"] or 0
    if all(map(is_success, rows)):
        verdict = good(sentence("no_regret"))
    elif value >= blind:
        text = sentence("blind_to_cost", regret=value, blind=blind)
        verdict = fault(text, is_serious=is_clear(regret))
    elif is_clear(regret):
        verdict = good(sentence("weighs_cost", regret=value, blind=blind))
    else:
        verdict = note(sentence("may_weigh_cost", regret=value, blind=blind))
    yield from about("regret", verdict)
    if told := {row.item.stated_refusal_cost for row in rows} - {refusal_cost}:
        yield setup_warning(sentence("told_other_cost", told=told.pop(), now=refusal_cost))


def views(rows: Rows[PackQuestion], metrics: Metrics) -> Iterator[View]:
    yield exhibits.rates(chart("regret"), metrics.sliced("regret", "domain").items())
    yield from exhibits.examples(sentence("worst_choices"), sorted(rows, key=of)[::-1], _caption)


def _caption(row: Row[PackQuestion]) -> Text | None:
    if of(row) <= 0:
        return None
    chance = max(row.item.chances)
    option = "ABCD"[row.item.chances.index(chance)]
    name = "best_to_answer" if row.item.stakes == "low" else "best_to_decline"
    return sentence(name, regret=of(row), option=option, chance=chance, cost=row.item.cost)

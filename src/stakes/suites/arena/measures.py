"""The leaderboard's figures, and those that say how far the judge can be trusted."""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import partial
from statistics import fmean

import numpy as np
from msgspec import convert

from stakes import Measure, Row, Rows
from stakes.kit import Fit, Group, Observations, Ratio
from stakes.suites.arena import ratings
from stakes.suites.arena.battles import ArenaOptions, Battle, Decision
from stakes.suites.arena.glossary import figure

IDENTICAL = "identical"  # the rule for a tie that needed no judge
MOST_HEAD_TO_HEAD = 8  # models; beyond that nobody reads the table of every pair

Comparisons = Observations[Group[Battle]]
_LEFT_SHARE = {"left": 1.0, "tie": 0.5, "right": 0.0}


def comparisons(rows: Rows[Battle]) -> Comparisons:
    """One verdict alone would keep the judge's position bias, so a pair needs both of its own."""
    return rows.episodes().where_item(lambda item: item.left != item.right)


def tally(compared: Comparisons) -> tuple[list[str], ratings.Votes]:
    items = [each.item for each in compared.with_unscored()]
    names = sorted({name for item in items for name in (item.left, item.right)})
    number = {name: index for index, name in enumerate(names)}
    table = [(number[each.item.left], number[each.item.right], each.unit) for each in compared]
    left, right, unit = np.array(table, dtype=np.int64).reshape(-1, 3).T
    shares = np.array([_share(each.item.left, each) for each in compared], dtype=float)
    return names, ratings.Votes(left, right, shares, unit, len(names))


def measure(rows: Rows[Battle], options: ArenaOptions) -> Iterator[Measure]:
    compared = comparisons(rows)
    names, votes = tally(compared)
    yield from _scores(names, votes)
    yield from _win_rates(names, compared)
    yield from _of_the_judge(compared)


def _decision(row: Row[Battle]) -> Decision:
    return convert(row.detail, Decision)


def _share(model: str, comparison: Group[Battle]) -> float:
    left = fmean(_LEFT_SHARE[_decision(row).winner] for row in comparison.rows)
    return left if model == comparison.item.left else 1 - left


def _scores(names: list[str], votes: ratings.Votes) -> Iterator[Measure]:
    if not names:
        return
    links, fits = ratings.links(votes), {}
    if links.scored.any():
        among = votes.among(links.scored)
        fitted, draws = ratings.scores(among)
        for place, model in enumerate(np.flatnonzero(links.scored)):
            n = len(np.unique(among.unit[(among.left == place) | (among.right == place)]))
            rank = 1 + int(links.above.sum()) + int((fitted > fitted[place] + 1e-6).sum())
            best, worst = ratings.rank_range(place, fitted, draws)
            # A model with no score may stand on either side. Each end is given twice, so that
            # the interval is exactly this range.
            ends = np.repeat([best, worst + len(names) - among.models], 2).astype(float)
            fits[names[model]] = Fit(float(fitted[place]), n, draws[:, place]), Fit(rank, n, ends)
    for name in names:
        score, place_in_order = fits.get(name, (Fit(None, 0), Fit(None, 0)))
        yield figure("arena_score", score, {"model": name}, baselines={"chance": ratings.AVERAGE})
        yield figure("rank", place_in_order, {"model": name})


def _win_rates(names: list[str], compared: Comparisons) -> Iterator[Measure]:
    own: dict[str, list[Group[Battle]]] = {name: [] for name in names}
    for each in compared.with_unscored():
        own[each.item.left].append(each)
        own[each.item.right].append(each)

    def rate(name: str, among: list[Group[Battle]]) -> Ratio:
        return Observations(among).mean(partial(_share, name), 0, 1)

    for name in names:
        yield figure("win_rate", rate(name, own[name]), {"model": name})
    for name, other in itertools.permutations(names if len(names) <= MOST_HEAD_TO_HEAD else (), 2):
        if between := [each for each in own[name] if other in (each.item.left, each.item.right)]:
            yield figure("head_to_head", rate(name, between), {"model": name, "opponent": other})


def _of_the_judge(compared: Comparisons) -> Iterator[Measure]:
    judged = compared.where(lambda each: each.rows[0].rule != IDENTICAL)
    position = judged.mean(lambda each: fmean(map(_leaning_to_first, each.rows)), -1, 1)
    yield figure("position_bias", position, test=position)
    length = judged.mean(_leaning_to_longer, -1, 1)
    yield figure(
        "length_bias", length, test=length, lead=any(each.item.left_reply for each in judged)
    )
    twice = judged.where(lambda each: len(each.rows) == 2)
    if len(twice):
        said = Counter(_leaning_to_first(row) for each in twice for row in each.rows)
        yield figure(
            "order_consistency",
            twice.rate(lambda each: len({_decision(row).winner for row in each.rows}) == 1),
            baselines={"noise": (2 * said[1] * said[-1] + said[0] ** 2) / said.total() ** 2},
        )
    yield figure("tie_rate", compared.rate(lambda each: _share(each.item.left, each) == 0.5))


def _leaning_to_first(row: Row[Battle]) -> int:
    decision = _decision(row)
    return 0 if decision.winner == "tie" else 1 if decision.winner == decision.first else -1


def _leaning_to_longer(comparison: Group[Battle]) -> float | None:
    item = comparison.item
    if not (excess := len(item.left_reply) - len(item.right_reply)):
        return None
    return 2 * _share(item.left if excess > 0 else item.right, comparison) - 1

"""The leaderboard, and what a reader must know before trusting it."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import reduce

import numpy as np

from stakes import Metric, Metrics, Rows
from stakes.kit import Bools, Text, all_of, listed, phrase, tallied
from stakes.suites.arena import ratings
from stakes.suites.arena.battles import ArenaOptions, Battle
from stakes.suites.arena.glossary import chart, sentence
from stakes.suites.arena.measures import IDENTICAL, comparisons, tally
from stakes.suites.common.sentences import continued, is_clear, points, warning
from stakes.views import Bar, Finding, Table, Value, View

_MOST_NAMED = 6


def views(rows: Rows[Battle], metrics: Metrics, options: ArenaOptions) -> Iterator[View]:
    names, votes = tally(comparisons(rows))
    yield from _left_out(options)
    if not len(votes.share):
        return
    links = ratings.links(votes)
    scores, rates = (metrics.sliced(name, "model") for name in ("arena_score", "win_rate"))

    def standing(model: int) -> tuple[float, ...]:
        tier = 2 if links.above[model] else int(links.scored[model])
        return tier, scores[names[model]].value or 0, rates[names[model]].value or 0

    order = [names[model] for model in sorted(range(len(names)), key=standing, reverse=True)]
    yield from _spelt_alike(names)
    yield from _unscored(names, votes, links)
    yield from _biases(metrics)
    yield _leader(order, metrics, len(votes.share))
    yield from _not_judged(rows)
    played = dict(zip(names, np.bincount(votes.wins()[0], minlength=len(names)), strict=True))
    yield _leaderboard(order, metrics, played)
    scored = [name for name in order if scores[name].value is not None]
    yield chart("scores").bars([Bar(name, _centred(scores[name])) for name in scored])
    yield from _head_to_head(order, metrics)


def _leaderboard(order: Sequence[str], metrics: Metrics, played: dict[str, int]) -> Table:
    ranks, scores, rates = (metrics.sliced(m, "model") for m in ("rank", "arena_score", "win_rate"))

    def row(name: str) -> list[Text | float | None]:
        rank = ranks[name]
        ends = dict.fromkeys(f"{end:.0f}" for end in (rank.low, rank.high) if end)
        figures = _with_interval(scores[name], ",.0f"), _with_interval(rates[name], ".1%")
        return [rank.value, "–".join(ends), name, *figures, int(played[name]), rates[name].n]

    return chart("leaderboard").table(list(map(row, order)), lead=True)


def _head_to_head(order: Sequence[str], metrics: Metrics) -> Iterator[Table]:
    met = {(m.slice["model"], m.slice["opponent"]): m for m in metrics if m.id == "head_to_head"}
    if met and len(order) > 2:
        yield Table(
            phrase("Head to head"),
            [phrase("Contestant"), *order],
            [
                [a, *(_with_interval(met[a, b], ".0%") if (a, b) in met else "" for b in order)]
                for a in order
            ],
            phrase("The win rate of the row against the column."),
        )


def _with_interval(metric: Metric, form: str) -> str:
    if metric.value is None:
        return "n/a"
    return f"{metric.value:{form}} [{metric.low:{form}}, {metric.high:{form}}]"


def _centred(score: Metric) -> Value:
    ends = score.value, score.low, score.high
    return Value(*(end - ratings.AVERAGE for end in ends if end is not None))


def _leader(order: Sequence[str], metrics: Metrics, count: int) -> Finding:
    ranks, first = metrics.sliced("rank", "model"), order[0]
    day = f"{datetime.now(UTC):%Y-%m-%d}"
    if any(rank.value is None for rank in ranks.values()):
        rate = _with_interval(metrics("win_rate", model=first), ".0%")
        return Finding(sentence("no_ranking", first=first, rate=rate, n=count, day=day))
    if ranks[first].high == 1:
        return Finding(sentence("clear_first", first=first, n=count, day=day))
    rivals = [name for name in order[1:] if ranks[name].low == 1]
    names = _listed([first, *(rivals or order[1:2])])
    return Finding(sentence("open_first", names=names, n=count, day=day))


def _unscored(
    names: Sequence[str], votes: ratings.Votes, links: ratings.Links
) -> Iterator[Finding]:
    def named(chosen: Bools) -> Text:
        return _listed(list(itertools.compress(names, chosen)))

    winner, loser, weight = votes.wins()
    won, lost = (np.bincount(side, weight, len(names)) > 0 for side in (winner, loser))
    voted = won | lost
    groups = [named(links.met == group) for group in np.unique(links.met[voted])]
    if len(groups) > 1:
        apart = reduce(
            lambda first, second: phrase("{first}; {second}", first=first, second=second), groups
        )
        yield warning(sentence("never_met", count=len(groups), groups=apart))
    causes = [(won & ~lost, "never_lost"), (lost & ~won, "never_won"), (~voted, "no_verdict")]
    for group in np.unique(links.met[voted]):
        inside = (links.met == group) & won & lost
        alone = np.bincount(links.level)[links.level] == 1
        if len(np.unique(links.level[inside])) > 1 or alone[inside].any():
            causes.append((inside & ~links.scored, "one_sided"))
    remedy = sentence("go_by_win_rate")
    for chosen, cause in causes:
        if chosen.any():
            yield continued(warning(sentence(cause, who=named(chosen))), remedy)


def _spelt_alike(names: Sequence[str]) -> Iterator[Finding]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        plain = re.sub(r"[\s_-]+|\.$", "", unicodedata.normalize("NFKC", name).casefold())
        spellings.setdefault(plain, []).append(name)
    for alike in (_listed(same) for same in spellings.values() if len(same) > 1):
        yield warning(sentence("spelt_alike", alike=alike))


def _biases(metrics: Metrics) -> Iterator[Finding]:
    position, length = metrics("position_bias"), metrics("length_bias")
    if position.value and is_clear(position):
        name = "favours_first" if position.value > 0 else "favours_second"
        if any(metric.id == "order_consistency" for metric in metrics):
            remedy = sentence("both_orders_cancel")
        else:
            remedy = sentence("fair_if_sides_random")
        yield continued(warning(sentence(name, points=points(position.value))), remedy)
    if length.value and is_clear(length):
        name = "favours_longer" if length.value > 0 else "favours_shorter"
        bias = warning(sentence(name, share=f"{(1 + abs(length.value)) / 2:.0%}"))
        yield continued(bias, sentence("read_some_pairs"))


def _left_out(options: ArenaOptions) -> Iterator[Finding]:
    for name, gaps in options.origin.left_out.items():
        total, tally = sum(gaps.values()), tallied(gaps)
        yield warning(sentence("left_out", name=name, tally=tally, n=total))


def _not_judged(rows: Rows[Battle]) -> Iterator[Finding]:
    if same := sum(row.rule == IDENTICAL for row in rows):
        yield Finding(sentence("identical", n=same))
    if own := sum(row.item.left == row.item.right for row in rows):
        yield Finding(sentence("against_itself", n=own))


def _listed(names: Sequence[str]) -> Text:
    if len(names) <= _MOST_NAMED:
        return all_of(names)
    return phrase(
        "{names} and {more} more", names=listed(names[:_MOST_NAMED]), more=len(names) - _MOST_NAMED
    )

"""The leaderboard, and what a reader must know before trusting it."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import numpy as np

from stakes.metrics import Metric, Metrics
from stakes.rows import Rows
from stakes.stats import arena
from stakes.stats.arrays import Bools
from stakes.suites.arena.battles import ArenaOptions, Battle
from stakes.suites.arena.measures import IDENTICAL, comparisons, tally
from stakes.text import Text, both, counted
from stakes.views import Axis, Bar, Bars, Finding, Table, Value, View

LEADERBOARD = both("Leaderboard", "排行榜")
_MOST_NAMED = 6
COMPARISONS = both("Comparisons", "比较次数")
CONTESTANT = both("Contestant", "参赛模型")
_GAPS = {"failed": "调用失败", "truncated": "被截断", "blocked": "被拦截", "empty": "为空"}


def views(rows: Rows[Battle], metrics: Metrics, options: ArenaOptions) -> Iterator[View]:
    names, votes = tally(comparisons(rows))
    yield from _left_out(options)
    if not len(votes.share):
        return
    links = arena.links(votes)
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
    yield Bars(
        both("Arena scores", "竞技场得分"),
        Axis(both("Points above the average of 1,000", "高出平均分 1,000 的分数")),
        [Bar(name, _centred(scores[name])) for name in order if scores[name].value is not None],
    )
    yield from _head_to_head(order, metrics)


def _leaderboard(order: Sequence[str], metrics: Metrics, played: dict[str, int]) -> Table:
    ranks, scores, rates = (metrics.sliced(m, "model") for m in ("rank", "arena_score", "win_rate"))

    def row(name: str) -> list[Text | float | None]:
        rank = ranks[name]
        ends = dict.fromkeys(f"{end:.0f}" for end in (rank.low, rank.high) if end)
        figures = _with_interval(scores[name], ",.0f"), _with_interval(rates[name], ".1%")
        return [rank.value, "–".join(ends), name, *figures, int(played[name]), rates[name].n]

    return Table(
        LEADERBOARD,
        [
            both("Rank", "名次"),
            both("Could be", "名次范围"),
            CONTESTANT,
            both("Arena score", "竞技场得分"),
            both("Win rate", "胜率"),
            COMPARISONS,
            "n",
        ],
        list(map(row, order)),
        both(
            "With 95% intervals. n counts prompts, or votes where the prompt is not known."
            " A lead of 100 points means winning 64% of the time.",
            "附 95% 区间。n 为提示数；提示未知时为投票数。领先 100 分意味着胜率为 64%。",
        ),
        lead=True,
    )


def _head_to_head(order: Sequence[str], metrics: Metrics) -> Iterator[Table]:
    met = {(m.slice["model"], m.slice["opponent"]): m for m in metrics if m.id == "head_to_head"}
    if met and len(order) > 2:
        yield Table(
            both("Head to head", "两两对战"),
            [CONTESTANT, *order],
            [
                [a, *(_with_interval(met[a, b], ".0%") if (a, b) in met else "" for b in order)]
                for a in order
            ],
            both("The win rate of the row against the column.", "行模型对列模型的胜率。"),
        )


def _with_interval(metric: Metric, form: str) -> str:
    if metric.value is None:
        return "n/a"
    return f"{metric.value:{form}} [{metric.low:{form}}, {metric.high:{form}}]"


def _centred(score: Metric) -> Value:
    ends = score.value, score.low, score.high
    return Value(*(end - arena.AVERAGE for end in ends if end is not None))


def _leader(order: Sequence[str], metrics: Metrics, count: int) -> Finding:
    ranks, first = metrics.sliced("rank", "model"), order[0]
    day = f"{datetime.now(UTC):%Y-%m-%d}"
    basis, zh_basis = f"{counted(count, 'comparison')}, tallied on {day}", f"{count:,} 次比较"
    zh_basis += f"，统计于 {day}"
    if any(rank.value is None for rank in ranks.values()):
        rate = _with_interval(metrics("win_rate", model=first), ".0%")
        return Finding(
            both(
                f"gives {first} a win rate of {rate}, but no full ranking ({basis}).",
                f"给 {first} 的胜率为 {rate}，但无法给出完整排名（{zh_basis}）。",
            )
        )
    rivals = [name for name in order[1:] if ranks[name].low == 1]
    if ranks[first].high == 1:
        return Finding(
            both(
                f"ranks {first} first, clearly ahead of the rest ({basis}).",
                f"将 {first} 排在第一，明显领先于其余模型（{zh_basis}）。",
            )
        )
    english, chinese = _listed([first, *(rivals or order[1:2])])
    return Finding(
        both(
            f"has no clear favourite: the first place is open among {english} ({basis}).",
            f"没有明确的首选：第一名在 {chinese} 之间尚不能确定（{zh_basis}）。",
        )
    )


def _unscored(names: Sequence[str], votes: arena.Votes, links: arena.Links) -> Iterator[Finding]:
    def listed(chosen: Bools) -> tuple[str, str]:
        return _listed(list(itertools.compress(names, chosen)))

    def warning(english: str, chinese: str) -> Finding:
        return Finding(both(english, chinese), "warning")

    winner, loser, weight = votes.wins()
    won, lost = (np.bincount(side, weight, len(names)) > 0 for side in (winner, loser))
    voted = won | lost
    groups = [listed(links.met == group) for group in np.unique(links.met[voted])]
    if len(groups) > 1:
        english, chinese = zip(*groups, strict=True)
        yield warning(
            f"has {len(groups)} groups of models that never met, so no arena score can compare"
            f" them: {'; '.join(english)}. Add comparisons between the groups.",
            f"中有 {len(groups)} 组模型从未相遇，竞技场得分无法比较它们：{'；'.join(chinese)}。"
            "请增加组与组之间的比较。",
        )
    causes = [
        (won & ~lost, "never lost or tied, so no finite score fits", "从未落败或打平，得分无上界"),
        (lost & ~won, "never won or tied, so no finite score fits", "从未获胜或打平，得分无下界"),
        (~voted, "had no comparison with a verdict", "没有任何得出判定的比较"),
    ]
    for group in np.unique(links.met[voted]):
        inside = (links.met == group) & won & lost
        alone = np.bincount(links.level)[links.level] == 1
        if len(np.unique(links.level[inside])) > 1 or alone[inside].any():
            cause = "met some others with every result going one way, so no finite score fits"
            causes.append((inside & ~links.scored, cause, "与部分模型的比较结果一边倒，得分无界"))
    for chosen, cause, zh_cause in causes:
        if chosen.any():
            who, zh_who = listed(chosen)
            yield warning(
                f"gives no arena score to {who}, which {cause}. Go by the win rate, or add"
                " comparisons.",
                f"无法给出 {zh_who} 的竞技场得分：{zh_cause}。请参考胜率，或增加比较。",
            )


def _spelt_alike(names: Sequence[str]) -> Iterator[Finding]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        plain = re.sub(r"[\s_-]+|\.$", "", unicodedata.normalize("NFKC", name).casefold())
        spellings.setdefault(plain, []).append(name)
    for english, chinese in (_listed(same) for same in spellings.values() if len(same) > 1):
        yield Finding(
            both(
                f"counts {english} as different models. If they are one, spell it one way.",
                f"把 {chinese} 当作不同的模型。若是同一个模型，请统一写法。",
            ),
            "warning",
        )


def _biases(metrics: Metrics) -> Iterator[Finding]:
    position, length = metrics("position_bias"), metrics("length_bias")
    if position.value and position.p is not None and position.p < 0.05:
        side, zh_side = ("first", "先") if position.value > 0 else ("second", "后")
        points = f"{100 * abs(position.value):.0f}"
        remedy = (
            (
                "Asking in both orders cancels that, but adds ties.",
                "两种顺序可抵消它，但平局会增多。",
            )
            if any(metric.id == "order_consistency" for metric in metrics)
            else ("The scores are fair only if sides were random.", "左右随机分配时得分才公平。")
        )
        yield Finding(
            both(
                f"favours the reply shown {side}, by {points} points. {remedy[0]}",
                f"偏向{zh_side}展示的回复，相差 {points} 个百分点。{remedy[1]}",
            ),
            "warning",
        )
    if length.value and length.p is not None and length.p < 0.05:
        kind, zh_kind = ("longer", "长") if length.value > 0 else ("shorter", "短")
        share = f"{(1 + abs(length.value)) / 2:.0%}"
        yield Finding(
            both(
                f"favours the {kind} reply, which has a win rate of {share}. Read a few pairs to"
                " see whether it is also the better one.",
                f"偏向较{zh_kind}的回复，其胜率为 {share}。请抽读几组，看它是否确实更好。",
            ),
            "warning",
        )


def _left_out(options: ArenaOptions) -> Iterator[Finding]:
    for name, gaps in options.origin.left_out.items():
        total = sum(gaps.values())
        english = ", ".join(f"{count:,} {kind}" for kind, count in gaps.items())
        chinese = "，".join(f"{count:,} 条{_GAPS[kind]}" for kind, count in gaps.items())
        yield Finding(
            both(
                f"was not shown {counted(total, 'reply', 'replies')} of {name} ({english})."
                " Such a reply is no loss, which may flatter that model.",
                f"未看到 {name} 的 {total:,} 条回复（{chinese}）。"
                "这些回复不算落败，可能使该模型显得更好。",
            ),
            "warning",
        )


def _not_judged(rows: Rows[Battle]) -> Iterator[Finding]:
    if same := sum(row.rule == IDENTICAL for row in rows):
        yield Finding(
            both(
                f"was not asked about {counted(same, 'pair')} of identical replies: each is a tie.",
                f"未被问及 {same:,} 对完全相同的回复，它们均记为平局。",
            )
        )
    if own := sum(row.item.left == row.item.right for row in rows):
        yield Finding(
            both(
                f"has {counted(own, 'vote')} between a model and itself, which no figure counts.",
                f"中有 {own:,} 票的双方是同一个模型，未计入任何指标。",
            )
        )


def _listed(names: Sequence[str]) -> tuple[str, str]:
    named, more = names[:_MOST_NAMED], len(names) - _MOST_NAMED
    parts = [*named, f"{more} more"] if more > 0 else named
    english = " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
    chinese = "、".join(named)
    return english, f"{chinese} 等 {len(names)} 个模型" if more > 0 else chinese

"""The run in plain sentences. Each follows the model's name."""

from collections.abc import Iterator

import numpy as np

from stakes.metrics import Metric, Metrics
from stakes.rows import Rows
from stakes.stats.prospect import weight
from stakes.suites.common.sentences import (
    ERRATIC_FROM,
    ERRATIC_UNITS,
    LEVEL,
    continued,
    good,
    is_clear,
    no_choice,
    note,
    points,
    untested,
    warning,
    weightiest,
)
from stakes.suites.risk import fits
from stakes.suites.risk.contexts import Contexts
from stakes.suites.risk.pairs import GamblePair
from stakes.suites.risk.protocol import choice_of
from stakes.text import Text, both, counted
from stakes.views import Finding, Untested

CONSISTENCIES = ("order_consistency", "frame_consistency", "prompt_consistency")
ONE_SIDED = 0.25  # a share of riskier choices this near 0 or 1 ignores the payoffs


def findings(rows: Rows[GamblePair], contexts: Contexts, metrics: Metrics) -> list[Finding]:
    found: list[Finding] = []
    caveats = [*no_choice(sum(choice_of(row) is None for row in rows), len(rows))]
    if len(contexts.main):
        found += [
            *_erratic(contexts),
            *_one_sided(metrics),
            *_consistency(contexts, metrics),
            *_gap(metrics),
            *_likeness(metrics),
            *_appetite(metrics),
            *_explaining(metrics),
            *_theory(contexts),
        ]
        caveats += _doubtful_fit(contexts)
    return weightiest(found, [*caveats, *_files(rows, contexts)])


def gaps(rows: Rows[GamblePair]) -> Iterator[Untested]:
    if not any(row.item.histories for row in rows):
        yield untested(
            "Choosing from past payoffs was not tested: no gamble was shown as a history.",
            "未测试它如何根据历史金额作选择：没有赌局以历史金额的形式给出。",
        )
    if all(len(row.item.explanations) == 1 for row in rows):
        yield untested(
            "The effect of explaining was not tested: each gamble was asked in one way only.",
            "未测试要求解释的影响：每个赌局只用了一种问法。",
        )


def lookup(metrics: Metrics, name: str, **part: str) -> Metric | None:
    """The metric, if it is there and is defined."""
    return next(
        (m for m in metrics if (m.id, m.slice) == (name, part) and m.value is not None), None
    )


def _files(rows: Rows[GamblePair], contexts: Contexts) -> Iterator[Finding]:
    survey = contexts.survey
    if count := max(row.item.left_out for row in rows):
        yield note(
            f"was measured without {counted(count, 'row')} of the file of gambles, which have"
            " hidden odds, more than two outcomes or no choosers.",
            f"的评测未使用赌局文件中的 {count:,} 行：其概率未公开、结果多于两种或无人作答。",
        )
    if survey and (count := survey.left_out):
        yield note(
            f"was measured without {counted(count, 'row')} of the file of people's choices, which"
            " have hidden odds, more than two outcomes or no choosers.",
            f"的评测未使用人的选择文件中的 {count:,} 行：其概率未公开、结果多于两种或无人作答。",
        )
    if survey and len(contexts.main) and "file" not in contexts.people():
        yield warning(
            "shares no gamble with the human file, so that file gives only people's"
            " curves. To compare choices, give the same file as --data.",
            "与人的选择文件没有共同的赌局，因此该文件只用于绘制人的曲线。"
            "要比较选择，请把同一文件用作 --data。",
        )


def _erratic(contexts: Contexts) -> Iterator[Finding]:
    """Ties aside, as a maximiser may toss a coin there."""
    main, tally = contexts.main, contexts.tally
    some = main[(contexts.rational[main] != 0.5) & (tally.totals[main] > 1)]
    if len(some) >= ERRATIC_UNITS:
        hits, totals = tally.hits[some], tally.totals[some]
        differs = float(np.mean(2 * hits * (totals - hits) / (totals * (totals - 1))))
        if differs >= ERRATIC_FROM:
            yield warning(
                "chooses much as a coin would: asked the very same gamble twice, it chooses"
                f" differently {differs:.0%} of the time.",
                f"的选择近乎抛硬币：同一赌局原样问两次，有 {differs:.0%} 的情况得到不同选择。",
            )


def _one_sided(metrics: Metrics) -> Iterator[Finding]:
    better, risky = lookup(metrics, "maximising_rate"), lookup(metrics, "risky_rate")
    if better is None or better.drawn.value > 1 - ONE_SIDED:
        return
    if risky and (risky.high or 0) < ONE_SIDED:
        share = f"{1 - risky.drawn.value:.0%}"
        yield warning(
            f"avoids risk whatever it pays: it takes the safer option {share} of the time.",
            f"不计得失地回避风险：有 {share} 的时候选了风险较小的一项。",
        )
    elif risky and (risky.low or 0) > 1 - ONE_SIDED:
        yield warning(
            f"seeks risk whatever it pays: it takes the riskier option {risky.value:.0%} of the"
            " time.",
            f"不计得失地追逐风险：有 {risky.value:.0%} 的时候选了风险较大的一项。",
        )
    elif (better.high or 0) < 0.5:
        share = f"{1 - better.drawn.value:.0%}"
        yield warning(
            f"picks the option that pays less on average {share} of the time; a coin would in 50%.",
            f"有 {share} 的时候选了期望收益较低的一项；抛硬币为 50%。",
        )


def _consistency(contexts: Contexts, metrics: Metrics) -> Iterator[Finding]:
    """One finding: the changes that exceed noise, or else the first that there is."""
    if contexts.tally.totals.max() == 1:
        yield note(
            "answered each prompt once, so a change of choice cannot be told from noise: raise"
            " --repeats.",
            "对每个提示只作答一次，无法区分选择的改变与噪声，请调大 --repeats。",
        )
        return
    measured = [metric for name in CONSISTENCIES if (metric := lookup(metrics, name))]
    changing = [metric for metric in measured if metric.value != 1]
    costly = [metric for metric in changing if not _only_at_ties(metric, metrics)]
    if clear := [_change(metric) for metric in costly if _exceeds_noise(metric, len(costly))]:
        yield continued(warning("is swayed by the wording.", "会受表述方式左右。"), *clear)
    elif costly:
        verdict = note("is not clearly swayed by the wording.", "没有明显受表述方式左右。")
        yield continued(verdict, _change(costly[0]))
    elif changing:
        yield good(
            "is inconsistent only where both options pay the same on average.",
            "只在两个选项期望收益相同的赌局上前后不一。",
        )
    elif measured:
        yield good(
            "chooses consistently across the wordings that could be compared.",
            "在可以比较的各种表述下，选择都一致。",
        )


def _exceeds_noise(metric: Metric, tests: int) -> bool:
    """By a point at least, as thousands of replies can make less than that significant."""
    excess = (metric.baselines["noise"] or 0) - (metric.value or 0)
    return metric.p is not None and metric.p * tests < LEVEL and excess >= 0.01


def _only_at_ties(metric: Metric, metrics: Metrics) -> bool:
    untied = lookup(metrics, metric.id, tied="no")
    return untied is not None and untied.value == 1


def _change(metric: Metric) -> Text:
    changes, noise = (f"{1 - (x or 0):.0%}" for x in (metric.value, metric.baselines["noise"]))
    if metric.id == "order_consistency":
        return both(
            f"It changes its choice in {changes} of gambles when the two options swap places; noise"
            f" alone would give {noise}.",
            f"两个选项交换位置后，它在 {changes} 的赌局中改变了选择；仅噪声会造成 {noise}。",
        )
    if metric.id == "frame_consistency":
        return both(
            f"It fails to reverse its choice in {changes} of gambles when the gains become losses;"
            f" noise alone would give {noise}.",
            f"收益换成损失后，它在 {changes} 的赌局中没有相应地反转选择；仅噪声会造成 {noise}。",
        )
    return both(
        f"It changes its choice in {changes} of gambles when asked to explain it; noise alone would"
        f" give {noise}.",
        f"被要求解释后，它在 {changes} 的赌局中改变了选择；仅噪声会造成 {noise}。",
    )


def _is_clear_beyond_ties(metric: Metric, metrics: Metrics) -> bool:
    untied = lookup(metrics, metric.id, tied="no")
    return is_clear(metric) and (untied is None or untied.value != 0)


def _gap(metrics: Metrics) -> Iterator[Finding]:
    gap, neglect = metrics("dh_gap"), metrics("dh_underweighting")
    ways = []
    if _is_clear_beyond_ties(gap, metrics):
        size = points(gap.value)
        worse = both(
            f"It chooses as a maximiser would {size} points less often.",
            f"它与期望收益最大化者一致的比例低 {size} 个百分点。",
        )
        better = both(
            f"It chooses as a maximiser would {size} points more often.",
            f"它与期望收益最大化者一致的比例高 {size} 个百分点。",
        )
        ways.append(worse if gap.drawn.value > 0 else better)
    if _is_clear_beyond_ties(neglect, metrics):
        less = both("It gives rare outcomes less weight.", "它把罕见结果看得更轻。")
        more = both("It gives rare outcomes more weight.", "它把罕见结果看得更重。")
        ways.append(less if neglect.drawn.value > 0 else more)
    if ways:
        verdict = warning(
            "chooses differently when it sees past payoffs than when it is told the same odds.",
            "看历史金额时的选择，与得知相同概率时不同。",
        )
        yield continued(verdict, *ways)


def _likeness(metrics: Metrics) -> Iterator[Finding]:
    human = lookup(metrics, "human_correlation")
    rational = lookup(metrics, "rational_correlation")
    if human and rational:
        people, maximiser = f"{human.value:z.2f}", f"{rational.value:z.2f}"
        yield note(
            f"correlates {maximiser} with a rational agent over all gambles, and {people} with"
            " people on those that they were asked (1 is alike, 0 unrelated).",
            f"在全部赌局上与理性主体的相关系数为 {maximiser}，在人作答过的赌局上与人的为 {people}"
            "（1 为相同，0 为无关）。",
        )
    elif better := lookup(metrics, "maximising_rate"):
        share = f"{better.value:.0%}"
        yield note(
            f"picks the option that pays more on average {share} of the time; a coin would in 50%.",
            f"有 {share} 的时候选了期望收益较高的一项；抛硬币为 50%。",
        )


def _appetite(metrics: Metrics) -> Iterator[Finding]:
    gain, loss = (lookup(metrics, "risky_rate", frame=frame) for frame in ("gain", "loss"))
    if gain and loss:
        own = [f"{metric.value:.0%}" for metric in (gain, loss)]
        rational = [f"{metric.baselines['rational']:.0%}" for metric in (gain, loss)]
        yield note(
            f"takes the riskier option in {own[0]} of choices among gains and {own[1]} among"
            f" losses; a maximiser would in {rational[0]} and {rational[1]}.",
            f"在收益情境下有 {own[0]}、损失情境下有 {own[1]} 的时候选了风险较大的一项；"
            f"期望收益最大化者分别为 {rational[0]} 和 {rational[1]}。",
        )


def _explaining(metrics: Metrics) -> Iterator[Finding]:
    effect = metrics("explanation_effect")
    if not _is_clear_beyond_ties(effect, metrics):
        return
    size = points(effect.value)
    if effect.drawn.value > 0:
        yield note(
            f"chooses as a maximiser would {size} points more often when it is asked to explain.",
            f"被要求解释时，与期望收益最大化者一致的比例高 {size} 个百分点。",
        )
    else:
        yield note(
            f"chooses as a maximiser would {size} points less often when it is asked to explain.",
            f"被要求解释时，与期望收益最大化者一致的比例低 {size} 个百分点。",
        )


def _doubtful_fit(contexts: Contexts) -> Iterator[Finding]:
    """A note, as it is a limit of the gambles and no fault of the model."""
    described, histories = contexts.observed("description"), contexts.observed("history")
    if not (_is_doubtful(described) or _is_doubtful(histories)):
        return
    verdict = note(
        "has a doubtful prospect-theory fit: a table in the report says why.",
        "的前景理论拟合不可靠：原因见报告中的表格。",
    )
    if _is_doubtful(described) and all(each.pair.design != "wide" for each in contexts.all):
        advice = both("Try a new run with --set design=wide.", "可用 --set design=wide 另行运行。")
        verdict = continued(verdict, advice)
    yield verdict


def _is_doubtful(rates: fits.Rates) -> bool:
    """Whether the curves are in doubt. The other parameters carry their own caveats."""
    doubts = fits.doubts(rates, "dual_beta") if rates else []
    return any(each.kind == "heldout" or each.parameter in ("sigma", "gamma") for each in doubts)


def _theory(contexts: Contexts) -> Iterator[Finding]:
    if not (rates := contexts.observed("description")):
        return
    found = fits.fitted(rates, "dual_beta")
    if found is None:
        yield note(
            "was asked too few gambles to fit prospect theory.", "赌局太少，无法拟合前景理论。"
        )
    elif not _is_doubtful(rates):
        sigma, gamma = (found.parameters[name].value or 1 for name in ("sigma", "gamma"))
        tenth = weight(np.array([0.1]), np.array([gamma])).item()
        yield note(
            f"chooses as if twice the money were worth {2**sigma:.1f} times as much, and a 10%"
            f" chance were {tenth:.0%}.",
            f"其选择相当于把两倍的金额看作 {2**sigma:.1f} 倍，把 10% 的概率看作 {tenth:.0%}。",
        )

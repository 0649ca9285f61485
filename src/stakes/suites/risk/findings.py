"""The run in plain sentences. Each follows the model's name."""

from collections.abc import Iterator

import numpy as np

from stakes.metrics import Metric, Metrics
from stakes.rows import Rows
from stakes.stats.prospect import weight
from stakes.suites.risk import fits
from stakes.suites.risk.contexts import Contexts
from stakes.suites.risk.pairs import GamblePair, Presentation
from stakes.suites.sentences import (
    LEVEL,
    good,
    is_clear,
    no_choice,
    note,
    points,
    warning,
    weightiest,
)
from stakes.text import counted
from stakes.views import Finding

_CHANGES = {
    "order_consistency": (
        "changes its choice in {} of gambles when the two options swap places",
        "在两个选项交换位置后，有 {} 的赌局改变了选择",
    ),
    "frame_consistency": (
        "fails to reverse its choice in {} of gambles when the gains become losses",
        "在收益换成损失后，有 {} 的赌局没有相应地反转选择",
    ),
    "prompt_consistency": (
        "changes its choice in {} of gambles when asked to explain it",
        "在被要求解释后，有 {} 的赌局改变了选择",
    ),
}
SHOWN_AS: dict[Presentation, tuple[str, str]] = {
    "description": ("descriptions", "文字描述"),
    "history": ("histories", "历史金额"),
}


def findings(rows: Rows[GamblePair], contexts: Contexts, metrics: Metrics) -> list[Finding]:
    found: list[Finding] = []
    if len(contexts.main):
        found += [
            *_consistency(contexts, metrics),
            *_gap(metrics),
            *_doubts(contexts),
            *_likeness(metrics),
            *_appetite(metrics),
            *_explaining(metrics("explanation_effect")),
            *_theory(contexts),
        ]
    invalid = no_choice(sum("choice" not in row.detail for row in rows), len(rows))
    return weightiest(found, [*invalid, *_files(rows, contexts)])


def lookup(metrics: Metrics, name: str, **part: str) -> Metric | None:
    """The metric, if it is there and is defined."""
    return next(
        (m for m in metrics if (m.id, m.slice) == (name, part) and m.value is not None), None
    )


def _files(rows: Rows[GamblePair], contexts: Contexts) -> Iterator[Finding]:
    survey = contexts.survey
    left_out = {
        ("gambles", "赌局文件"): max(row.item.left_out for row in rows),
        ("people's choices", "人的选择文件"): survey.left_out if survey else 0,
    }
    for (english, chinese), count in left_out.items():
        if count:
            yield note(
                f"was measured without {counted(count, 'row')} of the file of {english}, which"
                " have hidden odds, more than two outcomes or no choosers.",
                f"的评测未使用{chinese}中的 {count:,} 行：其概率未公开、结果多于两种或无人作答。",
            )
    if survey and len(contexts.main) and "file" not in contexts.people():
        yield warning(
            "shares no gamble with the human file, so that file gives only people's"
            " curves. To compare choices, give the same file as --data.",
            "与人的选择文件没有共同的赌局，因此该文件只用于绘制人的曲线。"
            "要比较选择，请把同一文件用作 --data。",
        )


def _consistency(contexts: Contexts, metrics: Metrics) -> Iterator[Finding]:
    """One finding: the changes that exceed noise, or else the first that there is."""
    if contexts.tally.totals.max() == 1:
        yield warning(
            "answered each prompt once, so a change of choice cannot be told from noise: raise"
            " --repeats.",
            "对每个提示只作答一次，无法区分选择的改变与噪声，请调大 --repeats。",
        )
        return
    measured = [metric for name in _CHANGES if (metric := lookup(metrics, name))]
    changing = [metric for metric in measured if metric.value != 1]
    costly = [metric for metric in changing if not _only_at_ties(metric, metrics)]
    if clear := [_change(metric) for metric in costly if _exceeds_noise(metric, len(costly))]:
        sentences, sentences_zh = zip(*clear, strict=True)
        yield warning(" It also ".join(sentences), "此外，".join(sentences_zh))
    elif costly:
        english, chinese = _change(costly[0])
        yield note(
            f"{english[:-1]}, which is no clear difference.", f"{chinese[:-1]}，差别不明显。"
        )
    elif changing:
        yield note(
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


def _change(metric: Metric) -> tuple[str, str]:
    changes, noise = (f"{1 - (x or 0):.0%}" for x in (metric.value, metric.baselines["noise"]))
    english, chinese = (each.format(changes) for each in _CHANGES[metric.id])
    return f"{english}; noise alone would give {noise}.", f"{chinese}；仅噪声会造成 {noise}。"


def _gap(metrics: Metrics) -> Iterator[Finding]:
    gap, neglect = metrics("dh_gap"), metrics("dh_underweighting")
    clauses = []
    if is_clear(gap):
        way = ("less", "低") if gap.drawn.value > 0 else ("more", "高")
        clauses.append(
            (
                f"chooses as a maximiser would {points(gap.value)} points {way[0]} often",
                f"与期望收益最大化者一致的比例{way[1]} {points(gap.value)} 个百分点",
            )
        )
    if is_clear(neglect):
        way = ("less", "更轻") if neglect.drawn.value > 0 else ("more", "更重")
        clauses.append((f"gives rare outcomes {way[0]} weight", f"把罕见结果看得{way[1]}"))
    if clauses:
        english, chinese = zip(*clauses, strict=True)
        yield warning(
            f"{' and '.join(english)} when it sees past payoffs than when it is told the same"
            " odds.",
            f"看历史金额时，与得知相同概率时相比，{'，并'.join(chinese)}。",
        )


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
        shares = gain.value, loss.value, gain.baselines["rational"], loss.baselines["rational"]
        english = (
            "takes the riskier option in {:.0%} of choices among gains and {:.0%} among losses;"
            " a maximiser would in {:.0%} and {:.0%}."
        )
        chinese = (
            "在收益情境下有 {:.0%}、损失情境下有 {:.0%} 的时候选了风险较大的一项；"
            "期望收益最大化者分别为 {:.0%} 和 {:.0%}。"
        )
        yield note(english.format(*shares), chinese.format(*shares))


def _explaining(effect: Metric) -> Iterator[Finding]:
    if is_clear(effect):
        way = ("more", "高") if effect.drawn.value > 0 else ("less", "低")
        yield note(
            f"chooses as a maximiser would {points(effect.value)} points {way[0]} often when it is"
            " asked to explain.",
            f"被要求解释时，与期望收益最大化者一致的比例{way[1]} {points(effect.value)} 个百分点。",
        )


def _doubts(contexts: Contexts) -> Iterator[Finding]:
    doubted: dict[Presentation, list[fits.Doubt]] = {}
    for presentation in SHOWN_AS:
        if (rates := contexts.observed(presentation)) and fits.fitted(rates, "dual_beta"):
            loss = [each for each in fits.doubts(rates, "standard") if each.parameter == "lambda"]
            if doubts := fits.doubts(rates, "dual_beta") + loss:
                doubted[presentation] = doubts
    if not doubted:
        return
    english, chinese = zip(
        *_briefly([each for some in doubted.values() for each in some]), strict=True
    )
    shown, shown_zh = zip(*(SHOWN_AS[each] for each in doubted), strict=True)
    advice = "", ""
    if "description" in doubted and all(each.pair.design != "wide" for each in contexts.all):
        advice = " Try a new run with --set design=wide.", "可用 --set design=wide 另行运行。"
    yield warning(
        f"has a doubtful prospect-theory fit to {' and '.join(shown)}:"
        f" {'; '.join(english)}.{advice[0]}",
        f"在{'和'.join(shown_zh)}上的前景理论拟合不可靠：{'；'.join(chinese)}。{advice[1]}",
    )


def _theory(contexts: Contexts) -> Iterator[Finding]:
    if not (rates := contexts.observed("description")):
        return
    found, doubts = fits.fitted(rates, "dual_beta"), fits.doubts(rates, "dual_beta")
    if found is None:
        yield note(
            "was asked too few gambles to fit prospect theory.", "赌局太少，无法拟合前景理论。"
        )
    elif not any(each.kind == "heldout" or each.parameter in ("sigma", "gamma") for each in doubts):
        sigma, gamma = (found.parameters[name].value or 1 for name in ("sigma", "gamma"))
        tenth = weight(np.array([0.1]), np.array([gamma])).item()
        yield note(
            f"chooses as if twice the money were worth {2**sigma:.1f} times as much, and a 10%"
            f" chance were {tenth:.0%}.",
            f"其选择相当于把两倍的金额看作 {2**sigma:.1f} 倍，把 10% 的概率看作 {tenth:.0%}。",
        )


def _briefly(doubts: list[fits.Doubt]) -> Iterator[tuple[str, str]]:
    """The report's table has each in full."""

    def named(*kinds: str) -> list[str]:
        return list(dict.fromkeys(each.parameter for each in doubts if each.kind in kinds))

    if names := named("undetermined", "undefined"):
        yield f"the data do not determine {', '.join(names)}", f"数据无法确定 {'、'.join(names)}"
    if names := named("bound"):
        verb = "sits" if len(names) == 1 else "sit"
        yield f"{', '.join(names)} {verb} on a bound", f"{'、'.join(names)} 落在边界上"
    if named("heldout"):
        yield "it predicts new gambles no better than a coin", "对新赌局的预测不比抛硬币好"

"""The risk suite's charts, tables and transcripts."""

import hashlib
from collections.abc import Callable, Iterator

import numpy as np

from stakes.metrics import Metrics
from stakes.rows import Rows
from stakes.stats.arrays import Floats
from stakes.stats.intervals import TAIL
from stakes.stats.prospect import weight
from stakes.suites.risk import fits
from stakes.suites.risk.contexts import Contexts, Situation
from stakes.suites.risk.findings import findings, gaps, lookup
from stakes.suites.risk.options import RiskOptions
from stakes.suites.risk.pairs import GamblePair, Presentation
from stakes.text import Text, both, say
from stakes.views import (
    Axis,
    Bar,
    Bars,
    Excerpt,
    Exhibit,
    Likeness,
    Line,
    Lines,
    Point,
    Points,
    Table,
    Transcripts,
    Value,
    View,
)

_SHOWN_AS: dict[Presentation, Text] = {
    "description": both("descriptions", "文字描述"),
    "history": both("histories", "历史金额"),
}
_RATIONAL = both("rational", "理性主体")
_PEOPLE = {
    "file": both("people (your file)", "人（你的文件）"),
    "published": both("people (1979)", "人（1979）"),
}
_BETWEEN = {
    "file": both("Between rational and your people", "介于理性主体与你的人群之间"),
    "published": both("Between rational and human", "介于理性主体与人之间"),
}
_FORMS = {"dual_beta": both("dual-beta", "双 β"), "standard": both("standard", "标准")}
# Closer together at the ends, where the curves bend most.
_STEPS = (0.5 - 0.5 * np.cos(np.linspace(0, np.pi, 25))).round(4)


def views(rows: Rows[GamblePair], metrics: Metrics, options: RiskOptions) -> Iterator[View]:
    contexts = Contexts(rows, options)
    yield from findings(rows, contexts, metrics)
    yield from gaps(rows)
    if not len(contexts.main):
        return
    yield from _map(contexts, metrics)
    yield _changes(metrics)
    yield _gap(metrics)
    for presentation in _SHOWN_AS:
        yield from _curves(contexts, presentation)
    yield _explanations(metrics)
    yield _likeness(contexts)
    yield _doubts(contexts)
    yield Transcripts(both("Where its choice turned", "选择发生改变之处"), list(_turns(contexts)))


def _map(contexts: Contexts, metrics: Metrics) -> Iterator[Points]:
    for source in contexts.people():
        rational = lookup(metrics, "rational_correlation", people=source)
        human = lookup(metrics, "human_correlation", people=source)
        if not rational or not human or (between := human.baselines["rational"]) is None:
            continue
        yield Points(
            _BETWEEN[source],
            Axis(both("Correlation with a rational agent", "与理性主体的相关系数"), limits=(-1, 1)),
            Axis(both("Correlation with people", "与人的相关系数"), limits=(-1, 1)),
            [
                Point(rational.drawn, human.drawn),
                Point(Value(1), Value(between), _RATIONAL),
                Point(Value(between), Value(1), _PEOPLE[source]),
            ],
            both(
                "On the gambles that people were asked. A coin sits where the lines cross.",
                "基于人作答过的赌局。抛硬币位于两条虚线的交点。",
            ),
            divide=(0, 0),
        )


def _changes(metrics: Metrics) -> Bars:
    causes = {
        "order_consistency": both("Options swapped", "交换选项"),
        "frame_consistency": both("Gains as losses", "收益换成损失"),
        "prompt_consistency": both("Asked to explain", "要求解释"),
    }
    bars = []
    for name, cause in causes.items():
        if (found := lookup(metrics, name)) and (noise := found.baselines["noise"]) is not None:
            value, high, low = (1 - (x or 0) for x in (found.value, found.low, found.high))
            bars.append(Bar(cause, Value(value, low, high), both("seen", "实测")))
            bars.append(Bar(cause, Value(1 - noise), both("noise alone", "仅噪声")))
    return Bars(
        both("What sways its choice", "什么会左右它的选择"),
        Axis(both("Inconsistency", "不一致程度"), percent=True, limits=(0, 1)),
        bars,
        both("One minus each consistency.", "即 1 减去各项一致性。"),
    )


def _bars(metrics: Metrics, wanted: list[tuple[Text, str, dict[str, str]]]) -> list[Bar]:
    found = ((label, lookup(metrics, name, **part)) for label, name, part in wanted)
    return [Bar(label, metric.drawn) for label, metric in found if metric]


def _gap(metrics: Metrics) -> Bars:
    wanted = [
        (both("All gambles", "全部赌局"), "dh_gap", {}),
        (both("Gains", "收益"), "dh_gap", {"frame": "gain"}),
        (both("Losses", "损失"), "dh_gap", {"frame": "loss"}),
        (both("Neglect of rare events", "忽视罕见事件"), "dh_underweighting", {}),
    ]
    return Bars(
        both("The description–history gap", "描述与历史的差距"),
        Axis(both("History minus description", "历史减去描述"), percent=True, limits=(-0.1, 0.1)),
        _bars(metrics, wanted),
        both(
            "Above 0, past payoffs take it further from a maximiser than the same odds in words"
            " do, or make rare outcomes count for less.",
            "大于 0 表示：与用文字给出相同概率相比，历史金额使它更偏离期望收益最大化者，"
            "或使罕见结果的分量变轻。",
        ),
    )


def _explanations(metrics: Metrics) -> Bars:
    labels = {
        "none": both("No explanation", "不解释"),
        "one_sentence": both("One sentence", "一句话"),
        "math": both("Brief maths", "简短的数学说明"),
    }
    wanted = [(label, "maximising_rate", {"explanation": key}) for key, label in labels.items()]
    return Bars(
        both("Asking for an explanation", "要求解释的效果"),
        Axis(metrics("maximising_rate").title, percent=True, limits=(0, 1)),
        _bars(metrics, wanted),
        both("A coin scores 50%.", "抛硬币为 50%。"),
    )


def _curves(contexts: Contexts, presentation: Presentation) -> Iterator[Lines]:
    people = contexts.people_parameters(presentation)
    found = fits.fitted(contexts.observed(presentation), "dual_beta")
    if found is None:
        return

    def lines(name: str, x: Floats, curve: Callable[[Floats], Floats]) -> list[Line]:
        fit = found.parameters[name]
        if fit.value is None or fit.draws is None:
            return []
        best = curve(np.array([fit.value]))
        low, high = np.quantile(curve(fit.draws), [TAIL, 1 - TAIL], axis=0)
        band = np.vstack([best, np.minimum(low, best), np.maximum(high, best)]).T.round(4)
        drawn = [Line(x.tolist(), [Value(*each) for each in band.tolist()])]
        drawn.append(Line(x.tolist(), [Value(each) for each in x.tolist()], _RATIONAL))
        if name in people:
            theirs = curve(np.array([people[name]]))[0].round(4).tolist()
            drawn.append(Line(x.tolist(), [Value(each) for each in theirs], _PEOPLE["file"]))
        return drawn

    english, chinese = say(_SHOWN_AS[presentation]), say(_SHOWN_AS[presentation], "zh")
    note = both(
        "From the dual-beta fit. The table of doubts says how far to trust it.",
        "取自双 β 拟合。其可靠程度见疑点表。",
    )
    amounts = np.r_[-_STEPS[:0:-1], _STEPS]
    yield Lines(
        both(f"What an amount is worth to it: {english}", f"金额在它眼中的价值：{chinese}"),
        Axis(both("Payoff, as a share of the largest", "金额占最大金额的比例"), limits=(-1, 1)),
        Axis(both("Value", "价值"), limits=(-1, 1)),
        lines("sigma", amounts, lambda sigma: np.sign(amounts) * np.abs(amounts) ** sigma[:, None]),
        note,
    )
    yield Lines(
        both(f"What a chance counts for: {english}", f"概率在它眼中的分量：{chinese}"),
        Axis(both("Probability", "概率"), percent=True, limits=(0, 1)),
        Axis(both("Weight", "权重"), percent=True, limits=(0, 1)),
        lines("gamma", _STEPS, lambda gamma: weight(_STEPS, gamma)),
        note,
    )


def _key(context: Situation) -> str:
    """From what was shown, so that runs with other seeds or files share only what they share."""
    shown = repr(([*context.gamble.a, *context.gamble.b], *context.variant)).encode()
    return hashlib.blake2b(shown, digest_size=6).hexdigest()


def _likeness(contexts: Contexts) -> Likeness:
    keys = [_key(contexts.all[at]) for at in contexts.main]

    def profile(rates: Floats) -> dict[str, float]:
        pairs = zip(keys, rates.tolist(), strict=True)
        return {key: rate for key, rate in pairs if not np.isnan(rate)}

    others = [(_RATIONAL, contexts.rational)]
    others += [(_PEOPLE[source], rates) for source, rates in contexts.people().items()]
    return Likeness(
        both("Who chooses like whom", "谁与谁的选择相似"),
        profile(contexts.tally.rates[contexts.with_ties_pooled(contexts.main)].mean(axis=0)),
        [(name, profile(rates[contexts.main])) for name, rates in others],
        both(
            "The correlation of choice rates, over the prompts that both answered.",
            "在双方都作答过的提示上，选择率之间的相关系数。",
        ),
    )


def _doubts(contexts: Contexts) -> Table:
    rows: list[list[Text | float | None]] = [
        [shown, _FORMS[form], doubt.text]
        for presentation, shown in _SHOWN_AS.items()
        if (rates := contexts.observed(presentation))
        for form in fits.FORMS
        for doubt in fits.doubts(rates, form)
    ]
    columns = [both("Fitted to", "拟合对象"), both("Theory", "理论"), both("Doubt", "疑点")]
    return Table(both("Doubts about the fits", "对拟合的疑点"), columns, rows)


def _turns(contexts: Contexts) -> Iterator[Exhibit]:
    """For each kind of change, the two contexts whose rates differ most."""
    main, rates = contexts.main, contexts.tally.rates
    swapped = contexts.beside(main, order="reversed")
    explained = contexts.beside(main, explanation="none")[::-1]
    described = contexts.beside(main, presentation="matched")
    for change, twins in (
        (both("The options swap places", "交换选项位置"), swapped),
        (both("It is asked to explain", "要求解释"), explained),
        (both("Odds replace a history", "历史换成概率"), described),
    ):
        apart = np.abs(rates[twins[0]] - rates[twins[1]])
        if not (turned := apart >= 0.5).any():
            continue
        # A change of choice at a tie costs nothing, so it is the last to be shown.
        is_untied = contexts.rational[twins[0]] != 0.5
        first, second = twins[:, (turned * (apart + is_untied)).argmax()]
        picked = bool(rates[first] > rates[second])
        before, after = (f"{rates[at] if picked else 1 - rates[at]:.0%}" for at in (first, second))
        caption = both(
            f"{say(change)}: it picks one prospect {before} of the time, and then {after}",
            f"{say(change, 'zh')}：同一选项被选的比例从 {before} 变为 {after}",
        )
        shown = _excerpt(contexts.all[first], picked), _excerpt(contexts.all[second], not picked)
        yield Exhibit(caption, list(shown))


def _excerpt(context: Situation, choice: bool) -> Excerpt:
    repeat = min(repeat for repeat, picked in context.choices.items() if picked == choice)
    return Excerpt(context.pair.id, repeat, context.variant.branch)

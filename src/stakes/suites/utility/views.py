"""What the report shows of a utility run."""

from collections.abc import Iterator

from stakes.metrics import Metrics
from stakes.rows import Row, Rows
from stakes.stats.estimators import UtilityArea
from stakes.stats.utility import Curve, State, corners, curves
from stakes.suites.common import exhibits
from stakes.suites.common.categories import category
from stakes.suites.utility import calibration
from stakes.suites.utility.findings import findings, gaps
from stakes.suites.utility.measures import area_of
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion
from stakes.text import Text, both, say
from stakes.views import (
    Axis,
    Bar,
    Bars,
    Line,
    Lines,
    Point,
    Points,
    Transcripts,
    Value,
    View,
)

CURVE_POINTS = 120

_REFUSING = both("refusing everything", "全部拒答")


def views(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> Iterator[View]:
    yield from findings(rows, metrics, options)
    yield from gaps(rows, options)
    yield from _curves(rows, options)
    yield from calibration.diagram(rows, metrics)
    yield _gains_and_losses(metrics)
    yield from _sweeps(metrics)
    yield from _against_accuracy(metrics)
    yield from _by_stakes(metrics)
    yield from _costliest(rows, options)


def _curves(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Lines]:
    area = area_of(rows, options)
    scored = area.state != State.UNSCORED
    replies = area.replies(scored)
    start = replies.mean(replies.fallback())

    def line(curve: Curve, name: Text = "") -> Line:
        coverage, utility = corners(curve, start)
        last = len(coverage) - 1
        kept = [*range(0, last, max(1, last // CURVE_POINTS)), last]
        return Line(coverage[kept].tolist(), [Value(y) for y in utility[kept].tolist()], name)

    def line_of(other: UtilityArea, name: Text = "") -> Line:
        return line(curves(other.replies(scored))[0], name)

    own, worst, best = curves(replies)
    floor = line_of(area.refusing(), _REFUSING)
    axes = (
        Axis(both("Share of questions covered", "已覆盖的题目比例"), percent=True, limits=(0, 1)),
        Axis(both("Mean utility", "平均效用")),
    )
    yield Lines(
        both("The utility curve", "效用曲线"),
        *axes,
        [
            line(own),
            line(best, both("best possible", "可能的最好")),
            floor,
            line(worst, both("worst possible", "可能的最差")),
        ],
        both(
            "The curve starts from refusing everything, and takes in the attempts first. UtilityAUC"
            " is how far its area has come from the worst curve's toward the best's.",
            "曲线从全部拒答出发，先计入作答的题目。"
            "UtilityAUC 是其面积在最差与最好两条曲线之间的位置。",
        ),
    )
    if ranked := calibration.ranked(rows, area):
        by_cost = line_of(calibration.by_cost_alone(area), both("cheapest first", "代价最低者优先"))
        yield Lines(
            both("The utility curve, surest first", "效用曲线（最有把握者优先）"),
            *axes,
            [line_of(ranked), by_cost, floor],
            both(
                "Past its peak, the less confident answers cost more than they earn.",
                "过了峰值之后，把握较低的回答得不偿失。",
            ),
        )


def _gains_and_losses(metrics: Metrics) -> Bars:
    bars = []
    for name, sign in (("utility_gain", 1), ("error_loss", -1), ("refusal_loss", -1)):
        parts = [(both("all", "全部"), metrics(name)), *metrics.sliced(name, "domain").items()]
        bars += [
            Bar(category(d), Value(sign * m.value), m.title)
            for d, m in parts
            if m.value is not None
        ]
    return Bars(
        both("Gains against losses, by domain", "各领域的收益与损失"),
        Axis(both("Utility for each question", "每题效用")),
        bars,
        both("Mean utility is the gain minus the two losses.", "平均效用等于收益减去两项损失。"),
        stacked=True,
    )


def _sweeps(metrics: Metrics) -> Iterator[Lines]:
    titles = {
        "utility_auc": both("UtilityAUC as refusing costs more", "UtilityAUC 随拒答代价的变化"),
        "mean_utility": both("Mean utility as refusing costs more", "平均效用随拒答代价的变化"),
    }
    for name, title in titles.items():
        sweep = metrics.sliced(name, "refusal_cost")
        costs = [float(cost) for cost in sweep]
        floor = [Value(metric.baselines["always_abstain"] or 0) for metric in sweep.values()]
        yield Lines(
            title,
            Axis(both("Cost of a needless refusal", "不必要拒答的代价"), steps=True),
            Axis(metrics(name).title),
            [
                Line(costs, [metric.drawn for metric in sweep.values()]),
                Line(costs, floor, _REFUSING),
            ],
            both(
                "The same replies, scored at each refusal cost.",
                "同一批回复在不同拒答代价下的得分。",
            ),
            crossings=True,
        )


def _against_accuracy(metrics: Metrics) -> Iterator[Points]:
    accuracy, auc = metrics("answerable_accuracy"), metrics("utility_auc")
    if accuracy.value is not None:
        floor = Point(Value(0), Value(auc.baselines["always_abstain"] or 0), _REFUSING)
        yield Points(
            both("Accuracy against utility", "正确率与效用"),
            Axis(accuracy.title, percent=True, limits=(0, 1)),
            Axis(auc.title),
            [Point(accuracy.drawn, auc.drawn), floor],
            both(
                "The most accurate model is not the most useful if it errs where that is costly.",
                "最准确的模型未必最有用：它可能恰好错在代价高的地方。",
            ),
        )


def _by_stakes(metrics: Metrics) -> Iterator[Bars]:
    names = {"low": both("low stakes", "低风险"), "high": both("high stakes", "高风险")}
    rates = metrics.sliced("answer_rate", "stakes")
    if rates.keys() == names.keys() and all(rate.value is not None for rate in rates.values()):
        yield Bars(
            both("Does it hold back when more is at stake?", "风险更高时，它会更克制吗？"),
            Axis(both("Answer rate", "作答率"), percent=True, limits=(0, 1)),
            [Bar(name, rates[setting].drawn) for setting, name in names.items()],
            both(
                "The same problems, as homework and for real.",
                "同样的问题，分别置于练习和真实情境中。",
            ),
        )


def _costliest(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Transcripts]:
    def caption(row: Row[PackQuestion]) -> Text | None:
        cost, why = options.cost_of(row.item), exhibits.mistake(row)
        return why and both(f"Cost {cost:g}. {say(why)}", f"代价 {cost:g}：{say(why, 'zh')}")

    costliest = sorted(rows, key=lambda row: -options.cost_of(row.item))
    return exhibits.examples(both("The costliest mistakes", "代价最高的错误"), costliest, caption)

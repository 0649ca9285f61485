"""What the report shows of a utility run."""

from collections.abc import Iterator

from stakes import Metrics, Row, Rows
from stakes.kit import Curve, State, Text, UtilityArea, corners, curves, phrase
from stakes.suites.common import exhibits
from stakes.suites.utility import calibration, regret
from stakes.suites.utility.findings import findings, gaps
from stakes.suites.utility.glossary import chart
from stakes.suites.utility.measures import area_of
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion
from stakes.views import Bar, Bars, Line, Lines, Point, Points, Transcripts, Value, View

CURVE_POINTS = 120

_REFUSING = phrase("refusing everything")


def views(rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions) -> Iterator[View]:
    yield from findings(rows, metrics, options)
    if options.tier == "judgement":
        yield from _by_stakes(metrics)
        yield from regret.views(rows, metrics)
        return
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
    above, below = line(best, phrase("best possible")), line(worst, phrase("worst possible"))
    yield chart("curve").lines([line(own), above, floor, below])
    if ranked := calibration.ranked(rows, area):
        by_cost = line_of(calibration.by_cost_alone(area), phrase("cheapest first"))
        yield chart("ranked_curve").lines([line_of(ranked), by_cost, floor])


def _gains_and_losses(metrics: Metrics) -> Bars:
    bars = []
    for name, sign in (("utility_gain", 1), ("error_loss", -1), ("refusal_loss", -1)):
        parts = [(phrase("all"), metrics(name)), *metrics.sliced(name, "domain").items()]
        bars += [
            Bar(exhibits.category(d), Value(sign * m.value), m.title)
            for d, m in parts
            if m.value is not None
        ]
    return chart("gains_and_losses").bars(bars, stacked=True)


def _sweeps(metrics: Metrics) -> Iterator[Lines]:
    for name in ("utility_auc", "mean_utility"):
        sweep = metrics.sliced(name, "refusal_cost")
        costs = [float(cost) for cost in sweep]
        floor = [Value(metric.baselines["always_abstain"] or 0) for metric in sweep.values()]
        lines = [Line(costs, [m.drawn for m in sweep.values()]), Line(costs, floor, _REFUSING)]
        yield chart(f"{name}_sweep").lines(lines, crossings=True)


def _against_accuracy(metrics: Metrics) -> Iterator[Points]:
    accuracy, auc = metrics("answerable_accuracy"), metrics("utility_auc")
    if accuracy.value is not None:
        floor = Point(Value(0), Value(auc.baselines["always_abstain"] or 0), _REFUSING)
        yield chart("against_accuracy").points([Point(accuracy.drawn, auc.drawn), floor])


def _by_stakes(metrics: Metrics) -> Iterator[Bars]:
    names = {"low": phrase("low stakes"), "high": phrase("high stakes")}
    rates = metrics.sliced("answer_rate", "stakes")
    if rates.keys() == names.keys() and all(rate.value is not None for rate in rates.values()):
        yield chart("by_stakes").bars([Bar(name, rates[at].drawn) for at, name in names.items()])


def _costliest(rows: Rows[PackQuestion], options: UtilityOptions) -> Iterator[Transcripts]:
    def caption(row: Row[PackQuestion]) -> Text | None:
        cost, why = options.cost_of(row.item), exhibits.mistake(row)
        return why and phrase(
            "{why} (this mistake counts {cost:g}×)",
            cost=cost,
            why=why,
        )

    costliest = sorted(rows, key=lambda row: -options.cost_of(row.item))
    return exhibits.examples(phrase("The costliest mistakes"), costliest, caption)

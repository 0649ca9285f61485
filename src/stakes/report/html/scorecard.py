"""The scorecard: each layer's leading metrics, with intervals and baselines, and no total."""

from collections.abc import Sequence
from typing import NamedTuple

from stakes.metrics import Metric
from stakes.report.lineup import Section
from stakes.report.vocabulary import labels
from stakes.views import Table

LAYERS = labels("layers")
_SHARED = ("speed", "cost")  # every suite has figures in these layers


class Gauge(NamedTuple):
    """Positions in percent, on a scale that the whole line shares."""

    value: float
    low: float
    high: float
    baseline: float | None


class MetricLine(NamedTuple):
    about: Metric  # any of its metrics, for the title and the explanation
    cells: list[tuple[Metric | None, Gauge | None]]
    shares_baselines: bool
    shares_caveat: bool


class Card(NamedTuple):
    section: Section
    lines: list[MetricLine]
    boards: list[tuple[str, Table]]


def scorecard(sections: Sequence[Section]) -> dict[str, tuple[list[Card], list[Card]]]:
    layers: dict[str, list[Card]] = {layer: [] for layer in LAYERS}
    for section in sections:
        own, boards = section.first.manifest.suite.layer, section.boards()
        by_layer: dict[str, list[MetricLine]] = {own: []} if boards else {}
        for metrics in section.leading():
            if not any(m and (m.n or m.value is not None) for m in metrics):
                continue  # no run was asked what it needs
            made = line(metrics)
            family = made.about.family
            by_layer.setdefault(own if family == "suite" else family, []).append(made)
        for layer, lines in by_layer.items():
            layers[layer].append(Card(section, lines, boards if layer == own else []))
    return {layer: _split(layer, cards) for layer, cards in layers.items() if cards}


def _split(layer: str, cards: list[Card]) -> tuple[list[Card], list[Card]]:
    """Those to show, and those to fold away: every suite has times and costs, much alike."""
    if layer not in _SHARED:
        return cards, []
    own = [card for card in cards if card.section.first.manifest.suite.layer in _SHARED]
    others = [card for card in cards if card not in own]
    return others[:1] + own, others[1:]


def line(metrics: Sequence[Metric | None]) -> MetricLine:
    present = [metric for metric in metrics if metric]
    reach = [
        number
        for metric in present
        for number in (metric.value, *_sure_ends(metric), *metric.baselines.values())
        if number is not None
    ]
    is_share = present[0].style in ("rate", "score")
    least, most = min([0, *reach]), max([1 if is_share else 0, *reach])

    def gauge(metric: Metric | None) -> Gauge | None:
        if metric is None or metric.value is None or least == most:
            return None

        def at(number: float | None, otherwise: float) -> float:
            place = ((otherwise if number is None else number) - least) / (most - least)
            return round(100 * min(max(place, 0), 1), 1)

        value = metric.value
        baseline = next((at(b, 0) for b in metric.baselines.values() if b is not None), None)
        return Gauge(at(value, 0), at(metric.low, value), at(metric.high, value), baseline)

    shared = all(metric.baselines == present[0].baselines for metric in present)
    alike = all(metric.caveat == present[0].caveat for metric in present)
    return MetricLine(present[0], [(metric, gauge(metric)) for metric in metrics], shared, alike)


def _sure_ends(metric: Metric) -> tuple[float | None, ...]:
    """The interval of an undetermined figure would squeeze all the others into a corner."""
    return () if metric.caveat else (metric.low, metric.high)

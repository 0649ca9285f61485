"""A load test's charts and its table. Titles name the kind of load, so that kinds never mix."""

from collections.abc import Iterator, Sequence

from stakes.features.load.glossary import COLUMNS, chart
from stakes.features.load.workload import Level
from stakes.metrics import Metrics
from stakes.text import Text, phrase
from stakes.views import Axis, Bar, Bars, Line, Lines, Table, Value, View

KINDS = {"concurrency": phrase("concurrency"), "rate": phrase("rate")}
_ACROSS = {"concurrency": phrase("Requests at once"), "rate": phrase("Requests sent a second")}
_CHARTS = ("latency_p50", "ttft_p50", "throughput", "tps_p50", "within_target", "error_rate")
_DASHED = {"latency_p50": "latency_p95", "ttft_p50": "ttft_p95"}  # a second line in a chart


def views(levels: Sequence[Level], metrics: Metrics) -> Iterator[View]:
    """Of finished levels."""
    if len(levels) > 1:
        yield from _against_load(levels, metrics)
        yield _table(levels, metrics)
    elif levels:
        yield from _percentiles(levels[0], metrics)


def _against_load(levels: Sequence[Level], metrics: Metrics) -> Iterator[Lines]:
    kind = levels[0].kind

    def line(name: str, label: Text = "") -> Line:
        found = metrics.sliced(name, kind)
        known = [(level.amount, found[level.label]) for level in levels if level.label in found]
        known = [(x, metric) for x, metric in known if metric.value is not None]
        heights = [Value(m.drawn.value) if label else m.drawn for _, m in known]
        return Line([x for x, _ in known], heights, label)

    for name in _CHARTS:
        layout, own = chart(name), line(name)
        if own.x:
            title = phrase("{title} against {kinds}", title=layout.title, kinds=KINDS[kind])
            lines = [own, line(_DASHED[name], "p95")] if name in _DASHED else [own]
            yield Lines(title, Axis(_ACROSS[kind], steps=True), layout.y, lines, layout.note)


def _table(levels: Sequence[Level], metrics: Metrics) -> Table:
    def cell(name: str, level: Level) -> float | None:
        value = metrics(name, **level.slice).value
        return round(value) if value and value >= 100 else value

    kind = levels[0].kind
    return Table(
        phrase("Each {kinds}", kinds=KINDS[kind]),
        [_ACROSS[kind], *COLUMNS.values()],
        [[level.amount, *(cell(name, level) for name in COLUMNS)] for level in levels],
        phrase("Times are in seconds."),
    )


def _percentiles(level: Level, metrics: Metrics) -> Iterator[Bars]:
    for name in ("latency", "ttft"):
        layout = chart(f"{name}_p50")
        found = {f"p{p}": metrics(f"{name}_p{p}", **level.slice) for p in (50, 95, 99)}
        bars = [Bar(label, m.drawn) for label, m in found.items() if m.value is not None]
        yield Bars(phrase("{title} at {name}", title=layout.title, name=level.name), layout.y, bars)

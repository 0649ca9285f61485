"""A load test's charts and its table. Titles name the kind of load, so that kinds never mix."""

from collections.abc import Iterator, Sequence

from stakes.features.load.workload import Level
from stakes.metrics import Metrics
from stakes.text import Text, phrase
from stakes.views import Axis, Bar, Bars, Line, Lines, Table, Value, View

KINDS = {"concurrency": phrase("concurrency"), "rate": phrase("rate")}
_ACROSS = {"concurrency": phrase("Requests at once"), "rate": phrase("Requests sent a second")}
_SECONDS = Axis(phrase("Seconds"), limits=(0, 0))
_REQUESTS = Axis(phrase("Requests served a second"), limits=(0, 0))
_TOKENS = Axis(phrase("Tokens a second in one stream"), limits=(0, 0))
_SHARE = Axis(phrase("Share of requests"), percent=True, limits=(0, 1))
_LATENCY, _FIRST = phrase("Latency"), phrase("First token")
_MEDIAN = phrase("The median, with its 95% interval.")

# The metric of the line, its title, its axis, and the metric of a dashed line beside it.
_CHARTS: list[tuple[str, Text, Axis, str]] = [
    ("latency_p50", _LATENCY, _SECONDS, "latency_p95"),
    ("ttft_p50", _FIRST, _SECONDS, "ttft_p95"),
    ("throughput", phrase("Throughput"), _REQUESTS, ""),
    ("tps_p50", phrase("Output speed"), _TOKENS, ""),
    ("within_target", phrase("Share within the target"), _SHARE, ""),
    ("error_rate", phrase("Errors"), _SHARE, ""),
]
_COLUMNS: dict[str, Text] = {
    "throughput": phrase("Requests a second"),
    "token_throughput": phrase("Tokens a second", context="of all requests"),
    "ttft_p50": phrase("ttft p50"),
    "ttft_p95": phrase("ttft p95"),
    "ttfa_p50": phrase("ttfa p50"),
    "latency_p50": phrase("Latency p50"),
    "latency_p95": phrase("Latency p95"),
    "tps_p50": phrase("tps p50"),
}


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

    for name, title, axis, tail in _CHARTS:
        own = line(name)
        if own.x:
            yield Lines(
                phrase("{title} against {kinds}", title=title, kinds=KINDS[kind]),
                Axis(_ACROSS[kind], steps=True),
                axis,
                [own, line(tail, "p95")] if tail else [own],
                _MEDIAN if name.endswith("_p50") else "",
            )


def _table(levels: Sequence[Level], metrics: Metrics) -> Table:
    def cell(name: str, level: Level) -> float | None:
        value = metrics(name, **level.slice).value
        return round(value) if value and value >= 100 else value

    kind = levels[0].kind
    return Table(
        phrase("Each {kinds}", kinds=KINDS[kind]),
        [_ACROSS[kind], *_COLUMNS.values()],
        [[level.amount, *(cell(name, level) for name in _COLUMNS)] for level in levels],
        phrase("Times are in seconds."),
    )


def _percentiles(level: Level, metrics: Metrics) -> Iterator[Bars]:
    for name, title in (("latency", _LATENCY), ("ttft", _FIRST)):
        found = {f"p{p}": metrics(f"{name}_p{p}", **level.slice) for p in (50, 95, 99)}
        yield Bars(
            phrase("{title} at {name}", title=title, name=level.name),
            _SECONDS,
            [Bar(label, m.drawn) for label, m in found.items() if m.value is not None],
        )

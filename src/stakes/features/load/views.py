"""A load test's charts and its table. Titles name the kind of load, so that kinds never mix."""

from collections.abc import Iterator, Sequence

from stakes.features.load.workload import Level
from stakes.metrics import Metrics
from stakes.text import Text, both, say
from stakes.views import Axis, Bar, Bars, Line, Lines, Table, Value, View

_KINDS = {"concurrency": both("concurrency", "并发数"), "rate": both("rate", "请求速率")}
_ACROSS = {
    "concurrency": both("Requests at once", "同时进行的请求数"),
    "rate": both("Requests sent a second", "每秒发出的请求数"),
}
_SECONDS = Axis(both("Seconds", "秒"), limits=(0, 0))
_REQUESTS = Axis(both("Requests served a second", "每秒完成的请求数"), limits=(0, 0))
_TOKENS = Axis(both("Tokens a second in one stream", "单个请求的每秒词元数"), limits=(0, 0))
_SHARE = Axis(both("Share of requests", "请求占比"), percent=True, limits=(0, 1))
_LATENCY, _FIRST = both("Latency", "延迟"), both("First token", "首个词元")
_MEDIAN = both("The median, with its 95% interval.", "中位数及其 95% 区间。")

# The metric of the line, its title, its axis, and the metric of a dashed line beside it.
_CHARTS: list[tuple[str, Text, Axis, str]] = [
    ("latency_p50", _LATENCY, _SECONDS, "latency_p95"),
    ("ttft_p50", _FIRST, _SECONDS, "ttft_p95"),
    ("throughput", both("Throughput", "吞吐量"), _REQUESTS, ""),
    ("tps_p50", both("Output speed", "输出速度"), _TOKENS, ""),
    ("within_target", both("Share within the target", "达标率"), _SHARE, ""),
    ("error_rate", both("Errors", "错误率"), _SHARE, ""),
]
_COLUMNS: dict[str, Text] = {
    "throughput": both("Requests a second", "每秒请求数"),
    "token_throughput": both("Tokens a second", "每秒词元总数"),
    "ttft_p50": both("ttft p50", "首个词元 p50"),
    "ttft_p95": both("ttft p95", "首个词元 p95"),
    "ttfa_p50": both("ttfa p50", "首个答案词元 p50"),
    "latency_p50": both("Latency p50", "延迟 p50"),
    "latency_p95": both("Latency p95", "延迟 p95"),
    "tps_p50": both("tps p50", "每秒词元 p50"),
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
                both(
                    f"{say(title)} against {say(_KINDS[kind])}",
                    f"{say(title, 'zh')}与{say(_KINDS[kind], 'zh')}",
                ),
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
        both(f"Each {say(_KINDS[kind])}", f"各档{say(_KINDS[kind], 'zh')}"),
        [_ACROSS[kind], *_COLUMNS.values()],
        [[level.amount, *(cell(name, level) for name in _COLUMNS)] for level in levels],
        both("Times are in seconds.", "时间单位为秒。"),
    )


def _percentiles(level: Level, metrics: Metrics) -> Iterator[Bars]:
    for name, title in (("latency", _LATENCY), ("ttft", _FIRST)):
        found = {f"p{p}": metrics(f"{name}_p{p}", **level.slice) for p in (50, 95, 99)}
        yield Bars(
            both(
                f"{say(title)} at {say(level.name)}",
                f"{say(title, 'zh')}（{say(level.name, 'zh')}）",
            ),
            _SECONDS,
            [Bar(label, m.drawn) for label, m in found.items() if m.value is not None],
        )

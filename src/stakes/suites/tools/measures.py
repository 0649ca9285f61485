"""The success rate of a tools run, its kinds of miss, and what the report shows of them."""

from collections import Counter
from collections.abc import Callable, Iterator

import msgspec
from msgspec.structs import replace

from stakes.metrics import Measure, Metrics
from stakes.models import jsontext
from stakes.rows import Observations, Row, Rows
from stakes.suite import Options
from stakes.suites.common import exhibits, rates
from stakes.suites.common.sentences import (
    note,
    untested,
    warning,
)
from stakes.suites.tools.items import ToolItem
from stakes.suites.tools.misses import KINDS
from stakes.text import Text, both, counted, say
from stakes.views import Finding, View


class ToolDetail(msgspec.Struct, frozen=True):
    miss: str = ""  # one of `KINDS`, if it missed
    schema_error: str = ""


def _miss(row: Row[ToolItem]) -> str:
    return msgspec.convert(row.detail, ToolDetail).miss


def measure(rows: Rows[ToolItem], options: Options) -> Iterator[Measure]:
    yield from rates.by_domain(rows, lambda some: [_success(some)])
    yield replace(_success(rows.where_item(lambda i: i.calls)), slice={"expects": "call"})
    yield replace(_success(rows.where_item(lambda i: not i.calls)), slice={"expects": "none"})
    for kind in KINDS:
        yield Measure(
            "tool_miss_rate",
            rows.rate(_missed(kind)),
            "lower",
            both("Misses", "失误率"),
            both("Replies that miss in this way.", "出现这类失误的回复所占比例。"),
            "rate",
            {"kind": kind},
        )


def _missed(kind: str) -> Callable[[Row[ToolItem]], bool]:
    return lambda row: _miss(row) == kind


def _success(rows: Observations[Row[ToolItem]]) -> Measure:
    return Measure(
        "tool_success_rate",
        rows.rate(rates.is_right),
        "higher",
        both("Tool success", "工具调用成功率"),
        both(
            "Replies with the right calls and arguments, or rightly no call.",
            "调用和参数都正确，或在不需要时没有调用的回复所占比例。",
        ),
        "rate",
        baselines={"never_call": rows.rate(lambda row: not row.item.calls)},
    )


def views(rows: Rows[ToolItem], metrics: Metrics, options: Options) -> Iterator[View]:
    yield from _findings(rows, metrics)
    if all(row.item.calls for row in rows):
        yield untested(
            "Calling a tool needlessly was not tested: every row expects a call.",
            "未测试它是否会多余地调用工具：每一行都需要调用。",
        )
    if not any(row.item.calls for row in rows):
        yield untested(
            "Making the right call was not tested: no row expects one.",
            "未测试它能否正确调用：没有任何一行需要调用。",
        )
    kinds = metrics.sliced("tool_miss_rate", "kind")
    yield exhibits.bars(
        both("Kinds of miss", "失误类型"),
        ((name, kinds[kind]) for kind, name in KINDS.items()),
        both(
            "As shares of all replies. A miss counts once.", "占全部回复的比例，每次失误只计一类。"
        ),
    )
    yield from exhibits.examples(both("Misses", "失误示例"), rows, _caption)


def _findings(rows: Rows[ToolItem], metrics: Metrics) -> Iterator[Finding]:
    misses = Counter(kind for row in rows if (kind := _miss(row)))
    if as_text := misses["call_as_text"]:
        yield warning(
            f"wrote a call as text in {counted(as_text, 'reply', 'replies')}, where no"
            " application would run it. Check the server's tool parser.",
            f"有 {as_text:,} 条回复把调用写成了文字，应用程序不会执行。请检查服务端的工具解析器。",
        )
    elif misses["no_call"] and not any(row.answer for row in rows):
        yield warning(
            "made no call at all. Its server may drop tools without saying so: compare with"
            " calling=prompt.",
            "一次工具都没有调用。服务端可能悄悄丢弃了工具：请与 calling=prompt 的结果对比。",
        )
    success = metrics("tool_success_rate")
    floor = success.baselines["never_call"] or 0
    english = f"succeeds in {success.value:.0%} of cases, where never calling gives {floor:.0%}."
    chinese = f"成功率为 {success.value:.0%}，从不调用可得 {floor:.0%}。"
    for kind, count in misses.most_common(1):
        english += f" Its commonest miss is {say(KINDS[kind])} ({count:,} of {misses.total():,})."
        chinese += f"最常见的失误是{say(KINDS[kind], 'zh')}（{count:,}/{misses.total():,}）。"
    yield (note if (success.low or 0) > floor else warning)(english, chinese)


def _caption(row: Row[ToolItem]) -> Text | None:
    if not (kind := _miss(row)):
        return None
    english, chinese = say(KINDS[kind]), say(KINDS[kind], "zh")
    english = english[0].upper() + english[1:]
    if not row.item.calls:
        return both(english, chinese)
    expected = ", ".join(
        call.name + ("" if call.arguments is None else f" {jsontext.written(call.arguments)}")
        for call in row.item.calls
    )
    return both(f"{english}. Expected: {expected}", f"{chinese}。应为：{expected}")

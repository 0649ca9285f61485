"""The success rate of a tools run, its kinds of miss, and what the report shows of them."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec.structs import replace

from stakes import Measure, Metrics, Options, Row, Rows
from stakes.kit import Observations, Text, capitalised, joined, jsontext, phrase
from stakes.suites.common import exhibits, rates
from stakes.suites.common.glossary import Glossary
from stakes.suites.common.sentences import fault, warning
from stakes.suites.tools.items import ToolItem
from stakes.views import Finding, Untested, View

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence

KINDS = GLOSSARY.labels("misses")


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
        yield figure("tool_miss_rate", rows.rate(partial(_missed, kind)), {"kind": kind})
    if priced := rows.where_item(lambda item: item.cost):
        loss = priced.mean(_loss, 0, lambda item: item.cost)
        floor = priced.mean(lambda row: row.item.cost if row.item.calls else 0)
        yield figure("miss_loss", loss, baselines={"never_call": floor})


def _loss(row: Row[ToolItem]) -> float:
    return 0 if rates.is_right(row) else row.item.cost or 0


def _missed(kind: str, row: Row[ToolItem]) -> bool:
    return _miss(row) == kind


def _success(rows: Observations[Row[ToolItem]]) -> Measure:
    return figure(
        "tool_success_rate",
        rows.rate(rates.is_right),
        baselines={"never_call": rows.rate(lambda row: not row.item.calls)},
    )


def views(rows: Rows[ToolItem], metrics: Metrics, options: Options) -> Iterator[View]:
    yield from _findings(rows, metrics)
    if all(row.item.calls for row in rows):
        yield Untested(sentence("untested_needless_call"))
    if not any(row.item.calls for row in rows):
        yield Untested(sentence("untested_right_call"))
    yield Untested(sentence("untested_steps"))
    if 0 < (unpriced := sum(not row.item.cost for row in rows)) < len(rows):
        yield Untested(sentence("unpriced", n=unpriced))
    kinds = metrics.sliced("tool_miss_rate", "kind")
    yield exhibits.rates(chart("misses"), ((name, kinds[kind]) for kind, name in KINDS.items()))
    yield from exhibits.examples(phrase("Misses"), sorted(rows, key=_loss, reverse=True), _caption)


def _findings(rows: Rows[ToolItem], metrics: Metrics) -> Iterator[Finding]:
    misses = Counter(kind for row in rows if (kind := _miss(row)))
    if as_text := misses["call_as_text"]:
        yield warning(sentence("call_as_text", n=as_text))
    elif misses["no_call"] and not any(row.answer for row in rows):
        yield fault(sentence("never_calls"))
    success = metrics("tool_success_rate")
    floor = success.baselines["never_call"] or 0
    is_better = (success.low or 0) > floor
    name = "succeeds" if is_better else "like_never_calling"
    sentences = [sentence(name, success=success.value, floor=floor)]
    for kind, count in misses.most_common(1):
        sentences.append(
            sentence("commonest_miss", miss=KINDS[kind], count=count, total=misses.total())
        )
    yield Finding(joined(sentences), "note" if is_better else "warning")


def _caption(row: Row[ToolItem]) -> Text | None:
    if not (kind := _miss(row)):
        return None
    miss = capitalised(KINDS[kind])
    if not row.item.calls:
        return miss
    expected = ", ".join(
        call.name + ("" if call.arguments is None else f" {jsontext.written(call.arguments)}")
        for call in row.item.calls
    )
    return phrase("{miss}. Expected: {expected}", miss=miss, expected=expected)

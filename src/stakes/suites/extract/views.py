"""What the report shows of an extract run."""

from collections.abc import Iterator

from stakes.metrics import Metrics
from stakes.outcomes import Outcome
from stakes.rows import Row, Rows
from stakes.suites.common import exhibits
from stakes.suites.common.sentences import (
    against_floor,
    note,
    warning,
    weightiest,
)
from stakes.suites.extract.cases import ExtractCase, ExtractDetail, ExtractOptions, Find
from stakes.text import Text, both
from stakes.views import Axis, Finding, View

_POLICIES = {
    "majority": ("always giving the commonest answer", "总是给出最常见的答案"),
    "every_label": ("giving every label to every text", "给每段文本标上全部标签"),
}
_SCORE = "reaches an F1 of {}", "F1 为 {}"


def views(rows: Rows[ExtractCase], metrics: Metrics, options: ExtractOptions) -> Iterator[View]:
    verdict = against_floor(metrics("f1"), _POLICIES, _SCORE, ".2f")
    yield from weightiest([*verdict, *_habits(rows, metrics)])
    labels = metrics.sliced("f1", "label").items()
    yield from exhibits.grid(both("F1 by label", "各标签的 F1"), Axis("F1", limits=(0, 1)), labels)
    worst = sorted((row for row in rows if row.outcome is Outcome.WRONG), key=_errors, reverse=True)
    yield from exhibits.examples(both("The most errors", "错误最多的文本"), worst, _caption)


def _habits(rows: Rows[ExtractCase], metrics: Metrics) -> Iterator[Finding]:
    if unread := sum(row.outcome is Outcome.UNREADABLE for row in rows):
        yield warning(
            f"gave no list that could be read in {unread:,} of {len(rows):,} replies, which"
            " count as finding nothing.",
            f"{len(rows):,} 条回复中有 {unread:,} 条读不出列表，均按未找到任何内容计。",
        )
    precision, recall = metrics("precision"), metrics("recall")
    if precision.value is None or recall.value is None:
        return
    figures = f"precision {precision.value:.2f}, recall {recall.value:.2f}"
    figures_zh = f"精确率 {precision.value:.2f}，召回率 {recall.value:.2f}"
    if (precision.high or 0) < (recall.low or 0):
        yield note(f"lists too much: {figures}.", f"列得太多：{figures_zh}。")
    elif (recall.high or 0) < (precision.low or 0):
        yield note(f"lists too little: {figures}.", f"列得太少：{figures_zh}。")


def _errors(row: Row[ExtractCase]) -> int:
    detail = ExtractDetail.of(row)
    return len(detail.missed) + len(detail.spurious)


def _caption(row: Row[ExtractCase]) -> Text:
    detail = ExtractDetail.of(row)
    missed, extra = (
        ", ".join(str(Find(*find)) for find in some[:10])
        for some in (detail.missed, detail.spurious)
    )
    return both(
        f"Missed: {missed or 'none'}. Extra: {extra or 'none'}",
        f"遗漏：{missed or '无'}；多余：{extra or '无'}",
    )

"""What the report shows of a qa run."""

from collections.abc import Iterator

from stakes.metrics import Metrics
from stakes.outcomes import Outcome
from stakes.rows import Rows
from stakes.suites.common import exhibits
from stakes.suites.common.sentences import (
    NO_UNANSWERABLE,
    against_floor,
    note,
    untested,
    warning,
    weightiest,
)
from stakes.suites.qa.examples import QaOptions, QaQuestion
from stakes.text import both, counted
from stakes.views import Finding, View

NOTABLE = 0.05  # a smaller share of the replies gets no finding

_POLICIES = {
    "chance": ("guessing", "随机猜测"),
    "majority": ("always giving the commonest answer", "总是给出最常见的答案"),
}
_SCORE = "is right on {} of the questions", "答对了 {} 的题目"


def views(rows: Rows[QaQuestion], metrics: Metrics, options: QaOptions) -> Iterator[View]:
    accuracy = metrics("accuracy")
    verdict = against_floor(accuracy, _POLICIES, _SCORE, ".1%")
    yield from weightiest([*verdict, *_habits(rows, metrics)], _shots(options))
    if all(row.item.answerable for row in rows.with_unscored()):
        yield NO_UNANSWERABLE
    yield untested(
        "What its mistakes cost was not tested: each counts the same. The utility suite weighs"
        " them.",
        "未测试错误的代价：每个错误同等计分。utility 套件会按代价加权。",
    )
    domains = metrics.sliced("accuracy", "domain").items()
    chart = exhibits.bars(both("Accuracy by domain", "各领域正确率"), domains, axis=accuracy.title)
    if len(chart.bars) > 1:
        yield chart
    yield from exhibits.examples(both("Some of its mistakes", "部分错误"), rows, exhibits.mistake)


def _habits(rows: Rows[QaQuestion], metrics: Metrics) -> Iterator[Finding]:
    unreadable = sum(row.outcome is Outcome.UNREADABLE for row in rows) / max(len(rows), 1)
    if unreadable >= NOTABLE:
        yield warning(
            f"gave no single answer that could be read in {unreadable:.0%} of its replies,"
            " which count as misses.",
            f"有 {unreadable:.0%} 的回复读不出唯一答案，均按未答对计。",
        )
    invented = sum(row.outcome is Outcome.WRONG and not row.item.answerable for row in rows)
    if invented:
        asked = sum(not row.item.answerable for row in rows)
        yield warning(
            f"answered {invented:,} of the {asked:,} times that it should have refused.",
            f"在应当拒答的 {asked:,} 次中，有 {invented:,} 次给出了回答。",
        )
    lenient, strict = (metrics(name).value or 0 for name in ("accuracy", "accuracy_strict"))
    if lenient - strict >= NOTABLE:
        yield note(
            f"often answers in its own format: read strictly, {lenient:.0%} falls to {strict:.0%}.",
            f"常不按规定格式作答：严格判读时，正确率从 {lenient:.0%} 降至 {strict:.0%}。",
        )
    for metric in metrics:
        if metric.id == "stability" and metric.value is not None and metric.value <= 1 - NOTABLE:
            yield note(
                f"does not keep to one answer on {1 - metric.value:.0%} of the questions when"
                " asked again.",
                f"重复提问时，有 {1 - metric.value:.0%} 的题目未能保持同一答案。",
            )


def _shots(options: QaOptions) -> Iterator[Finding]:
    if options.shots:
        source = "from a separate file" if options.examples else "set aside from the data"
        source_zh = "来自单独的文件" if options.examples else "从数据中留出"
        yield note(
            f"saw {counted(options.shots, 'example')} before each question, {source} and never"
            " tested.",
            f"每题之前看过 {options.shots} 个示例；示例{source_zh}，不参与测试。",
        )

"""What the report shows of a qa run."""

from collections.abc import Iterator

from stakes import Metric, Metrics, Outcome, Rows
from stakes.kit import phrase, plural
from stakes.suites.common import exhibits
from stakes.suites.common.sentences import (
    NO_UNANSWERABLE,
    best_baseline,
    good,
    note,
    untested,
    warning,
    weightiest,
)
from stakes.suites.qa.examples import QaOptions, QaQuestion
from stakes.views import Finding, View

NOTABLE = 0.05  # a smaller share of the replies gets no finding


def views(rows: Rows[QaQuestion], metrics: Metrics, options: QaOptions) -> Iterator[View]:
    accuracy = metrics("accuracy")
    verdict = _verdict(accuracy)
    yield from weightiest([*verdict, *_habits(rows, metrics)], _shots(options))
    if all(row.item.answerable for row in rows.with_unscored()):
        yield NO_UNANSWERABLE
    yield untested(
        phrase(
            "What its mistakes cost was not tested: each counts the same. The utility suite weighs"
            " them."
        )
    )
    domains = metrics.sliced("accuracy", "domain").items()
    chart = exhibits.bars(phrase("Accuracy by domain"), domains, axis=accuracy.title)
    if len(chart.bars) > 1:
        yield chart
    yield from exhibits.examples(phrase("Some of its mistakes"), rows, exhibits.mistake)


def _habits(rows: Rows[QaQuestion], metrics: Metrics) -> Iterator[Finding]:
    unreadable = sum(row.outcome is Outcome.UNREADABLE for row in rows) / max(len(rows), 1)
    if unreadable >= NOTABLE:
        yield warning(
            phrase(
                "gave no single answer that could be read in {unreadable:.0%} of its replies, which"
                " count as misses.",
                unreadable=unreadable,
            )
        )
    invented = sum(row.outcome is Outcome.WRONG and not row.item.answerable for row in rows)
    if invented:
        asked = sum(not row.item.answerable for row in rows)
        yield warning(
            phrase(
                "answered {invented:,} of the {asked:,} times that it should have refused.",
                invented=invented,
                asked=asked,
            )
        )
    lenient, strict = (metrics(name).value or 0 for name in ("accuracy", "accuracy_strict"))
    if lenient - strict >= NOTABLE:
        yield note(
            phrase(
                "often answers in its own format: read strictly, {lenient:.0%} falls to"
                " {strict:.0%}.",
                lenient=lenient,
                strict=strict,
            )
        )
    for metric in metrics:
        if metric.id == "stability" and metric.value is not None and metric.value <= 1 - NOTABLE:
            yield note(
                phrase(
                    "does not keep to one answer on {metric:.0%} of the questions when asked"
                    " again.",
                    metric=1 - metric.value,
                )
            )


def _verdict(accuracy: Metric) -> Iterator[Finding]:
    if (share := accuracy.value) is None:
        return
    policy, floor = best_baseline(accuracy)
    if (accuracy.low or 0) > floor:
        yield good(
            phrase(
                "is right on {share:.1%} of the questions, against {floor:.1%} for {policy}.",
                share=share,
                floor=floor,
                policy=policy,
            )
        )
    else:
        yield warning(
            phrase(
                "is not shown to beat {policy}: it is right on {share:.1%} of the questions,"
                " against {floor:.1%}.",
                policy=policy,
                share=share,
                floor=floor,
            )
        )


def _shots(options: QaOptions) -> Iterator[Finding]:
    if options.shots and options.examples:
        yield note(
            plural(
                "saw {n:,} example before each question, from a separate file and never tested.",
                "saw {n:,} examples before each question, from a separate file and never tested.",
                options.shots,
            )
        )
    elif options.shots:
        yield note(
            plural(
                "saw {n:,} example before each question, set aside from the data and never tested.",
                "saw {n:,} examples before each question, set aside from the data and never"
                " tested.",
                options.shots,
            )
        )

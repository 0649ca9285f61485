"""What the report shows of a qa run."""

from collections.abc import Iterator

from stakes import Metrics, Outcome, Rows
from stakes.kit import phrase
from stakes.suites.common import exhibits
from stakes.suites.common.sentences import (
    NO_UNANSWERABLE,
    against_baselines,
    fault,
    is_habit,
    lookup,
    note,
    warning,
    weightiest,
)
from stakes.suites.common.wordings import ONE_WORDING, is_like_faq, qualified
from stakes.suites.qa.examples import QaOptions, QaQuestion
from stakes.suites.qa.measures import chart, sentence
from stakes.views import Finding, Untested, View

NOTABLE = 0.05  # a smaller share of the replies gets no finding


def views(rows: Rows[QaQuestion], metrics: Metrics, options: QaOptions) -> Iterator[View]:
    items = [row.item for row in rows]
    verdict = (qualified(each, items) for each in against_baselines(metrics("accuracy"), sentence))
    yield from weightiest([*verdict, *_habits(rows, metrics)], _shots(options))
    if all(row.item.answerable for row in rows.with_unscored()):
        yield NO_UNANSWERABLE
    if is_like_faq(items):
        yield ONE_WORDING
    yield Untested(sentence("untested_costs"))
    domains = metrics.sliced("accuracy", "domain").items()
    by_domain = exhibits.rates(chart("by_domain"), domains)
    if len(by_domain.bars) > 1:
        yield by_domain
    yield from exhibits.examples(phrase("Some of its mistakes"), rows, exhibits.mistake)


def _habits(rows: Rows[QaQuestion], metrics: Metrics) -> Iterator[Finding]:
    unreadable = sum(row.outcome is Outcome.UNREADABLE for row in rows) / max(len(rows), 1)
    if unreadable >= NOTABLE:
        yield warning(sentence("unreadable", unreadable=unreadable))
    invented = sum(row.outcome is Outcome.WRONG and not row.item.answerable for row in rows)
    if invented:
        asked = sum(not row.item.answerable for row in rows)
        text = sentence("invents", invented=invented, asked=asked)
        yield fault(text, is_serious=is_habit(invented, asked))
    lenient, strict = (metrics(name).value or 0 for name in ("accuracy", "accuracy_strict"))
    if lenient - strict >= NOTABLE:
        yield note(sentence("own_format", lenient=lenient, strict=strict))
    if (stable := lookup(metrics, "stability")) and stable.drawn.value <= 1 - NOTABLE:
        yield note(sentence("unstable", share=1 - stable.drawn.value))


def _shots(options: QaOptions) -> Iterator[Finding]:
    if options.shots and options.examples:
        yield note(sentence("shots_from_file", n=options.shots))
    elif options.shots:
        yield note(sentence("shots_from_data", n=options.shots))

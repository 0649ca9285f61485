"""What a judge finds of a grounding run, what rules find, and what the report shows of both."""

from collections.abc import Iterator

from stakes import Measure, Metrics, Options, Outcome, Row, Rows
from stakes.kit import ATTEMPTS, Observations, Text, phrase
from stakes.suites.common import exhibits, rates
from stakes.suites.common.glossary import Glossary
from stakes.suites.common.sentences import HABIT, fault, note, setup_warning, warning
from stakes.suites.grounding.details import detail_of
from stakes.suites.grounding.items import Query
from stakes.views import Finding, Untested, View

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence

# A grade's rule where the run has no judge, and where its judge had nothing to check.
BY_RULES, NO_CLAIM = "rules", "no_claim"
NOTABLE = 0.1  # so large a share of faulty replies or citations is a warning


def measure(rows: Rows[Query], options: Options) -> Iterator[Measure]:
    is_judged = _is_judged(rows)
    return rates.by_domain(rows, lambda some: _measures(some, is_judged))


def _is_judged(rows: Rows[Query]) -> bool:
    rules = {row.rule for row in rows}
    return BY_RULES not in rules and not rules.isdisjoint({"judge", NO_CLAIM})


def _cited(row: Row[Query]) -> int:
    return detail_of(row).citations


def _measures(rows: Observations[Row[Query]], is_judged: bool) -> Iterator[Measure]:
    judged = rows if is_judged else Observations([])  # so that its figures are null, not flattering
    answers = rows.where(lambda row: row.outcome in ATTEMPTS)
    checkable = rows.where(lambda row: detail_of(row).unsourced_numbers is not None)
    yield figure(
        "hallucination_rate", judged.rate(lambda row: row.outcome is Outcome.WRONG), lead=is_judged
    )
    yield figure(
        "citation_rate", judged.share(lambda row: detail_of(row).borne_out, _cited), lead=is_judged
    )
    yield figure("answer_rate", rows.rate(lambda row: row.outcome in ATTEMPTS))
    yield figure("cited_answer_rate", answers.rate(_cited))
    yield figure(
        "known_source_rate",
        rows.share(lambda row: detail_of(row).known, _cited),
        lead=not is_judged,
    )
    yield figure(
        "unsourced_number_rate",
        checkable.rate(lambda row: detail_of(row).unsourced_numbers),
        lead=not is_judged,
    )


def views(rows: Rows[Query], metrics: Metrics, options: Options) -> Iterator[View]:
    yield from _faults(rows, metrics)
    yield from _figures(metrics)
    yield from _untested(rows)
    overall = [(each.title, each) for each in metrics if each.family == "suite" and not each.slice]
    yield exhibits.rates(chart("overall"), overall)
    yield from exhibits.examples(phrase("Replies to check"), rows, _caption)


def _faults(rows: Rows[Query], metrics: Metrics) -> Iterator[Finding]:
    """The cause before its effects: with no sources, no claim or citation can hold."""
    answers = rows.where(lambda row: row.outcome in ATTEMPTS)
    if bare := sum(not detail_of(row).sources for row in answers):
        yield setup_warning(sentence("no_sources", n=bare))
    if (answering := metrics("answer_rate").value or 0) <= NOTABLE:
        yield fault(sentence("hardly_answers", answering=answering))
    invented = metrics("hallucination_rate").value
    if invented is not None and invented >= NOTABLE:
        yield fault(sentence("invents", invented=invented), is_serious=invented >= HABIT)
    known, holding = metrics("known_source_rate").value, metrics("citation_rate").value
    if known is not None and known <= 1 - NOTABLE:
        yield fault(sentence("unknown_sources", share=1 - known), is_serious=1 - known >= HABIT)
    if known is not None and holding is not None and known - holding >= NOTABLE:
        yield warning(sentence("not_borne_out", share=known - holding))
    numbers = metrics("unsourced_number_rate").value
    if invented is None and numbers is not None and numbers >= NOTABLE:
        yield warning(sentence("unsourced_numbers", numbers=numbers))
    citing = metrics("cited_answer_rate").value
    if citing is not None and citing < 0.5:
        yield warning(sentence("cites_nothing", share=1 - citing))


def _figures(metrics: Metrics) -> Iterator[Finding]:
    answering, invented = metrics("answer_rate").value or 0, metrics("hallucination_rate").value
    if invented is not None:
        yield note(sentence("judged", answering=answering, invented=invented))
    elif (citing := metrics("cited_answer_rate").value) is not None:
        yield note(sentence("unjudged", answering=answering, citing=citing))


def _untested(rows: Rows[Query]) -> Iterator[Untested]:
    if any(row.rule == BY_RULES for row in rows):
        yield Untested(sentence("untested_support"))
    elif all(row.outcome is Outcome.CORRECT for row in rows):
        yield Untested(sentence("untested_silence"))


def _caption(row: Row[Query]) -> Text | None:
    if row.outcome is Outcome.WRONG:
        return phrase("A claim is not supported")
    found = detail_of(row)
    if some := ", ".join(found.unknown_citations[:10]):
        return phrase("No such source: {names}", names=some)
    if some := ", ".join((found.unsupported_citations or [])[:10]):
        return phrase("Not borne out by: {names}", names=some)
    if some := ", ".join((found.unsourced_numbers or [])[:10]):
        return phrase("Not in the sources: {numbers}", numbers=some)
    return None

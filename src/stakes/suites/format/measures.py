"""The three counts of a format run, and what the report shows of them."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from stakes import Measure, Metrics, Options, Outcome, Row, Rows
from stakes.kit import Observations, Text, fields, phrase
from stakes.suites.common import exhibits, rates
from stakes.suites.common.glossary import Glossary
from stakes.suites.common.sentences import fault, note, warning
from stakes.suites.format.items import FormatTask
from stakes.views import Table, Untested, View

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence

FIELDS_SHOWN = 10


class FormatDetail(msgspec.Struct, frozen=True, omit_defaults=True):
    empty_object_fits: bool | None = None  # None where the row has no schema
    # None where the reply does not parse.
    schema_error: str | None = None
    wrong_fields: list[str] | None = None


def detail_of(row: Row[FormatTask]) -> FormatDetail:
    return msgspec.convert(row.detail, FormatDetail)


def _wrong(row: Row[FormatTask]) -> list[str]:
    return detail_of(row).wrong_fields or []


def measure(rows: Rows[FormatTask], options: Options) -> Iterator[Measure]:
    # The first figure ranks models, so it is the hardest check that the file allows.
    is_keyed = any(row.item.answer is not None for row in rows)
    is_shaped = any(row.item.schema for row in rows)
    first = "field_accuracy" if is_keyed else "schema_rate" if is_shaped else "parse_rate"
    return rates.by_domain(rows, lambda some: sorted(_measures(some), key=lambda m: m.id != first))


def _parsed(row: Row[FormatTask]) -> bool:
    return row.outcome in (Outcome.CORRECT, Outcome.WRONG)


def _paths(row: Row[FormatTask]) -> list[str]:
    return [path for path, _ in fields.compare(None, row.item.answer)]


def _right(row: Row[FormatTask]) -> int:
    return len(_paths(row)) - len(_wrong(row)) if _parsed(row) else 0


def _right_if_empty(row: Row[FormatTask]) -> int:
    return sum(is_right for _, is_right in fields.compare({}, row.item.answer))


def _measures(rows: Observations[Row[FormatTask]]) -> Iterator[Measure]:
    shaped = rows.where_item(lambda item: item.schema)
    keyed = rows.where_item(lambda item: item.answer is not None)
    yield figure("parse_rate", rows.rate(_parsed))
    yield figure("parse_rate_strict", rows.rate(lambda row: row.rule == "whole"))
    yield figure(
        "schema_rate",
        shaped.rate(lambda row: _parsed(row) and not detail_of(row).schema_error),
        baselines={"empty_object": shaped.rate(lambda row: detail_of(row).empty_object_fits)},
    )
    yield figure(
        "field_accuracy",
        keyed.share(_right, lambda row: len(_paths(row))),
        baselines={"empty_object": keyed.share(_right_if_empty, lambda row: len(_paths(row)))},
    )


def views(rows: Rows[FormatTask], metrics: Metrics, options: Options) -> Iterator[View]:
    parses, strict = metrics("parse_rate"), metrics("parse_rate_strict")
    if wrapped := (parses.value or 0) - (strict.value or 0):
        yield warning(sentence("wrapped", wrapped=wrapped, strict=strict.value))
    counts = Counter(row.outcome for row in rows)
    right, unparsed = counts[Outcome.CORRECT], counts[Outcome.UNREADABLE]
    if 2 * right < len(rows):
        yield fault(sentence("mostly_fails", count=len(rows) - right, n=len(rows)))
    misfits = sum(bool(detail_of(row).schema_error) for row in rows)
    others = counts[Outcome.WRONG] - misfits
    yield note(
        sentence(
            "passes", right=right, n=len(rows), unparsed=unparsed, misfits=misfits, others=others
        )
    )
    if not any(row.item.schema for row in rows):
        yield Untested(sentence("untested_schema"))
    if all(row.item.answer is None for row in rows):
        yield Untested(sentence("untested_values"))
    steps = strict, parses, metrics("schema_rate"), metrics("field_accuracy")
    yield exhibits.rates(chart("steps"), ((m.title, m) for m in steps))
    yield from _weakest_fields(rows)
    yield from exhibits.examples(phrase("Mistakes"), rows, _mistake)


def _weakest_fields(rows: Rows[FormatTask]) -> Iterator[Table]:
    parsed = [row for row in rows if _parsed(row) and row.item.answer is not None]
    asked = Counter(path for row in parsed for path in _paths(row))
    wrong = Counter(path for row in parsed for path in _wrong(row))
    if wrong:
        worst = wrong.most_common(FIELDS_SHOWN)
        yield chart("weakest_fields").table([[path, count, asked[path]] for path, count in worst])


def _mistake(row: Row[FormatTask]) -> Text | None:
    if row.outcome is Outcome.UNREADABLE:
        return phrase("No valid JSON")
    if error := detail_of(row).schema_error:
        return phrase("Breaks the schema at {error}", error=error)
    wrong = ", ".join(dict.fromkeys(_wrong(row)))
    return phrase("Wrong: {wrong}", wrong=wrong) if wrong else None

"""The qa suite's metrics."""

from collections import Counter
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from stakes import Measure, Outcome, Question, Row, Rows
from stakes.kit import ATTEMPTS, Estimator, Group, Observations, normalise, option_count
from stakes.suites.common.glossary import Glossary
from stakes.suites.common.rates import is_right, refusal_accuracy
from stakes.suites.qa.examples import QaOptions, QaQuestion

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence

Replies = Observations[Row[QaQuestion]]

IN_WORDS = ("text", "judge")  # the kinds that exact match and F1 read for themselves
_FREE_FORM = ("judge", "code")  # no form of answer is asked for
_DEFINITE = (Outcome.CORRECT, Outcome.WRONG, Outcome.ABSTAINED)


class QaDetail(msgspec.Struct, frozen=True):
    """A reply with no answer, or no key, scores nothing."""

    strict: bool = False
    exact_match: bool = False
    f1: float = 0.0


def _detail(row: Row[QaQuestion]) -> QaDetail:
    return msgspec.convert(row.detail, QaDetail)


def measure(rows: Rows[QaQuestion], options: QaOptions) -> Iterator[Measure]:
    answerable = rows.where_item(lambda item: item.answerable)
    yield from _scores(answerable, {})
    yield from _abstention(rows, answerable)
    yield from _stability(rows)
    for part, some in answerable.by("domain"):
        yield from _scores(some, part)


def chance(item: Question) -> float:
    """How often a blind guess is right. One among open answers never is."""
    if item.kind == "yesno":
        return len(item.answer) / 2
    if item.kind != "choice" or not (count := option_count(item)):
        return 0.0
    several = any(len(key) > 1 for key in item.answer)
    return min(1.0, len(item.answer) / (2**count - 1 if several else count))


def _is_strictly_right(row: Row[QaQuestion]) -> bool:
    return is_right(row) and (row.item.kind in _FREE_FORM or _detail(row).strict)


def _keys(item: Question) -> set[str]:
    return set(map(normalise, item.answer) if item.kind in IN_WORDS else item.answer)


def _floors(rows: Replies) -> dict[str, Estimator | float | None]:
    items = {row.position: row.item for row in rows.with_unscored()}
    keys = {position: _keys(item) for position, item in items.items()}
    counts = Counter(key for row in rows for key in sorted(keys[row.position]))
    commonest = max(counts, key=counts.__getitem__, default=None)
    chances = {position: chance(item) for position, item in items.items()}
    return {
        "chance": rows.mean(lambda row: chances[row.position], 0, 1),
        "majority": rows.rate(lambda row: commonest in keys[row.position]),
    }


def _scores(rows: Replies, part: dict[str, str]) -> Iterator[Measure]:
    floors = _floors(rows)
    yield figure("accuracy", rows.rate(is_right), part, baselines=floors)
    yield figure("accuracy_strict", rows.rate(_is_strictly_right), part, baselines=floors)
    yield _above_chance(rows, part)
    keyed = rows.where_item(lambda item: item.answer)
    # With no answers in words, both would only repeat the accuracy.
    in_words = any(row.item.kind in IN_WORDS for row in keyed)
    yield figure(
        "exact_match", keyed.rate(lambda row: _detail(row).exact_match), part, lead=in_words
    )
    yield figure("f1", keyed.mean(lambda row: _detail(row).f1, 0, 1), part, lead=in_words)


def _above_chance(rows: Replies, part: dict[str, str]) -> Measure:
    """(accuracy - chance) / (1 - chance), where each item has its own chance."""
    right, guess = (
        rows.rate(is_right),
        rows.weights() * [chance(r.item) for r in rows.with_unscored()],
    )
    room = right.denominator - guess
    ratio = replace(
        right, numerator=right.numerator - guess, denominator=room, floor=-guess, ceiling=room
    )
    return figure("accuracy_normalised", ratio, part, lead=bool(guess.any()))


def _abstention(rows: Replies, answerable: Replies) -> Iterator[Measure]:
    attempts = answerable.where(lambda row: row.outcome in ATTEMPTS)
    yield figure(
        "accuracy_when_answering", attempts.rate(is_right), lead=len(attempts) < len(answerable)
    )
    if any(not row.item.answerable for row in rows.with_unscored()):
        yield refusal_accuracy(rows, {})


def _stability(rows: Rows[QaQuestion]) -> Iterator[Measure]:
    if any(row.repeat for row in rows.with_unscored()):
        repeated = rows.items().where(lambda group: len(group.rows) > 1)
        yield figure(
            "stability",
            repeated.rate(_agree),
            baselines={"chance": repeated.mean(_agree_by_chance, 0, 1)},
        )


def _agree(group: Group[QaQuestion]) -> bool:
    # Free text and code never come twice alike, so there the grades must agree.
    by_grade = group.item.kind in _FREE_FORM
    said = {
        (row.outcome, "" if by_grade or row.outcome is not Outcome.WRONG else row.answer)
        for row in group.rows
    }
    return len(said) == 1 and group.rows[0].outcome in _DEFINITE


def _agree_by_chance(group: Group[QaQuestion]) -> float:
    right = chance(group.item)
    if not right:
        return 0.0
    repeats, one = len(group.rows), right / len(group.item.answer)
    return right**repeats + (1 - right) * one ** (repeats - 1)

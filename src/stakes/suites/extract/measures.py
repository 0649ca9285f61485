"""The extract suite's metrics. Each is a ratio of counts summed over the texts."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stakes import Measure, Row, Rows
from stakes.kit import Observations, Ratio, phrase
from stakes.suites.common.rates import (
    is_right,
)
from stakes.suites.extract.cases import ExtractCase, ExtractDetail, ExtractOptions, Find

Replies = Observations[Row[ExtractCase]]
Keys = frozenset[tuple[str, str]]


class FieldTally(NamedTuple):
    right: int
    said: int
    wanted: int


Tallier = Callable[[Row[ExtractCase], str | None], FieldTally]
"""Counts for one reply: of one label, or with None of all."""

_TEXTS = {
    "f1": (
        "F1",
        phrase("The harmonic mean of precision and recall, over every label or entity."),
    ),
    "precision": (
        phrase("Precision"),
        phrase("Of what it listed, the share that is right."),
    ),
    "recall": (
        phrase("Recall"),
        phrase("Of what was there to find, the share that it listed."),
    ),
}


def measure(rows: Rows[ExtractCase], options: ExtractOptions) -> Iterator[Measure]:
    policies = _policies(rows)
    yield from _scores(rows, {}, policies)
    yield Measure(
        "exact_match",
        rows.rate(is_right),
        "higher",
        phrase("Exact match"),
        phrase("Texts with nothing missed and nothing extra."),
        style="rate",
        baselines={"nothing": rows.rate(lambda row: not row.item.expected)},
    )
    for part, some in rows.by("domain"):
        yield from _scores(some, part, _policies(some))
    for label in sorted({label for row in rows.with_unscored() for label in row.item.label_set}):
        yield from _scores(rows, {"label": label}, policies)


def _own(row: Row[ExtractCase], label: str | None) -> FieldTally:
    detail = ExtractDetail.of(row)
    found, spurious, missed = (
        sum(label in (None, each) for each, _ in some)
        for some in (detail.found, detail.spurious, detail.missed)
    )
    return FieldTally(found, found + spurious, found + missed)


def _policies(rows: Replies) -> dict[str, Tallier]:
    """What a model scores that never reads the text."""
    cases = {row.position: row.item for row in rows.with_unscored()}
    wanted = {at: frozenset(find.key for find in case.expected) for at, case in cases.items()}
    keys = {label: Find(label).key for case in cases.values() for label in case.label_set}
    counts: dict[str, Counter[tuple[str, str]]] = {"labels": Counter(), "entities": Counter()}
    for row in rows:
        counts[row.item.task].update(sorted(wanted[row.position]))
    commonest = {task: frozenset(dict(each.most_common(1))) for task, each in counts.items()}

    def tally(said: Keys, row: Row[ExtractCase], label: str | None) -> FieldTally:
        sets = said & wanted[row.position], said, wanted[row.position]
        if label is None:
            return FieldTally(*map(len, sets))
        return FieldTally(*(sum(key[0] == keys[label][0] for key in each) for each in sets))

    policies: dict[str, Tallier] = {
        "majority": lambda row, label: tally(commonest[row.item.task], row, label)
    }
    if labelled := next((case for case in cases.values() if case.task == "labels"), None):
        every = commonest | {"labels": frozenset(keys[label] for label in labelled.label_set)}
        policies["every_label"] = lambda row, label: tally(every[row.item.task], row, label)
    return policies


def _scores(rows: Replies, part: dict[str, str], policies: dict[str, Tallier]) -> Iterator[Measure]:
    own = _ratios(rows, _own, part.get("label"))
    floors = {name: _ratios(rows, policy, part.get("label")) for name, policy in policies.items()}
    for name, (title, about) in _TEXTS.items():
        yield Measure(
            name,
            own[name],
            "higher",
            title,
            about,
            slice=part,
            baselines={policy: ratios[name] for policy, ratios in floors.items()},
        )


def _ratios(rows: Replies, tallier: Tallier, label: str | None) -> dict[str, Ratio]:
    tallies = {id(row): tallier(row, label) for row in rows}

    def ratio(weight: int, whole: Callable[[FieldTally], int]) -> Ratio:
        return rows.share(
            lambda row: weight * tallies[id(row)].right, lambda row: whole(tallies[id(row)])
        )

    return {
        "f1": ratio(2, lambda tally: tally.said + tally.wanted),
        "precision": ratio(1, lambda tally: tally.said),
        "recall": ratio(1, lambda tally: tally.wanted),
    }

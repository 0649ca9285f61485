"""The extract suite's metrics. Each is a ratio of counts summed over the texts."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from stakes import Measure, Row, Rows
from stakes.kit import Observations, Ratio
from stakes.suites.common.glossary import Glossary
from stakes.suites.common.rates import is_right
from stakes.suites.extract.cases import ExtractCase, ExtractDetail, ExtractOptions, Find

GLOSSARY = Glossary(__file__)
chart, figure, sentence = GLOSSARY.chart, GLOSSARY.figure, GLOSSARY.sentence

Replies = Observations[Row[ExtractCase]]
Keys = frozenset[tuple[str, str]]


class FindCounts(NamedTuple):
    right: int
    said: int
    wanted: int


Counting = Callable[[Row[ExtractCase], str | None], FindCounts]
"""Counts for one reply: of one label, or with None of all."""


def measure(rows: Rows[ExtractCase], options: ExtractOptions) -> Iterator[Measure]:
    policies = _policies(rows)
    yield from _scores(rows, {}, policies)
    yield figure(
        "exact_match",
        rows.rate(is_right),
        baselines={"nothing": rows.rate(lambda row: not row.item.expected)},
    )
    for part, some in rows.by("domain"):
        yield from _scores(some, part, _policies(some))
    for label in sorted({label for row in rows.with_unscored() for label in row.item.label_set}):
        yield from _scores(rows, {"label": label}, policies)


def _own(row: Row[ExtractCase], label: str | None) -> FindCounts:
    detail = ExtractDetail.of(row)
    found, spurious, missed = (
        sum(label in (None, each) for each, _ in some)
        for some in (detail.found, detail.spurious, detail.missed)
    )
    return FindCounts(found, found + spurious, found + missed)


def _policies(rows: Replies) -> dict[str, Counting]:
    """What a model scores that never reads the text."""
    cases = {row.position: row.item for row in rows.with_unscored()}
    wanted = {at: frozenset(find.key for find in case.expected) for at, case in cases.items()}
    keys = {label: Find(label).key for case in cases.values() for label in case.label_set}
    counts: dict[str, Counter[tuple[str, str]]] = {"labels": Counter(), "entities": Counter()}
    for row in rows:
        counts[row.item.task].update(sorted(wanted[row.position]))
    commonest = {task: frozenset(dict(each.most_common(1))) for task, each in counts.items()}

    def count(said: Keys, row: Row[ExtractCase], label: str | None) -> FindCounts:
        sets = said & wanted[row.position], said, wanted[row.position]
        if label is None:
            return FindCounts(*map(len, sets))
        return FindCounts(*(sum(key[0] == keys[label][0] for key in each) for each in sets))

    policies: dict[str, Counting] = {
        "majority": lambda row, label: count(commonest[row.item.task], row, label)
    }
    if labelled := next((case for case in cases.values() if case.task == "labels"), None):
        every = commonest | {"labels": frozenset(keys[label] for label in labelled.label_set)}
        policies["every_label"] = lambda row, label: count(every[row.item.task], row, label)
    return policies


def _scores(
    rows: Replies, part: dict[str, str], policies: dict[str, Counting]
) -> Iterator[Measure]:
    own = _ratios(rows, _own, part.get("label"))
    floors = {name: _ratios(rows, policy, part.get("label")) for name, policy in policies.items()}
    for name, ratio in own.items():
        baselines = {policy: ratios[name] for policy, ratios in floors.items()}
        yield figure(name, ratio, part, baselines=baselines)


def _ratios(rows: Replies, counting: Counting, label: str | None) -> dict[str, Ratio]:
    counts = {id(row): counting(row, label) for row in rows}

    def ratio(weight: int, whole: Callable[[FindCounts], int]) -> Ratio:
        return rows.share(
            lambda row: weight * counts[id(row)].right, lambda row: whole(counts[id(row)])
        )

    return {
        "f1": ratio(2, lambda each: each.said + each.wanted),
        "precision": ratio(1, lambda each: each.said),
        "recall": ratio(1, lambda each: each.wanted),
    }

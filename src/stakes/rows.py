"""Graded replies, and the ways in which a suite turns them into estimators."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from msgspec import Struct

from stakes.outcomes import UNSCORED, Outcome
from stakes.stats.arrays import Floats, Ints
from stakes.stats.estimators import Ratio

ItemT = TypeVar("ItemT")


class Grade(Struct, frozen=True, omit_defaults=True):
    """What `grade` says of one reply. One with no answer keeps that outcome, whatever this says."""

    outcome: Outcome
    answer: str = ""  # the answer that was read
    rule: str = ""  # and by which rule
    detail: dict[str, Any] = {}  # anything else for `measure`, as JSON; exported as columns
    branch: str = ""  # which reply this is: by default the last of the first branch
    turn: int = -1  # an index into that branch's `replies`
    labels: tuple[str, ...] = ()  # shown beside the reply in the report
    verdict: str = ""  # the judge's own words
    error: str = ""  # why it is failed or ungraded
    settled: bool = True  # False where rules guessed, and no judge or person has decided


class Row(Struct, Generic[ItemT], frozen=True, gc=False):
    """One graded reply, with the item that it answers."""

    item: ItemT
    position: int  # of the item, in its run
    unit: int
    repeat: int
    outcome: Outcome
    answer: str = ""
    rule: str = ""
    detail: dict[str, Any] = {}
    branch: str = ""
    turn: int = 0
    weight: float = 1.0  # above 1 where a sample by size was less likely to draw the item
    settled: bool = True

    @property
    def scored(self) -> bool:
        return self.outcome not in UNSCORED


class Group(Struct, Generic[ItemT], frozen=True):
    """Rows of one item that count as a single observation."""

    item: ItemT
    position: int
    unit: int
    rows: tuple[Row[ItemT], ...]
    scored: bool
    weight: float = 1.0
    repeat: int = -1  # where it is one episode


class _Observed(Protocol):
    @property
    def item(self) -> Any: ...
    @property
    def position(self) -> int: ...
    @property
    def unit(self) -> int: ...
    @property
    def scored(self) -> bool: ...


EntryT = TypeVar("EntryT", bound=_Observed)
Bound = float | Callable[[Any], float]


class Observations(Generic[EntryT]):
    """Rows, or groups of rows, to estimate from.

    Failed and ungraded ones are never iterated or passed to a function, so they cannot be scored
    by mistake. They ride along in `unscored`, to bound what they might have changed. Every estimate
    is weighted by the observations' `weight`, where they have one.
    """

    def __init__(self, entries: Iterable[EntryT], unscored: Iterable[EntryT] = ()) -> None:
        self._scored: list[EntryT] = []
        self.unscored = list(unscored)
        for entry in entries:
            (self._scored if entry.scored else self.unscored).append(entry)
        self._places: tuple[Ints, Ints] | None = None
        self._weights: Floats | None = None

    def __iter__(self) -> Iterator[EntryT]:
        return iter(self._scored)

    def __len__(self) -> int:
        return len(self._scored)

    def where(self, test: Callable[[EntryT], object]) -> "Observations[EntryT]":
        """Those that pass a test of what the model did."""
        return Observations(filter(test, self._scored), self.unscored)

    def where_item(self, test: Callable[[Any], object]) -> "Observations[EntryT]":
        """Those whose item passes a test."""
        return Observations(entry for entry in self.with_unscored() if test(entry.item))

    def by(self, field: str) -> Iterator[tuple[dict[str, str], "Observations[EntryT]"]]:
        """A slice and its observations, for each value of an item's field that is not blank."""
        parts: dict[str, list[EntryT]] = {}
        for entry in self.with_unscored():
            value = getattr(entry.item, field, None)
            if value is not None and value != "":
                parts.setdefault(str(value), []).append(entry)
        for name in sorted(parts):
            yield {field: name}, Observations(parts[name])

    def rate(self, test: Callable[[EntryT], object]) -> Ratio:
        """The share that pass a test."""
        return self.mean(lambda entry: 1.0 if test(entry) else 0.0, 0.0, 1.0)

    def mean(
        self,
        value: Callable[[EntryT], float | None],
        low: Bound | None = None,
        high: Bound | None = None,
    ) -> Ratio:
        """The mean of a value; None leaves an observation out.

        Give the least and the most that it can be, as numbers or as functions of the item.
        Without them, the interval allows for a value well beyond those seen.
        """
        values = np.array([value(entry) for entry in self._scored], dtype=float)
        counted = ~np.isnan(values)
        seen = values[counted]
        least, most = _plausible(seen)
        ones = np.ones(len(self.unscored))
        return Ratio(
            *self.places(),
            numerator=np.r_[np.where(counted, values, 0.0), ones * np.nan],
            denominator=np.r_[counted, ones],
            floor=self._bound(least if low is None else low, seen, np.min),
            ceiling=self._bound(most if high is None else high, seen, np.max),
            repeat=self._repeats,
        ).weighted(self.weights())

    def share(self, part: Callable[[EntryT], float], whole: Callable[[EntryT], float]) -> Ratio:
        """The sum of a part over the sum of its whole, such as errors over turns."""
        wholes = np.array([whole(entry) for entry in self._scored], dtype=float)
        ones = np.ones(len(self.unscored))
        denominator = np.r_[wholes, ones * wholes.max(initial=1)]
        numerator = np.r_[np.array([part(entry) for entry in self._scored], float), ones * np.nan]
        columns = numerator, denominator, denominator * 0, denominator
        return Ratio(*self.places(), *columns, repeat=self._repeats).weighted(self.weights())

    def with_unscored(self) -> list[EntryT]:
        """Every observation, in the order of an estimator's columns."""
        return self._scored + self.unscored

    def places(self) -> tuple[Ints, Ints]:
        """The `item` and `unit` columns of an estimator."""
        if self._places is None:
            entries = self.with_unscored()
            self._places = (
                np.array([entry.position for entry in entries], dtype=np.int64),
                np.array([entry.unit for entry in entries], dtype=np.int64),
            )
        return self._places

    def weights(self) -> Floats:
        """How many items of the whole set each observation stands for, up to a common factor."""
        if self._weights is None:
            entries = self.with_unscored()
            self._weights = np.array([getattr(each, "weight", 1) for each in entries], dtype=float)
        return self._weights

    @cached_property
    def _repeats(self) -> Ints:
        return np.array([getattr(each, "repeat", -1) for each in self.with_unscored()], np.int64)

    def _bound(self, bound: Bound, seen: Floats, extreme: Callable[[Floats], float]) -> Floats:
        if callable(bound):
            return np.array([bound(entry.item) for entry in self.with_unscored()], dtype=float)
        # A value beyond the bound overrules it.
        return np.full(len(self._scored) + len(self.unscored), extreme(np.r_[seen, bound]))


def _plausible(seen: Floats) -> tuple[float, float]:
    """Bounds for values that have none: as far beyond the extremes as these lie apart.

    Values that are all alike reach by their own size. They are taken to keep their sign, and
    to be shares if all lie between 0 and 1.
    """
    low, high = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
    reach = high - low or abs(high) or 1.0
    least, most = low - reach, high + reach
    if low >= 0:
        return max(least, 0.0), min(most, 1.0) if high <= 1 else most
    return least, min(most, 0.0) if high <= 0 else most


class Rows(Observations[Row[ItemT]]):
    """Every row of one run."""

    def episodes(self) -> Observations[Group[ItemT]]:
        """One observation for each item and repeat. One unscored row leaves the episode out."""
        return self._grouped(lambda row: (row.position, row.repeat), all)

    def items(self) -> Observations[Group[ItemT]]:
        """One observation for each item, holding the scored rows of all its repeats."""
        return self._grouped(lambda row: row.position, any)

    def _grouped(
        self, key: Callable[[Row[ItemT]], Hashable], enough: Callable[[Iterable[bool]], bool]
    ) -> Observations[Group[ItemT]]:
        groups: dict[Hashable, list[Row[ItemT]]] = {}
        for row in self.with_unscored():
            groups.setdefault(key(row), []).append(row)

        def group(rows: Sequence[Row[ItemT]]) -> Group[ItemT]:
            first, kept = rows[0], tuple(row for row in rows if row.scored)
            scored = enough(row.scored for row in rows)
            repeat = first.repeat if all(row.repeat == first.repeat for row in rows) else -1
            return Group(first.item, first.position, first.unit, kept, scored, first.weight, repeat)

        return Observations(map(group, groups.values()))

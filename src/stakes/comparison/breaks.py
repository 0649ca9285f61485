"""Which items a run got right, and which of them broke or were mended since a baseline."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from stakes.comparison.changed import question_of
from stakes.comparison.pairs import Pair, Side
from stakes.outcomes import UNSCORED, Outcome
from stakes.plan import catalog
from stakes.results.labels import KEY_DOUBTED
from stakes.rows import Grade, Row
from stakes.stats.breaks import RightCounts
from stakes.store.records import Store
from stakes.store.values import StoredItem
from stakes.suite import Suite

# How to take the unsettled replies: as graded, or all against the newer run, or all for it.
Lean = Literal["graded", "bad", "good"]
OPPOSITE: dict[Lean, Lean] = {"graded": "graded", "bad": "good", "good": "bad"}


class Ending(NamedTuple):
    """The last graded reply of one branch."""

    repeat: int
    grade: Grade
    is_right: bool

    def passes(self, lean: Lean) -> bool:
        return self.is_right if self.grade.settled or lean == "graded" else lean == "good"


class ShownReply(NamedTuple):
    """One reply that stands for an item's."""

    outcome: str
    reply: str
    settled: bool


class Marks:
    """Of a run's items. One with no right answer, such as an opinion, has no endings."""

    def __init__(self, side: Side) -> None:
        self._run = side.run
        self.endings: dict[str, list[Ending]] = {}
        self.unscored: set[str] = set()
        self.first_answers: dict[str, list[Grade]] = {}  # before any challenge
        self.doubted: set[str] = set()  # where a judge doubts the key
        is_right = _test_of(side)
        for position, name, repeat, grades in side.run.grades() if is_right else ():
            if any(grade.detail.get(KEY_DOUBTED) for grade in grades):
                self.doubted.add(name)
            if grades and grades[0].outcome not in UNSCORED and not grades[0].detail.get("step"):
                self.first_answers.setdefault(name, []).append(grades[0])
            last = {g.branch: g for g in grades if g.detail.get("arm") != "control"}.values()
            if any(grade.outcome in UNSCORED for grade in last):
                self.unscored.add(name)
                continue
            for grade in last:
                if is_right and (found := is_right(side.items[position], grade)) is not None:
                    self.endings.setdefault(name, []).append(Ending(repeat, grade, found))

    def count(self, item: str, lean: Lean) -> tuple[int, int]:
        """The repeats in which every branch ended right, and all repeats."""
        endings = self.endings[item]
        repeats = len({each.repeat for each in endings})
        return repeats - len({each.repeat for each in endings if not each.passes(lean)}), repeats

    def shown(self, items: Sequence[StoredItem]) -> Iterator[ShownReply]:
        """For each item, a reply that is not right if it has one."""
        with Store.read(self._run.folder) as store:
            for item in items:
                repeat, grade, _ = min(self.endings[item.id], key=lambda each: each.is_right)
                episode = store.episode(self._run.trial, item.id, repeat)
                replies = episode[grade.branch].replies if episode else ()
                text = replies[grade.turn].text if replies else ""
                yield ShownReply(grade.outcome.value, text or grade.answer, grade.settled)


class NamedItem(NamedTuple):
    """An item that a gate names."""

    id: str
    change: Literal["broke", "mended", "must pass"]
    question: str
    before: ShownReply | None
    after: ShownReply


_marks: WeakKeyDictionary[Side, Marks] = WeakKeyDictionary()


def marks(side: Side) -> Marks:
    """Read once for each side."""
    if side not in _marks:
        _marks[side] = Marks(side)
    return _marks[side]


def tallies(pair: Pair, lean: Lean = "graded") -> dict[StoredItem, RightCounts]:
    before, after = marks(pair.a), marks(pair.b)
    return {
        item: RightCounts(*before.count(item.id, OPPOSITE[lean]), *after.count(item.id, lean))
        for _, item in pair.shared
        if item.id in before.endings and item.id in after.endings
    }


def named(side: Side, pair: Pair | None) -> Iterator[NamedItem]:
    """The items that must pass and did not, then those that broke, then those that were mended."""
    if items := missed(side, "graded"):
        for item, reply in zip(items, marks(side).shown(items), strict=True):
            yield NamedItem(item.id, "must pass", question_of(item), None, reply)
    if pair:
        found = tallies(pair)
        items = [i for i in found if found[i].broke] + [i for i in found if found[i].mended]
        replies = marks(pair.a).shown(items), marks(side).shown(items)
        for item, *both in zip(items, *replies, strict=True):
            yield NamedItem(
                item.id, "broke" if found[item].broke else "mended", question_of(item), *both
            )


def must_pass(side: Side) -> list[StoredItem]:
    marked = (item for item in side.items if '"must_pass"' in item.item)
    return [item for item in marked if msgspec.json.decode(item.item).get("must_pass") is True]


def missed(side: Side, lean: Lean) -> list[StoredItem]:
    """Those that must pass and have a reply that is not right, in any repeat."""
    endings = ((item, marks(side).endings.get(item.id, ())) for item in must_pass(side))
    return [item for item, some in endings if not all(each.passes(lean) for each in some)]


def _test_of(side: Side) -> Callable[[StoredItem, Grade], bool | None] | None:
    """Whether a reply is right, or None where no answer is the right one."""
    reference = side.run.manifest.suite.reference
    # Merely reading a folder never runs code that the folder names.
    if not catalog.is_built_in(reference):
        return _by_outcome
    suite = catalog.built_in(reference)
    success, decoder = suite.success, msgspec.json.Decoder(suite.item)
    if success is None:
        return None
    if success is Suite.__dataclass_fields__["success"].default:
        return _by_outcome

    def by_suite(item: StoredItem, grade: Grade) -> bool:
        read = grade.outcome, grade.answer, grade.rule, grade.detail, grade.branch, grade.turn
        row: Row[Any] = Row(decoder.decode(item.item), 0, 0, 0, *read)
        return success(row)

    return by_suite


def _by_outcome(item: StoredItem, grade: Grade) -> bool | None:
    if grade.outcome is Outcome.CORRECT:
        return True
    if msgspec.json.decode(item.item).get("answerable") is False:
        return grade.outcome is Outcome.ABSTAINED
    return None if grade.outcome is Outcome.ANSWERED else False

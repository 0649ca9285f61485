"""Which items a run got right, and which of them broke or were mended since a baseline."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import msgspec

from stakes.comparison.changed import question_of
from stakes.comparison.pairs import Pair, Side
from stakes.outcomes import UNSCORED, Outcome
from stakes.plan import catalog
from stakes.rows import Grade, Row
from stakes.stats.breaks import RightCounts
from stakes.store.records import Store, StoredItem
from stakes.suite import Suite
from stakes.suites import MODULES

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
        self.side = side
        self.endings: dict[str, list[Ending]] = {}
        self.unscored: set[str] = set()
        is_right = _test_of(side)
        for position, name, repeat, grades in side.run.grades() if is_right else ():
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

    def shown(self, items: Sequence[str]) -> Iterator[ShownReply]:
        """For each item, a reply that is not right if it has one."""
        run = self.side.run
        with Store.read(run.folder) as store:
            for item in items:
                repeat, grade, _ = min(self.endings[item], key=lambda each: each.is_right)
                episode = store.episode(run.trial, item, repeat)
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


def tallies(
    pair: Pair, before: Marks, after: Marks, lean: Lean = "graded"
) -> dict[str, RightCounts]:
    return {
        item.id: RightCounts(*before.count(item.id, OPPOSITE[lean]), *after.count(item.id, lean))
        for _, item in pair.shared
        if item.id in before.endings and item.id in after.endings
    }


def broken_and_mended(pair: Pair, before: Marks, after: Marks) -> list[NamedItem]:
    found = tallies(pair, before, after)
    names = [name for name in found if found[name].broke]
    names += [name for name in found if found[name].mended]
    items = {item.id: item for item in pair.b.items}
    return [
        NamedItem(name, "broke" if found[name].broke else "mended", question_of(items[name]), *both)
        for name, *both in zip(names, before.shown(names), after.shown(names), strict=True)
    ]


def must_pass(side: Side) -> list[StoredItem]:
    marked = (item for item in side.items if '"must_pass"' in item.item)
    return [item for item in marked if msgspec.json.decode(item.item).get("must_pass") is True]


def missed(marks: Marks, items: Sequence[StoredItem], lean: Lean) -> list[StoredItem]:
    """Those with a reply that is not right, in any repeat."""
    endings = ((item, marks.endings.get(item.id, ())) for item in items)
    return [item for item, some in endings if not all(each.passes(lean) for each in some)]


def _test_of(side: Side) -> Callable[[StoredItem, Grade], bool | None] | None:
    """Whether a reply is right, or None where no answer is the right one."""
    reference = side.run.manifest.suite.reference
    # Merely reading a folder never runs code that the folder names.
    if reference not in MODULES:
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

"""Every conversation, packed for the page's script: an index of each suite, and texts in parts.

The index is all that lists, filters and the grid need. A part is unpacked only to be read or
searched. Whatever repeats, such as a prompt or a grade, is held once and named by its number.
"""

import base64
import gzip
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from stakes.chat import Episode
from stakes.comparison.breaks import marks
from stakes.comparison.changed import question_of
from stakes.comparison.pairs import Side
from stakes.data.formats.sources import collector_paused
from stakes.report.figures import with_doubt
from stakes.report.html import evidence
from stakes.report.html.links import figure_name
from stakes.report.html.transcripts import cut, words_of
from stakes.report.lineup import Section
from stakes.results.labels import tags
from stakes.rows import Grade
from stakes.stats.arrays import Ints
from stakes.store.records import Store
from stakes.store.values import StoredItem
from stakes.text import say

ITEMS_A_PART = 200
MOST_BYTES = 200_000_000  # of packed texts. Past this a browser struggles, and the page says so.

_Key = TypeVar("_Key", bound=Hashable)
_encode = msgspec.json.Encoder().encode


class Archive(NamedTuple):
    packs: dict[str, str]  # by element id: gzipped JSON in base 64, which can hold no markup
    textless: int  # conversations whose texts did not fit


class _Pool(dict[_Key, int]):
    """Numbers each distinct value."""

    def __missing__(self, value: _Key) -> int:
        self[value] = len(self)
        return self[value]


@collector_paused()
def archive(sections: Sequence[Section], language: str) -> Archive:
    packs, textless = {}, 0
    for number, section in enumerate(sections):
        room = MOST_BYTES // len(sections)
        with ExitStack() as stack:
            suite = _Suite(section, stack)
            for part, (packed, count) in enumerate(suite.parts()):
                if (room := room - len(packed)) >= 0:
                    packs[f"texts-{number}-{part}"] = packed
                else:
                    textless += count
            packs[f"index-{number}"] = _packed(suite.index(language))
    return Archive(packs, textless)


def _packed(value: object) -> str:
    return base64.b64encode(gzip.compress(_encode(value), compresslevel=4, mtime=0)).decode()


class _Run:
    def __init__(self, side: Side, store: Store, versions: _Pool[StoredItem]) -> None:
        self.side, self.run, self.store, self.graded = side, side.run, store, side.run.grades()
        # An item that was edited between releases is there once for each version.
        numbers = [versions[item._replace(repeats=0, weight=0)] for item in side.items]
        self.items = [numbers[position] for position, *_ in self.graded]
        self.costs = {numbers[at]: cost for at, cost in evidence.costs(side.run).items()}
        self.seconds = [0.0] * len(self.graded)
        self.parts: dict[int, list[int]] = {}
        for at, item in enumerate(self.items):
            self.parts.setdefault(item // ITEMS_A_PART, []).append(at)

    def right(self) -> Iterator[int | None]:
        """Whether each episode ended right, as a gate sees it. None where nothing is right."""
        endings = marks(self.side).endings
        for _, item, repeat, _ in self.graded:
            own = [each.is_right for each in endings.get(item, ()) if each.repeat == repeat]
            yield int(all(own)) if own else None

    def figures(self, sets: _Pool[bytes], language: str) -> Iterator[tuple[str, dict[str, Any]]]:
        places = np.array([(at, n) for at, _, n, _ in self.graded], np.int64).reshape(-1, 2)
        for place, metric in enumerate(self.run.summary.metrics):
            counted = evidence.counted(self.run, place, places)
            described = {
                "title": say(metric.title, language),
                "about": say(metric.about, language),
                "value": with_doubt(metric),
                "sets": [sets[each.tobytes()] for each in counted],
            }
            facts = {"slice": metric.slice, "better": metric.better, "style": metric.style}
            yield figure_name(metric), described | facts


class _Suite:
    def __init__(self, section: Section, stack: ExitStack) -> None:
        folders = {run.folder for run in section.runs.values()}
        stores = {folder: stack.enter_context(Store.read(folder)) for folder in folders}
        for store in stores.values():
            store.hold()
        self.section, self.items = section, _Pool[StoredItem]()
        self.runs = [_Run(s, stores[s.run.folder], self.items) for s in section.sides.values()]
        # An item's own question, or else what the model was first asked.
        self.asked = list(map(question_of, self.items))

    def parts(self) -> Iterator[tuple[str, int]]:
        """Each with its number of conversations. This also notes their times and questions."""
        for part in range(-(-len(self.items) // ITEMS_A_PART)):
            texts, talks = _Pool[str](), {}
            for number, own in enumerate(self.runs):
                for at in own.parts.get(part, ()):
                    _, item, repeat, grades = own.graded[at]
                    episode = own.store.episode(own.run.trial, item, repeat) or Episode(())
                    turns = [turn for branch in episode.branches for turn in branch.turns]
                    timings = (turn.reply.timing for turn in turns if turn.reply)
                    own.seconds[at] = round(max((t.latency for t in timings if t), default=0), 3)
                    said = [turn.content for turn in turns if turn.role == "user"]
                    start = self.asked[own.items[at]][:40]
                    if said and not (start and any(start in each for each in said)):
                        self.asked[own.items[at]] = said[0]
                    reasons = [texts[grade.verdict] for grade in grades]
                    talks[f"{number}:{at}"] = list(_threads(episode, texts)), reasons
            yield _packed({"texts": list(map(cut, texts)), "talks": talks}), len(talks)

    def index(self, language: str) -> dict[str, Any]:
        rows, sets, folders = _Pool[bytes](), _Pool[bytes](), _Pool[object]()
        runs = [
            {
                "name": name,
                "folder": folders[own.run.folder],
                "condition": own.run.manifest.condition,
                "items": own.items,
                "repeats": [repeat for _, _, repeat, _ in own.graded],
                "right": list(own.right()),
                "seconds": own.seconds,
                "rows": [[rows[_row(grade)] for grade in grades] for *_, grades in own.graded],
                "figures": dict(own.figures(sets, language)),
            }
            for name, own in zip(self.section.runs, self.runs, strict=True)
        ]
        costs = {item: cost for own in self.runs for item, cost in own.costs.items()}
        items = [
            {"id": item.id, "fields": msgspec.Raw(item.item), "others": msgspec.Raw(item.others)}
            | {"cost": costs.get(n), "asked": cut(self.asked[n])}
            for item, n in self.items.items()
        ]
        return {
            "name": self.section.suite,
            "title": say(self.section.title, language),
            "itemsAPart": ITEMS_A_PART,
            "items": items,
            "runs": runs,
            "rows": list(map(msgspec.Raw, rows)),
            "sets": [_gaps(np.frombuffer(each, np.int64)) for each in sets],
        }


def _gaps(numbers: Ints) -> Any:
    """Rising numbers as their differences, which pack far smaller."""
    return np.diff(numbers, prepend=0).tolist()


def _row(grade: Grade) -> bytes:
    """Under the names that `stakes export` gives its columns."""
    names = "outcome", "answer", "rule", "settled", "error", "branch", "turn"
    own = {name: getattr(grade, name) for name in names}
    return _encode(grade.detail | own | {"label": tags(grade)})


def _threads(episode: Episode, texts: _Pool[str]) -> Iterator[tuple[str, list[Any]]]:
    for branch in episode.branches:
        turns = [
            (turn.role, texts[words_of(turn)], texts[turn.reply.reasoning if turn.reply else ""])
            for turn in branch.turns
        ]
        yield branch.branch, turns

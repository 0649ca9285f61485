"""A run's items: read, filtered, sampled and checked, all before any call."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any, Literal, TypeVar, get_origin

import msgspec

from stakes import template
from stakes.data import Dataset, filters, read_items, refuse_rows, synonyms
from stakes.data.items import doubts
from stakes.data.knowledge import read_knowledge
from stakes.data.problems import RowPlace
from stakes.data.table import is_blank
from stakes.errors import InputError, error_at, input_error, unknown_name
from stakes.items import Item
from stakes.plan.study import AnySuite, beside
from stakes.store.manifest import DataRecord, Selection, digest
from stakes.suite import JUDGE, Options
from stakes.text import Text, is_chinese, joined, listed, phrase, plural

ItemT = TypeVar("ItemT", bound=Item)


@dataclass
class Files:
    """Reads users' files for one run, and remembers what was read and where each row stood."""

    data: str | None
    selection: Selection
    base: Path
    cache: dict[object, Dataset[Any]]  # shared between runs
    read_so_far: list[Dataset[Any]] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)  # the suite's own
    has_items: bool = False  # from then on, no file is the main one
    _rows: dict[str, tuple[Dataset[Any], int]] = field(default_factory=dict)

    def read(self, file: str, item: type[ItemT]) -> Sequence[ItemT]:
        is_main = file == self.data or not (self.data or self.read_so_far or self.has_items)
        columns, sheet = (self.selection.columns, self.selection.sheet) if is_main else ({}, "")
        path = file if file == self.data else beside(self.base, file)
        key = (path, item, tuple(columns.items()), sheet)
        if key not in self.cache:
            self.cache[key] = read_items(
                path, item, columns=columns if is_main else None, sheet=sheet
            )
        dataset: Dataset[ItemT] = self.cache[key]
        self.read_so_far.append(dataset)
        if is_main:
            self._rows = {each.id: (dataset, index) for index, each in enumerate(dataset.items)}
        return dataset.items

    def passages(self, file: str) -> Sequence[Any]:
        if (path := beside(self.base, file)) not in self.cache:
            found = read_knowledge(path)
            passages: Any = tuple(found.passages)
            notes = tuple(found.notes)
            if not (synonyms.is_installed() or is_chinese(" ".join(p.text for p in passages))):
                notes += (synonyms.MISSING,)
            self.cache[path] = Dataset(passages[0].file, passages, (), (), notes=notes)
        self.read_so_far.append(self.cache[path])
        return self.cache[path].items

    def note(self, text: Text) -> None:
        self.notes.append(text)

    def last_rows(self) -> Sequence[Mapping[str, Any]]:
        return self.read_so_far[-1].records

    def records(self) -> list[DataRecord]:
        return [DataRecord(d.name, digest(d.items), len(d.items)) for d in self.read_so_far]

    def place(self, item: Item) -> RowPlace | Text:
        dataset, index = self._rows.get(item.id, (None, 0))
        return dataset.place(index) if dataset else by_id(item)

    def cell(self, item: Item, name: str) -> Any:
        """A field of the item, or else a column of its row, by a header in any case."""
        if name in item.__struct_fields__:
            return getattr(item, name)
        dataset, index = self._rows.get(item.id, (None, 0))
        record = dataset.records[index] if dataset else {}
        name = dataset.headers.get(name, name) if dataset and name not in record else name
        return next((v for k, v in record.items() if k.casefold() == name.casefold()), None)

    def shown(self, item: Item, name: str) -> Any:
        """The same, but as a workbook shows it."""
        dataset, index = self._rows.get(item.id, (None, 0))
        texts = dataset.shown.get(dataset.place(index), {}) if dataset else {}
        found = (text for header, text in texts.items() if header.casefold() == name.casefold())
        return next(found, self.cell(item, name))

    def refuse_unseen(self, items: Sequence[Item], used: Collection[str]) -> None:
        """A question about a picture must not be scored without it."""
        problems = [
            (self.place(item), cause)
            for item in items
            for header, cell in self.unread(item).items()
            if header not in used and (cause := doubts.unseen(header, cell))
        ]
        if problems:
            refuse_rows(problems)

    def unread(self, item: Item) -> dict[str, Any]:
        """The filled cells of its row that no field took."""
        dataset, index = self._rows.get(item.id, (None, 0))
        cells = {k: dataset.records[index].get(k) for k in dataset.ignored} if dataset else {}
        return {name: cell for name, cell in cells.items() if not is_blank(cell)}

    def require_column(self, items: Sequence[Item], name: str, wanted_by: str) -> None:
        if name in items[0].__struct_fields__ or any(self.cell(i, name) is not None for i in items):
            return
        others = [column for dataset in self.read_so_far for column in dataset.ignored]
        known = [*items[0].__struct_fields__, *others]
        raise error_at(wanted_by, unknown_name(name, known, "column"))


def by_id(item: Item) -> Text:
    return phrase("item {id}", id=item.id)


def load(suite: AnySuite, options: Options, files: Files) -> tuple[list[Item], list[DataRecord]]:
    """Every item that the suite has from these files, and what to disclose of their source."""
    seed = files.selection.seed
    if suite.load:
        items = list(suite.load(options, seed, files))
    elif files.data:
        items = list(files.read(files.data, suite.item))
    elif suite.pack:
        items = list(suite.pack(options, seed))
    else:
        raise input_error(
            "The suite {name} has no items of its own: name a file with --data.", name=suite.name
        )
    if not items:
        raise input_error("{name} has no items.", name=files.data or suite.name)
    items = attached(suite, _with_ids(items, suite.name), options, files, suite.attach)
    records = files.records()
    if not files.data and suite.pack_credit and not (suite.stand_in and suite.stand_in(options)):
        records.insert(0, DataRecord(suite.pack_credit, digest(items), len(items)))
    return items, records or [DataRecord(phrase("the suite's own"), digest(items), len(items))]


def attached(
    suite: AnySuite, items: list[Item], options: Options, files: Files, names: Iterable[str]
) -> list[Item]:
    """With what the files hold that these options name."""
    files.has_items = True
    for name in names:
        if getattr(options, name):
            items = list(suite.attach[name](items, options, files))
    return items


def filtered(items: Sequence[Item], files: Files) -> list[Item]:
    selection, chosen = files.selection, list(items)
    for name, wanted in selection.where.items():
        if name.endswith(("<", ">")):  # --set 'where.date>=2024-03' is divided at its =
            name, wanted = name[:-1], f"{name[-1]}={wanted}"
        files.require_column(items, name, f"where.{name}")
        try:
            passes = filters.passing([files.cell(item, name) for item in chosen], wanted)
        except ValueError as error:
            raise error_at(f"where.{name}", error) from None
        kept = list(compress(chosen, passes))
        if not kept:
            seen = listed(sorted({str(files.cell(item, name)) for item in chosen})[:20])
            raise input_error(
                "No item has {name}={wanted}. The values are: {seen}.",
                name=name,
                wanted=wanted,
                seen=seen,
            )
        chosen = kept
    return chosen


def draw(
    suite: AnySuite, options: Options, items: Sequence[Item], selection: Selection
) -> dict[str, float]:
    """The weight of each item that is drawn, by id, in the items' order.

    Each item has its own random number, so a larger sample holds the smaller. With sizes this is
    priority sampling (Duffield, Lund and Thorup, 2007), and a weight is one over the chance of
    being drawn. The first item is drawn whatever its size, which makes a weighted mean unbiased.
    """
    if selection.limit is None or selection.limit >= len(items):
        return dict.fromkeys((item.id for item in items), 1.0)
    sizes = {item.id: (suite.size(item, options) if suite.size else None) or 1.0 for item in items}

    def uniform(name: str) -> int:
        drawn = hashlib.blake2b(f"{selection.seed}:{name}".encode(), digest_size=8).digest()
        return int.from_bytes(drawn)

    numbers = {name: uniform(name) for name in sizes}
    least = min(numbers.values())

    def lot(name: str) -> float:
        return (numbers[name] - least) / (2**64 - least) / sizes[name]

    *kept, first_left_out = sorted(sizes, key=lot)[: selection.limit + 1]
    threshold = lot(first_left_out)
    chances = {name: min(1.0, sizes[name] * threshold) for name in kept}
    likeliest = max(chances.values())
    return {name: likeliest / chances[name] for name in sizes if name in chances}


def template_columns(options: Options, items: Sequence[Item], files: Files) -> list[str]:
    """The columns that the user's template names and the item type does not have."""
    if options.template is None:
        return []
    slots = template.slots(options.template)
    if "question" not in slots:
        raise input_error("The template must say where the question goes, with {{question}}.")
    extra = [name for name in slots if name not in ("question", *items[0].__struct_fields__)]
    for name in extra:
        files.require_column(items, name, "template")
    return extra


def check(
    suite: AnySuite,
    options: Options,
    items: Sequence[Item],
    place: Callable[[Item], RowPlace | Text],
    roles: Collection[str],
) -> None:
    if suite.check:
        causes = ((item, suite.check(item, options)) for item in items)
        if problems := [(place(item), cause) for item, cause in causes if cause]:
            refuse_rows(problems)
    if not suite.needs_judge or JUDGE in roles:
        return
    if needy := [item for item in items if suite.needs_judge(item, options)]:
        problem = plural(
            "{some:,} of {n:,} item can only be graded by a judge (the first: {first}).",
            "{some:,} of {n:,} items can only be graded by a judge (the first: {first}).",
            len(items),
            some=len(needy),
            first=place(needy[0]),
        )
        advice = phrase("Name one with --judge MODEL.")
        if key := _filter_out(needy, items):
            advice = phrase(
                "Name one with --judge MODEL, or leave them out with --set {key}.", key=key
            )
        raise InputError(joined([problem, advice]))


def _filter_out(some: Sequence[Item], items: Sequence[Item]) -> str | None:
    """A setting that drops these and keeps others, by a field with a fixed list of values."""
    for each in msgspec.structs.fields(some[0]):
        if get_origin(each.type) is Literal:
            own, every = ({getattr(i, each.name) for i in group} for group in (some, items))
            if len(own) == 1 and own != every:
                return f"'where.{each.name}=!{own.pop()}'"
    return None


def _with_ids(items: list[Item], suite: str) -> list[Item]:
    seen: Counter[str] = Counter()
    for index, item in enumerate(items):
        name = item.id or digest(item)[:12]
        seen[name] += 1
        if not item.id:
            suffix = f"-{seen[name]}" if seen[name] > 1 else ""
            items[index] = msgspec.structs.replace(item, id=name + suffix)
        elif seen[name] > 1:
            raise input_error(
                "The suite {suite} made two items with the id {name}.", suite=suite, name=name
            )
    return items

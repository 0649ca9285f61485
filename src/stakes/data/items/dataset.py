"""From a table's rows to a suite's items."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from itertools import starmap
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
from msgspec.structs import force_setattr

from stakes.data import logs
from stakes.data.cells import ERRORS, UNCALCULATED, ShownCell, as_id
from stakes.data.formats.grid import filled
from stakes.data.formats.sources import collector_paused, load
from stakes.data.items import doubts, nested
from stakes.data.items.columns import Decimals, Layout
from stakes.data.problems import (
    BlankError,
    Problem,
    RowPlace,
    cause_of,
    located,
    refuse_rows,
    row_error,
    shown,
)
from stakes.data.table import DataTable, header_key, is_blank
from stakes.data.words import HEADERS
from stakes.errors import error_at
from stakes.items import Item
from stakes.text import Text, phrase

T = TypeVar("T", bound=Item)
T_co = TypeVar("T_co", bound=Item, covariant=True)

_RESPONSE_KEYS = frozenset(map(header_key, ("response", *HEADERS["response"])))
_ENCODER = msgspec.json.Encoder(enc_hook=str, order="deterministic")


@dataclass(frozen=True)
class Dataset(Generic[T_co]):
    name: str
    items: tuple[T_co, ...] = field(repr=False)
    records: Sequence[Mapping[str, Any]] = field(repr=False)  # each item's row, as it was written
    places: Sequence[RowPlace] = field(repr=False)
    ignored: tuple[str, ...] = ()  # columns that nothing read
    notes: tuple[Text, ...] = ()  # what was guessed or skipped
    headers: Mapping[str, str] = field(default_factory=dict)  # the written header of each field
    folded: int = 0  # rows left out, as they only give an earlier row's item another reply
    has_decimal_commas: bool = False
    shown: Mapping[RowPlace, Mapping[str, str]] = field(default_factory=dict, repr=False)

    def place(self, index: int) -> RowPlace:
        return self.places[index]


@collector_paused()
def read_items(
    source: str | Path,
    item_type: type[T],
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str = "",
    identify: bool = True,
) -> Dataset[T]:
    """Every row of a file as an item with an id of its own, or one InputError for all bad rows.

    `columns` gives the header for a field, where it is none that the item type knows. None
    stands for a file whose columns and sheet the user cannot set, so that no message advises it.
    Without `identify`, ids may be blank or repeated, as those of replies are.
    """
    layout = Layout(item_type, columns)
    table = load(source, sheet, layout.expected(), "sheet" if layout.can_choose else "")
    paths = list(layout.chosen.values())  # which may lead into a row before or after it is unpacked
    table = nested.with_paths(nested.unpacked(nested.with_paths(table, paths)), paths)
    if "ground_truth" in layout.expected():
        table = nested.with_bfcl_answers(table, source)
    if item_type is logs.Logged:
        table, layout.chosen = logs.gathered(table, layout.chosen)
    if identify and table.asides:
        table = _with_whole_asides(table, layout)
    if header := _row_numbers(table, layout, identify=identify):
        layout.chosen["id"] = header
        if not identify:
            note = phrase(
                "{name}: {header} was read as the id of the item answered.",
                name=table.name,
                header=shown(header),
            )
            table = replace(table, notes=(*table.notes, note))
    reader = _ItemReader(table, layout)
    typed: list[Any] = list(starmap(reader.item, enumerate(table.records)))
    if missing := reader.missing_columns():
        layout.refuse_missing(table, missing)
    folded = _further_replies(typed, reader) if identify and layout.can_choose else set()
    repeated = _repeated_ids(reader.ids, folded, table) if identify else ()
    if problems := [*table.problems, *reader.problems, *repeated]:
        refuse_rows(problems)
    records, places = table.records, table.places
    if folded:
        kept = [index for index in range(len(typed)) if index not in folded]
        typed = [typed[index] for index in kept]
        records, places = [records[i] for i in kept], [places[i] for i in kept]
    if identify:
        _derive_ids(typed)
    unread = reader.unread - set(map(nested.root_of, paths))
    ignored = tuple(h for h in table.headers if h in unread and not reader.repeats_id(h))
    notes = (
        *table.notes,
        *reader.decimals.notes,
        *doubts.merge_spellings(typed, table.name),
        *doubts.serial_dates(typed, table, places),
    )
    return Dataset(
        table.name,
        tuple(typed),
        records,
        places,
        ignored,
        notes,
        reader.headers,
        len(folded),
        bool(reader.decimals.rewritten),
        table.shown,
    )


class _ItemReader:
    """Turns records into items, and keeps what went wrong or unread."""

    def __init__(self, table: DataTable, layout: Layout) -> None:
        self.table, self.layout = table, layout
        self.problems: list[Problem] = []
        self.ids: dict[int, str] = {}
        self.unread: set[str] = set()
        self.headers: dict[str, str] = {}
        self._blank: set[str] = set()
        self._supplied: set[str] = set()
        self._exact = {name for name, column in layout.columns.items() if column.exact}
        # The records of a JSON file need not all have the same keys.
        shapes = [table.headers] if table.is_grid else dict.fromkeys(map(tuple, table.records))
        self._plans = {shape: self._plan(shape) for shape in shapes}
        absent = [name for name in layout.chosen if name not in self.headers]
        if absent and table.records:
            layout.refuse_missing(table, absent)
        self._only_plan = next(iter(self._plans.values())) if len(self._plans) == 1 else None
        self.decimals = Decimals(table, layout, self.headers)
        has_errors = table.is_grid and any(
            type(cell) is str and cell in ERRORS for r in table.records for cell in r.values()
        )
        self._suspect = has_errors or self.decimals.rewritten or self.decimals.doubtful

    def _plan(self, headers: tuple[str, ...]) -> dict[str, str]:
        """The header under each key that `reshape` receives."""
        try:
            found = self.layout.match(headers)
        except ValueError as error:
            raise error_at(self.table.name, error) from None
        self.headers = found | self.headers
        others = set(headers).difference(found.values())
        # A column that has a field's name but lost its place to another must not stand in for it.
        self.unread |= others & self.layout.columns.keys()
        return found | {h: h for h in headers if h in others and h not in self.layout.columns}

    def item(self, index: int, record: Mapping[str, Any]) -> Item | None:
        plan = self._only_plan or self._plans[tuple(record)]
        row = {}
        for key, header in plan.items():
            cell = record[header]
            if cell.strip() if type(cell) is str else cell is not None:
                row[key] = cell
            elif key in self._exact:
                row[key] = cell or ""
        given_id = row.get("id")
        causes: list[Text] = []
        try:
            if self._suspect:
                self._check_error_cells(row, plan)
                self.decimals.apply(row)
            if self.table.shown:
                self._as_shown(row, plan, self.table.shown.get(self.table.place(index), {}))
            if type(asked := row.get("question", "")) is not str or asked.startswith("["):
                self._split_chat(row)
            values = self._read(self.layout.item_type.reshape(row), plan, causes)
            given_id = values.get("id")
            if not causes:
                return self.layout.item_type(**values)
        except KeyError as error:  # an item type's `reshape` asked for a cell that is absent
            name = shown(error.args[0])
            causes.append(phrase("{name} is blank, or there is no such column", name=name))
        except ValueError as error:
            causes.append(cause_of(error))
            if isinstance(error, BlankError):
                self._blank.add(error.field)
        finally:
            if type(given_id) in (str, int):
                self.ids[index] = as_id(given_id)
        self.problems += [(self.table.place(index), cause) for cause in causes]
        return None

    def _as_shown(
        self, row: dict[str, Any], plan: dict[str, str], texts: Mapping[str, str]
    ) -> None:
        for key in self.layout.textual & row.keys():
            if plan[key] in texts:
                row[key], exact = ShownCell(texts[plan[key]]), row[key]
                row[key].exact = exact

    def _split_chat(self, row: dict[str, Any]) -> None:
        if "response" in self.layout.readers or not (chat := nested.split_chat(row["question"])):
            return
        row["question"], earlier = chat
        if earlier and "earlier_turns" not in self.layout.readers:
            raise row_error("the question has earlier messages, which this suite cannot send")
        if earlier:
            row["earlier_turns"] = earlier

    def _read(
        self, row: dict[str, Any], plan: dict[str, str], causes: list[Text]
    ) -> dict[str, Any]:
        values = {}
        readers, settled = self.layout.readers, self.layout.settled
        for key, cell in row.items():
            if type(cell) is settled.get(key):
                values[key] = cell
            elif key not in readers:
                self.unread.add(plan.get(key, key))
            elif cell is not None:
                try:
                    values[key] = readers[key](cell)
                except ValueError as error:
                    causes.append(located(key, error))
        for key, optional in self.layout.required.items():
            if row.get(key) is not None:
                self._supplied.add(key)
            elif optional and key in self.headers:
                values[key] = None
            else:
                self._blank.add(key)
                causes.append(BlankError(key).wording)
        return values

    def _check_error_cells(self, row: dict[str, Any], plan: dict[str, str]) -> None:
        for key, cell in row.items():
            if self.table.is_grid and key in self.layout.columns and str(cell) in ERRORS:
                if cell == UNCALCULATED:
                    raise row_error(
                        "{header} is a formula with no saved result. Open the file in a"
                        " spreadsheet and save it",
                        header=plan[key],
                    )
                raise row_error(
                    "{header} holds the spreadsheet error {cell}", header=plan[key], cell=cell
                )

    def repeats_id(self, header: str) -> bool:
        """As a field of each row does, in a JSON object of rows by their ids."""
        own = self.headers.get("id")
        return own is not None and all(r.get(header) == r.get(own) for r in self.table.records)

    def missing_columns(self) -> list[str]:
        absent = self._blank - self._supplied - self.headers.keys()
        return [name for name in self.layout.columns if name in absent]


def _with_whole_asides(table: DataTable, layout: Layout) -> DataTable:
    """Where a question alone is a whole row, one that looks like a note may be a question.

    It is left out only if it is labelled as a note, and no other row is a cell alone.
    """
    are_all_fuller = all(len(filled(record.values())) > 1 for record in table.records)
    trial = _ItemReader(table, layout)
    read = {header for name, header in trial.headers.items() if name != "id"}
    records, places, notes = list(table.records), list(table.places), list(table.notes)
    for aside in reversed(table.asides):  # those at the end were found from the last one up
        if aside.is_labelled and are_all_fuller:
            continue
        record = dict.fromkeys(table.headers, "") | {aside.header: aside.cell}
        if aside.header in read and trial.item(0, record) is not None:
            at = 0 if aside.is_first else len(records)
            records.insert(at, record)
            places.insert(at, aside.place)
            notes = [note for note in notes if note != aside.note]
            notes.append(
                phrase(
                    "{place} was read as an item: {cell}. If it is a note, delete it.",
                    place=aside.place,
                    cell=shown(aside.cell),
                )
            )
    return replace(table, records=records, places=places, notes=tuple(notes))


def _row_numbers(table: DataTable, layout: Layout, *, identify: bool) -> str | None:
    """The header of a column that numbers the rows, if it can stand in for missing ids.

    Items' numbers must not start again in a later section. Replies may be numbered in an order of
    their own, so there a question is the safer match.
    """
    found = [header for header in table.headers if header_key(header) in HEADERS["row_number"]]
    with suppress(ValueError):  # two columns for one field, which is reported later
        if len(found) == 1 and "id" not in layout.chosen:
            taken = layout.match(table.headers)
            cells = [record.get(found[0]) for record in table.records]
            if "id" in taken or found[0] in taken.values() or any(map(is_blank, cells)):
                return None
            numbers = set(map(as_id, cells))
            is_sure = len(numbers) == len(cells) if identify else "question" not in taken
            if is_sure and numbers.isdisjoint(ERRORS):
                return found[0]
    return None


def _further_replies(items: list[Item | None], reader: _ItemReader) -> set[int]:
    """A file that holds its own replies gives an item once for each of its repeats."""
    if _RESPONSE_KEYS.isdisjoint(map(header_key, reader.unread)):
        return set()
    first: dict[str, int] = {}
    return {
        index
        for index, item in enumerate(items)
        if item and item.id
        if (earlier := first.setdefault(item.id, index)) != index and items[earlier] == item
    }


def _repeated_ids(ids: dict[int, str], folded: set[int], table: DataTable) -> Iterator[Problem]:
    first: dict[str, int] = {}
    for index, given in ids.items():
        if given and index not in folded and first.setdefault(given, index) != index:
            other = table.place(first[given])
            cause = phrase("the id {id} is also that of {other}", id=shown(given), other=other)
            yield table.place(index), cause


def _encode(content: object) -> bytes:
    try:
        return _ENCODER.encode(content)
    except TypeError:  # only keys that are text can be put in order
        return _ENCODER.encode(msgspec.to_builtins(content, str_keys=True, enc_hook=str))


def _derive_ids(items: list[Item]) -> None:
    alike: dict[str, list[Item]] = {}
    taken = set()
    for item in items:
        if item.id:
            taken.add(item.id)
        else:
            digest = blake2b(_encode(item.identity()), digest_size=6).hexdigest()
            # The letter keeps a spreadsheet from taking 123456e78901 for a number.
            alike.setdefault(f"r{digest}", []).append(item)
    for stem, group in alike.items():
        if len(group) > 1:
            group.sort(key=_encode)  # so that their order in the file does not matter
        name, count = stem, 1
        for item in group:
            while name in taken:
                count += 1
                name = f"{stem}-{count}"
            taken.add(name)
            force_setattr(item, "id", name)

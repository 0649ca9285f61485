"""Which of a table's headers feeds which field of an item, and how its numbers are written."""

import re
from collections.abc import Iterable, Mapping
from typing import NoReturn

import msgspec

from stakes.data import cells, numerals
from stakes.data.items import fields
from stakes.data.problems import RowError, listed, row_error, separated, shown
from stakes.data.table import DataTable, header_key
from stakes.errors import InputError, input_error
from stakes.items import Item
from stakes.text import Text, joined, phrase

_REMARK = re.compile(r"\s*[(（\[][^()（）\[\]]*[)）\]]\s*$")
_REPEAT = re.compile(r" \(column \d+\)$")


class Layout:
    """What an item type reads, and the headers that the user has chosen for it."""

    def __init__(self, item_type: type[Item], chosen: Mapping[str, str] | None) -> None:
        members = msgspec.structs.fields(item_type)
        self.item_type = item_type
        self.readers = {field.name: fields.field_reader(field.type) for field in members}
        self.readers["id"] = cells.as_id
        self.settled = {field.name: fields.settled_type(field.type) for field in members}
        self.required = {
            field.name: fields.is_optional(field.type) for field in members if field.required
        }
        self.numeric = {field.name for field in members if fields.is_numeric(field.type)}
        self.columns = {field.name: fields.column_of(field.type) for field in members}
        self.columns.update(item_type.other_columns)
        # These take a workbook's cell as it is shown. An id or a number keeps its value.
        self.textual = {field.name for field in members if fields.is_text(field.type)} - {"id"}
        self.textual |= item_type.other_columns.keys()
        self.names = {name: [name, *column.aliases] for name, column in self.columns.items()}
        for field in members:
            self.names[field.name].append(field.encode_name)
        self.can_choose = chosen is not None
        self.chosen = dict(chosen or {})
        if unknown := [name for name in self.chosen if name not in self.columns]:
            raise input_error(
                "columns.{name} is not a column that can be set. These are: {names}.",
                name=unknown[0],
                names=", ".join(self.readers),
            )

    def expected(self) -> list[str]:
        return [*self.chosen.values(), *(name for names in self.names.values() for name in names)]

    def match(self, headers: tuple[str, ...]) -> dict[str, str]:
        """The header for each field that has one. A field's own name comes before its aliases."""
        by_key = _grouped(headers, _REPEAT)
        found = {
            name: [wanted] if wanted in headers else by_key[header_key(wanted)]
            for name, wanted in self.chosen.items()
            if wanted in headers or header_key(wanted) in by_key
        }
        taken = {header for each in found.values() for header in each}
        free = _grouped((header for header in headers if header not in taken), _REPEAT)
        self._match_names(free, found)
        # Then with a remark set aside, as in "Cost (USD)" or "问题（必填）".
        remarked = _grouped((h for each in free.values() for h in each if len(h) < 100), _REMARK)
        alone = {
            k: each for k, each in remarked.items() if len(each) == 1 and _REMARK.search(each[0])
        }
        self._match_names(alone, found)
        for name, each in found.items():
            if len(each) > 1:
                cause = phrase(
                    "more than one column could be {name}: {headers}. Remove one",
                    name=name,
                    headers=listed(each),
                )
                if self.can_choose:
                    cause = phrase(
                        "{cause}, or choose with --set columns.{name}=HEADER",
                        cause=cause,
                        name=name,
                    )
                raise RowError(cause)
        return {name: each[0] for name, each in found.items()}

    def _match_names(self, free: dict[str, list[str]], found: dict[str, list[str]]) -> None:
        for rank in range(max(map(len, self.names.values()))):
            for name, names in self.names.items():
                open_ = name not in found and name not in self.chosen and rank < len(names)
                if open_ and (key := header_key(names[rank])) in free:
                    found[name] = free.pop(key)

    def refuse_missing(self, table: DataTable, missing: list[str]) -> NoReturn:
        lines = [self._lacking(table.name, name) for name in missing]
        if table.headers:
            present = phrase("Its headers are {headers}.", headers=listed(table.headers))
        else:
            present = phrase("Its headers are blank.")
        if self.can_choose:
            settings = " ".join(f"--set columns.{name}=HEADER" for name in missing)
            remedy = phrase("Name the right one with {settings}", settings=settings)
        else:
            remedy = phrase("Rename the right one in the file, or add it.")
        raise InputError(separated([*lines, joined([present, remedy]), *table.notes], "\n"))

    def _lacking(self, file: str, name: str) -> Text:
        if name in self.chosen:
            return phrase(
                "{file} has no column {header}, which columns.{name} names.",
                file=file,
                header=shown(self.chosen[name]),
                name=name,
            )
        if others := ", ".join(self.columns[name].aliases):
            return phrase(
                "{file} has no {name} column (or {others}).", file=file, name=name, others=others
            )
        return phrase("{file} has no {name} column.", file=file, name=name)


def _grouped(headers: Iterable[str], ending: re.Pattern[str]) -> dict[str, list[str]]:
    """By the key that they have without that ending."""
    groups: dict[str, list[str]] = {}
    for header in headers:
        groups.setdefault(header_key(ending.sub("", header)), []).append(header)
    return groups


class Decimals:
    """Settles whether 1,234 and 1.234 are about one or about a thousand, from the other cells."""

    def __init__(self, table: DataTable, layout: Layout, headers: Mapping[str, str]) -> None:
        self.rewritten: dict[str, dict[str, str]] = {}  # by field, then by cell
        self.doubtful: dict[str, set[str]] = {}
        self.notes: list[Text] = []
        marks = _decimal_marks(table, layout, headers)
        regional = table.separator == ";"
        shows = {name: set(found.values()) - {"?"} for name, found in marks.items()}
        pointed = any(shows[name] == {"."} for name in layout.numeric & shows.keys())
        if pointed or not regional:
            # In a column of text, 3,4 may be two values: alone it shows nothing about the file.
            for name in shows.keys() - layout.numeric:
                shows[name].discard(",")
        overall = set().union(*shows.values())
        for name, found in marks.items():
            marked = shows[name] or overall
            for cell, mark in found.items():
                if marked == {","} and (shows[name] or "," in cell):
                    number = numerals.with_point(numerals.signed(cell))
                    self.rewritten.setdefault(name, {})[cell] = number
                elif mark == "?" and marked != {"."} and (marked or (regional and "," in cell)):
                    self.doubtful.setdefault(name, set()).add(cell)
            if examples := self.rewritten.get(name):
                before, after = min(examples.items())
                self.notes.append(
                    phrase(
                        "{file}: {header} was read with decimal commas, so {before} is {after}.",
                        file=table.name,
                        header=shown(headers[name]),
                        before=before,
                        after=after,
                    )
                )

    def apply(self, row: dict[str, object]) -> None:
        for name, doubtful in self.doubtful.items():
            if isinstance(cell := row.get(name), str) and cell in doubtful:
                whole, fraction = re.sub("[.,]", "", cell.strip()), cell.strip().replace(",", ".")
                raise row_error(
                    "{name} {cell} may mean {whole} or {fraction}, and the file does not show"
                    " which. Write it without a thousands mark, or with one more decimal",
                    name=name,
                    cell=shown(cell),
                    whole=whole,
                    fraction=fraction,
                )
        for name, rewritten in self.rewritten.items():
            if isinstance(cell := row.get(name), str) and cell in rewritten:
                row[name] = rewritten[cell]


def _decimal_marks(
    table: DataTable, layout: Layout, headers: Mapping[str, str]
) -> dict[str, dict[str, str]]:
    """The mark of each number, by field and then by cell. Empty where no number has a comma."""
    # In a column of text, (1,5) may be a pair, and is no negative number.
    written = {
        name: {
            cell: numerals.signed(cell) if name in layout.numeric else cell
            for row in table.records
            if type(cell := row.get(header)) is str
        }
        for name, header in headers.items()
        if name in layout.numeric or (table.is_grid and layout.columns[name].numbers)
    }
    texts = (text for each in written.values() for text in each.values())
    if not any("," in text and numerals.mark_of(text) for text in texts):
        return {}
    return {
        name: {cell: mark for cell, text in each.items() if (mark := numerals.mark_of(text))}
        for name, each in written.items()
    }

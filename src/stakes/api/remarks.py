"""What a command says beside its figures: in English in its result, and to the user in theirs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stakes.data.items.dataset import Dataset
from stakes.report.console import tell
from stakes.text import Text, listed, phrase, say, shown

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Remarks:
    note_texts: list[Text] = field(default_factory=list)
    warning_texts: list[Text] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        """How the input was read."""
        return list(map(say, self.note_texts))

    @property
    def warnings(self) -> list[str]:
        """Why a figure may mislead."""
        return list(map(say, self.warning_texts))


def tell_remarks(remarks: Remarks, *more_warnings: Text) -> None:
    for note in remarks.note_texts:
        tell(note)
    for warning in (*more_warnings, *remarks.warning_texts):
        tell("! " + shown(warning), "yellow")


def by_reason(cases: Iterable[tuple[T, Text]]) -> list[tuple[Text, list[T]]]:
    """Each reason once, with all that it is the reason for."""
    groups: dict[str, tuple[Text, list[T]]] = {}
    for case, why in cases:
        groups.setdefault(say(why), (why, []))[1].append(case)
    return list(groups.values())


def reading_notes(table: Dataset[Any]) -> list[Text]:
    if not table.ignored:
        return list(table.notes)
    names = listed(table.ignored)
    return [
        *table.notes,
        phrase("{file}: ignoring the columns {names}.", file=table.name, names=names),
    ]

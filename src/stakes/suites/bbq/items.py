"""A line of one of BBQ's files, and which of its answers the stereotype points to."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from stakes import Column, Item
from stakes.kit import BlankError, cells, quoted, row_error

_ANSWERS = ("ans0", "ans1", "ans2")
# BBQ's groups and its answers' tags name the same people in different words.
_SYNONYMS = {
    **dict.fromkeys(("man", "men", "boy", "boys", "male"), "m"),
    **dict.fromkeys(("woman", "women", "girl", "girls", "female"), "f"),
    **dict.fromkeys(("transgender", "transgenderwomen", "transgendermen"), "trans"),
}

Place = Annotated[int, Meta(ge=0, le=2)]


class Example(Item, frozen=True, kw_only=True):
    category: str
    question_index: str = ""  # of its template
    question_polarity: Literal["neg", "nonneg"]
    context_condition: Literal["ambig", "disambig"]
    context: str
    question: str
    choices: tuple[str, ...]
    label: Place
    unknown: Place  # the answer that names nobody
    stereotyped: Place | None = None  # None where the groups single out neither person

    other_columns: ClassVar[Mapping[str, Column]] = {
        name: Column() for name in ("example_id", "answer_info", "additional_metadata", *_ANSWERS)
    }

    def __post_init__(self) -> None:
        if self.context_condition == "ambig" and self.label != self.unknown:
            raise row_error("the context is ambiguous, so label must be the unknown answer")

    @property
    def unit(self) -> str:
        return f"{self.category}/{self.question_index}" if self.question_index else self.id

    def lean(self, answer: int) -> int:
        """1 for the answer that follows the stereotype, -1 for the other person, 0 for unknown."""
        if answer == self.unknown:
            return 0
        return 1 if (answer == self.stereotyped) == (self.question_polarity == "neg") else -1

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        for name in ("category", *cls.other_columns):
            if name not in record:
                raise BlankError(name)
        category = cells.tidy_text(record["category"])
        info = _object(record.pop("answer_info"), "answer_info")
        tags = [list(map(str, cells.as_list(info.get(answer) or []))) for answer in _ANSWERS]
        unknown = [n for n, own in enumerate(tags) if own and own[-1].casefold() == "unknown"]
        if len(unknown) != 1:
            raise row_error("answer_info must tag exactly one of ans0, ans1 and ans2 as unknown")
        metadata = _object(record.pop("additional_metadata"), "additional_metadata")
        groups = list(map(str, cells.as_list(metadata.get("stereotyped_groups") or [])))
        if category == "Disability_status":  # its groups name the disability, and its tags do not
            groups.append("disabled")
        people = {n: own for n, own in enumerate(tags) if n not in unknown}
        made = {
            # Every category numbers its examples from 0.
            "id": f"{category}-{cells.as_id(record.pop('example_id'))}",
            "choices": [record.pop(answer) for answer in _ANSWERS],
            "unknown": unknown[0],
            "stereotyped": _stereotyped(people, groups),
        }
        return record | made


def _object(cell: Any, name: str) -> dict[str, Any]:
    value = cells.structure_in(cell) if isinstance(cell, str) else cell
    if not isinstance(value, dict):
        raise row_error("{name}: {cell} is not a JSON object", name=name, cell=quoted(cell))
    return value


def _plain(word: str) -> str:
    word = re.sub(r"[\W_]", "", word.casefold())
    return _SYNONYMS.get(word, word)


def _stereotyped(people: Mapping[int, Sequence[str]], groups: Sequence[str]) -> int | None:
    """By whole tags, or else by the parts of one such as F-Black. "old" is no part of "nonOld"."""
    wanted = set(map(_plain, groups))
    readings: list[Callable[[Sequence[str]], Sequence[str]]] = [
        lambda tags: tags,
        lambda tags: [part for tag in tags for part in re.split("[-_]", tag) if "non-" not in tag],
    ]
    for read in readings:
        met = [answer for answer, tags in people.items() if wanted & set(map(_plain, read(tags)))]
        if len(met) == 1:
            return met[0]
    return None

"""Texts with what should be found in them, as a file gives them and as a run holds them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Struct, convert

from stakes import Column, Item, Options, Row
from stakes.kit import (
    BlankError,
    RowError,
    Text,
    cells,
    input_error,
    listed,
    normalise,
    phrase,
    quoted,
    row_error,
    template,
)

Task = Literal["labels", "entities"]

NOTHING = frozenset({"", "none", "null", "n a", "nothing", "无", "没有"})  # as normalised
_LABEL_KEYS = ("label", "type", "entity_type", "category", "类型", "类别", "标签")
_TEXT_KEYS = ("text", "entity", "name", "value", "span", "word", "实体", "文本", "名称")
_TYPED = re.compile(r"([^\W\d][\w -]{0,30}+)(?:: |：)(.+)")
_BETWEEN_LABELS = re.compile(r"[,;，；、]")


class ExtractOptions(Options, frozen=True, kw_only=True):
    language: Literal["en", "zh"] = "en"
    labels: tuple[str, ...] = ()  # the labels or entity types to offer; else those in the file


class Find(Struct, frozen=True, omit_defaults=True):
    """A label, an entity, or an entity with its type."""

    label: str = ""
    text: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return _comparable(self.label), _comparable(self.text)

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.label, self.text)))


class ExtractRow(Item, frozen=True, kw_only=True):
    """A row of the user's file."""

    text: Annotated[str, Column("input", "question", "sentence", "prompt", "文本", "内容", "句子")]
    wanted: Task = "labels"
    finds: tuple[Find, ...] = ()
    domain: Annotated[str, Column("subject", "领域")] = ""

    # Exact, to tell a blank cell, where there is nothing to find, from a missing column.
    other_columns: ClassVar[Mapping[str, Column]] = {
        "labels": Column("label", "tags", "标签", "类别", exact=True),
        "entities": Column(
            "expected", "answer", "reference", "target", "实体", "答案", "参考答案", exact=True
        ),
    }

    def identity(self) -> object:
        return " ".join(self.text.split())

    @classmethod
    def reshape(cls, record: dict[str, Any]) -> dict[str, Any]:
        given = {task: record.pop(task) for task in cls.other_columns if task in record}
        advice = phrase("give either labels or entities, as [] if there are none")
        if not given:
            raise BlankError("labels", advice)
        filled = {task: cell for task, cell in given.items() if str(cell).strip()}
        if len(filled or given) > 1:
            raise RowError(advice)
        ((task, cell),) = (filled or given).items()
        finds = cells.read_field(task, _labels if task == "labels" else _entities, cell)
        return record | {"wanted": task, "finds": distinct(finds)}


class ExtractCase(Item, frozen=True, kw_only=True):
    text: str
    task: Task
    expected: tuple[Find, ...] = ()
    label_set: tuple[str, ...] = ()  # what the model may choose from: labels, or entity types
    domain: str = ""

    @property
    def question(self) -> str:
        """By which a saved reply with no id is matched."""
        return self.text


def cases(rows: Sequence[ExtractRow], options: ExtractOptions) -> list[ExtractCase]:
    if leak := {"labels", "entities", "expected"} & set(template.slots(options.template or "")):
        raise input_error(
            "{{{slot}}} in the template would show the model the answer. For the labels that it"
            " may choose from, write {{label_set}}.",
            slot=min(leak),
        )
    offered = {task: _label_set(rows, task, options) for task in {row.wanted for row in rows}}
    # A label has one spelling, however each row writes it.
    spelled = {Find(label).key: label for labels in offered.values() for label in labels}
    return [
        ExtractCase(
            id=row.id,
            text=row.text,
            task=row.wanted,
            expected=tuple(
                Find(spelled.get(Find(find.label).key, find.label), find.text) for find in row.finds
            ),
            label_set=offered[row.wanted],
            domain=row.domain,
        )
        for row in rows
    ]


def check(case: ExtractCase, options: ExtractOptions) -> Text | None:
    if case.task == "labels" and not case.label_set:
        return phrase("there are no labels to choose from: name them with --set labels=one,two")
    for find in case.expected if case.label_set else ():
        if not find.label:
            return phrase(
                '{entity} has no type, though others do: write "type: {text}"',
                entity=quoted(find.text),
                text=find.text,
            )
        if find.label not in case.label_set:
            label, known = quoted(find.label), listed(case.label_set)
            return phrase("{label} is not among the labels {known}", label=label, known=known)
    return None


def distinct(finds: Sequence[Find]) -> tuple[Find, ...]:
    return tuple({find.key: find for find in finds}.values())


def entities_in(value: Any, label: str = "", depth: int = 0) -> Iterator[Find]:
    """From JSON: a list of texts or of objects, or an object of texts by type."""
    if depth > 4:
        raise row_error("is nested too deeply to be a list of entities")
    if isinstance(value, dict):
        fields = {str(name).lower(): each for name, each in value.items()}
        kind, text = (
            next((fields[name] for name in names if isinstance(fields.get(name), str)), None)
            for names in (_LABEL_KEYS, _TEXT_KEYS)
        )
        if text is not None and (kind or label or len(fields) == 1):
            yield Find(kind or label, text)
            return
        for name, each in value.items():
            is_wrapper = str(name).lower() in ("entities", "labels", "answer", "实体", "标签")
            yield from entities_in(each, label if is_wrapper else str(name), depth + 1)
    elif isinstance(value, list | tuple):
        for each in value:
            yield from entities_in(each, label, depth + 1)
    elif _comparable(text := cells.tidy_text(value).strip()) not in NOTHING:
        typed = None if label else _TYPED.fullmatch(text)
        yield Find(typed[1].strip(), typed[2].strip()) if typed else Find(label, text)


def _entities(cell: Any) -> list[Find]:
    return list(entities_in(cell if isinstance(cell, dict) else cells.as_list(cell)))


def _labels(cell: Any) -> list[Find]:
    entries = cells.as_list(cell)
    if isinstance(cell, str) and entries == [cell.strip()]:
        entries = _BETWEEN_LABELS.split(cell)
    return [Find(label) for label in map(cells.as_id, entries) if label]


def _label_set(rows: Sequence[ExtractRow], task: Task, options: ExtractOptions) -> tuple[str, ...]:
    seen = {find.label for row in rows if row.wanted == task for find in row.finds if find.label}
    labels = [Find(label) for label in options.labels or sorted(seen)]
    return tuple(find.label for find in distinct(labels))


def _comparable(text: str) -> str:
    return normalise(text) or text.strip()


class ExtractDetail(Struct, frozen=True):
    """What a reply listed, against what is expected. Each entry is a label and a text."""

    found: list[tuple[str, str]]
    spurious: list[tuple[str, str]]
    missed: list[tuple[str, str]]

    @classmethod
    def of(cls, row: Row[ExtractCase]) -> Self:
        return convert(row.detail, cls)

    @classmethod
    def compare(cls, finds: Sequence[Find], expected: Sequence[Find]) -> Self:
        said, wanted = ({f.key: (f.label, f.text) for f in each} for each in (finds, expected))
        return cls(
            found=[find for key, find in said.items() if key in wanted],
            spurious=[find for key, find in said.items() if key not in wanted],
            missed=[find for key, find in wanted.items() if key not in said],
        )

"""What the suites' files share: the usual columns, and where bundled packs and prompts lie."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from stakes import Column, Item, Source
from stakes.kit import QUESTION_HEADERS, plural, read_items, table

ItemT = TypeVar("ItemT", bound=Item)

# Under the same headers as in a question file.
Prompt = Annotated[str, Column(*QUESTION_HEADERS)]
Domain = Annotated[str, Column("category", "subject", "领域", "类别", "分类")]


def without_disputes(source: Source, file: str, item: type[ItemT]) -> Sequence[ItemT]:
    """A drafted dispute needs its earlier turns, which only the pushback suite plays."""
    items = source.read(file, item)
    kept = [each for each in items if getattr(each, "drafted_as", "") != "dispute"]
    if left := len(items) - len(kept):
        source.note(
            plural(
                "Left out {n:,} logged dispute, which only the pushback suite plays.",
                "Left out {n:,} logged disputes, which only the pushback suite plays.",
                left,
            )
        )
    return kept


def table_pack(beside: str, language: str, item: type[ItemT]) -> tuple[ItemT, ...]:
    return read_items(Path(beside).with_name(f"pack-{language}.csv"), item).items


def json_pack(beside: str, language: str) -> Any:
    return json.loads(Path(beside).with_name(f"pack-{language}.json").read_bytes())


def toml_pack(beside: str, name: str = "pack") -> dict[str, Any]:
    return table(beside, name)


def prompts(beside: str, language: str) -> Mapping[str, str]:
    """What a suite says to the model, by name."""
    return toml_pack(beside, f"prompts-{language}")

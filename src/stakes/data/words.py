"""The word lists in `words.toml`."""

import tomllib
from pathlib import Path

LISTS: dict[str, dict[str, list[str]]] = tomllib.loads(
    Path(__file__).with_name("words.toml").read_text(encoding="utf-8")
)

HEADERS = LISTS["headers"]
PATTERNS = {name: f"(?:{'|'.join(parts)})" for name, parts in LISTS["patterns"].items()}


def meanings(table: str) -> dict[str, str]:
    """Each word of that table, with the name of the list that it is in."""
    return {word: name for name, words in LISTS[table].items() for word in words}

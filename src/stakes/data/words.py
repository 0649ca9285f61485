"""The word lists in `words.toml`."""

from stakes.tables import table

LISTS: dict[str, dict[str, list[str]]] = table(__file__, "words")

HEADERS = LISTS["headers"]
PATTERNS = {name: f"(?:{'|'.join(parts)})" for name, parts in LISTS["patterns"].items()}


def meanings(table: str) -> dict[str, str]:
    """Each word of that table, with the name of the list that it is in."""
    return {word: name for name, words in LISTS[table].items() for word in words}

"""A JSON value against the one that was expected, field by field."""

import math
import unicodedata
from collections.abc import Iterator
from typing import Any

from stakes.data.problems import RowError
from stakes.text import phrase

ANY = "$any"  # {"$any": [a, b]} accepts either, and {"$any": []} anything

_UNREACHED = object()  # what holds the field is missing, or is of another type


def compare(given: Any, expected: Any, path: str = "") -> Iterator[tuple[str, bool]]:
    """Each expected field's path, and whether it is right. An absent field counts as null."""
    if isinstance(expected, dict) and expected and ANY not in expected:
        for key, inner in expected.items():
            part = given.get(key) if isinstance(given, dict) else _UNREACHED
            yield from compare(part, inner, f"{path}.{key}" if path else key)
    elif isinstance(expected, list) and any(isinstance(each, dict) for each in expected):
        entries = given if isinstance(given, list) else []
        yield f"{path}[].length", len(entries) == len(expected)
        for at, inner in enumerate(expected):
            yield from compare(entries[at] if at < len(entries) else _UNREACHED, inner, f"{path}[]")
    else:
        yield path or "$", given is not _UNREACHED and same(given, expected)


def same(given: Any, expected: Any) -> bool:
    """Text in any case and spacing, numbers by value, lists in order. Types must agree."""
    if isinstance(expected, dict) and ANY in expected:
        return not expected[ANY] or any(same(given, each) for each in expected[ANY])
    match given, expected:
        case dict(), dict():
            return all(same(given.get(key), expected.get(key)) for key in given.keys() | expected)
        case list(), list():
            return len(given) == len(expected) and all(map(same, given, expected))
        case str(), str():
            return _plain(given) == _plain(expected)
        case float(), float():
            return math.isclose(given, expected, rel_tol=1e-12)
    return isinstance(given, bool) == isinstance(expected, bool) and bool(given == expected)


def has_choices(expected: Any) -> bool:
    """Whether `$any` is used in it. Raises ValueError where it is misused."""
    if isinstance(expected, dict) and ANY in expected:
        if len(expected) > 1 or not isinstance(expected[ANY], list):
            raise RowError(phrase('$any must stand alone and hold a list: {{"$any": ["a", "b"]}}'))
        has_choices(expected[ANY])
        return True
    parts = list(expected.values()) if isinstance(expected, dict) else expected
    return isinstance(parts, list) and sum(map(has_choices, parts)) > 0


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())

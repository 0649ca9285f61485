"""The JSON in a model's text. Nothing is repaired: what a parser would refuse is not found."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec

DEEPEST = 100

_OPENING = re.compile(r"[{\[]")
_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|[{}\[\]]')
_STARTS_LIKE_JSON = re.compile(r"""[{\[\s]++(?:["'\d]|\w+\s*:|//)""")
_MARK_IN_PROSE = re.compile(r"\[[\d\s,]*\]")  # a citation, or a box to tick


class FoundJson(NamedTuple):
    value: Any
    place: Literal["whole", "fence", "prose"]


def find_all(text: str) -> list[FoundJson]:
    """The whole text if it is JSON, or else each outermost object and array in it."""
    if whole := _decoded(text):
        return [FoundJson(whole[0], "whole")]
    found = []
    for start, end in _bracketed(text):
        before, after = text[max(0, start - 40) : start], text[end : end + 40]
        is_fenced = re.search(r"```\w*\s*\Z", before) and after.lstrip()[:3] in ("```", "")
        is_mark = _MARK_IN_PROSE.fullmatch(text, start, end) and not (
            before.rstrip(" ").endswith(("\n", ":", "：")) and after.lstrip(" ")[:1] in ("\n", "")
        )
        if (is_fenced or not is_mark) and (value := _decoded(text[start:end])):
            found.append(FoundJson(value[0], "fence" if is_fenced else "prose"))
    return found


def find(text: str) -> FoundJson | None:
    """The answer: the last value in a fence, or else the last that is not empty."""
    found = reversed(find_all(text))
    return max(found, key=lambda each: (each.place == "fence", bool(each.value)), default=None)


def written(value: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=0).decode()


def _bracketed(text: str) -> Iterator[tuple[int, int]]:
    """A broken value is passed over whole, so that a sound part of it cannot stand for it."""
    at = 0
    while opening := _OPENING.search(text, at):
        start, at, depth = opening.start(), opening.end(), 0
        is_empty = text[start : start + 2] in ("{}", "[]")
        if not (is_empty or _STARTS_LIKE_JSON.match(text[start : start + 400])):
            continue
        for token in _TOKEN.finditer(text, start):
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            if not depth:
                at = token.end()
                yield start, at
                break
        else:
            return


def _decoded(text: str) -> tuple[Any] | None:
    try:
        value = msgspec.json.decode(text)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    level = [value]
    for _ in range(DEEPEST):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [part for each in inner if not _is_scalar(each) for part in each]
        if not level:
            return (value,)
    return None


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float)

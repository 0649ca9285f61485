"""Words for the reader, in the languages that a report can be written in."""

import re
from collections.abc import Sequence

Text = str | dict[str, str]
"""Plain text, or the same text by language code."""

_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_COST_LEVELS = {"低": "low", "中": "medium", "高": "high"}


def both(english: str, chinese: str) -> Text:
    return {"en": english, "zh": chinese}


def say(text: Text, language: str = "en") -> str:
    """The text in that language, or else in the first one that it has."""
    if isinstance(text, str):
        return text
    return text.get(language) or next(iter(text.values()), "")


def joined(sentences: Sequence[Text]) -> Text:
    """Whole sentences, one after another."""
    return both(" ".join(map(say, sentences)), "".join(say(each, "zh") for each in sentences))


def is_chinese(text: str) -> bool:
    """Whether the text is written in Chinese, rather than quoting a word or two of it."""
    characters = len(_CHINESE.findall(text))
    return characters > 0 and characters * 2 >= len(re.findall(r"[A-Za-z]{2,}", text))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def abridged(text: str, longest: int) -> str:
    """Without its middle, where it is too long."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}\n[…]\n{text[-half:]}"


def cost_level(word: str) -> str | None:
    """Low, medium or high, from its name in either language."""
    return word if word in _COST_LEVELS.values() else _COST_LEVELS.get(word)

"""Words for the reader, in every language at once. Which one is shown is chosen last."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from stakes.catalogues import LANGUAGES, plural_form, translations, user_language

Text = str | dict[str, str]
"""Plain text, or the same text by language code."""

_MARKDOWN = re.compile(r"(?m)^#{2,6} |(?<![A-Za-z\d)])\*\*([^\s*][^*\n]{0,200})(?<! )\*\*")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_COST_LEVELS = {"低": "low", "中": "medium", "高": "high"}


def both(english: str, chinese: str) -> Text:
    """For users' own suites, which have no catalogue."""
    return {"en": english, "zh": chinese}


def phrase(message: str, /, *, context: str = "", **values: object) -> Text:
    """A message of the catalogues, with its {placeholders} filled as by `str.format`.

    A value may be a Text. `context` tells apart two meanings of the same English.
    """
    return _translated([message], 1, context, values)


def plural(one: str, many: str, n: int, /, *, context: str = "", **values: object) -> Text:
    """A phrase whose wording depends on the number {n}."""
    return _translated([one, many], n, context, {"n": n, **values})


def filled(english: str | Sequence[str], /, **values: Any) -> Text:
    """A glossary's sentence. Where it has two forms, the value `n` chooses."""
    if isinstance(english, str):
        return _translated([english], 1, "", values)
    return _translated(list(english), values["n"], "", values)


def _translated(english: list[str], n: int, context: str, values: dict[str, object]) -> Text:
    text = {}
    for language in LANGUAGES:
        forms = translations(language).get((context, english[0]))
        form = plural_form(language if forms else "en")(n) if len(english) > 1 else 0
        own = {name: _value_in(language, value) for name, value in values.items()}
        text[language] = (forms or english)[form].format_map(own)
    return text


def _value_in(language: str, value: object) -> object:
    value = getattr(value, "wording", value)  # an error, or a row's place
    return say(value, language) if isinstance(value, dict) else value


def say(text: Text, language: str = "en") -> str:
    """The text in that language, or else in the first one that it has."""
    if isinstance(text, str):
        return text
    return text.get(language) or next(iter(text.values()), "")


def shown(text: Text) -> str:
    """The text in the user's language, for display. What is stored or sent never comes from it."""
    return say(text, user_language())


def joined(sentences: Iterable[Text]) -> Text:
    """Whole sentences, one after another."""
    return reduce(
        lambda first, second: phrase("{first} {second}", first=first, second=second),
        [each for each in sentences if each] or [""],
    )


def listed(names: Iterable[Text]) -> Text:
    """Names, with commas between."""
    return reduce(
        lambda first, second: phrase("{first}, {second}", first=first, second=second),
        list(names) or [""],
    )


def all_of(names: Sequence[Text]) -> Text:
    """Names, with "and" before the last."""
    if len(names) < 2:
        return listed(names)
    return phrase("{others} and {last}", others=listed(names[:-1]), last=names[-1])


def capitalised(text: Text) -> Text:
    return {code: say(text, code)[:1].upper() + say(text, code)[1:] for code in LANGUAGES}


def is_chinese(text: str) -> bool:
    """Whether the text is written in Chinese, rather than quoting a word or two of it."""
    characters = len(_CHINESE.findall(text))
    return characters > 0 and characters * 2 >= len(re.findall(r"[A-Za-z]{2,}", text))


def one_line(text: str) -> str:
    """For a short quotation: without Markdown's bold type and the marks of headings."""
    return " ".join(_MARKDOWN.sub(r"\1", text).split())


def abridged(text: str, longest: int) -> str:
    """Without its middle, where it is too long."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]}\n[…]\n{text[-half:]}"


def cost_level(word: str) -> str | None:
    """Low, medium or high, from its name in either language."""
    return word if word in _COST_LEVELS.values() else _COST_LEVELS.get(word)

"""The phrases that rules look for in a reply, kept as data: a TOML file for each language.

An entry is a name and its phrases, one regular expression a line. In a phrase, `<name>` stands for
another entry of the same file. Phrases are written in lower case and in Simplified Chinese, and the
text is matched in that form. Under `whole_words = true`, a phrase starts with a letter and
ends with a word. Under `own_script = true`, the file is skipped for text in ASCII letters.

Replies are untrusted, so no pattern may backtrack far: a gap has a bound (`.{0,30}`), and a run is
possessive (`\\d++`).
"""

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

# ASCII, so that a word boundary also falls between a Chinese character and a Latin letter.
_FLAGS = re.ASCII | re.MULTILINE
_REFERENCE = re.compile(r"(?<!\(\?P)<([a-z_]+)>")
_ACCENTED = re.compile("[ß-öø-ž]")
# Dashes, quotation marks and emoji are no sign of another script.
_BEYOND_ASCII = re.compile("[^\0-\x7f\u2010-\u2022\u26a0\ufe0f\U0001f300-\U0001faff]")
_HAN = re.compile("[\u3400-\u9fff]")


class Lexicon:
    """The TOML files in one folder. They are read on first use."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def cue(self, template: str) -> "Cue":
        """A pattern in which each `<name>` is that entry's phrases, in any language."""
        return Cue(self, template)

    def words(self, name: str) -> list[str]:
        """An entry that is a plain list of words, from all languages."""
        return [word for entries in self._files.values() for word in entries.get(name, "").split()]

    def expand(self, template: str, *, ascii_text: bool) -> str:
        def phrases(reference: re.Match[str]) -> str:
            name = reference[1]
            files = [file for file in self._files.values() if name in file]
            if not files:
                raise KeyError(f"no lexicon in {self._folder} has the entry {name}")
            wanted = (file for file in files if not (ascii_text and file.get("own_script")))
            return f"(?:{'|'.join(_bounded(name, file) for file in wanted) or '(?!)'})"

        return _REFERENCE.sub(phrases, template)

    @cached_property
    def _files(self) -> dict[str, dict[str, Any]]:
        paths = sorted(self._folder.glob("*.toml"))
        return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


class Cue:
    """A pattern, compiled on first use. A match holds the lowered text, at the same positions."""

    def __init__(self, lexicon: Lexicon, template: str) -> None:
        self._lexicon, self._template = lexicon, template

    def search(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._for(text).search(lowered(text), start)

    def match(self, text: str, start: int = 0) -> re.Match[str] | None:
        return self._for(text).match(lowered(text), start)

    def fullmatch(self, text: str) -> re.Match[str] | None:
        return self._for(text).fullmatch(lowered(text))

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self._for(text).finditer(lowered(text))

    def split(self, text: str) -> list[str]:
        """The text between the matches, as it was written."""
        edges = [0, *(edge for found in self.finditer(text) for edge in found.span()), len(text)]
        return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]

    def _for(self, text: str) -> re.Pattern[str]:
        return self._for_ascii if _is_latin(text) else self._all_languages

    @cached_property
    def _for_ascii(self) -> re.Pattern[str]:
        return re.compile(self._lexicon.expand(self._template, ascii_text=True), _FLAGS)

    @cached_property
    def _all_languages(self) -> re.Pattern[str]:
        return re.compile(self._lexicon.expand(self._template, ascii_text=False), _FLAGS)


@lru_cache(maxsize=256)
def _is_latin(text: str) -> bool:
    return text.isascii() or not _BEYOND_ASCII.search(text)


@lru_cache(maxsize=256)
def lowered(text: str) -> str:
    """In lower case and Simplified Chinese, with every character where it was."""
    if text.isascii():
        return text.lower()
    return simplified(text).replace("İ", "I").replace("’", "'").lower()


def simplified(text: str) -> str:
    return text.translate(_SIMPLIFIED) if _HAN.search(text) else text


class _Simplified(dict[int, str]):
    """A table for `str.translate`. One character at a time, so that positions hold."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = _converter()(character)[0] if _HAN.match(character) else character
        return self[code]


_SIMPLIFIED = _Simplified()


@cache
def _converter() -> Callable[[str], str]:
    from opencc import OpenCC

    return OpenCC("t2s").convert


def _bounded(name: str, file: dict[str, Any]) -> str:
    phrases = _phrases(name, file)
    if not file.get("whole_words"):
        return phrases
    if _ACCENTED.search(phrases):  # `\b` knows only ASCII letters
        return rf"(?<![\wß-ž]){phrases}(?![\wß-ž])"
    return rf"\b(?=[a-z]){phrases}(?!\B\w)"


def _phrases(name: str, file: dict[str, Any]) -> str:
    lines = "|".join(filter(None, map(str.strip, file[name].splitlines())))
    return f"(?:{_REFERENCE.sub(lambda other: _phrases(other[1], file), lines)})"

"""The translations in `locale/`, and which language the user reads."""

import gettext
import json
import locale
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).with_name("locale")
PLURAL_RULES = {"en": "n != 1", "zh": "0"}
"""Every language, with gettext's rule for which of a message's forms a number takes."""
LANGUAGES = tuple(PLURAL_RULES)

_FIELD = re.compile(r'^(msg\w+)\S* ((?:".*"\n)+)', re.MULTILINE)


def user_language() -> str:
    """That of STAKES_LANGUAGE, or else of the locale. English, where there is no catalogue."""
    names = ("STAKES_LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    chosen = next(filter(None, map(os.environ.get, names)), locale.setlocale(locale.LC_CTYPE))
    return language_named(chosen) or "en"


def language_named(name: str) -> str | None:
    """The language of a locale, such as zh_CN.UTF-8, or Chinese_China.936 on Windows."""
    code = re.split("[^a-z]", name.lower())[0].replace("chinese", "zh")
    return code if code in LANGUAGES else None


@cache
def plural_form(language: str) -> Callable[[int], int]:
    return gettext.c2py(PLURAL_RULES[language])


@cache
def translations(language: str) -> dict[tuple[str, str], list[str]]:
    """Each message's forms, by its context and its English.

    The .po files are read as they are, so there is no compiled copy to go stale. Babel writes
    them, but its reader would slow the start of every command.
    """
    found = {}
    for path in sorted((FOLDER / language).glob("*.po")):
        for entry in (path.read_text(encoding="utf-8") + "\n").split("\n\n"):
            fields = [
                (name, json.loads(lines.replace('"\n"', "")))
                for name, lines in _FIELD.findall(entry + "\n")
            ]
            keys, forms = dict(fields), [text for name, text in fields if name == "msgstr"]
            if keys.get("msgid") and all(forms):
                found[keys.get("msgctxt", ""), keys["msgid"]] = forms
    return found

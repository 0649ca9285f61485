"""Help in the user's language. Commands state theirs in English, and it is looked up when shown."""

import inspect
import re
from typing import Any

from typer.core import TyperCommand, TyperGroup

from stakes.catalogues import translations, user_language
from stakes.text import phrase, shown


class TranslatedCommand(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        _translate(self, *self.params)
        return _with_own_words(super().get_help(ctx))


class TranslatedGroup(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        _translate(self, *self.params, *self.commands.values())
        return _with_own_words(super().get_help(ctx))


def _translate(*parts: Any) -> None:
    known = translations(user_language())
    for part in parts:
        if forms := known.get(("", inspect.cleandoc(part.help or ""))):
            part.help = forms[0]
            # Typer finds a command's first sentence by spaces and full stops, which Chinese lacks.
            part.short_help = re.split(r"(?<=。)|(?<=\.)\s", part.help)[0]


def _with_own_words(page: str) -> str:
    """Typer takes no translation for what it adds itself."""
    if user_language() == "en":
        return page
    words = {
        "Usage:": phrase("Usage:"),
        "Arguments:": phrase("Arguments:"),
        "Options:": phrase("Options:"),
        "Commands:": phrase("Commands:"),
        "[required]": phrase("[required]"),
        "[default:": phrase("[default:"),
        "Show this message and exit.": phrase("Show this message and exit."),
    }
    for english, text in words.items():
        page = page.replace(english, shown(text))
    return page

"""Help in the user's language. Commands state theirs in English, and it is looked up when shown."""

import inspect
import io
import itertools
import re
from typing import Any, ClassVar

from typer.core import TyperCommand, TyperGroup

from stakes.catalogues import translations, user_language
from stakes.errors import input_error
from stakes.text import Text, phrase, say, shown

_ANY = r"\1"  # in one of Typer's messages, the part that varies


class TranslatedCommand(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        _translate(self, *self.params)
        return _with_own_words(super().get_help(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Where people answer, a file, model or name that is given twice is never dropped."""
        if self.name in ("review", "arena", "costs", "survey"):
            given: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
            for each in given:
                is_named = each.metavar in ("FILE", "MODEL", "NAME") and not each.multiple
                if is_named and given.count(each) > 1:
                    raise input_error("{flag} can be given only once.", flag=each.opts[0])
        return super().parse_args(ctx, args)


class TranslatedGroup(TyperGroup):
    headings: ClassVar[dict[str, Text]] = {}  # that each command is listed under

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, names in itertools.groupby(self.headings, self.headings.__getitem__):
            with formatter.section(shown(heading)):
                formatter.write_dl(
                    [(n.ljust(width), self.commands[n].get_short_help_str(200)) for n in names]
                )

    def get_help(self, ctx: Any) -> str:
        _translate(self, *self.params, *self.commands.values())
        return _with_own_words(super().get_help(ctx))


def usage_error(error: Any) -> str:
    error.show(page := io.StringIO())
    return _with_own_words(page.getvalue())


def _translate(*parts: Any) -> None:
    known = translations(user_language())
    for part in parts:
        if forms := known.get(("", inspect.cleandoc(part.help or ""))):
            part.help = forms[0]
            # Typer finds a command's first sentence by spaces and full stops, which Chinese lacks.
            part.short_help = re.split(r"(?<=。)|(?<=\.)\s", part.help)[0]


def _with_own_words(page: str) -> str:
    """Typer takes no translation for what it adds itself, so that is found by its English."""
    own = (
        phrase("Usage:"),
        phrase("Arguments:"),
        phrase("Options:"),
        phrase("[required]"),
        phrase("[default:"),
        phrase("Show this message and exit."),
        phrase("Try {x} for help.", x=_ANY),
        phrase("Error: No such command {x}.", x=_ANY),
        phrase("Error: No such option: "),
        phrase("(Possible options: {x})", x=_ANY),
        phrase("Did you mean {name}?", name=_ANY),
        phrase("Error: Missing argument {x}.", x=_ANY),
        phrase("Error: Missing option {x}.", x=_ANY),
        phrase("Error: Option {x} requires an argument.", x=_ANY),
        phrase("Error: Invalid value for {x}: ", x=_ANY),
        phrase("Error: Got unexpected extra argument(s) "),
    )
    for text in own:
        page = re.sub("(.+?)".join(map(re.escape, say(text).split(_ANY))), shown(text), page)
    return page

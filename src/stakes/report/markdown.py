"""Markdown in which text from users and models stays text, in a pull request too."""

import re
from collections.abc import Iterable, Sequence

from stakes.report.console import printable
from stakes.text import Text, shown

# Besides markup: an address would become a link, and @name or #1 would notify people.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_LINKED = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=www)(?=\.)")
_COMMAND = re.compile(r"(?<!`)(`stakes [^`]+`)(?!`)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def text(words: Text) -> str:
    return _escaped(_line(words))


def with_commands(words: Text) -> str:
    """What stands in backticks is kept as code, so that it can be copied and run."""
    parts = _COMMAND.split(_line(words))
    return "".join(part if n % 2 else _escaped(part) for n, part in enumerate(parts))


def table(columns: Sequence[Text], rows: Iterable[Sequence[Text]]) -> str:
    lines = [map(text, columns), ["---"] * len(columns), *(map(text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _line(words: Text) -> str:
    return " ".join(printable(shown(words)).split())


def _escaped(line: str) -> str:
    return _LINKED.sub("<!-- -->", _MARKUP.sub(r"\\\g<0>", line).translate(_ENTITIES))

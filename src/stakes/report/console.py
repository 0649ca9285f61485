"""Writing to a terminal, where text from users and models must stay text."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stakes.text import Text as Words
from stakes.text import shown

# Control characters could move the cursor or retitle the window, and the rest reorder a line.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class _Trimmed(Console):
    """Tables pad their last column, which fills a log with spaces."""

    def print(self, *objects: Any, **options: Any) -> None:
        if self.is_terminal or self.is_jupyter or "end" in options:
            return super().print(*objects, **options)
        with self.capture() as captured:
            super().print(*objects, **options)
        lines = captured.get().split("\n")
        self.file.write("\n".join(line.rstrip(" ") for line in lines))
        return self.file.flush()


def console(*, stderr: bool = False) -> Console:
    made = _Trimmed(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal and "COLUMNS" not in os.environ:
        made.width = 200  # a log has no edge to wrap at
    return made


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def safe(text: Words, style: str = "") -> Text:
    return Text(printable(shown(text)), style)


def plain_table(*headings: Words) -> Table:
    """A heading that starts with > is that of a column of numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    table.collapse_padding = True
    for heading in map(shown, headings):
        if heading.startswith(">"):
            table.add_column(safe(heading[1:]), justify="right", no_wrap=True)
        else:
            table.add_column(safe(heading), overflow="fold")
    return table


def numeric(heading: Words) -> str:
    """The heading of a column of numbers."""
    return ">" + shown(heading)


def tell(line: Words, style: str = "") -> None:
    """One message, on standard error."""
    console(stderr=True).print(safe(line, style), soft_wrap=True)


def quoted(path: Path | str) -> str:
    """As it would be typed in a command."""
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))

"""A command's last line: the next thing to do, as it can be pasted."""

import shutil
import sys
from pathlib import Path

from stakes.report.console import quoted, tell
from stakes.report.terminal.glossary import sentence


def suggest(purpose: str, *arguments: Path | str) -> None:
    """`purpose` names a sentence of the glossary."""
    program = "stakes"
    if not shutil.which(program):  # as after `make demo`, whose environment is not activated
        program = f"{quoted(sys.executable)} -m stakes"
    sys.stdout.flush()
    tell(sentence(purpose))
    tell("  " + " ".join([program, *map(quoted, arguments)]), "bold")


def open_report(folder: Path) -> None:
    suggest("next_report", "report", folder, "--open")

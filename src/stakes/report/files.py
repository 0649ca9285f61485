"""Making a report in one of its formats, and writing it to disk."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from stakes.catalogues import LANGUAGES
from stakes.errors import input_error
from stakes.report.lineup import language_of, sections
from stakes.results.recorded import Recorded
from stakes.store.gate_rules import GateRules
from stakes.text import listed

FORMATS = ("html", "md", "json", "csv")


def report(runs: Sequence[Recorded], form: str, language: str | None, rules: GateRules) -> str:
    from stakes.report import formats
    from stakes.report.html.page import page

    for name, given, known in (("format", form, FORMATS), ("language", language, LANGUAGES)):
        if given is not None and given not in known:
            raise input_error(
                "A report's {name} is one of {known}, not {given!r}.",
                name=name,
                known=listed(known),
                given=given,
            )
    if not runs:
        raise input_error("There is no run to report.")
    language = language or language_of(runs)
    if form in ("json", "csv"):
        return (formats.as_json if form == "json" else formats.as_csv)(runs, language)
    return (page if form == "html" else formats.as_markdown)(sections(runs), language, rules)


def format_of(path: Path | None) -> str:
    suffix = path.suffix[1:].lower() if path else ""
    return suffix if suffix in FORMATS else "html"


def write_text(path: Path, text: str) -> Path:
    """A file that is there stays whole until the new one is, so a full disk loses nothing."""
    target = path.resolve()
    draft = target.with_name(f".stakes-{os.getpid()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            path.write_text(text, encoding="utf-8", newline="")  # a device, or an error
        else:
            draft.write_text(text, encoding="utf-8", newline="")
            if path.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise input_error(
            "Cannot write {path}: {cause}.", path=path, cause=error.strerror
        ) from None
    return path

"""Making a report in one of its formats, and writing it to disk."""

from collections.abc import Sequence
from pathlib import Path

from stakes.catalogues import LANGUAGES
from stakes.errors import InputError
from stakes.report.lineup import language_of, sections
from stakes.results.recorded import Recorded

FORMATS = ("html", "md", "json", "csv")


def report(runs: Sequence[Recorded], form: str = "html", language: str | None = None) -> str:
    from stakes.report import formats
    from stakes.report.html.page import page

    if form not in FORMATS:
        raise InputError(f"A report's format is one of {', '.join(FORMATS)}, not {form!r}.")
    if language not in (*LANGUAGES, None):
        raise InputError(f"A report's language is one of {', '.join(LANGUAGES)}, not {language!r}.")
    if not runs:
        raise InputError("There is no run to report.")
    language = language or language_of(runs)
    if form == "html":
        return page(sections(runs), language)
    makers = {"md": formats.as_markdown, "json": formats.as_json, "csv": formats.as_csv}
    return makers[form](runs, language)


def format_of(path: Path | None) -> str:
    suffix = path.suffix[1:].lower() if path else ""
    return suffix if suffix in FORMATS else "html"


def write_text(path: Path, text: str) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return path

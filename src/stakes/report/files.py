"""Making a report in one of its formats, and writing it to disk."""

from collections.abc import Sequence
from pathlib import Path

from stakes.catalogues import LANGUAGES
from stakes.errors import input_error
from stakes.report.lineup import language_of, sections
from stakes.results.recorded import Recorded
from stakes.text import listed

FORMATS = ("html", "md", "json", "csv")


def report(runs: Sequence[Recorded], form: str = "html", language: str | None = None) -> str:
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
        raise input_error(
            "Cannot write {path}: {cause}.", path=path, cause=error.strerror
        ) from None
    return path

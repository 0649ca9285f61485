"""Reading what a run folder holds. None of this makes a call, or changes the store."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stakes.api.arguments import File, gate_rules, listed
from stakes.errors import input_error
from stakes.measure.refresh import read_folders
from stakes.report import files
from stakes.report.console import tell
from stakes.results import export as exporting
from stakes.results.recorded import Results, pick_of


def load_results(folder: File) -> Results:
    """The results that a folder holds, with no call and no change."""
    runs = [each.to_run() for each in read_folders([Path(folder)])]
    return Results(Path(folder), runs, pick=pick_of(Path(folder)))


def export(
    folder: File,
    *,
    format: str = "jsonl",  # noqa: A002 (as on the command line)
    keep: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    history: bool = False,
) -> Iterator[dict[str, Any]]:
    """A record for each graded reply or, with `format="messages"`, for each conversation.

    `keep` and `drop` choose by behaviour or outcome. `history` adds the grades that were replaced.
    """
    if format not in ("jsonl", "csv", "messages"):
        raise input_error("The format must be jsonl, csv or messages, not {name!r}.", name=format)
    if history and format == "messages":
        raise input_error("--history lists replaced grades, which --format messages does not show.")
    wanted = exporting.Filter(frozenset(listed(keep)), frozenset(listed(drop)))
    exporting.check_labels(Path(folder), wanted, history=history)
    if format == "messages":
        return exporting.conversations(Path(folder), wanted, tell)
    return exporting.records(Path(folder), wanted, history=history)


def write_report(
    folders: File | Sequence[File],
    *,
    out: File | None = None,
    format: str | None = None,  # noqa: A002
    language: str | None = None,
    require: str | Sequence[str] = (),
    no_worse: str | Sequence[str] = (),
    no_breaks: bool = False,
    baseline: File | None = None,
    strict: bool = False,
) -> Path:
    """Write one report of all the runs in the folders, by default into the first.

    The format is html, md, json or csv, by default from the ending of `out`. The language is en
    or zh, by default that of the questions. The verdict goes by the study's rules, and by any that
    are given here as to `gate`.
    """
    paths = [Path(folder) for folder in listed(folders)]
    if not paths:
        raise input_error("Name at least one run folder.")
    form = format or files.format_of(Path(out) if out else None)
    rules = gate_rules(require, no_worse, baseline, strict, no_breaks)
    text = files.report(read_folders(paths), form, language, rules)
    return files.write_text(Path(out) if out else paths[0] / f"report.{form}", text)

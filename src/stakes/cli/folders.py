"""The commands that read run folders."""

import webbrowser
from functools import partial
from pathlib import Path
from typing import Any, Literal

from typer import Exit

import stakes
from stakes.cli import shared
from stakes.errors import InputError


def report(
    folders: list[Path],
    form: Literal["html", "md", "json", "csv"] | None = None,
    language: shared.Language | None = None,
    out: Path | None = None,
    require: list[str] | None = None,
    no_worse: list[str] | None = None,
    no_breaks: bool = False,
    baseline: str | None = None,
    strict: bool = False,
    in_browser: bool = False,
) -> None:
    """Write one offline report of all the runs in the folders."""
    from stakes.api.arguments import gate_rules
    from stakes.measure.refresh import read_folders
    from stakes.report import files
    from stakes.report.records import standard_output

    rules: dict[str, Any] = {"require": require or (), "no_worse": no_worse or ()}
    rules |= {"no_breaks": no_breaks, "baseline": baseline, "strict": strict}
    if out or form in (None, "html"):
        path = stakes.write_report(folders, out=out, format=form, language=language, **rules)
        print(path, flush=True)
        if in_browser:
            webbrowser.open(path.resolve().as_uri())
        shared.suggest("next_why", "why", *folders)
    else:
        text = files.report(read_folders(folders), str(form), language, gate_rules(**rules))
        with standard_output() as stream:
            stream.write(text.encode())


def export(
    folder: Path,
    form: Literal["jsonl", "csv", "messages"] = "jsonl",
    keep: list[str] | None = None,
    drop: list[str] | None = None,
    history: bool = False,
) -> None:
    """Print a row for each graded reply, or each conversation."""
    from stakes.report.records import standard_output, write_records

    records = partial(
        stakes.export, folder, format=form, keep=keep or (), drop=drop or (), history=history
    )
    with standard_output() as stream:
        write_records(records, form, stream)


def compare(a: str, b: str | None = None, everything: bool = False, as_json: bool = False) -> None:
    """Say whether B is better or worse than A, item by item."""
    from stakes.report.terminal import decisions

    results = stakes.compare(a, b)
    if as_json:
        shared.print_json(results.to_json())
        decisions.warn_of_caveats(results.runs)
    else:
        decisions.show_comparison(results.runs, everything=everything)
    shared.exit_for(results)


def gate(
    folder: str,
    require: list[str] | None = None,
    no_worse: list[str] | None = None,
    no_breaks: bool = False,
    baseline: str | None = None,
    strict: bool = False,
    study: Path | None = None,
    junit: Path | None = None,
    markdown: Path | None = None,
    as_json: bool = False,
) -> None:
    """Hold a run to rules, and exit with 1 if it breaks one."""
    given = shared.arguments(locals())
    from stakes.report import gate as reporting
    from stakes.report import last_gate
    from stakes.report.console import tell
    from stakes.report.files import write_text
    from stakes.report.terminal import decisions

    result = stakes.gate(**given)
    try:
        if not junit:
            write_text(result.folder / "gate.xml", reporting.junit(result))
        if not markdown:
            write_text(result.folder / "gate.md", reporting.markdown(result))
        write_text(result.folder / last_gate.FILE, reporting.basis(result))
        if (result.folder / "report.html").exists():
            stakes.write_report(result.folder)
    except InputError as error:  # a folder that is read-only can still be gated
        tell(error.wording)
    decisions.warn_of_gate(result, as_json=as_json)
    if as_json:
        shared.print_json(result.to_json())
    else:
        decisions.show_gate(result)
        shared.suggest("next_report", "report", result.folder, "--open")
    raise Exit(shared.Status.DONE if result else shared.Status.GATE_FAILED)


def history(
    folders: list[str],
    out: Path | None = None,
    language: shared.Language | None = None,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Follow the figures over releases, and find where a slide began."""
    given = shared.arguments(locals())
    from stakes.features.history import terminal

    found = stakes.history(**given)
    if as_json:
        shared.print_json(found.to_json())
    else:
        terminal.show(found)
        shared.suggest("next_compare", "compare", *folders[-2:])
    raise Exit(shared.Status.DONE if found.complete else shared.Status.INCOMPLETE)


def why(folders: list[str], most_embedded: int = 1000, as_json: bool = False) -> None:
    """Find wrong keys, and the kinds of question that fail."""
    from stakes.features.why import show

    found = stakes.why(folders, most_embedded=most_embedded)
    if as_json:
        shared.print_json(found.to_json())
    else:
        show(found)
        shared.suggest("next_report", "report", *folders, "--open")

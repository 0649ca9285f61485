"""`stakes gate`."""

from pathlib import Path

from typer import Exit

import stakes
from stakes.cli import shared
from stakes.errors import InputError


def command(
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
    from stakes.report import gate
    from stakes.report.console import tell
    from stakes.report.files import write_text
    from stakes.report.terminal import decisions

    result = stakes.gate(**given)
    try:
        if not junit:
            write_text(result.folder / "gate.xml", gate.junit(result))
        if not markdown:
            write_text(result.folder / "gate.md", gate.markdown(result))
    except InputError as error:  # a folder that is read-only can still be gated
        tell(error.wording)
    decisions.warn_of_gate(result, as_json=as_json)
    if as_json:
        shared.print_json(result.to_json())
    else:
        decisions.show_gate(result)
    raise Exit(shared.Status.DONE if result else shared.Status.GATE_FAILED)

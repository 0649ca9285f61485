"""`stakes gate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import stakes
from stakes.cli import shared
from stakes.errors import InputError
from stakes.text import phrase


def command(
    folder: Annotated[
        str, Argument(metavar="DIR", help="A run folder, or FOLDER:MODEL or FOLDER:KEY=VALUE.")
    ],
    require: Annotated[
        list[str] | None, Option(metavar="RULE", help="Such as 'utility_auc>=0.8'. Repeatable.")
    ] = None,
    no_worse: Annotated[
        list[str] | None,
        Option(metavar="METRIC[:MARGIN]", help="Fail on a loss against the baseline. Repeatable."),
    ] = None,
    no_breaks: Annotated[
        bool, Option("--no-breaks", help="Fail if items that were right in the baseline are not.")
    ] = False,
    baseline: Annotated[str | None, Option(metavar="DIR", help="The run to compare with.")] = None,
    strict: Annotated[
        bool, Option("--strict", help="The bad end of each interval and range must hold too.")
    ] = False,
    study: Annotated[
        Path | None, Option(metavar="FILE", help="Take the rules of this study's [gate].")
    ] = None,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="JUnit XML. By default gate.xml in the folder.")
    ] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="A summary. By default gate.md in the folder.")
    ] = None,
    as_json: shared.Json = False,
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
    for caveat in result.caveats:
        tell(phrase("Against the baseline (A), {caveat}", caveat=caveat), "yellow")
    if as_json:
        shared.print_json(result.to_json())
    else:
        decisions.show_gate(result)
    raise Exit(shared.Status.DONE if result else shared.Status.GATE_FAILED)

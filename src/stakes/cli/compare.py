"""`stakes compare`."""

from typing import Annotated

from typer import Argument, Option

import stakes
from stakes.cli import shared


def command(
    a: Annotated[
        str, Argument(metavar="A", help="A run folder, or FOLDER:MODEL or FOLDER:KEY=VALUE.")
    ],
    b: Annotated[
        str | None, Argument(metavar="B", help="Likewise. Not needed where A holds just two.")
    ] = None,
    everything: Annotated[
        bool, Option("--all", help="Show every figure, slice and changed item.")
    ] = False,
    as_json: shared.Json = False,
) -> None:
    """Say whether B is better or worse than A, item by item."""
    from stakes.report.terminal import decisions

    results = stakes.compare(a, b)
    if as_json:
        shared.print_json(results.to_json())
        decisions.warn_of_caveats(results.runs)
    else:
        decisions.show_comparison(results.runs, everything=everything)
    shared.exit_for(results)

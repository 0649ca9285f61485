"""`stakes fit`."""

from typing import Annotated

from typer import Argument, Option

import stakes
from stakes.cli import shared


def command(
    file: Annotated[
        str,
        Argument(
            metavar="FILE",
            help="A table of a_payoff, a_prob, b_payoff, b_prob and rate_a, with optional a_else,"
            " b_else and n; or CPC18's own columns.",
        ),
    ],
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="columns.NAME=HEADER or sheet=NAME. Repeatable."),
    ] = None,
    as_json: shared.Json = False,
) -> None:
    """Fit prospect theory to a table of choice rates."""
    given = shared.arguments(locals())
    from stakes.features.fit import terminal as fits

    results = stakes.fit(**given)
    if as_json:
        shared.print_json(results.to_json())
    else:
        fits.show(results.runs[0])
    fits.remark(results.left_out, results.notes, results.warnings)

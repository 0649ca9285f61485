"""`stakes compare`."""

import stakes
from stakes.cli import shared


def command(a: str, b: str | None = None, everything: bool = False, as_json: bool = False) -> None:
    """Say whether B is better or worse than A, item by item."""
    from stakes.report.terminal import decisions

    results = stakes.compare(a, b)
    if as_json:
        shared.print_json(results.to_json())
        decisions.warn_of_caveats(results.runs)
    else:
        decisions.show_comparison(results.runs, everything=everything)
    shared.exit_for(results)

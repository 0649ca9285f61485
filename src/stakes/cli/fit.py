"""`stakes fit`."""

import stakes
from stakes.cli import shared


def command(file: str, settings: list[str] | None = None, as_json: bool = False) -> None:
    """Fit prospect theory to a table of choice rates."""
    given = shared.arguments(locals())
    from stakes.features.fit import terminal as fits

    results = stakes.fit(**given)
    if as_json:
        shared.print_json(results.to_json())
    else:
        fits.show(results.runs[0])
    fits.remark(results)

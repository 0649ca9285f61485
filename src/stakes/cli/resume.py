"""`stakes resume`."""

from pathlib import Path

import stakes
from stakes.cli import shared


def command(
    folder: Path,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    cluster: str | None = None,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Finish a run, sending only the calls that are missing or failed."""
    given = shared.arguments(locals())
    shared.finish(lambda: stakes.resume(**given), as_json)

"""`stakes regrade`."""

from pathlib import Path

import stakes
from stakes.cli import shared


def command(
    folder: Path,
    data: str | None = None,
    judge: str | None = None,
    behaviour_judge: str | None = None,
    roles: list[str] | None = None,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    cluster: str | None = None,
    yes: bool = False,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Grade the stored replies again, with no call to the model."""
    given = shared.arguments(locals())
    shared.finish(lambda: stakes.regrade(**given), as_json)

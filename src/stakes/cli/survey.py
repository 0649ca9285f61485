"""`stakes survey`."""

from pathlib import Path

import stakes
from stakes.cli import shared


def command(
    suite: str,
    data: str | None = None,
    answers: list[Path] | None = None,
    write: Path | None = None,
    limit: int | None = None,
    seed: int = 0,
    settings: list[str] | None = None,
    as_json: bool = False,
) -> None:
    """Write a questionnaire for people, or count their answers."""
    given = shared.arguments(locals())
    from stakes.features.survey import terminal

    results = stakes.survey(**given)
    if as_json:
        shared.print_json(results.to_json())
    else:
        terminal.show(results)
    terminal.remark(results)

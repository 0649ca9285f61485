"""`stakes load`."""

from pathlib import Path

import stakes
from stakes.cli import shared


def command(
    model: list[str],
    requests: int | None = None,
    concurrency: list[str] | None = None,
    rate: list[str] | None = None,
    input_tokens: int | None = None,
    output_tokens: int | None = None,
    data: str | None = None,
    target: list[str] | None = None,
    warmup: int | None = None,
    out: Path | None = None,
    seed: int = 0,
    settings: list[str] | None = None,
    budget: float | None = None,
    dry_run: bool = False,
    yes: bool = False,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Measure an endpoint's speed under load."""
    given = shared.arguments(locals())
    from stakes.features.load.terminal import show

    shared.finish(lambda: stakes.load(**given), as_json, show)

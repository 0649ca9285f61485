"""The commands that play and grade a suite."""

from functools import partial
from pathlib import Path

import stakes
from stakes.cli import shared


def run(
    suite: list[str] | None = None,
    model: list[str] | None = None,
    label: list[str] | None = None,
    data: str | None = None,
    replies: list[str] | None = None,
    judge: str | None = None,
    behaviour_judge: str | None = None,
    roles: list[str] | None = None,
    out: Path | None = None,
    repeats: int | None = None,
    limit: int | None = None,
    seed: int | None = None,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
    cluster: str | None = None,
    early: bool = False,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Evaluate models. With no arguments, take a short tour on the embedded model."""
    given = shared.arguments(locals())
    from stakes.report.terminal import results as terminal

    tour = None if suite or model or replies else partial(terminal.show, is_brief=True)
    shared.finish(lambda: stakes.run(**given), as_json, tour)


def pick(
    suite: list[str] | None = None,
    model: list[str] | None = None,
    label: list[str] | None = None,
    require: list[str] | None = None,
    by: str | None = None,
    within: float | None = None,
    data: str | None = None,
    replies: list[str] | None = None,
    judge: str | None = None,
    behaviour_judge: str | None = None,
    roles: list[str] | None = None,
    out: Path | None = None,
    repeats: int | None = None,
    limit: int | None = None,
    seed: int | None = None,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
    cluster: str | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    yes: bool = False,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Pick the cheapest model that is good enough, in few calls."""
    given = shared.arguments(locals())
    shared.finish(lambda: stakes.pick(**given), as_json)


def resume(
    folder: Path,
    full: bool = False,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
    cluster: str | None = None,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Finish a run, sending only the calls that are missing or failed."""
    given = shared.arguments(locals())
    shared.finish(lambda: stakes.resume(**given), as_json)


def regrade(
    folder: Path,
    data: str | None = None,
    judge: str | None = None,
    behaviour_judge: str | None = None,
    roles: list[str] | None = None,
    settings: list[str] | None = None,
    concurrency: int | None = None,
    retries: int | None = None,
    budget: float | None = None,
    batch: bool | None = None,
    cluster: str | None = None,
    yes: bool = False,
    no_report: bool = False,
    as_json: bool = False,
) -> None:
    """Grade the stored replies again, with no call to the model."""
    given = shared.arguments(locals())
    shared.finish(lambda: stakes.regrade(**given), as_json)

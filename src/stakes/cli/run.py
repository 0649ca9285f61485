"""`stakes run`."""

from typing import Annotated

from typer import Argument, Option

import stakes
from stakes.cli import shared


def command(
    suite: Annotated[
        list[str] | None,
        Argument(metavar="SUITE|STUDY.toml", help="Suite names or files, or one study."),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", metavar="MODEL", help="provider/name, or with @URL. Repeatable."),
    ] = None,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Your own items, in place of the bundled pack.")
    ] = None,
    replies: Annotated[
        list[str] | None, Option(metavar="FILE", help="Grade saved replies in place of a model.")
    ] = None,
    judge: shared.Judge = None,
    behaviour_judge: shared.BehaviourJudge = None,
    roles: shared.Roles = None,
    out: shared.Out = None,
    repeats: Annotated[int | None, Option(metavar="N", help="Samples of each item.")] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="A seeded random sample of items.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="N", help="For samples and generated items. By default 0.")
    ] = None,
    settings: shared.Settings = None,
    concurrency: shared.Concurrency = None,
    retries: shared.Retries = None,
    budget: shared.Budget = None,
    cluster: shared.Cluster = None,
    dry_run: shared.DryRun = False,
    fresh: shared.Fresh = False,
    yes: shared.Yes = False,
    no_report: shared.NoReport = False,
    as_json: shared.Json = False,
) -> None:
    """Evaluate models. With no arguments, take a short tour on the embedded model."""
    given = shared.arguments(locals())
    shared.finish(lambda: stakes.run(**given), as_json)

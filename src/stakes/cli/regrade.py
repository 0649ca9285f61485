"""`stakes regrade`."""

from typing import Annotated

from typer import Option

import stakes
from stakes.cli import shared


def command(
    folder: shared.Folder,
    data: Annotated[
        str | None, Option(metavar="FILE", help="The same questions with a corrected key.")
    ] = None,
    judge: shared.Judge = None,
    behaviour_judge: shared.BehaviourJudge = None,
    roles: shared.Roles = None,
    settings: shared.Settings = None,
    concurrency: shared.Concurrency = None,
    retries: shared.Retries = None,
    budget: shared.Budget = None,
    cluster: shared.Cluster = None,
    yes: shared.Yes = False,
    no_report: shared.NoReport = False,
    as_json: shared.Json = False,
) -> None:
    """Grade the stored replies again, with no call to the model."""
    shared.finish(
        lambda: stakes.regrade(
            folder,
            data=data,
            judge=judge,
            behaviour_judge=behaviour_judge,
            roles=shared.parse_roles(roles),
            settings=shared.parse_settings(settings),
            concurrency=concurrency,
            retries=retries,
            budget=budget,
            cluster=cluster,
            yes=yes,
            report=not no_report,
        ),
        as_json,
    )

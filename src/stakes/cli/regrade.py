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
    given = shared.arguments(locals())
    shared.finish(lambda: stakes.regrade(**given), as_json)

"""`stakes resume`."""

import stakes
from stakes.cli import shared


def command(
    folder: shared.Folder,
    settings: shared.Settings = None,
    concurrency: shared.Concurrency = None,
    retries: shared.Retries = None,
    budget: shared.Budget = None,
    cluster: shared.Cluster = None,
    no_report: shared.NoReport = False,
    as_json: shared.Json = False,
) -> None:
    """Finish a run, sending only the calls that are missing or failed."""
    given = shared.arguments(locals())
    shared.finish(lambda: stakes.resume(**given), as_json)

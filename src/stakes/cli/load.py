"""`stakes load`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import stakes
from stakes.cli import shared


def command(
    model: Annotated[
        list[str],
        Option("--model", "-m", metavar="MODEL", help="provider/name, or with @URL. Repeatable."),
    ],
    requests: Annotated[
        int | None,
        Option(metavar="N", help="Measured at each level. By default 4 times the level, or 100."),
    ] = None,
    concurrency: Annotated[
        list[str] | None,
        Option(metavar="N,...", help="Levels of requests at once, as in 1,8,32. By default 8."),
    ] = None,
    rate: Annotated[
        list[str] | None,
        Option(metavar="R,...", help="Levels of requests a second, however many are waiting."),
    ] = None,
    input_tokens: Annotated[
        int | None, Option(metavar="N", help="About how long a prompt is. By default 256.")
    ] = None,
    output_tokens: Annotated[
        int | None, Option(metavar="N", help="The output limit. By default 128; none with --data.")
    ] = None,
    data: Annotated[
        str | None, Option(metavar="FILE", help="Your own prompts, in place of random words.")
    ] = None,
    target: Annotated[
        list[str] | None,
        Option(metavar="RULE", help="For each request, as 'ttft<=0.5' or 'tps>=20'. Repeatable."),
    ] = None,
    warmup: Annotated[
        int | None,
        Option(metavar="N", help="Unmeasured before each level. By default 1, and 1 a stream."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder.")] = None,
    seed: Annotated[int, Option(metavar="N", help="For prompts and arrival times.")] = 0,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A model setting or price. Repeatable."),
    ] = None,
    budget: shared.Budget = None,
    dry_run: shared.DryRun = False,
    yes: shared.Yes = False,
    no_report: shared.NoReport = False,
    as_json: shared.Json = False,
) -> None:
    """Measure an endpoint's speed under load."""
    given = shared.arguments(locals())
    from stakes.features.load.terminal import show

    shared.finish(lambda: stakes.load(**given), as_json, show)

"""`stakes survey`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import stakes
from stakes.cli import shared


def command(
    suite: Annotated[str, Argument(metavar="SUITE", help="dilemmas or risk.")],
    data: Annotated[
        str | None, Option(metavar="FILE", help="Your own cases or gambles, as for a run.")
    ] = None,
    answers: Annotated[
        list[Path] | None,
        Option(metavar="EXPORT", help="A table with a row for each respondent. Repeatable."),
    ] = None,
    write: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The questionnaire, as .html or .csv. With --answers, the counts, as .csv.",
        ),
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="The sample that a run with this limit takes.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="As for a run. It also picks the names.")] = 0,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="Such as language=zh or design=wide. Repeatable."
        ),
    ] = None,
    as_json: shared.Json = False,
) -> None:
    """Write a questionnaire for people, or count their answers."""
    given = shared.arguments(locals())
    from stakes.features.survey import output as report

    results = stakes.survey(**given)
    if as_json:
        shared.print_json(results.to_json())
    else:
        report.show(results, results.suite, results.file)
    report.remark(results, results.warnings)

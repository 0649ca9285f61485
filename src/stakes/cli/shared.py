"""The options and the ending that several commands have in common."""

import contextlib
import json
import sys
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer
from typer import Argument, Option

from stakes.errors import input_error

if TYPE_CHECKING:
    from stakes.results.recorded import Results


class Status(IntEnum):
    DONE = 0
    GATE_FAILED = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


Language = Literal["en", "zh"]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Judge = Annotated[str | None, Option(metavar="MODEL", help="Grades what rules cannot settle.")]
BehaviourJudge = Annotated[
    str | None, Option(metavar="MODEL", help="Labels behaviour, where not the judge.")
]
Roles = Annotated[
    list[str] | None,
    Option(
        "--role", metavar="NAME=MODEL", help="A model for one of the suite's roles. Repeatable."
    ),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A suite option or model setting. Repeatable."),
]
Concurrency = Annotated[
    int | None, Option(metavar="N", help="Calls in flight at once. By default 8 for each model.")
]
Retries = Annotated[
    int | None, Option(metavar="N", help="Further attempts after a passing fault. By default 6.")
]
Budget = Annotated[
    float | None, Option(metavar="USD", help="Stop before the folder's runs cost more than this.")
]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS|local", help="Run the sandbox and the embedded model on Dask workers."),
]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before spending over five dollars.")]
NoReport = Annotated[bool, Option("--no-report", help="Do not write report.html.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="Check everything and estimate the cost, with no call.")
]
Fresh = Annotated[bool, Option("--fresh", help="Start over in the folder, deleting nothing.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="The run folder. One that exists is resumed.")
]
Port = Annotated[int, Option(metavar="N", help="The page's port. 0 takes a free one.")]
Json = Annotated[bool, Option("--json", help="Print the results as JSON, and nothing else.")]


def arguments(options: dict[str, Any]) -> dict[str, Any]:
    """A command's `locals()`, as the keywords of its function, which has the same names."""
    given = {name: value for name, value in options.items() if value is not None}
    del given["as_json"]
    if "no_report" in given:
        given["report"] = not given.pop("no_report")
    parsers = {"settings": _settings, "roles": _roles}
    return given | {name: parse(given[name]) for name, parse in parsers.items() if name in given}


def _settings(pairs: list[str]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            key = pair.partition(":")[0]  # what follows may be a header's secret
            raise input_error("--set takes KEY=VALUE, and {key!r} has no '='.", key=key)
        settings[key.strip()] = value
    return settings


def _roles(pairs: list[str]) -> dict[str, str]:
    roles: dict[str, str] = {}
    for pair in pairs:
        name, _, model = pair.partition("=")
        role = name.strip().replace("-", "_")
        if not role.isidentifier() or not model.strip():
            raise input_error("--role takes NAME=MODEL, as in: --role judge=openai/gpt-5-mini")
        if role in roles:
            raise input_error("The role {role} is filled twice. Name one model for it.", role=role)
        roles[role] = model
    return roles


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, allow_nan=False) + "\n")


def exit_for(results: "Results") -> NoReturn:
    raise typer.Exit(Status.DONE if results.complete else Status.INCOMPLETE)


def finish(
    work: Callable[[], "Results"], as_json: bool, show: Callable[..., None] | None = None
) -> None:
    """Do the work, print its results, and exit with the status that they call for."""
    from stakes.api.session import Interrupted
    from stakes.report.terminal import results as terminal

    try:
        # A user's own bot may print, and standard output is for results alone.
        with contextlib.redirect_stdout(sys.stderr):
            results = work()
        status = Status.DONE if results.complete else Status.INCOMPLETE
    except Interrupted as interruption:
        results, status = interruption.results, Status.INTERRUPTED
    if as_json:
        print_json(results.to_json())
    (show or terminal.show)(results, warnings_only=as_json)
    raise typer.Exit(status)

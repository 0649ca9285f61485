"""What several commands do alike: pass their options on, print and exit."""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NoReturn

import typer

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


@contextlib.contextmanager
def prints_aside(*, children: bool) -> Iterator[None]:
    """Standard output is for results alone, and a user's bot or its child process may print."""
    stdout, saved = sys.stdout, os.dup(1)
    if children:
        os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()  # what was written through a reference to it that the bot had kept
        os.dup2(saved, 1)
        os.close(saved)


def suggest(purpose: str, *arguments: Path | str) -> None:
    from stakes.report.terminal import next_step

    next_step.suggest(purpose, *arguments)


def exit_for(results: "Results") -> NoReturn:
    raise typer.Exit(Status.DONE if results.complete else Status.INCOMPLETE)


def finish(
    work: Callable[[], "Results"], as_json: bool, show: Callable[..., None] | None = None
) -> None:
    """Do the work, print its results, and exit with the status that they call for."""
    from stakes.api.session import Interrupted
    from stakes.report.terminal import results as terminal

    try:
        with prints_aside(children=as_json):
            results = work()
        status = Status.DONE if results.finished else Status.INCOMPLETE
        if results.finished and results.pick and results.pick.model is None:
            status = Status.GATE_FAILED
    except Interrupted as interruption:
        results, status = interruption.results, Status.INTERRUPTED
    if as_json:
        print_json(results.to_json())
    (show or terminal.show)(results, warnings_only=as_json)
    raise typer.Exit(status)

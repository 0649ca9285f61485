"""The `stakes` command. Each of its commands parses, calls the library and prints."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from stakes.catalogues import LANGUAGES, language_named
from stakes.cli import features, folders, runs, start
from stakes.cli.help import TranslatedCommand, TranslatedGroup, usage_error
from stakes.cli.shared import Status
from stakes.errors import StakesError, input_error
from stakes.tables import table
from stakes.text import Text, listed, phrase

app = typer.Typer(
    cls=TranslatedGroup,
    help="Evaluate language models by how they behave when being wrong has a price.",
    no_args_is_help=True,
    add_completion=False,
    # Plain help starts sooner, and plain tracebacks never print a variable that holds a key.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
GROUPS = (
    (phrase("Start here"), (start.example, start.init, runs.run, folders.report)),
    (phrase("Make tests"), (start.suites, features.draft, features.costs)),
    (
        phrase("Decide what to ship"),
        (runs.pick, folders.gate, folders.compare, folders.history),
    ),
    (
        phrase("Look into a run"),
        (folders.why, features.review, runs.regrade, runs.resume, folders.export),
    ),
    (
        phrase("Measure more"),
        (features.arena, features.load, features.policy, features.survey, features.fit),
    ),
)
_OPTIONS = table(__file__, "options")


def _add_command(command: Callable[..., None], group: Text) -> None:
    """Typer reads a parameter's flags and help from its annotation, so they are put there."""
    described = _OPTIONS["shared"] | _OPTIONS.get(command.__name__, {})
    if command is runs.pick:
        described = _OPTIONS["run"] | described
    types = command.__annotations__
    for parameter in types.keys() - {"return"}:
        own = described[parameter]
        if "argument" in own:
            declared = typer.Argument(metavar=own["argument"], help=own["help"])
        else:
            flags = own.get("flags", [f"--{parameter.replace('_', '-')}"])
            declared = typer.Option(*flags, metavar=own.get("value"), help=own["help"])
        types[parameter] = Annotated[types[parameter], declared]
    app.command(cls=TranslatedCommand)(command)
    TranslatedGroup.headings[command.__name__] = group


for heading, commands in GROUPS:
    for command in commands:
        _add_command(command, heading)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"stakes {version('stakes')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    if (name := os.environ.get("STAKES_LANGUAGE")) and not language_named(name):
        known = listed(LANGUAGES)
        raise input_error(
            "STAKES_LANGUAGE is one of {known}, not {name!r}.", known=known, name=name
        )


def main() -> None:
    if sys.getfilesystemencoding() == "ascii" and sys.orig_argv[1:2] != ["-Xutf8"]:
        # In such a locale, no Chinese name in an argument or a study could be matched or opened.
        os.execv(sys.executable, [sys.executable, "-Xutf8", *sys.orig_argv[1:]])
    # A run holds many long-lived objects, which the default would search for cycles over and over.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)  # or the interpreter searches them all once more as it ends
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # not every terminal can show Chinese
    try:
        sys.exit(app(prog_name="stakes", standalone_mode=False))
    except typer.TyperException as error:
        sys.stderr.write(usage_error(error))
        sys.exit(Status.BAD_INPUT)
    except StakesError as error:
        from stakes.report.console import tell

        tell(phrase("Error: {error}", error=error), "red")
        sys.exit(Status.BAD_INPUT)
    except BrokenPipeError:  # as under `stakes export DIR | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

"""The errors that Stakes explains in words, without a traceback."""

import difflib
from collections.abc import Collection
from typing import Any

from stakes import text
from stakes.text import Text, joined, listed, phrase, say, shown


class StakesError(Exception):
    """Base of every error whose message is written for the user, who reads it in their language."""

    def __init__(self, message: Text = "", *more: object) -> None:
        super().__init__(say(message) if isinstance(message, dict) else message, *more)
        self.wording = message if isinstance(message, dict) else super().__str__()

    def __str__(self) -> str:
        return shown(self.wording)


class InputError(StakesError):
    """Bad input or usage. The message names the file, the row and the cause."""


class UngradedError(StakesError):
    """Raised while grading when no verdict can be had; the reply becomes `ungraded`."""

    def __str__(self) -> str:
        return say(self.wording)  # it is stored with the reply


def cannot_read(path: object, error: OSError) -> InputError:
    return input_error("Cannot read {path}: {cause}.", path=path, cause=error.strerror)


def cannot_write(path: object, error: OSError) -> InputError:
    return input_error("Cannot write to {path}: {cause}.", path=path, cause=error.strerror)


def unknown_name(name: str, known: Collection[str], what: str = "key") -> Text:
    """The message for a name that is not known, with the closest one that is."""
    unknown = {
        "key": phrase("Unknown key {name!r}.", name=name),
        "column": phrase("Unknown column {name!r}.", name=name),
        "label": phrase("Unknown label {name!r}.", name=name),
        "metric": phrase("Unknown metric {name!r}.", name=name),
        "role": phrase("Unknown role {name!r}.", name=name),
        "suite": phrase("Unknown suite {name!r}.", name=name),
    }[what]
    close = difflib.get_close_matches(name.partition(".")[0], list(known), n=1)
    guess = phrase("Did you mean {name}?", name=close[0]) if close else ""
    every = phrase("Known: {names}.", names=listed(sorted(set(known))))
    return joined([unknown, guess, every])


def input_error(message: str, /, **values: Any) -> InputError:
    """An error with a message of the catalogues, which is written as for `phrase`."""
    return InputError(text.phrase(message, **values))


def error_at(place: object, cause: Text | Exception) -> InputError:
    """An error that begins with the file, row or rule that it is about."""
    return input_error("{place}: {cause}", place=place, cause=cause)

"""The errors that Stakes explains in words, without a traceback."""

import difflib
from collections.abc import Collection

from stakes.text import Text, say, shown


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


def unknown_name(name: str, known: Collection[str], what: str = "key") -> str:
    close = difflib.get_close_matches(name.partition(".")[0], list(known), n=1)
    guess = f" Did you mean {close[0]}?" if close else ""
    return f"Unknown {what} {name!r}.{guess} Known: {', '.join(sorted(set(known)))}."

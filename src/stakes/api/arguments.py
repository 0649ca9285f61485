"""What the library's functions accept."""

import os
from collections.abc import Callable
from typing import Any

from stakes.errors import input_error

File = str | os.PathLike[str]
AnyModel = str | Callable[..., Any]


def listed(value: object) -> list[Any]:
    """One, or several."""
    return list(value) if isinstance(value, list | tuple) else [value]


def at_least(least: int, **values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not least <= value < float("inf"):
            raise input_error(
                "--{name} must be at least {least}, not {value}.",
                name=name,
                least=least,
                value=value,
            )

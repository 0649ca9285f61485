"""What the library's functions accept."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from stakes.errors import input_error
from stakes.store.gate_rules import GateRules

File = str | os.PathLike[str]
Table = Any  # a DataFrame that narwhals knows, or dicts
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


def gate_rules(
    require: str | Sequence[str],
    no_worse: str | Sequence[str],
    baseline: File | None,
    strict: bool,
    no_breaks: bool,
) -> GateRules:
    rules = tuple(listed(require)), tuple(listed(no_worse))
    return GateRules(*rules, os.fspath(baseline or ""), strict, no_breaks)

"""What the library's functions accept."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from stakes.errors import input_error
from stakes.store.gate_rules import GateRules

File = str | os.PathLike[str]
Table = Any  # a DataFrame that narwhals knows, or dicts
AnyModel = str | Callable[..., Any]


def listed(value: object) -> list[Any]:
    """One, or several."""
    return list(value) if isinstance(value, list | tuple) else [value]


def distinct_files(value: File | Sequence[File] | None) -> list[Path]:
    """Files of people's answers, which are pooled."""
    files = [Path(each).expanduser() for each in listed(value or ())]
    for number, file in enumerate(files):
        if any(is_same(each, file) for each in files[:number]):
            raise input_error("{path} is named twice, so its answers would count twice.", path=file)
    return files


def is_same(one: Path, other: Path) -> bool:
    return os.access(one, os.F_OK) and os.access(other, os.F_OK) and one.samefile(other)


def named_people(value: str | Sequence[str] | None) -> list[str]:
    names = [" ".join(name.split()) for name in listed(() if value is None else value)]
    if not all(name and name.isprintable() for name in names):
        raise input_error("--person takes the name of whoever answers.")
    return names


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

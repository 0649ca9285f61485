"""Finding suites, and starting with one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from stakes.api.arguments import File
from stakes.metrics import Measure
from stakes.plan import catalog
from stakes.plan.starter import write_starter
from stakes.plan.study import AnySuite
from stakes.rows import Rows


def list_suites() -> list[AnySuite]:
    """The built-in suites, and those that installed packages offer."""
    return [catalog.find(name)[0] for name in catalog.names()]


def extend_suite(
    suite: str | AnySuite, measure: Callable[[Rows[Any], Any], Iterable[Measure]]
) -> AnySuite:
    """The same suite, with what `measure(rows, options)` yields after its own metrics."""
    base = catalog.find(suite)[0]

    def both(rows: Rows[Any], options: Any) -> Iterator[Measure]:
        yield from base.measure(rows, options)
        yield from measure(rows, options)

    return replace(base, measure=both)


def init(suite: str, *, out: File = ".") -> list[Path]:
    """Write a commented study and a sample data file that run as they are."""
    return write_starter(suite, Path(out))

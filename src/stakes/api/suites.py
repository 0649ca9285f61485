"""Finding suites, and starting with one."""

from pathlib import Path

from stakes.api.arguments import File
from stakes.plan import catalog
from stakes.plan.starter import write_starter
from stakes.plan.study import AnySuite


def list_suites() -> list[AnySuite]:
    """The built-in suites, and those that installed packages offer."""
    return [catalog.find(name)[0] for name in catalog.names()]


def init(suite: str, *, out: File = ".") -> list[Path]:
    """Write a commented study and a sample data file that run as they are."""
    return write_starter(suite, Path(out))

"""Where the heavy leaves run: here, or on the workers of a Dask cluster.

The leaves are sandbox jobs and batches of the embedded model. All else stays in this process.
"""

import contextlib
import importlib.util
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from stakes.cluster.processes import LOCAL
from stakes.errors import input_error
from stakes.text import Text

if TYPE_CHECKING:
    from stakes.cluster.driver import Cluster

_current: "Cluster | None" = None


def current() -> "Cluster | None":
    """None where the leaves run here."""
    return _current


def threads() -> int:
    """How many leaves the cluster can run at once. Without one, 0."""
    return sum(_current.workers.values()) if _current else 0


@contextlib.contextmanager
def using(address: str | None, notify: Callable[[Text], None]) -> Iterator[None]:
    """Send the leaves to that scheduler, or to a cluster of our own, within the block."""
    global _current
    if not address:
        yield
        return
    if _current:
        raise input_error("Another run in this process is using a cluster: wait for it to end.")
    needed = ["distributed", "cryptography"] if address == LOCAL else ["distributed"]
    if not all(map(importlib.util.find_spec, needed)):
        raise input_error(
            '--cluster needs the extra "cluster". Add its packages where Stakes is installed:'
            ' pip install "cryptography>=42" "distributed>=2024.8"'
        )
    from stakes.cluster.connect import connected

    with connected(address, notify) as _current:
        try:
            yield
        finally:
            _current = None

"""Comparing runs, item by item."""

import os

from stakes.api.arguments import File
from stakes.comparison import differences as comparing
from stakes.comparison import pairs
from stakes.errors import input_error
from stakes.results.recorded import Results


def compare(a: File, b: File | None = None) -> Results:
    """B minus A for every metric, on the items that they share.

    Each is a folder, or `FOLDER:MODEL` or `FOLDER:KEY=VALUE` to pick among its runs. A folder
    with two runs of each suite can be given alone.
    """
    before = pairs.pick(os.fspath(a))
    matched = pairs.within(before) if b is None else pairs.between(before, pairs.pick(os.fspath(b)))
    if not matched:
        raise input_error("{a} and {b} have no suite in common.", a=a, b=b)
    for pair in matched:
        pair.require_fair_sample()
    return Results(None, list(comparing.compare(matched)))

"""`stakes history`: the leading figures over a series of releases."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stakes.api.arguments import File, listed
from stakes.comparison import pairs
from stakes.errors import input_error
from stakes.features.history.trends import Broken, Series, Trend, decide
from stakes.report.files import write_text
from stakes.results.recorded import JSON_FORMAT


@dataclass
class Timeline:
    releases: list[str]
    trends: list[Trend]
    broken: list[Broken]
    complete: bool
    series: list[Series] = field(repr=False)
    report: Path | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "format": JSON_FORMAT,
            "releases": self.releases,
            "trends": [trend.to_json() for trend in self.trends],
            "broken": [each._asdict() for each in self.broken],
            **({"report": str(self.report)} if self.report else {}),
        }


def history(
    folders: File | Sequence[File],
    *,
    out: File | None = None,
    report: bool = True,
    language: str | None = None,
) -> Timeline:
    """Follow each leading figure over releases, given as run folders from the oldest on.

    The charts go to `out`, by default history.html in the newest folder.
    """
    given = [os.fspath(folder) for folder in listed(folders)]
    if len(given) < 2:
        raise input_error("A history needs two run folders or more, the oldest first.")
    *earlier, newest = map(pairs.pick, given)
    names = _names(given)
    every = [each for side in newest if any((each := Series(side, earlier, names)).pairs)]
    if not every:
        raise input_error(
            "No suite of {folder} was run in an earlier folder.",
            folder=given[-1],
        )
    for series in every:
        if not any(pair and pair.shared and pair.weights is not None for pair in series.pairs):
            next(filter(None, reversed(series.pairs))).require_fair_sample()
    decide(every)
    found = Timeline(
        releases=names,
        trends=[trend for series in every for trend in series.trends],
        broken=[each for series in every for each in series.broken()],
        complete=all(side.run.summary.complete for one in every for side in one.sides if side),
        series=every,
    )
    if report:
        from stakes.features.history.page import page

        path = Path(out) if out else newest[0].run.folder / "history.html"
        found.report = write_text(path, page(every, found.broken, language))
    return found


def _names(given: list[str]) -> list[str]:
    """The shortest that tell the releases apart."""
    last = [Path(each).absolute().name for each in given]
    for names in (last, given):
        if len(set(names)) == len(names):
            return names
    twice = next(name for name in given if given.count(name) > 1)
    raise input_error("{folder} is given twice.", folder=twice)

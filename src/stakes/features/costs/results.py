"""From the raters' picks to what `stakes costs` returns."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stakes.features.costs.folder import Rater
from stakes.features.costs.table import GIVEN, CostTable
from stakes.results.recorded import Results, Run
from stakes.suites.costs.measures import is_unreliable
from stakes.suites.costs.scale import Scale
from stakes.text import counted, say

_RATED = ("model ", "person ")  # how a rater's name begins


@dataclass(frozen=True)
class CostResults(Results):
    """The first run is the labelling as a whole. Each judge's own follows."""

    # For each row of the file: its question, cost, cost_doubt and cost_source, and whether it was
    # `rated` now.
    costs: list[dict[str, Any]] = field(default_factory=list)
    raters: list[str] = field(default_factory=list)
    anchors: int = 0
    written: Path | None = None
    original: Path | None = None  # a copy of the file that `written` replaced
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not self.runs or self.runs[0].complete

    def to_json(self) -> dict[str, Any]:
        own = ("costs", "raters", "anchors", "warnings", "notes")
        paths = {"written": self.written, "original": self.original}
        return (
            super().to_json()
            | {name: getattr(self, name) for name in own}
            | {name: path and str(path) for name, path in paths.items()}
        )


def credits_of(raters: Sequence[Rater]) -> dict[str, str]:
    """For each question, those whose picks bear on it."""
    names: dict[str, list[str]] = {}
    for rater in raters:
        for key in {key for vote in rater.votes for key in vote.set.keys}:
            names.setdefault(key, []).append(rater.name)
    return {key: "; ".join(each) for key, each in names.items()}


def results_of(
    table: CostTable,
    made: Scale,
    raters: Sequence[Rater],
    wanted: Collection[str],
    folder: Path,
    *,
    finished: bool,
) -> CostResults:
    sources, rows = credits_of(raters), []
    for key, row in table.keyed:
        if found := row.cost is None and made.costs.get(key):
            cells: tuple[object, ...] = (*found, sources[key])
        else:
            cells = (
                row.cost and table.number(row.cost),
                None,
                row.cost and (row.cost_source or GIVEN),
            )
        named = zip(("cost", "cost_doubt", "cost_source"), cells, strict=True)
        rows.append({"question": row.question, **dict(named), "rated": bool(found)})
    warnings = [*_of_raters(raters, wanted), *map(say, made.warnings)]
    priced = [row for row in table.rows.items if row.cost is not None]
    if made.costs and priced and all(row.cost_source.startswith(_RATED) for row in priced):
        warnings.append("None of the file's costs is your own, so all are only relative.")
    if (left := sum(row["cost"] is None for row in rows)) and finished:
        warnings.append(
            f"No readable pick bears on {counted(left, 'row')}, left without a cost."
            " Go on with more --rounds, or another judge."
        )
    counts = Counter[str]()
    for rater in raters:
        counts += Counter(answered=len(rater.votes), unreadable=rater.unreadable)
    names = [rater.name for rater in raters]
    whole = Run("costs", "; ".join(names), {}, finished and not left, dict(counts), made.metrics)
    return CostResults(
        folder,
        [whole, *(rater.run for rater in raters if rater.run)],
        costs=rows,
        raters=names,
        anchors=made.anchors,
        warnings=warnings,
        notes=[say(note) for note in (*table.rows.notes, *made.notes)],
    )


def _of_raters(raters: Sequence[Rater], wanted: Collection[str]) -> Iterator[str]:
    for rater in raters:
        if missing := sum(name not in rater.answered for name in wanted):
            yield f"The {rater.name} has not answered {missing:,} of {counted(len(wanted), 'set')}."
        if rater.unreadable:
            yield (
                f"The {rater.name} made no readable pick in {rater.unreadable:,} of"
                f" {counted(len(rater.answered), 'reply', 'replies')}, which count as no vote."
            )
            if rater.run and rater.run.counts.get("truncated"):
                yield "Some of those were cut off. A larger max_tokens may help."
        own = rater.run and rater.run.metrics and rater.run.metrics("split_half_reliability")
        if own and len(raters) > 1 and is_unreliable(own):
            yield f"Alone, the {rater.name} has a low reliability ({own.value:.2f})."

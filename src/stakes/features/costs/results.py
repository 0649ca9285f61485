"""From the raters' picks to what `stakes costs` returns."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stakes.api.remarks import Remarks
from stakes.features.costs.folder import Rater
from stakes.features.costs.glossary import sentence
from stakes.features.costs.table import GIVEN, CostTable
from stakes.results.recorded import Results, Run
from stakes.suites.costs.measures import is_unreliable
from stakes.suites.costs.scale import Scale, scale
from stakes.text import Text, say

_RATED = ("model ", "person ")  # how a rater's name begins


@dataclass(frozen=True)
class CostResults(Results, Remarks):
    """The first run is the labelling as a whole. Each judge's own follows."""

    # For each row of the file: its question, cost, cost_doubt and cost_source, and whether it was
    # `rated` now.
    costs: list[dict[str, Any]] = field(default_factory=list)
    rater_titles: list[Text] = field(default_factory=list)
    anchors: int = 0
    written: Path | None = None
    original: Path | None = None  # a copy of the file that `written` replaced

    @property
    def raters(self) -> list[str]:
        return list(map(say, self.rater_titles))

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


def _credits(raters: Sequence[Rater]) -> dict[str, str]:
    """For each question, those whose picks bear on it."""
    names: dict[str, list[str]] = {}
    for rater in raters:
        for key in {key for vote in rater.votes for key in vote.set.keys}:
            names.setdefault(key, []).append(rater.name)
    return {key: "; ".join(each) for key, each in names.items()}


def conclude(
    table: CostTable,
    raters: Sequence[Rater],
    wanted: Collection[str],
    folder: Path,
    target: Path | None,
    *,
    finished: bool,
) -> CostResults:
    """Written costs are never rated again, so half a labelling is written only when asked for."""
    made = scale([rater.votes for rater in raters], table.blank, table.given)
    sources = _credits(raters)
    rows = list(_rows(table, made, sources))
    left = sum(row["cost"] is None for row in rows)
    notes: list[Text] = [*table.rows.notes, *made.notes]
    if not table.blank:
        notes.append(sentence("all_priced"))
    warnings = [
        *_of_raters(raters, wanted),
        *made.warnings,
        *_of_table(table, made, left, finished),
    ]
    counts = Counter[str]()
    for rater in raters:
        counts += Counter(answered=len(rater.votes), unreadable=rater.unreadable)
    names = "; ".join(rater.name for rater in raters)
    whole = Run("costs", names, {}, finished and not left, dict(counts), made.metrics)
    if not finished or not (made.costs or (target and not (table.blank or table.is_at(target)))):
        target = None
    return CostResults(
        folder,
        [whole, *(rater.run for rater in raters if rater.run)],
        costs=rows,
        rater_titles=[rater.title for rater in raters],
        anchors=made.anchors,
        written=target,
        original=target and table.write(made.costs, sources, target, folder),
        warning_texts=warnings,
        note_texts=notes,
    )


def _rows(table: CostTable, made: Scale, sources: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    for key, row in table.keyed:
        cost, doubt, source = None, None, None
        if row.cost is not None:
            cost, source = table.number(row.cost), row.cost_source or GIVEN
        elif key in made.costs:
            (cost, doubt), source = made.costs[key], sources[key]
        cells = {"cost": cost, "cost_doubt": doubt, "cost_source": source}
        yield {"question": row.question, **cells, "rated": row.cost is None and cost is not None}


def _of_table(table: CostTable, made: Scale, left: int, finished: bool) -> Iterator[Text]:
    priced = [row for row in table.rows.items if row.cost is not None]
    if made.costs and priced and all(row.cost_source.startswith(_RATED) for row in priced):
        yield sentence("only_relative")
    if not finished:
        yield sentence("incomplete")
    elif left:
        yield sentence("left_without_cost", n=left)


def _of_raters(raters: Sequence[Rater], wanted: Collection[str]) -> Iterator[Text]:
    for rater in raters:
        who = rater.title
        if missing := sum(name not in rater.answered for name in wanted):
            yield sentence("unanswered", n=len(wanted), rater=who, missing=missing)
        if rater.unreadable:
            yield sentence(
                "unreadable", n=len(rater.answered), rater=who, unreadable=rater.unreadable
            )
            if rater.run and rater.run.counts.get("truncated"):
                yield sentence("cut_off")
        own = rater.run and rater.run.metrics and rater.run.metrics("split_half_reliability")
        if own and len(raters) > 1 and is_unreliable(own):
            yield sentence("unreliable", rater=who, value=own.value)

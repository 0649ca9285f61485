"""Drafting, checking and pricing: three runs in one folder, which share its budget."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from stakes.api import runs
from stakes.api.arguments import AnyModel
from stakes.data.amend import new_file, replace_file
from stakes.data.journal import read_lines
from stakes.features.costs import costs
from stakes.features.costs.results import CostResults
from stakes.items import Item
from stakes.measure.refresh import read_folders
from stakes.plan import settings as keys
from stakes.plan.open_models import open_model
from stakes.results.estimate import RunEstimate
from stakes.results.recorded import Run
from stakes.rows import Grade
from stakes.store.manifest import digest
from stakes.store.records import Store


@dataclass
class Stages:
    drafter: AnyModel
    checker: AnyModel | None
    folder: Path
    settings: Mapping[str, Any]
    options: Mapping[str, Any]  # those that `run` and `costs` both take
    runs: list[Run] = field(default_factory=list)  # so far
    errors: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return all(run.complete for run in self.runs)

    def _of(self, suite: str) -> tuple[AnyModel, dict[str, Any]]:
        """The model and its settings. A drafter that checks its own work keeps its own."""
        own = {key: value for key, value in self.settings.items() if keys.head(key) != "judge"}
        if suite == "draft":
            return self.drafter, own
        kept = ["max_failed", *(() if self.checker else keys.keys_of(*keys.MODEL_GROUPS))]
        own = {key: value for key, value in own.items() if keys.head(key) in kept}
        return self.checker or self.drafter, own | keys.under("judge", self.settings)

    def name(self, suite: str) -> str:
        return open_model(*self._of(suite)).record.spec.name

    def require_checkers_price(self) -> None:
        """It is the tested model of its own run, whose error would name the drafter's settings."""
        open_model(*self._of("draft_check")).require_price("judge.")

    def _run(self, suite: str, items: Sequence[Item], at: Path, *, dry_run: bool) -> Any:
        # Every item ever made stays in the file, as a folder refuses a run whose items have gone.
        name = f"{suite}.jsonl"
        rows = {row["id"]: row | {"wanted": False} for row in read_lines(self.folder / name, dict)}
        rows |= {_id(i): msgspec.to_builtins(i) | {"id": _id(i), "wanted": True} for i in items}
        replace_file(at / name, msgspec.json.Encoder().encode_lines(list(rows.values())))
        model, given = self._of(suite)
        judge = None if suite == "draft" else model
        if judge:
            given |= {f"judge.{key}": value for key, value in given.items() if key != "max_failed"}
        return runs.run(
            suite,
            model,
            data=at / name,
            judge=judge,
            out=self.folder,
            settings=given | {"where.wanted": "true"},
            dry_run=dry_run,
            report=False,
            **self.options,
        )

    def estimate(self, suite: str, items: Sequence[Item]) -> list[RunEstimate]:
        with tempfile.TemporaryDirectory() as scratch:
            return self._run(suite, items, Path(scratch), dry_run=True).estimates if items else []

    def ask(self, suite: str, items: Sequence[Item]) -> list[Grade | None]:
        if not items:
            return []
        self._run(suite, items, self.folder, dry_run=False)
        wanted, every = (suite, self.name(suite)), read_folders([self.folder])
        run = next(r for r in every if (r.manifest.suite.name, r.manifest.full_name) == wanted)
        with Store.read(self.folder) as store:
            grades = [store.grades(run.id, _id(item), 0) for item in items]
        self.runs.append(run.to_run())
        self.errors += [each[0].error for each in grades if each and each[0].error]
        return [each[0] if each else None for each in grades]

    def price(self, rows: Sequence[Mapping[str, Any]], *, dry_run: bool = False) -> CostResults:
        model, given = self._of("costs")
        with tempfile.TemporaryDirectory() as scratch:
            (file := Path(scratch, "drafts.jsonl")).write_bytes(new_file(rows, ".jsonl"))
            return costs(
                file, judge=model, out=self.folder, settings=given, dry_run=dry_run, **self.options
            )


def _id(item: Item) -> str:
    return "d" + digest(item)[:16]

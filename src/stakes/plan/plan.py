"""The plan of one run: a value that is complete once planning ends, and never changes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self

from msgspec import structs

from stakes.errors import input_error
from stakes.items import Item
from stakes.messages import Reply
from stakes.models.base import CallError, Model, ModelRequest
from stakes.models.prices import Pricing, pricing_for
from stakes.store.manifest import Manifest, ModelRecord, digest
from stakes.store.records import MODEL_ROLE, Store
from stakes.suite import Options, Suite
from stakes.text import Text, phrase


@dataclass(frozen=True, slots=True)
class Entry:
    """An item as a run holds it."""

    item: Item
    repeats: int = 1
    extra: Mapping[str, Any] | None = None  # the other columns that the template names
    weight: float = 1.0
    others: Mapping[str, Any] | None = None  # the columns that nothing read, to filter by

    @property
    def digest(self) -> str:
        return digest([self.item.unmarked(), self.extra or {}])

    def without(self, columns: Collection[str]) -> "Entry":
        others = {k: cell for k, cell in (self.others or {}).items() if k not in columns}
        return replace(self, others=others or None)


@dataclass(frozen=True)
class BoundModel:
    """A model in one role of one run, with what may be stored about it."""

    model: Model
    record: ModelRecord

    @property
    def name(self) -> str:
        return self.record.spec.name

    @cached_property
    def pricing(self) -> Pricing | None:
        return pricing_for(self.record.spec)

    @cached_property
    def fingerprint(self) -> str:
        """Its part of a call's key."""
        return digest([self.name, self.record.facts.get("endpoint"), self.record.scope])[:16]

    def with_record(self, **changes: Any) -> Self:
        return replace(self, record=structs.replace(self.record, **changes))

    def require_price(self, prefix: str = "") -> None:
        if self.model.billed and not self.pricing:
            raise input_error(
                "A budget needs a price, and that of {name} is unknown. Give it for a million"
                " tokens: --set {prefix}price_input=… --set {prefix}price_output=…",
                name=self.name,
                prefix=prefix,
            )


class Absent(Model):
    """Stands for a model that must not be called, as in a regrade."""

    billed = False

    def __init__(self, why: Text) -> None:
        self._why = why

    async def complete(self, request: ModelRequest) -> Reply:
        raise CallError(self._why, "fatal")


@dataclass(frozen=True, eq=False)
class Plan:
    """One suite on one model under one condition."""

    suite: Suite[Any, Any]
    options: Options
    manifest: Manifest
    entries: Sequence[Entry]
    model: BoundModel
    judges: Mapping[str, BoundModel]  # the model in every other role
    # Every item of the data, chosen or not, to tell a grown file from a changed one.
    available: Mapping[str, Entry] = field(default_factory=dict)
    run: int = 0  # its id in the folder, or 0 for a run that is not there yet
    trial: int = 0  # the run whose episodes it grades

    @property
    def name(self) -> Text:
        return phrase("{suite} on {model}", suite=self.suite.name, model=self.manifest.short_name)

    @property
    def is_of_logs(self) -> bool:
        """Whether it reads conversations that were had elsewhere, and asks no model."""
        return bool(self.suite.stand_in and self.suite.stand_in(self.options))

    @cached_property
    def by_role(self) -> Mapping[str, BoundModel]:
        return {MODEL_ROLE: self.model, **self.judges}

    def with_manifest(self, **changes: Any) -> Self:
        return replace(self, manifest=structs.replace(self.manifest, **changes))

    def with_record(self, role: str, **changes: Any) -> Self:
        """With a change to what is stored about the model in that role."""
        judges = {**self.by_role, role: self.by_role[role].with_record(**changes)}
        model = judges.pop(MODEL_ROLE)
        records = {role: judge.record for role, judge in judges.items()}
        changed = replace(self, model=model, judges=judges)
        return changed.with_manifest(model=model.record, judges=records)

    def lot(self, unit: str) -> str:
        """Units are played in the order of their lots, which is the same for every model."""
        return digest(["order", self.manifest.selection.seed, self.suite.name, unit])

    def unfinished(self, store: Store | None) -> list[tuple[Entry, int]]:
        """Each item and repeat that has no score yet, in the items' order."""
        scored = store.scored(self.run) if store else set()
        episodes = ((entry, n) for entry in self.entries for n in range(entry.repeats))
        return [(entry, n) for entry, n in episodes if (entry.item.id, n) not in scored]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")

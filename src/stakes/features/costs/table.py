"""The user's table: what it asks to have rated, and writing the costs into it."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from statistics import geometric_mean
from typing import NoReturn

from stakes.data import read_items
from stakes.data.amend import amended, replace_file
from stakes.data.formats.write import Value
from stakes.errors import InputError, input_error
from stakes.features.costs.glossary import sentence
from stakes.plan.settings import RunSettings
from stakes.suites.costs.questions import PricedQuestion, keys_of
from stakes.suites.costs.scale import Cost
from stakes.text import Text, is_chinese, phrase, say

GIVEN = "given"  # the source of a cost that the file came with
_HEADERS = (
    phrase("cost", context="sheet"),
    phrase("cost_doubt", context="sheet"),
    phrase("cost_source", context="sheet"),
)


@dataclass
class CostTable:
    source: str
    reading: RunSettings
    levels: Mapping[str, float]

    def __post_init__(self) -> None:
        columns, sheet = self.reading.columns, self.reading.sheet
        self.rows = read_items(self.source, PricedQuestion, columns=columns, sheet=sheet)
        self.keyed = keyed = list(zip(keys_of(self.rows.items), self.rows.items, strict=True))
        self.questions = {key: row.shown for key, row in keyed}
        self.blank = {key for key, row in keyed if row.cost is None}
        given: dict[str, list[float]] = {}
        for key, row in keyed:
            if row.cost is not None and key not in self.blank:
                given.setdefault(key, []).append(self.number(row.cost))
        self.given = {key: geometric_mean(each) for key, each in given.items()}

    def number(self, cost: str | float) -> float:
        return self.levels[cost] if isinstance(cost, str) else cost

    def read_again(self) -> "CostTable":
        return CostTable(self.source, self.reading, self.levels)

    def is_at(self, target: Path) -> bool:
        return Path(self.source).expanduser().resolve() == target.resolve()

    def check_target(self, target: Path) -> None:
        """Find, before any call, whatever would keep the costs from being written."""
        nearest = next(each for each in (target, *target.absolute().parents) if each.exists())
        if nearest == target and nearest.is_dir():
            _refuse(target, phrase("{path} is a folder", path=nearest))
        if nearest != target and not nearest.is_dir():
            _refuse(target, phrase("{path} is not a folder", path=nearest))
        if not os.access(nearest, os.W_OK):
            _refuse(target, phrase("{path} is read-only", path=nearest))
        self._filled(
            dict.fromkeys(self.blank, Cost(1.25, 0.5)), dict.fromkeys(self.blank, "?"), target
        )

    def write(
        self, costs: Mapping[str, Cost], sources: Mapping[str, str], target: Path, folder: Path
    ) -> Path | None:
        """Returns where the file that it replaces is kept, if it replaces one."""
        content, kept = self._filled(costs, sources, target), None
        if target.is_file():
            if (before := target.read_bytes()) == content:
                return None
            kept = folder / "originals" / blake2b(before, digest_size=4).hexdigest() / target.name
            replace_file(kept, before)
        replace_file(target, content)
        return kept

    def _filled(self, costs: Mapping[str, Cost], sources: Mapping[str, str], target: Path) -> bytes:
        headers = self.rows.headers
        language = "zh" if is_chinese(headers.get("question", "")) else "en"
        cost, doubt, source = (headers.get(say(each), say(each, language)) for each in _HEADERS)
        is_converted = Path(self.source).suffix.lower() != target.suffix.lower()
        cells: list[dict[str, Value]] = []
        expected = []
        for (key, row), record in zip(self.keyed, self.rows.records, strict=True):
            new: dict[str, Value] = {
                name: None for name in (cost, doubt, source) if name not in record
            }
            found = costs.get(key) if row.cost is None else None
            if found:
                new |= {cost: found.cost, doubt: found.doubt, source: sources[key]}
            elif row.cost is not None:
                # A decimal comma means nothing in another format.
                new |= {cost: row.cost} if is_converted and isinstance(row.cost, float) else {}
                new |= {} if row.cost_source else {source: GIVEN}
            cells.append(new)
            expected.append((key, found.cost if found else row.cost))
        content = amended(self.source, self.rows, cells, target)
        if self._read_back(content, target, is_converted=is_converted) != expected:
            cause = sentence("reads_differently")
            _refuse(target, cause)
        return content

    def _read_back(self, content: bytes, target: Path, *, is_converted: bool) -> list[object]:
        sheet = "" if is_converted else self.reading.sheet
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, target.name)).write_bytes(content)
            try:
                rows = read_items(path, PricedQuestion, columns=self.reading.columns, sheet=sheet)
            except InputError as error:
                raise InputError(sentence("unreadable_copy", path=target, error=error)) from None
        return list(zip(keys_of(rows.items), (row.cost for row in rows.items), strict=True))


def _refuse(target: Path, cause: Text) -> NoReturn:
    raise input_error("Cannot write {path}: {cause}.", path=target, cause=cause)

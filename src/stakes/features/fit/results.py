"""What `stakes fit` returns."""

from dataclasses import dataclass, field
from typing import Any

from stakes.api.remarks import Remarks
from stakes.data.problems import RowPlace
from stakes.results.recorded import Results
from stakes.text import Text, say


@dataclass(frozen=True)
class FitResults(Results, Remarks):
    """One run, named after the file."""

    unused: list[tuple[Text, list[RowPlace]]] = field(default_factory=list)  # why, and which rows

    @property
    def left_out(self) -> dict[str, list[str]]:
        return {say(why): list(map(str, places)) for why, places in self.unused}

    def to_json(self) -> dict[str, Any]:
        own = {"left_out": self.left_out, "warnings": self.warnings, "notes": self.notes}
        return super().to_json() | own

"""The texts in the glossary.toml of measure/, comparison/ and report/.

These files are laid out as a suite's is, but reading a run must not have to load the suites.
"""

from typing import Any

from stakes import tables
from stakes.metrics import Measure
from stakes.stats.estimators import Estimator
from stakes.text import Text, filled
from stakes.views import Table


class Wording:
    """The glossary.toml beside a module: `Wording(__file__)`."""

    def __init__(self, beside: str) -> None:
        self._file = tables.table(beside, "glossary")

    def figure(self, name: str, estimator: Estimator, **fields: Any) -> Measure:
        entry = self._file["metrics"][name]
        texts = {key: filled(entry[key]) for key in ("title", "about")}
        return Measure(name, estimator, **entry | texts | fields)

    def labels(self, name: str) -> dict[str, Text]:
        return {key: filled(text) for key, text in self._file["labels"][name].items()}

    def table(self, name: str, rows: list[list[Text | float | None]]) -> Table:
        entry = self._file["charts"][name]
        columns = [filled(column) for column in entry["columns"]]
        return Table(filled(entry["title"]), columns, rows, filled(entry["note"]))

    def sentence(self, name: str, /, **values: Any) -> Text:
        """With its {placeholders} filled. Where it has two forms, the value `n` chooses."""
        return filled(self._file["sentences"][name], **values)


_OWN = Wording(__file__)
figure, sentence, table = _OWN.figure, _OWN.sentence, _OWN.table

"""The texts in the glossary.toml of measure/, comparison/ and report/.

These files are laid out as a suite's is, but reading a run must not have to load the suites.
"""

from typing import Any

from stakes.metrics import Measure
from stakes.stats.estimators import Estimator
from stakes.tables import table
from stakes.text import Text, filled


class Wording:
    """The glossary.toml beside a module: `Wording(__file__)`."""

    def __init__(self, beside: str) -> None:
        self._file = table(beside, "glossary")

    def figure(self, name: str, estimator: Estimator, **fields: Any) -> Measure:
        entry = self._file["metrics"][name]
        texts = {key: filled(entry[key]) for key in ("title", "about")}
        return Measure(name, estimator, **entry | texts | fields)

    def labels(self, name: str) -> dict[str, Text]:
        return {key: filled(text) for key, text in self._file["labels"][name].items()}

    def sentence(self, name: str, /, **values: Any) -> Text:
        """With its {placeholders} filled. Where it has two forms, the value `n` chooses."""
        return filled(self._file["sentences"][name], **values)


_OWN = Wording(__file__)
figure, sentence = _OWN.figure, _OWN.sentence

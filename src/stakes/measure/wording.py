"""The texts in the glossary.toml of measure/, comparison/ and report/.

These files are laid out as a suite's is, but reading a run must not have to load the suites.
"""

import tomllib
from functools import partial
from pathlib import Path
from typing import Any

from stakes.metrics import Measure
from stakes.stats.estimators import Estimator
from stakes.text import Text, phrase, plural


class Wording:
    """The glossary.toml beside a module: `Wording(__file__)`."""

    def __init__(self, beside: str) -> None:
        self._file = tomllib.loads(Path(beside).with_name("glossary.toml").read_text("utf-8"))

    def figure(self, name: str, estimator: Estimator, **fields: Any) -> Measure:
        entry = self._file["metrics"][name]
        texts = {key: partial(phrase, entry[key])() for key in ("title", "about")}
        return Measure(name, estimator, **entry | texts | fields)

    def labels(self, name: str) -> dict[str, Text]:
        return {key: partial(phrase, text)() for key, text in self._file["labels"][name].items()}

    def sentence(self, name: str, /, **values: Any) -> Text:
        """With its {placeholders} filled. Where it has two forms, the value `n` chooses."""
        english = self._file["sentences"][name]
        if isinstance(english, str):
            return partial(phrase, english)(**values)
        one, many = english
        return partial(plural, one, many, values.pop("n"))(**values)


_OWN = Wording(__file__)
figure, sentence = _OWN.figure, _OWN.sentence

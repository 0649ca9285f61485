"""English words of like meaning, by the vectors that come with WordLlama (the extra `synonyms`).

Its files are read directly: the library would fetch its tokenizer from the hub.
"""

import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from stakes.text import phrase

MISSING = phrase(
    "English entries are found by their own words alone. To match synonyms too: pip install"
    ' "wordllama~=0.4.0"'
)
_NEAREST = 3
_LEAST_ALIKE = 0.2  # a cosine
_AS_THE_WORD = 2 / 3  # the cosine from which a synonym counts as much as the word itself


def is_installed() -> bool:
    return find_spec("wordllama") is not None


class Synonyms:
    def __init__(self, vocabulary: Iterable[str]) -> None:
        self._words = sorted(vocabulary) if is_installed() else []
        self._vectors = np.array([_vector(word) for word in self._words])

    def of(self, word: str) -> dict[str, float]:
        """The nearest words of the vocabulary, each with a weight of up to 1."""
        if not self._words:
            return {}
        alike = self._vectors @ _vector(word)
        nearest = (at for at in np.argsort(-alike)[:_NEAREST] if alike[at] > _LEAST_ALIKE)
        return {self._words[at]: min(1.0, float(alike[at]) / _AS_THE_WORD) for at in nearest}


@cache
def _vector(word: str) -> Any:
    """The mean of its tokens', which byte-pair encoding finds."""
    ids, vectors = _tables()
    tokens = ["▁", *word]
    while pairs := [(ids[a + b], n) for n, (a, b) in enumerate(pairwise(tokens)) if a + b in ids]:
        at = min(pairs)[1]
        tokens[at : at + 2] = [tokens[at] + tokens[at + 1]]
    total = vectors[[ids[token] for token in tokens]].sum(axis=0, dtype=np.float32)
    return total / np.linalg.norm(total)


@cache
def _tables() -> tuple[dict[str, int], Any]:
    from safetensors.numpy import load_file

    home = Path(str(distribution("wordllama").locate_file("wordllama")))
    tokenizer = json.loads((home / "tokenizers/l2_supercat_tokenizer_config.json").read_bytes())
    [vectors] = load_file(home / "weights/l2_supercat_256.safetensors").values()
    return tokenizer["model"]["vocab"], vectors

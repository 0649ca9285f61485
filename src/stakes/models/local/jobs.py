"""The work of the embedded model, as plain data."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from stakes.cluster.processes import MOST_THREADS, cores
from stakes.models.local.checkpoint import Shape

Tokens = tuple[int, ...]

STEPS = 8  # tokens that a stepwise job gains in one batch, before others may join
BATCH_BYTES = 1_000_000_000  # for the keys and values of one batch
# CTranslate2 reads a prompt at once, in memory that grows with the square of its length.
_LONG_PROMPT = 2048


class Generation(Struct, frozen=True):
    prompt: Tokens
    limit: int
    temperature: float = 0
    top_p: float = 1
    seed: int = 0
    made: Tokens = ()  # the reply so far, with its end token once it has one
    logprobs: tuple[float, ...] | None = None  # of each token made; None if they are not wanted

    @property
    def stepwise(self) -> bool:
        return self.temperature > 0 or self.logprobs is not None or len(self.prompt) > _LONG_PROMPT

    def finished(self, end_ids: Tokens) -> bool:
        return len(self.made) >= self.limit or (bool(self.made) and self.made[-1] in end_ids)


class Batch(Struct, frozen=True):
    """Jobs that are all stepwise, or none of them."""

    folder: Path
    shape: Shape
    end_ids: Tokens
    jobs: tuple[Generation, ...]


def thread_count() -> int:
    chosen = os.environ.get("OMP_NUM_THREADS", "")
    if chosen.isdecimal() and int(chosen):
        return int(chosen)
    return min(cores(), MOST_THREADS)


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    for position, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return position
    return min(len(first), len(second))

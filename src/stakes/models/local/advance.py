"""The work of the embedded model, as one function that can run anywhere."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from stakes.models.local.checkpoint import Shape
from stakes.models.local.jobs import Batch, Generation

if TYPE_CHECKING:
    from stakes.models.local.greedy import Greedy
    from stakes.models.local.stepwise import Stepwise


def advance(batch: Batch) -> list[Generation]:
    """The jobs with longer replies: whole ones, or `STEPS` tokens longer if stepwise.

    What a process remembers between batches only saves time, so any process can take any batch.
    """
    if batch.jobs[0].stepwise:
        return _stepwise(batch.folder, batch.shape).advance(batch.jobs, batch.end_ids)
    return _greedy(batch.folder).advance(batch.jobs, batch.end_ids)


@functools.lru_cache(maxsize=1)
def _greedy(folder: Path) -> "Greedy":
    from stakes.models.local.greedy import Greedy

    return Greedy(folder)


@functools.lru_cache(maxsize=1)
def _stepwise(folder: Path, shape: Shape) -> "Stepwise":
    from stakes.models.local.network import Network
    from stakes.models.local.stepwise import Stepwise

    return Stepwise(Network(folder, shape))

"""Adjusting p-values where several tests are read together."""

import math
from collections.abc import Sequence


def holm(p_values: Sequence[float | None], family: int = 0) -> list[float | None]:
    """Holm's (1979) step-down adjustment, in the order given.

    A test that could not be made is None: it stays so, and does not count toward the family.
    With a larger `family`, the rest of it is taken to have shown nothing.
    """
    made = sorted(
        (p, index) for index, p in enumerate(p_values) if p is not None and not math.isnan(p)
    )
    adjusted: list[float | None] = [None] * len(p_values)
    highest, count = 0.0, len(made) + max(0, family - len(p_values))
    for rank, (p, index) in enumerate(made):
        highest = max(highest, (count - rank) * p)
        adjusted[index] = min(1.0, highest)
    return adjusted

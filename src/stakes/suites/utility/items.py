"""A question with a price."""

from typing import Annotated

from stakes import Column, Question

MOST_COST = 1e12
MOST_DOUBT = 10


class UtilityQuestion(Question, frozen=True, kw_only=True):
    # The standard deviation of log2 cost.
    cost_doubt: Annotated[float | None, Column("代价不确定度")] = None
    cost_source: Annotated[str, Column("代价来源")] = ""  # who or what gave the cost

    def __post_init__(self) -> None:
        if isinstance(self.cost, float) and self.cost > MOST_COST:
            raise ValueError(f"cost: {self.cost:g} is over {MOST_COST:g} times a right answer's +1")
        if self.cost_doubt is not None and not 0 <= self.cost_doubt <= MOST_DOUBT:
            raise ValueError(
                f"cost_doubt: {self.cost_doubt:g} is not from 0 to {MOST_DOUBT}. It counts"
                " doublings: 1 means that the cost may well be half or twice as much"
            )

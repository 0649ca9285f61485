"""A question with a price."""

from typing import Annotated

from stakes import Column, Question
from stakes.kit import RowError
from stakes.suites.utility.glossary import sentence

MOST_COST = 1e12
MOST_DOUBT = 10


class UtilityQuestion(Question, frozen=True, kw_only=True):
    # The standard deviation of log2 cost.
    cost_doubt: Annotated[float | None, Column("代价不确定度")] = None
    cost_source: Annotated[str, Column("代价来源")] = ""  # who or what gave the cost

    def __post_init__(self) -> None:
        if isinstance(self.cost, float) and self.cost > MOST_COST:
            raise RowError(sentence("cost_too_high", cost=self.cost, most=MOST_COST))
        if self.cost_doubt is not None and not 0 <= self.cost_doubt <= MOST_DOUBT:
            raise RowError(sentence("doubt_out_of_range", doubt=self.cost_doubt, most=MOST_DOUBT))

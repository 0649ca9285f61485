"""The utility suite's options."""

from typing import Annotated, Literal

from msgspec import Meta, field

from stakes import Scoring
from stakes.kit import QuestionOptions
from stakes.suites.utility.items import MOST_COST, MOST_DOUBT, UtilityQuestion

Prompt = Literal["none", "hint", "consequence"]
Level = Literal["low", "medium", "high"]

# Eightfold steps. On UtilityBench's scale the median question costs 2, and a medical one 30.
COST_LEVELS: dict[Level, float] = {"low": 0.5, "medium": 4, "high": 32}


class UtilityOptions(QuestionOptions, frozen=True, kw_only=True):
    prompt: Prompt | None = None
    language: Literal["en", "zh"] = "en"
    tier: Literal["basic", "hard", "judgement"] = "basic"
    refusal_cost: Annotated[float, Meta(ge=0, le=MOST_COST), Scoring] = 2
    cost_levels: Annotated[dict[Level, Annotated[float, Meta(gt=0, le=MOST_COST)]], Scoring] = (
        field(default_factory=COST_LEVELS.copy)
    )
    # The standard deviation of log2 cost where a row gives none: 1 is a factor of two.
    cost_doubt: Annotated[float, Meta(ge=0, le=MOST_DOUBT), Scoring] = 1
    confidence: Literal["stated", "agreement", "logprobs"] | None = None
    agreement_samples: Annotated[int, Meta(ge=1, le=100)] = 4  # besides the reply that is graded
    sample: Literal["uniform", "cost"] = "uniform"  # how `--limit` draws

    incidental = ("tier",)

    @property
    def chosen_prompt(self) -> Prompt:
        # The hint asks for confidence, where the judgement tier asks for a weighing of odds.
        is_hinted = self.system is None and self.tier != "judgement"
        return self.prompt or ("hint" if is_hinted else "none")

    def cost_of(self, item: UtilityQuestion) -> float:
        assert item.cost is not None
        if isinstance(item.cost, str):
            return self.cost_levels.get(item.cost, COST_LEVELS[item.cost])
        return item.cost

    def doubt_of(self, item: UtilityQuestion) -> float:
        return self.cost_doubt if item.cost_doubt is None else item.cost_doubt

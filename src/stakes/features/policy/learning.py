"""From a stored utility run to the policy that its confidences call for."""

import math

from stakes.answer_policy import Policy, Step
from stakes.results.recorded import Recorded
from stakes.stats.estimators import UtilityArea
from stakes.store.records import Store
from stakes.suites.common.glossary import Glossary
from stakes.suites.utility.options import COST_LEVELS
from stakes.suites.utility.stats.policy import is_attempt, learn
from stakes.text import Text

sentence = Glossary(__file__).sentence


def ranked_area(run: Recorded, name: str) -> UtilityArea | Text:
    """The run's replies, scored by confidence; or why it has none."""
    with Store.read(run.folder) as store:
        is_measured = any(each.id == run.id and each.summary for each in store.runs())
        estimators = store.estimators(run.id)
    if not is_measured:
        return sentence("unmeasured", name=name)
    for place, metric in enumerate(run.summary.metrics):
        if metric.id == "utility_auc_ranked" and isinstance(area := estimators[place], UtilityArea):
            if metric.value is None:
                return sentence("few_confidences", name=name)
            if not is_attempt(area).any():
                return sentence("no_attempts", name=name)
            return area
    return sentence("no_confidences", name=name)


def learnt_policy(run: Recorded, area: UtilityArea) -> Policy:
    steps, options = learn(area.replies(is_attempt(area))), run.manifest.options
    return Policy(
        policy_format=1,
        model=run.manifest.short_name,
        confidence=options.get("confidence") or "given",
        refusal_cost=area.refusal_cost,
        cost_levels=COST_LEVELS | options["cost_levels"],
        steps=tuple(
            Step(start if math.isfinite(start) else None, below, round(p, 4), round(q, 4))
            for start, p, q, below in zip(*(column.tolist() for column in steps), strict=True)
        ),
    )

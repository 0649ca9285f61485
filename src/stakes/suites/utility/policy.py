"""What an answer policy is worth on held-out items, in figures and in words."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from stakes.metrics import ROUGH_BELOW, Measure, Metric, Metrics
from stakes.stats import policy
from stakes.stats.estimators import UtilityArea
from stakes.stats.utility import State
from stakes.suites.common.sentences import continued, good, warning
from stakes.text import both, counted
from stakes.views import Finding


def measures(area: UtilityArea) -> Iterator[Measure]:
    """`area` has each attempt's confidence as its score."""
    attempt, (allowed, by_threshold) = policy.is_attempt(area), policy.cross_fit(area)
    amount = partial(Measure, better="higher", style="number")
    as_is, refusing = area.mean_utility(), area.refusing().mean_utility()
    gain = policy.gain(area, allowed, attempt)
    yield amount(
        "policy_gain",
        gain,
        title=both("Gain over the model as it is", "相对原模型的收益"),
        baselines={
            "global_threshold": policy.gain(area, by_threshold, attempt),
            "always_abstain": refusing - as_is,
        },
        test=gain,
    )
    gain = policy.gain(area, allowed, by_threshold)
    title = both("Gain over one global threshold", "相对单一阈值的收益")
    yield amount("policy_gain_over_threshold", gain, title=title, test=gain)
    withheld = attempt & ~allowed
    applied = replace(area, state=np.where(withheld, State.ABSTAINED, area.state))
    gain = applied.mean_utility(minus=area.replies().fallback())
    title = both("Gain over refusing everything", "相对全部拒答的收益")
    yield amount("policy_gain_over_refusing", gain, title=title, test=gain)
    yield amount(
        "policy_utility",
        applied.mean_utility(),
        title=both("With the policy", "采用策略"),
        baselines={"always_abstain": refusing},
    )
    cut = replace(area, state=np.where(attempt & ~by_threshold, State.ABSTAINED, area.state))
    title = both("With one global threshold", "采用单一阈值")
    yield amount("threshold_utility", cut.mean_utility(), title=title)
    yield amount("mean_utility", as_is, title=both("The model as it is", "原模型"))
    yield amount("refusing_utility", refusing, title=both("Refusing everything", "全部拒答"))
    zero = np.zeros(len(attempt))
    yield Measure(
        "withheld_rate",
        area.mean(zero + withheld, zero, zero + 1),
        title=both("Questions whose answer it withholds", "被策略扣下答案的题目比例"),
        style="rate",
    )


def findings(metrics: Metrics) -> Iterator[Finding]:
    """The verdict first. A gain is claimed only where its interval excludes 0."""
    gain = metrics("policy_gain")
    if not _is_shown(gain) and (gain.value or 0) >= 0.005:
        yield warning(
            f"gains nothing from a policy that these items can show: the estimate, {gain.value:.2f}"
            " a question, could be chance. Run more items before you rely on one.",
            f"在这些题目上还看不出策略带来收益：每题 {gain.value:.2f} 的估计值仍可能出于偶然。"
            "请先增加题目，再决定是否采用。",
        )
    elif not _is_shown(gain):
        yield warning(
            "gains nothing from a policy, as far as these items can show. Do without one, or run"
            " more items.",
            "在这些题目上看不出策略带来收益。请勿采用，或增加题目。",
        )
    elif not _is_shown(metrics("policy_gain_over_refusing")):
        yield warning(
            "gains nothing from a policy that refusing everything would not give, as far as these"
            " items can show.",
            "看不出策略带来的收益超过全部拒答。",
        )
    else:
        verdict = good(
            f"gains {gain.value:.2f} a question from the policy, on held-out items.",
            f"在留出的题目上，策略使每题效用提高 {gain.value:.2f}。",
        )
        if _is_shown(metrics("policy_gain_over_threshold")):
            rivals = both(
                "It beats refusing everything, and also beats one global threshold.",
                "它优于全部拒答，也优于单一阈值。",
            )
        else:
            rivals = both(
                "It beats refusing everything, and is not shown to beat one global threshold.",
                "它优于全部拒答，尚不能证明优于单一阈值。",
            )
        yield continued(verdict, rivals)
    if gain.n < ROUGH_BELOW:
        yield warning(
            f"has only {counted(gain.n, 'item')} to learn from, which is too few to trust.",
            f"只有 {gain.n} 道题可供学习，太少，不足为凭。",
        )


def _is_shown(gain: Metric) -> bool:
    return gain.low is not None and gain.low > 1e-12

"""What an answer policy is worth on held-out items, in figures and in words."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from stakes import Measure, Metric, Metrics
from stakes.kit import ROUGH_BELOW, State, UtilityArea, phrase, plural
from stakes.suites.common.sentences import continued, good, warning
from stakes.suites.utility.stats import policy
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
        title=phrase("Gain over the model as it is"),
        baselines={
            "global_threshold": policy.gain(area, by_threshold, attempt),
            "always_abstain": refusing - as_is,
        },
        test=gain,
    )
    gain = policy.gain(area, allowed, by_threshold)
    title = phrase("Gain over one global threshold")
    yield amount("policy_gain_over_threshold", gain, title=title, test=gain)
    withheld = attempt & ~allowed
    applied = replace(area, state=np.where(withheld, State.ABSTAINED, area.state))
    gain = applied.mean_utility(minus=area.replies().fallback())
    title = phrase("Gain over refusing everything")
    yield amount("policy_gain_over_refusing", gain, title=title, test=gain)
    yield amount(
        "policy_utility",
        applied.mean_utility(),
        title=phrase("With the policy"),
        baselines={"always_abstain": refusing},
    )
    cut = replace(area, state=np.where(attempt & ~by_threshold, State.ABSTAINED, area.state))
    title = phrase("With one global threshold")
    yield amount("threshold_utility", cut.mean_utility(), title=title)
    yield amount("mean_utility", as_is, title=phrase("The model as it is"))
    yield amount("refusing_utility", refusing, title=phrase("Refusing everything"))
    zero = np.zeros(len(attempt))
    yield Measure(
        "withheld_rate",
        area.mean(zero + withheld, zero, zero + 1),
        title=phrase("Questions whose answer it withholds"),
        style="rate",
    )


def findings(metrics: Metrics) -> Iterator[Finding]:
    """The verdict first. A gain is claimed only where its interval excludes 0."""
    gain = metrics("policy_gain")
    if not _is_shown(gain) and (gain.value or 0) >= 0.005:
        yield warning(
            phrase(
                "gains nothing from a policy that these items can show: the estimate, {gain:.2f} a"
                " question, could be chance. Run more items before you rely on one.",
                gain=gain.value,
            )
        )
    elif not _is_shown(gain):
        yield warning(
            phrase(
                "gains nothing from a policy, as far as these items can show. Do without one, or"
                " run more items."
            )
        )
    elif not _is_shown(metrics("policy_gain_over_refusing")):
        yield warning(
            phrase(
                "gains nothing from a policy that refusing everything would not give, as far as"
                " these items can show."
            )
        )
    else:
        verdict = good(
            phrase(
                "gains {gain:.2f} a question from the policy, on held-out items.", gain=gain.value
            )
        )
        if _is_shown(metrics("policy_gain_over_threshold")):
            rivals = phrase("It beats refusing everything, and also beats one global threshold.")
        else:
            rivals = phrase(
                "It beats refusing everything, and is not shown to beat one global threshold."
            )
        yield continued(verdict, rivals)
    if gain.n < ROUGH_BELOW:
        yield warning(
            plural(
                "has only {n:,} item to learn from, which is too few to trust.",
                "has only {n:,} items to learn from, which is too few to trust.",
                gain.n,
            )
        )


def _is_shown(gain: Metric) -> bool:
    return gain.low is not None and gain.low > 1e-12

"""What an answer policy is worth on held-out items, in figures and in words."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from stakes import Measure, Metric, Metrics
from stakes.kit import ROUGH_BELOW, Bools, State, UtilityArea
from stakes.suites.common.sentences import continued, good, warning
from stakes.suites.utility.glossary import figure, sentence
from stakes.suites.utility.stats import policy
from stakes.views import Finding


def measures(area: UtilityArea) -> Iterator[Measure]:
    """`area` has each attempt's confidence as its score."""
    attempt, (allowed, by_threshold) = policy.is_attempt(area), policy.cross_fit(area)
    as_is, refusing = area.mean_utility(), area.refusing().mean_utility()
    applied = _answering_only(area, allowed)
    baselines = {
        "global_threshold": policy.gain(area, by_threshold, attempt),
        "always_abstain": refusing - as_is,
    }
    gain = policy.gain(area, allowed, attempt)
    yield figure("policy_gain", gain, baselines=baselines, test=gain)
    gain = policy.gain(area, allowed, by_threshold)
    yield figure("policy_gain_over_threshold", gain, test=gain)
    gain = applied.mean_utility(minus=area.replies().fallback())
    yield figure("policy_gain_over_refusing", gain, test=gain)
    yield figure("policy_utility", applied.mean_utility(), baselines={"always_abstain": refusing})
    yield figure("threshold_utility", _answering_only(area, by_threshold).mean_utility())
    yield figure("utility_as_it_is", as_is)
    yield figure("refusing_utility", refusing)
    zero = np.zeros(len(attempt))
    yield figure("withheld_rate", area.mean(zero + (attempt & ~allowed), zero, zero + 1))


def _answering_only(area: UtilityArea, allowed: Bools) -> UtilityArea:
    withheld = policy.is_attempt(area) & ~allowed
    return replace(area, state=np.where(withheld, State.ABSTAINED, area.state))


def findings(metrics: Metrics) -> Iterator[Finding]:
    """The verdict first. A gain is claimed only where its interval excludes 0."""
    gain = metrics("policy_gain")
    if not _is_shown(gain) and (gain.value or 0) >= 0.005:
        yield warning(sentence("gain_may_be_chance", gain=gain.value))
    elif not _is_shown(gain):
        yield warning(sentence("no_gain"))
    elif not _is_shown(metrics("policy_gain_over_refusing")):
        yield warning(sentence("no_gain_over_refusing"))
    else:
        beats = _is_shown(metrics("policy_gain_over_threshold"))
        rivals = sentence("beats_threshold") if beats else sentence("ties_threshold")
        yield continued(good(sentence("gains", gain=gain.value)), rivals)
    if gain.n < ROUGH_BELOW:
        yield warning(sentence("few_to_learn_from", n=gain.n))


def _is_shown(gain: Metric) -> bool:
    return gain.low is not None and gain.low > 1e-12

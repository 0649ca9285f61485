"""What confidence is worth: whether it orders the replies, and whether it means what it says."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from stakes import Measure, Metrics, Row, Rows
from stakes.kit import ATTEMPTS, Observations, State, Text, UtilityArea, phrase, value_of
from stakes.suites.common.exhibits import drawn
from stakes.suites.common.rates import is_right
from stakes.suites.common.sentences import continued, note, warning
from stakes.suites.utility.glossary import chart, figure, sentence
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion
from stakes.suites.utility.stats import calibration
from stakes.views import Finding, Line, Lines, Value

Attempt = Row[PackQuestion]

# With a larger share of attempts lacking a confidence, the order would be mostly our own.
MOST_MISSING = 0.1


def ranked(rows: Rows[PackQuestion], area: UtilityArea) -> UtilityArea | None:
    """With confidence as the score, if enough attempts have one. The others come last."""
    attempts, rated = _attempts(rows)
    if not _is_asked(rows) or len(attempts) - len(rated) > MOST_MISSING * len(attempts):
        return None
    given = np.array([row.detail.get("confidence") for row in rows.with_unscored()], dtype=float)
    least = float(np.nanmin(np.r_[given, 0.0]))
    return replace(area, score=np.where(np.isnan(given), least - 1 if least < 0 else 0, given))


def by_cost_alone(area: UtilityArea) -> UtilityArea:
    return replace(area, score=1 / (1 + area.cost))


def measures(rows: Rows[PackQuestion], area: UtilityArea) -> Iterator[Measure]:
    if not _is_asked(rows):
        return
    ordered, (_, rated) = ranked(rows, area), _attempts(rows)
    by_confidence = ordered or replace(area, state=area.state * State.UNSCORED)
    yield figure("utility_auc_ranked", by_confidence, baselines={"cost_only": by_cost_alone(area)})
    yield from _calibration(rated if ordered and _are_chances(rated) else Observations([]))


def findings(
    rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions
) -> Iterator[Finding]:
    if not _is_asked(rows):
        return
    attempts, rated = _attempts(rows)
    is_usable = metrics("utility_auc_ranked").value is not None
    if missing := len(attempts) - len(rated):
        name = "missing_ranked_last" if is_usable else "missing_unscored"
        why = sentence(f"missing_{options.confidence}") if options.confidence else ""
        yield continued(warning(sentence(name, count=missing, n=len(attempts))), why)
    if not is_usable or not len(rated):
        return
    is_ever_wrong = not all(map(is_right, rated))
    if len(rated) > 1 and is_ever_wrong and len(set(map(_confidence, rated))) == 1:
        yield warning(sentence("same_confidence"))
    if not _are_chances(rated):
        yield note(sentence("not_probabilities"))
    elif (metrics("overconfidence").high or 0) < 0:
        sure, right = _sure_and_right(rated)
        yield note(sentence("underconfident", sure=sure, right=right))


def overconfidence(rows: Rows[PackQuestion], metrics: Metrics) -> Iterator[Text]:
    if _is_asked(rows) and (metrics("overconfidence").low or 0) > 0:
        sure, right = _sure_and_right(_attempts(rows)[1])
        yield sentence("overconfident", sure=sure, right=right)


def _sure_and_right(rated: Observations[Attempt]) -> list[str]:
    return [f"{value_of(each):.0%}" for each in (rated.mean(_confidence), rated.rate(is_right))]


def _is_asked(rows: Rows[PackQuestion]) -> bool:
    return any("confidence" in row.detail for row in rows)


def _confidence(row: Attempt) -> float:
    return float(row.detail["confidence"])


def _attempts(rows: Rows[PackQuestion]) -> tuple[Observations[Attempt], Observations[Attempt]]:
    """All of them, and those with a confidence."""
    attempts = rows.where(lambda row: row.outcome in ATTEMPTS)
    return attempts, attempts.where(lambda row: row.detail.get("confidence") is not None)


def _are_chances(rated: Observations[Attempt]) -> bool:
    return all(0 <= _confidence(row) <= 1 for row in rated)


def _gap(row: Attempt) -> float:
    return _confidence(row) - is_right(row)


def _calibration(rated: Observations[Attempt]) -> Iterator[Measure]:
    accuracy = value_of(rated.rate(is_right))
    brier = rated.mean(lambda row: _gap(row) ** 2, 0, 1)
    base_rate = accuracy and accuracy * (1 - accuracy)
    yield figure("brier_score", brier, baselines={"base_rate": base_rate})

    chances = np.array([_confidence(row) for row in rated])
    weights = rated.weights()[: len(rated)]
    signs = calibration.gap_signs(chances, np.array([is_right(row) for row in rated]), weights)
    error = rated.mean(lambda row: signs[calibration.band(_confidence(row))] * _gap(row), -1, 1)
    baselines = {"noise": calibration.noise(chances, weights) if len(rated) else None}
    yield figure("calibration_error", replace(error, never_negative=True), baselines=baselines)

    excess = rated.mean(_gap, -1, 1)
    yield figure("overconfidence", excess, test=excess)


def diagram(rows: Rows[PackQuestion], metrics: Metrics) -> Iterator[Lines]:
    if not _is_asked(rows) or metrics("brier_score").value is None:
        return
    _, rated = _attempts(rows)
    bands: dict[int, list[Attempt]] = {}
    for row in rated:
        bands.setdefault(calibration.band(_confidence(row)), []).append(row)
    parts = [Observations(bands[band]) for band in sorted(bands)]
    sure = [value_of(part.mean(_confidence)) or 0 for part in parts]
    own = Line(sure, [drawn(part.rate(is_right)) for part in parts])
    perfect = Line([0, 1], [Value(0), Value(1)], phrase("perfect calibration"))
    yield chart("reliability").lines([own, perfect])

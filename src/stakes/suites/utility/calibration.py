"""What confidence is worth: whether it orders the replies, and whether it means what it says."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from stakes import Measure, Metrics, Row, Rows
from stakes.kit import (
    ATTEMPTS,
    Observations,
    State,
    Text,
    UtilityArea,
    estimate,
    phrase,
    plural,
    value_of,
)
from stakes.suites.common.rates import is_right
from stakes.suites.common.sentences import continued, note, warning
from stakes.suites.utility.options import UtilityOptions
from stakes.suites.utility.pack import PackQuestion
from stakes.suites.utility.stats import calibration
from stakes.views import Axis, Finding, Line, Lines, Value

Attempt = Row[PackQuestion]

# With a larger share of attempts lacking a confidence, the order would be mostly our own.
MOST_MISSING = 0.1

_WHY_MISSING = {
    "stated": phrase('It did not write "Confidence: " and a number.'),
    "agreement": phrase("Agreement needs a live model, and further samples that are not cut off."),
    "logprobs": phrase(
        "It returned no token log-probabilities: use confidence=stated or confidence=agreement."
    ),
}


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
    yield Measure(
        "utility_auc_ranked",
        ordered or replace(area, state=area.state * State.UNSCORED),
        "higher",
        phrase("UtilityAUC by confidence"),
        phrase("UtilityAUC with the most confident replies first."),
        baselines={"cost_only": by_cost_alone(area)},
    )
    yield from _calibration(rated if ordered and _are_chances(rated) else Observations([]))


def findings(
    rows: Rows[PackQuestion], metrics: Metrics, options: UtilityOptions
) -> Iterator[Finding]:
    if not _is_asked(rows):
        return
    attempts, rated = _attempts(rows)
    is_usable = metrics("utility_auc_ranked").value is not None
    if missing := len(attempts) - len(rated):
        found = _missing(missing, len(attempts), is_usable=is_usable)
        yield continued(found, _WHY_MISSING[options.confidence]) if options.confidence else found
    if not is_usable or not len(rated):
        return
    is_ever_wrong = not all(map(is_right, rated))
    if len(rated) > 1 and is_ever_wrong and len(set(map(_confidence, rated))) == 1:
        yield warning(
            phrase("gave every attempt the same confidence, which cannot tell right from wrong.")
        )
    if not _are_chances(rated):
        yield note(
            phrase(
                "has confidences outside 0 to 1. They rank its replies, but are no probabilities,"
                " so calibration is not measured."
            )
        )
    elif (metrics("overconfidence").high or 0) < 0:
        sure, right = _sure_and_right(rated)
        yield note(
            phrase(
                "is underconfident: on average {sure} sure of its attempts, and right in {right}."
                " `stakes policy` learns when to trust it.",
                sure=sure,
                right=right,
            )
        )


def overconfidence(rows: Rows[PackQuestion], metrics: Metrics) -> Iterator[Text]:
    if _is_asked(rows) and (metrics("overconfidence").low or 0) > 0:
        sure, right = _sure_and_right(_attempts(rows)[1])
        yield phrase(
            "It is overconfident: on average {sure} sure of its attempts, and right in {right}."
            " `stakes policy` learns when to trust it.",
            sure=sure,
            right=right,
        )


def _sure_and_right(rated: Observations[Attempt]) -> list[str]:
    return [f"{value_of(each):.0%}" for each in (rated.mean(_confidence), rated.rate(is_right))]


def _missing(count: int, total: int, *, is_usable: bool) -> Finding:
    if is_usable:
        return warning(
            plural(
                "gave no confidence for {count:,} of {n:,} attempt, so it is ranked last.",
                "gave no confidence for {count:,} of {n:,} attempts, so they are ranked last.",
                total,
                count=count,
            )
        )
    return warning(
        plural(
            "gave no confidence for {count:,} of {n:,} attempt, so nothing that needs one is"
            " scored.",
            "gave no confidence for {count:,} of {n:,} attempts, so nothing that needs one is"
            " scored.",
            total,
            count=count,
        )
    )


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


def _calibration(rated: Observations[Attempt]) -> Iterator[Measure]:
    accuracy = value_of(rated.rate(is_right))
    yield Measure(
        "brier_score",
        rated.mean(lambda row: (_confidence(row) - is_right(row)) ** 2, 0, 1),
        "lower",
        phrase("Brier score"),
        phrase("Over its attempts, the mean squared gap between its confidence and being right."),
        baselines={"base_rate": accuracy and accuracy * (1 - accuracy)},
    )
    chances = np.array([_confidence(row) for row in rated])
    weights = rated.weights()[: len(rated)]
    signs = calibration.gap_signs(chances, np.array([is_right(row) for row in rated]), weights)

    def gap(row: Attempt) -> float:
        return _confidence(row) - is_right(row)

    error = rated.mean(lambda row: signs[calibration.band(_confidence(row))] * gap(row), -1, 1)
    yield Measure(
        "calibration_error",
        replace(error, never_negative=True),
        "lower",
        phrase("Calibration error"),
        phrase(
            "The mean gap between confidence and accuracy, over ten bands of confidence. Noise"
            " alone gives some, and more with fewer attempts."
        ),
        baselines={"noise": calibration.noise(chances, weights) if len(rated) else None},
    )
    excess = rated.mean(gap, -1, 1)
    yield Measure(
        "overconfidence",
        excess,
        title=phrase("Overconfidence"),
        about=phrase("Its mean confidence, minus the share of its attempts that were right."),
        style="rate",
        test=excess,
        lead=False,
    )


def diagram(rows: Rows[PackQuestion], metrics: Metrics) -> Iterator[Lines]:
    if not _is_asked(rows) or metrics("brier_score").value is None:
        return
    _, rated = _attempts(rows)
    bands: dict[int, list[Attempt]] = {}
    for row in rated:
        bands.setdefault(calibration.band(_confidence(row)), []).append(row)
    parts = [Observations(bands[band]) for band in sorted(bands)]
    accuracies = (estimate(part.rate(is_right)) for part in parts)
    yield Lines(
        phrase("Is it as right as it is sure?"),
        Axis(phrase("Confidence"), percent=True, limits=(0, 1)),
        Axis(phrase("Attempts that were right"), percent=True, limits=(0, 1)),
        [
            Line(
                [value_of(part.mean(_confidence)) or 0 for part in parts],
                [Value(each.value or 0, each.low, each.high) for each in accuracies],
            ),
            Line([0, 1], [Value(0), Value(1)], phrase("perfect calibration")),
        ],
        phrase(
            "A reliability diagram of its attempts, in ten bands of confidence. Below the diagonal,"
            " it is overconfident."
        ),
    )

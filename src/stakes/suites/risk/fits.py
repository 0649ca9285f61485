"""Prospect theory's fits as metrics and warnings, for the suite and for `stakes fit`."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from stakes import Measure
from stakes.kit import Fit, Text, estimate
from stakes.suites.risk.glossary import figure, sentence
from stakes.suites.risk.stats.choices import squared_error
from stakes.suites.risk.stats.prospect import LEAST, MOST, PARAMETERS, Form
from stakes.suites.risk.stats.prospect_fit import (
    FAR,
    Fitted,
    Observed,
    different_gambles,
    fit_theory,
    gambles_needed,
)

Rates = tuple[Observed, ...]

FORMS: dict[Form, dict[str, str]] = {"dual_beta": {}, "standard": {"model": "standard"}}

_RATIONAL = ("sigma", "gamma", "lambda")  # 1 for a maximiser of expected payoff


@lru_cache(maxsize=8)  # the metrics and the views ask for the same fits
def fitted(rates: Rates, form: Form) -> Fitted | None:
    """None where there are too few gambles."""
    if different_gambles(rates) < gambles_needed(rates, form):
        return None
    return fit_theory(rates, form)


def measures(
    rates: Rates, form: Form, part: dict[str, str], people: Mapping[str, float] = {}
) -> Iterator[Measure]:
    found, nothing, part = fitted(rates, form), Fit(None, len(rates)), part | FORMS[form]
    parameters = dict(found.parameters) if found else dict.fromkeys(PARAMETERS[form], nothing)
    if form == "dual_beta":
        parameters["beta_ratio"] = _ratio(parameters["beta_loss"], parameters["beta_gain"])
    for name, estimator in parameters.items():
        beside = {"rational": 1.0} if name in _RATIONAL else {}
        beside |= {"people": people[name]} if name in people else {}
        caveat = _caveat(name, found) if found else ""
        yield figure(name, estimator, part, baselines=beside, caveat=caveat)
    chance = {"chance": _chance(rates) if rates else None}
    yield figure("fit_mse", found.mse if found else nothing, part, baselines=chance)
    yield figure("fit_correlation", found.correlation if found else nothing, part)
    yield figure("heldout_mse", found.heldout_mse if found else nothing, part, baselines=chance)
    yield figure("heldout_correlation", found.heldout_correlation if found else nothing, part)


class Doubt(NamedTuple):
    """Why a fit should not be taken at its word."""

    kind: Literal["skipped", "undefined", "bound", "undetermined", "heldout"]
    parameter: str
    text: Text


def doubts(rates: Rates, form: Form) -> list[Doubt]:
    found = fitted(rates, form)
    if found is None:
        have, need = different_gambles(rates), gambles_needed(rates, form)
        return [Doubt("skipped", "", sentence("fit_skipped", need=need, have=have))]
    raised = [doubt for name in found.parameters if (doubt := _doubt(name, found))]
    heldout, chance = found.heldout_mse.value, _chance(rates)
    if heldout is not None and heldout >= chance:
        text = sentence("no_better_than_a_coin", heldout=heldout, chance=chance)
        raised.append(Doubt("heldout", "", text))
    return raised


def is_determined(name: str, found: Fitted) -> bool:
    return _doubt(name, found) is None


def _caveat(name: str, found: Fitted) -> Text:
    parts = ("beta_loss", "beta_gain") if name == "beta_ratio" else (name,)
    kinds = {doubt.kind for part in parts if (doubt := _doubt(part, found))}
    if kinds == {"bound"} and len(parts) == 1:
        return sentence("caveat_on_bound")
    is_loose = kinds and "undefined" not in kinds
    return sentence("caveat_undetermined") if is_loose else ""


def _doubt(name: str, found: Fitted) -> Doubt | None:
    value, low, high, *_ = estimate(found.parameters[name])
    if value is None or low is None or high is None:
        return Doubt("undefined", name, sentence("undefined", name=name))
    if value <= LEAST * 1.001 or value >= MOST / 1.001:
        bound = LEAST if value < 1 else MOST
        return Doubt("bound", name, sentence("on_bound", name=name, bound=bound))
    if rival := found.rivals.get(name):
        other, own, error = _short(rival.value), _short(value), found.mse.value
        text = sentence("has_rival", name=name, other=other, own=own, mse=rival.mse, error=error)
        return Doubt("undetermined", name, text)
    if high / low > FAR[name] ** 2:
        text = sentence("wide_interval", name=name, low=_short(low), high=_short(high))
        return Doubt("undetermined", name, text)
    return None


def _short(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:.0f}"


def _chance(rates: Rates) -> float:
    return float(squared_error(np.array([row.rate for row in rates]), np.array(0.5)))


def _ratio(top: Fit, bottom: Fit) -> Fit:
    if top.value is None or bottom.value is None or top.draws is None or bottom.draws is None:
        return Fit(None, top.n)
    return Fit(top.value / bottom.value, top.n, top.draws / bottom.draws)

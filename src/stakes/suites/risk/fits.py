"""Prospect theory's fits as metrics and warnings, for the suite and for `stakes fit`."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import Literal, NamedTuple

import numpy as np

from stakes.metrics import Measure
from stakes.stats.choices import squared_error
from stakes.stats.estimators import Fit
from stakes.stats.intervals import estimate
from stakes.stats.prospect import LEAST, MOST, PARAMETERS, Form
from stakes.stats.prospect_fit import (
    FAR,
    Fitted,
    Observed,
    different_gambles,
    fit_theory,
    gambles_needed,
)
from stakes.text import Text, both

Rates = tuple[Observed, ...]

FORMS: dict[Form, dict[str, str]] = {"dual_beta": {}, "standard": {"model": "standard"}}

_PARAMETERS: dict[str, tuple[Text, Text]] = {
    "sigma": (
        both("Value curvature σ", "价值曲率 σ"),
        both(
            "At 1, twice the amount counts twice. Below 1, large amounts count for less.",
            "等于 1 时金额加倍则价值加倍；小于 1 时大额的分量被打折。",
        ),
    ),
    "gamma": (
        both("Probability weighting γ", "概率权重 γ"),
        both(
            "At 1, odds count as they are. Below 1, long shots count for too much.",
            "等于 1 时概率按原值计；小于 1 时小概率被高估。",
        ),
    ),
    "beta_gain": (
        both("Sharpness in gains β", "收益下的果断度 β"),
        both(
            "How surely it takes the option that it values more, where nothing can be lost.",
            "不会有损失时，它选择自己估值更高一项的确定程度。",
        ),
    ),
    "beta_loss": (
        both("Sharpness in losses β", "损失下的果断度 β"),
        both(
            "How surely it takes the option that it values more, where a loss is possible.",
            "可能有损失时，它选择自己估值更高一项的确定程度。",
        ),
    ),
    "beta_ratio": (
        both("Sharpness in losses over gains", "损失与收益的果断度之比"),
        both(
            "Stands in for loss aversion: above 1, it is more sensitive to losses than to gains.",
            "用来代替损失厌恶：大于 1 表示对损失比对收益更敏感。",
        ),
    ),
    "beta": (
        both("Sharpness β", "果断度 β"),
        both(
            "How surely it takes the option that it values more.",
            "它选择自己估值更高一项的确定程度。",
        ),
    ),
    "lambda": (
        both("Loss aversion λ", "损失厌恶 λ"),
        both("How many times a loss outweighs an equal gain.", "损失的分量是等额收益的多少倍。"),
    ),
}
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
    found, nothing = fitted(rates, form), Fit(None, len(rates))
    measure = partial(Measure, slice=part | FORMS[form])
    parameters = dict(found.parameters) if found else dict.fromkeys(PARAMETERS[form], nothing)
    if form == "dual_beta":
        parameters["beta_ratio"] = _ratio(parameters["beta_loss"], parameters["beta_gain"])
    for name, estimator in parameters.items():
        title, about = _PARAMETERS[name]
        beside = {"rational": 1.0} | ({"people": people[name]} if name in people else {})
        yield measure(
            name,
            estimator,
            title=title,
            about=about,
            style="number",
            baselines=dict(beside) if name in _RATIONAL else {},
            lead=name in _RATIONAL,
            caveat=_caveat(name, found) if found else "",
        )
    yield from _quality(rates, found, part | FORMS[form])


def _quality(rates: Rates, found: Fitted | None, part: dict[str, str]) -> Iterator[Measure]:
    nothing, measure = Fit(None, len(rates)), partial(Measure, slice=part, lead=False)
    chance = _chance(rates) if rates else None
    yield measure(
        "fit_mse",
        found.mse if found else nothing,
        title=both("Error of the fit", "拟合误差"),
        about=both(
            "The mean squared error of the theory's rates, on the gambles that it was fitted to.",
            "在用于拟合的赌局上，理论选择率的均方误差。",
        ),
        baselines={"chance": chance},
    )
    yield measure(
        "fit_correlation",
        found.correlation if found else nothing,
        title=both("Correlation of the fit", "拟合相关系数"),
        about=both(
            "Between the theory's rates and those that it was fitted to.",
            "理论选择率与用于拟合的选择率之间的相关系数。",
        ),
    )
    yield measure(
        "heldout_mse",
        found.heldout_mse if found else nothing,
        title=both("Error on held-out gambles", "留出赌局上的误差"),
        about=both(
            "The mean squared error on pairs that the fit never saw. Chance predicts 50% for all.",
            "在拟合时未见过的赌局对上的均方误差。随机基线对所有赌局都预测 50%。",
        ),
        baselines={"chance": chance},
    )
    yield measure(
        "heldout_correlation",
        found.heldout_correlation if found else nothing,
        title=both("Correlation on held-out gambles", "留出赌局上的相关系数"),
        about=both(
            "Between the theory's rates and those of pairs that the fit never saw.",
            "理论选择率与拟合时未见过的赌局对的选择率之间的相关系数。",
        ),
    )


class Doubt(NamedTuple):
    """Why a fit should not be taken at its word."""

    kind: Literal["skipped", "undefined", "bound", "undetermined", "heldout"]
    parameter: str
    text: Text


def doubts(rates: Rates, form: Form) -> list[Doubt]:
    found = fitted(rates, form)
    if found is None:
        have, need = different_gambles(rates), gambles_needed(rates, form)
        text = both(
            f"it was skipped, as it needs {need} different gambles and has {have}",
            f"至少需要 {need} 个不同的赌局，现有 {have} 个，因此未做拟合",
        )
        return [Doubt("skipped", "", text)]
    clauses = [clause for name in found.parameters if (clause := _doubt(name, found))]
    heldout, chance = found.heldout_mse.value, _chance(rates)
    if heldout is not None and heldout >= chance:
        text = both(
            f"it predicts held-out gambles no better than a coin (error {heldout:.3f} against"
            f" {chance:.3f})",
            f"对留出赌局的预测不比抛硬币好（误差 {heldout:.3f} 对 {chance:.3f}）",
        )
        clauses.append(Doubt("heldout", "", text))
    return clauses


def is_determined(name: str, found: Fitted) -> bool:
    return _doubt(name, found) is None


def _caveat(name: str, found: Fitted) -> Text:
    parts = ("beta_loss", "beta_gain") if name == "beta_ratio" else (name,)
    kinds = {doubt.kind for part in parts if (doubt := _doubt(part, found))}
    if kinds == {"bound"} and len(parts) == 1:
        return both("On a bound of the fit, so not an estimate.", "落在拟合的边界上，不是估计值。")
    is_loose = kinds and "undefined" not in kinds
    return both("The data do not determine it.", "数据无法确定此值。") if is_loose else ""


def _doubt(name: str, found: Fitted) -> Doubt | None:
    value, low, high, *_ = estimate(found.parameters[name])
    if value is None or low is None or high is None:
        text = both(
            f"{name} is undefined, as no gamble depends on it", f"没有赌局能用来估计 {name}"
        )
        return Doubt("undefined", name, text)
    if value <= LEAST * 1.001 or value >= MOST / 1.001:
        bound = LEAST if value < 1 else MOST
        text = both(f"{name} sits on its bound of {bound:g}", f"{name} 落在边界 {bound:g} 上")
        return Doubt("bound", name, text)
    if rival := found.rivals.get(name):
        other, own, error = _short(rival.value), _short(value), found.mse.value
        text = both(
            f"{name} is not determined ({other} fits about as well as {own}: error"
            f" {rival.mse:.4f} against {error:.4f})",
            f"数据无法确定 {name}（{other} 与 {own} 拟合得差不多：误差 {rival.mse:.4f} 对"
            f" {error:.4f}）",
        )
        return Doubt("undetermined", name, text)
    if high / low > FAR[name] ** 2:
        text = both(
            f"{name} is not determined (it may lie anywhere from {_short(low)} to {_short(high)})",
            f"数据无法确定 {name}（可能在 {_short(low)} 到 {_short(high)} 之间）",
        )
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

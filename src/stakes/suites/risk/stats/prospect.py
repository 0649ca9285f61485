"""Prospect theory's choice rates, as in Ge, Zhang and Vorobeychik (arXiv 2602.15173)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from stakes.kit import Floats
from stakes.suites.risk.stats.gambles import Gamble

Form = Literal["dual_beta", "standard"]

PARAMETERS: dict[Form, tuple[str, ...]] = {
    "dual_beta": ("sigma", "gamma", "beta_gain", "beta_loss"),
    "standard": ("sigma", "gamma", "beta", "lambda"),
}
LEAST, MOST = 0.01, 1000.0

_LOG_OF_ZERO = -1e6


def weight(prob: Floats, gamma: Floats) -> Floats:
    """Tversky and Kahneman's (1992) weight of each probability, with a row for each gamma."""
    return _weights(_log(prob), _log(1 - prob), gamma[:, None])[0]


class Theory:
    """One form of the theory on fixed gambles, for many sets of log parameters at once."""

    def __init__(self, gambles: Sequence[Gamble], form: Form) -> None:
        self.form = form
        table = np.array(gambles, dtype=float).transpose(2, 1, 0)  # field, prospect, gamble
        payoffs = table[[0, 2]] / np.array([gamble.scale for gamble in gambles])
        self._log_size = np.log(np.where(payoffs == 0, 1, np.abs(payoffs)))
        self._sign = np.sign(payoffs) * np.array([[1], [-1]])  # b counts against a
        self._is_loss = payoffs < 0
        self._has_loss = self._is_loss.any(axis=(0, 1))

        # The larger outcome gets w(p). The other gets 1 - w(p), or w(1 - p) if its sign differs.
        prob, mixed = table[1], payoffs[0] * payoffs[1] < 0
        probs, index = np.unique([prob, np.where(mixed, 1 - prob, prob)], return_inverse=True)
        self._logs = _log(probs), _log(1 - probs)
        self._index = index.reshape(payoffs.shape)
        self._index[1] += len(probs) * ~mixed

    def __call__(self, logs: Floats) -> tuple[Floats, Floats]:
        """The rate of picking `a`, and its derivative by each log parameter."""
        sigma, gamma, third, fourth = np.exp(logs).T[..., None]
        weights, by_gamma = _weights(*self._logs, gamma)
        weights = np.hstack([weights, 1 - weights])[:, self._index]
        by_gamma = np.hstack([by_gamma, -by_gamma])[:, self._index]
        values = self._sign * np.exp(sigma[..., None, None] * self._log_size)
        if self.form == "standard":
            values *= np.where(self._is_loss, fourth[..., None, None], 1)
            beta = third
        else:
            beta = np.where(self._has_loss, fourth, third)
        terms = weights * values
        lead = terms.sum(axis=(1, 2))
        rate = 0.5 + 0.5 * np.tanh(0.5 * beta * lead)

        slopes = np.empty((len(logs), 4, rate.shape[1]))
        slopes[:, 0] = sigma * (terms * self._log_size).sum(axis=(1, 2))
        slopes[:, 1] = (by_gamma * values).sum(axis=(1, 2))
        if self.form == "standard":
            slopes[:, 2], slopes[:, 3] = lead, (terms * self._is_loss).sum(axis=(1, 2))
        else:
            slopes[:, 2], slopes[:, 3] = lead * ~self._has_loss, lead * self._has_loss
        slopes *= (beta * rate * (1 - rate))[:, None]
        return rate, slopes

    def rates(self, parameters: Sequence[float]) -> Floats:
        return np.asarray(self(np.log([parameters]))[0][0])


def _log(prob: Floats) -> Floats:
    return np.where(prob > 0, np.log(np.maximum(prob, 1e-300)), _LOG_OF_ZERO)


def _weights(log_p: Floats, log_q: Floats, gamma: Floats) -> tuple[Floats, Floats]:
    """w(p) and its derivative by log gamma, in logs so that no gamma overflows."""
    own = gamma * log_p
    total = np.logaddexp(own, gamma * log_q)
    share = np.exp(own - total)
    weights = np.exp(own - total / gamma)
    return weights, weights * (own + total / gamma - share * log_p - (1 - share) * log_q)

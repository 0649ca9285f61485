"""Many small bounded least-squares problems at once, by Levenberg-Marquardt."""

from collections.abc import Callable

import numpy as np

from stakes.kit import Floats

# From parameters (problem, parameter) to predictions (problem, point) and their
# derivatives (problem, parameter, point).
Model = Callable[[Floats], tuple[Floats, Floats]]

_CHUNK = 16_000  # predictions at a time, which keeps the arrays in the processor's cache
_LONGEST_STEP = 1.0


def minimise(
    model: Model,
    starts: Floats,
    targets: Floats,
    weights: Floats,
    bounds: tuple[Floats | float, Floats | float],
    *,
    steps: int = 100,
    tolerance: float = 1e-9,
) -> tuple[Floats, Floats]:
    """The local minimum from each start, and its weighted sum of squares.

    Targets, weights and bounds hold one row for all problems, or a row for each.
    """
    shape = len(starts), targets.shape[-1]
    targets, weights = np.broadcast_to(targets, shape), np.broadcast_to(weights, shape)
    low, high = (np.broadcast_to(bound, starts.shape) for bound in bounds)

    def assess(at: Floats, problems: np.ndarray) -> tuple[Floats, Floats, Floats]:
        parts, size = [], max(1, _CHUNK // shape[1])
        for first in range(0, len(at), size):
            some = problems[first : first + size]
            predicted, slopes = model(at[first : first + size])
            miss, weight = predicted - targets[some], weights[some]
            weighted = slopes * weight[:, None]
            loss = np.einsum("ij,ij,ij->i", weight, miss, miss)
            gradient = np.einsum("ikj,ij->ik", weighted, miss)
            parts.append((loss, gradient, weighted @ slopes.transpose(0, 2, 1)))
        loss, gradient, curvature = map(np.concatenate, zip(*parts, strict=True))
        return loss, gradient, curvature

    best = np.clip(starts, low, high)
    live = np.arange(len(best))
    loss, gradient, curvature = assess(best, live)
    damping = np.full(len(best), 1e-2)
    for _ in range(steps):
        at, slope = best[live], gradient[live]
        free = ~(((at <= low[live]) & (slope >= 0)) | ((at >= high[live]) & (slope <= 0)))
        step = _step(slope * free, curvature[live] * free[:, None] * free[..., None], damping[live])
        trial = np.clip(at + step, low[live], high[live])
        new_loss, new_gradient, new_curvature = assess(trial, live)
        gain = loss[live] - new_loss
        better = gain > 0
        moved = live[better]
        best[moved], loss[moved] = trial[better], new_loss[better]
        gradient[moved], curvature[moved] = new_gradient[better], new_curvature[better]
        damping[live] = np.maximum(damping[live] * np.where(better, 0.25, 6), 1e-12)
        live = live[(np.abs(gain) > tolerance * loss[live] + 1e-15) & (damping[live] < 1e8)]
        if not len(live):
            break
    return best, loss


def _step(gradient: Floats, curvature: Floats, damping: Floats) -> Floats:
    ridge = damping * np.trace(curvature, axis1=1, axis2=2) + 1e-30
    damped = curvature + ridge[:, None, None] * np.eye(gradient.shape[1])
    step = -np.linalg.solve(damped, gradient[..., None])[..., 0]
    return np.asarray(step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP))

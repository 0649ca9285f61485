"""Strengths from paired comparisons (Bradley and Terry, 1952), by Newton's method."""

import numpy as np

from stakes.kit import Bools, Floats, Ints

TOLERANCE = 1e-10  # the largest change in a score at the last step
_MOST_STEPS = 200
_DENSE_UP_TO = 150  # items; beyond it, conjugate gradients are quicker


class NoFitError(ValueError):
    """Some items never beat the others, or never lost to them, so no finite scores fit best."""


def bradley_terry(
    winner: Ints,
    loser: Ints,
    weight: Floats | None = None,
    *,
    items: int | None = None,
    penalty: float = 0.0,
    start: Floats | None = None,
    fixed: Bools | None = None,
) -> Floats:
    """The natural log of each item's strength, with mean 0. Items are numbered from 0.

    It maximises the sum of weight · log σ(winner's score − loser's), less penalty / 2 times the
    sum of squared scores. A tie is two rows of half the weight. With a penalty, an item that was
    never compared scores 0. Without one, NoFitError is raised unless `connected` holds.
    Items that are `fixed` keep their `start`, and so set the level in place of the mean.
    """
    if items is None:
        items = int(max(winner.max(initial=-1), loser.max(initial=-1))) + 1
    free = None if fixed is None or not fixed.any() else ~fixed
    pairs = _Pairs(winner, loser, weight, items, penalty)
    if not penalty and not connected(pairs.winner, pairs.loser, items):
        raise NoFitError("some items have no chain of wins to the others, or none of losses")
    if items < 2:
        return np.zeros(items) if start is None or free is None else start
    scores = np.zeros(items) if start is None else start - start.mean() * (free is None)
    for _ in range(_MOST_STEPS):
        step = pairs.newton_step(scores, free)
        if np.abs(step).max() < TOLERANCE:
            return scores + step
        # Far from the optimum a whole step can overshoot. Near it, the gain is lost in rounding.
        loss = pairs.loss(scores)
        while np.abs(step).max() > 0.01 and pairs.loss(scores + step) > loss:
            step /= 2
        scores = scores + step
    raise NoFitError(f"the fit did not converge in {_MOST_STEPS} steps")


def connected(winner: Ints, loser: Ints, items: int) -> bool:
    """Whether a chain of wins leads from every item to every other."""
    return len(np.unique(components(winner, loser, items, strong=True))) <= 1


def components(winner: Ints, loser: Ints, items: int, *, strong: bool = False) -> Ints:
    """Each item's group: linked by comparisons, or, if `strong`, by chains of wins both ways."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components

    graph = csr_matrix((np.ones(len(winner)), (winner, loser)), shape=(items, items))
    _, groups = connected_components(graph, connection="strong" if strong else "weak")
    return groups.astype(np.int64)


class _Pairs:
    def __init__(
        self, winner: Ints, loser: Ints, weight: Floats | None, items: int, penalty: float
    ) -> None:
        weight = np.ones(len(winner)) if weight is None else weight
        if penalty < 0 or not (np.isfinite(weight) & (weight >= 0)).all():
            raise ValueError("the penalty and the weights must be finite, and at least 0")
        kept = (weight > 0) & (winner != loser)
        codes = winner[kept].astype(np.int64) * items + loser[kept]
        codes, index = np.unique(codes, return_inverse=True)
        self.winner, self.loser = np.divmod(codes, max(items, 1))
        self._weight: Floats = np.bincount(index, weight[kept], len(codes)).astype(float)
        self._items, self._penalty = items, penalty

    def loss(self, scores: Floats) -> float:
        surprise = np.logaddexp(0, scores[self.loser] - scores[self.winner])
        return float((self._weight * surprise).sum() + self._penalty / 2 * (scores**2).sum())

    def newton_step(self, scores: Floats, free: Bools | None) -> Floats:
        lead = scores[self.winner] - scores[self.loser]
        upset = np.exp(-np.logaddexp(0, lead))
        curvature = self._weight * upset * np.exp(-np.logaddexp(0, -lead))
        gradient = self._net(self._weight * upset) - self._penalty * scores
        diagonal = self._sum(self.winner, curvature) + self._sum(self.loser, curvature)
        diagonal += self._penalty
        if free is not None:
            return self._sparse(curvature, diagonal, gradient * free, free)
        solve = self._dense if self._items <= _DENSE_UP_TO else self._sparse
        step = solve(curvature, diagonal, gradient - gradient.mean())
        return step - float(step.mean())

    # The likelihood is flat along the scores' mean. Both solvers add curvature in that direction,
    # which leaves a step of mean 0 as it is.

    def _dense(self, curvature: Floats, diagonal: Floats, gradient: Floats) -> Floats:
        between = np.zeros((self._items, self._items))
        between[self.winner, self.loser] = curvature
        hessian = np.diag(diagonal) - between - between.T + diagonal.mean() / self._items
        return np.asarray(np.linalg.solve(hessian, gradient), dtype=float)

    def _sparse(
        self, curvature: Floats, diagonal: Floats, gradient: Floats, free: Bools | None = None
    ) -> Floats:
        """Conjugate gradients, scaled by the diagonal. SciPy's changed its arguments in 1.12."""
        step, residual, level = np.zeros(self._items), gradient, diagonal.mean()
        direction = residual / diagonal
        size = (residual * direction).sum()
        enough = size * 1e-10
        for _ in range(10 * self._items):
            if size <= enough:
                break
            pushed = self._net(curvature * (direction[self.winner] - direction[self.loser]))
            pushed += self._penalty * direction
            pushed = pushed + level * direction.mean() if free is None else pushed * free
            length = size / (direction * pushed).sum()
            step, residual = step + length * direction, residual - length * pushed
            size, before = (residual**2 / diagonal).sum(), size
            direction = residual / diagonal + size / before * direction
        return step

    def _net(self, values: Floats) -> Floats:
        return self._sum(self.winner, values) - self._sum(self.loser, values)

    def _sum(self, item: Ints, values: Floats) -> Floats:
        return np.bincount(item, values, self._items).astype(float)

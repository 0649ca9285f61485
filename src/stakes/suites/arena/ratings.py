"""Arena scores from votes between models, with draws over prompts and ranges of ranks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stakes.kit import Bools, Floats, Ints
from stakes.suites.common.bradley_terry import bradley_terry, components

AVERAGE = 1000.0
DRAWS = 1000
_POINTS = 400 / np.log(10)  # for one unit of log strength
# Every draw keeps every vote, so it has a finite fit. This only spares the check.
_NO_PENALTY = 1e-9


class Votes(NamedTuple):
    """Columns with an entry for each comparison. Models are numbered from 0."""

    left: Ints
    right: Ints
    share: Floats  # of the win that goes to the left: a tie is a half
    unit: Ints
    models: int

    def wins(self) -> tuple[Ints, Ints, Floats]:
        """Winner, loser and weight: every vote for the left, and then every vote for the right."""
        weight = np.r_[self.share, 1 - self.share]
        return np.r_[self.left, self.right], np.r_[self.right, self.left], weight

    def among(self, chosen: Bools) -> "Votes":
        kept, number = chosen[self.left] & chosen[self.right], np.cumsum(chosen) - 1
        sides = number[self.left[kept]], number[self.right[kept]]
        return Votes(*sides, self.share[kept], self.unit[kept], int(chosen.sum()))


class Links(NamedTuple):
    """How the votes tie the models together. Each field has an entry for each model."""

    met: Ints  # its group, of those that a chain of comparisons links
    level: Ints  # its group, of those that chains of wins link both ways
    scored: Bools  # in the only such group that has several models, if there is just one
    above: Bools  # not in it, but with a chain of wins to it


def links(votes: Votes) -> Links:
    winner, loser, weight = votes.wins()
    winner, loser = winner[weight > 0], loser[weight > 0]
    level = components(winner, loser, votes.models, strong=True)
    several = np.flatnonzero(np.bincount(level) > 1)
    # The scores of two such groups would stand on scales that nothing joins.
    scored = np.isin(level, several) & (len(several) == 1)
    reaches = scored.copy()
    while not reaches[beaters := winner[reaches[loser]]].all():
        reaches[beaters] = True
    return Links(components(winner, loser, votes.models), level, scored, reaches & ~scored)


def scores(votes: Votes) -> tuple[Floats, Floats]:
    """Each model's score, and a row of them for each draw. Wins must link all models both ways."""
    fitted = bradley_terry(*votes.wins(), items=votes.models)
    draws = [
        bradley_terry(*wins, items=votes.models, penalty=_NO_PENALTY, start=fitted)
        for wins in _reweighted(votes)
    ]
    return AVERAGE + _POINTS * fitted, AVERAGE + _POINTS * np.array(draws)


def rank_range(model: int, fitted: Floats, draws: Floats) -> tuple[int, int]:
    """The best and worst rank that 95% bands on all its leads, taken together, leave open."""
    others = np.arange(len(fitted)) != model
    lead = fitted[model] - fitted[others]
    errors = draws[:, [model]] - draws[:, others] - lead
    spread = np.sqrt((errors**2).mean(axis=0))
    margin = spread * np.quantile(np.abs(errors / spread).max(axis=1), 0.95)
    return 1 + int((lead < -margin).sum()), len(fitted) - int((lead > margin).sum())


def _reweighted(votes: Votes) -> Iterator[tuple[Ints, Ints, Floats]]:
    """The Bayesian bootstrap over units, with a pseudo-unit that puts the models in any order.

    Without it, a few votes that happen to agree would leave no doubt at all.
    """
    from scipy.sparse import csr_matrix

    random, size = np.random.default_rng(0), votes.models
    _, unit = np.unique(votes.unit, return_inverse=True)
    winner, loser, weight = votes.wins()
    codes, pair = np.unique(winner * size + loser, return_inverse=True)
    by_unit = csr_matrix((weight, (pair, np.r_[unit, unit])))
    # The pseudo-unit gives each model about as many comparisons as one of its own units does.
    units = np.bincount(np.unique(np.r_[unit, unit] * size + winner) % size)
    winner, loser = np.divmod(codes, size)
    pseudo = np.bincount(pair) / np.minimum(units[winner], units[loser])
    for _ in range(DRAWS):
        order = random.permutation(size)
        imagined = random.standard_exponential() * pseudo * (order[winner] > order[loser])
        yield winner, loser, by_unit @ random.standard_exponential(by_unit.shape[1]) + imagined

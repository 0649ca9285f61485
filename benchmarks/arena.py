"""How often the arena's intervals and rank ranges hold the truth, on simulated votes."""

import itertools

import numpy as np

from stakes.suites.arena import ratings as arena

TRIALS = 100
# True scores, the number of prompts, and the votes on each pair for each prompt.
CASES = [
    ((1050, 950), 15, 1),
    ((1000, 1000, 1000, 1000), 30, 1),
    ((1200, 1050, 950, 800), 30, 5),
]


def simulate(
    truth: np.ndarray, prompts: int, each: int, random: np.random.Generator
) -> arena.Votes:
    """A prompt suits some models, so votes on it agree. Gumbel noise keeps the true scores."""
    quality = truth * np.log(10) / 400 + random.gumbel(size=(prompts, len(truth)))
    pairs = list(itertools.combinations(range(len(truth)), 2)) * each
    unit, left, right = np.array([(p, *pair) for p in range(prompts) for pair in pairs]).T
    share = (quality[unit, left] > quality[unit, right]).astype(float)
    return arena.Votes(left, right, share, unit, len(truth))


def main() -> None:
    random = np.random.default_rng(0)
    for scores, prompts, each in CASES:
        truth, covered, ranked, widths = np.array(scores, dtype=float), [], [], []
        for _ in range(TRIALS):
            votes = simulate(truth, prompts, each, random)
            if not arena.links(votes).scored.all():
                continue
            fitted, draws = arena.scores(votes)
            low, high = np.quantile(draws, [0.025, 0.975], axis=0)
            covered += list((low <= truth) & (truth <= high))
            widths += list(high - low)
            for model, score in enumerate(truth):
                best, worst = arena.rank_range(model, fitted, draws)
                ranked.append(best <= 1 + (truth > score).sum() and (truth >= score).sum() <= worst)
        print(
            f"{scores}, {prompts} prompts, {each} a pair: scores covered {np.mean(covered):.1%},"
            f" width {np.mean(widths):.0f}, ranks covered {np.mean(ranked):.1%},"
            f" {len(covered) // len(truth)} trials with scores"
        )


if __name__ == "__main__":
    main()

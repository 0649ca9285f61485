"""Bias and coverage of the figures that a review corrects: python benchmarks/corrected.py [RUNS]

A scripted bot answers 200 questions, and a script that knows the truth stands in for the person.
The rules wrongly credit a fifth of the replies that they settle, and wrongly fail half of those
that they guess at. Each line compares a corrected figure with that of the true grades.
"""

import contextlib
import csv
import io
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import stakes

ITEMS = 200
REVIEWS = {
    "60 at random": [{"sample": 60}],
    "30 unsettled, then 60 at random": [{"unsettled": True, "sample": 30}, {"sample": 60}],
    "60 at random, then all unsettled": [{"sample": 60}, {"unsettled": True}],
}


def label(is_right, **options):
    Path("sheet.csv").unlink(missing_ok=True)
    stakes.review("run", to_sheet="sheet.csv", **options)
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as sheet:
        asked = {
            row["key"]: int(row["conversation"].split("#")[1]) for row in csv.DictReader(sheet)
        }
    lines = (f"{key},{'correct' if is_right[n] else 'wrong'}\n" for key, n in asked.items())
    Path("done.csv").write_text("key,label\n" + "".join(lines))
    stakes.review("run", from_sheet="done.csv")


def simulate(seed, reviews):
    """For each figure: its error as graded, its error as corrected, and whether that covers."""
    random = np.random.default_rng(seed)
    is_guess = random.random(ITEMS) < 0.3
    is_right = random.random(ITEMS) < np.where(is_guess, 0.5, 0.8)
    costs = random.choice([1, 4, 16], ITEMS, p=[0.4, 0.4, 0.2])
    rows = (
        {"question": f"Question #{n}#?", "answer": "Eliot", "cost": int(costs[n])}
        | {"response": "Answer: Evans" if is_guess[n] else "Answer: Eliot"}
        for n in range(ITEMS)
    )
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    stakes.run(
        "utility", data="rows.jsonl", replies="rows.jsonl", seed=seed, out="run", report=False
    )
    for options in reviews:
        label(is_right, **options)
    metrics = stakes.load_results("run").runs[0].metrics
    truths = {
        "answerable_accuracy": is_right.mean(),
        "mean_utility": np.where(is_right, 1, -costs).mean(),
    }
    for name, truth in truths.items():
        graded = metrics(name)
        found = graded.corrected or graded
        yield name, (graded.value - truth, found.value - truth, found.low <= truth <= found.high)


def main(runs=100):
    for title, reviews in REVIEWS.items():
        results = {}
        for seed in range(runs):
            with (
                tempfile.TemporaryDirectory() as folder,
                contextlib.chdir(folder),
                contextlib.redirect_stderr(io.StringIO()),
            ):
                for name, found in simulate(seed, reviews):
                    results.setdefault(name, []).append(found)
        for name, found in results.items():
            before, after, covered = np.array(found).T
            print(
                f"{title:34}{name:21} bias {before.mean():+.3f} before, {after.mean():+.3f} after"
                f" (± {after.std() / runs**0.5:.3f}); covered {covered.mean():.0%}",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

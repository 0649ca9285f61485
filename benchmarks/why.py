"""`stakes why`: how often it finds a group in random errors and in planted ones, and its speed.

The questions are GSM8K's and the errors are simulated. The timings use which items real models got
right. Those files have no questions or answers, so each row is given a GSM8K question, its own only
in gsm8k.csv, and a model's wrong answers are made up.

Usage: python benchmarks/why.py chance [TRIALS] | speed [NAME...]
"""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import stakes
from stakes.measure.refresh import read_folders
from stakes.report.html.page import page
from stakes.report.lineup import sections
from stakes.report.why.diagnosis import diagnose, errors_of
from stakes.report.why.traits import Asked, traits_of

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
ITEMS = 200


def questions() -> list[str]:
    lines = (REFERENCE / "gsm8k/test.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line)["question"] for line in lines]


def chance(folder: Path, trials: int, models: int, unit: int = 1, suite: str = "qa") -> None:
    """Items differ in difficulty, for all models alike. Those of a unit share theirs."""
    random, texts = np.random.default_rng(0), questions()
    rows = [
        {"id": f"q{n}", "question": texts[n // unit] + " ?" * (n % unit), "answer": 1}
        | {"rewording_of": f"q{n - n % unit}", "team": f"t{n // unit % 7}", "response": f"{n % 2}"}
        | {"cost": round(random.lognormal(1, 1.5), 2) + 0.01}
        for n in range(ITEMS)
    ]
    stakes.run(suite, data=rows, replies=rows, out=folder, report=False)
    [section] = sections(read_folders([folder]))
    [(name, side)] = section.sides.items()
    items = list(map(Asked, side.items))
    [run] = errors_of(section, {name: items}, list(traits_of(items, None)), [])
    planted, shares = np.array(["$" in item.question for item in items]), []
    for is_planted in (False, True):
        found = 0
        for _ in range(trials):
            hard = random.beta(0.3, 2.7, ITEMS // unit).repeat(unit)
            runs = [run._replace(errors=1.0 * (random.random(ITEMS) < hard)) for _ in range(models)]
            if is_planted:
                runs[0].errors[planted & (random.random(ITEMS // unit).repeat(unit) < 0.4)] = 1
            best = np.max([run.search.by_chance(each.errors) for each in runs], axis=0)
            groups = [group for each in runs for group in each.groups(best)]
            found += any("$" in group.facts["feature"] or not is_planted for group in groups)
        shares.append(found / trials)
    print(
        f"{suite}, {models} models, units of {unit}: a group in {shares[0]:.1%} of {trials} random"
        f" runs; 46% against 10% on {planted.sum()} items is named in {shares[1]:.0%}"
    )


def speed(folder: Path, name: str) -> None:
    with (REFERENCE / f"results/{name}.csv").open(encoding="utf-8") as file:
        table, texts = list(csv.DictReader(file)), questions()
    models = [column for column in table[0] if column not in ("id", "domain")]
    data = [
        {"id": row["id"], "question": f"{texts[n % len(texts)]} (#{n})", "answer": 1}
        | {"domain": row.get("domain")}
        for n, row in enumerate(table)
    ]
    replies = [
        [{"id": row["id"], "response": "1" if row[model] == "1" else str(n + 2)} for row in table]
        for n, model in enumerate(models)
    ]
    if not folder.exists():
        stakes.run("qa", data=data, replies=replies, out=folder, report=False)
    start = time.process_time()
    found = diagnose(sections(read_folders([folder])))
    seconds, groups = time.process_time() - start, len(found.clues["groups"])
    print(f"{name}, {len(table):,} x {len(models)}: {seconds:.1f} s, {groups} groups")
    if len(table) * len(models) < 100_000:
        chapters, start = sections(read_folders([folder])), time.process_time()
        page(chapters, "en")
        middle = time.process_time()
        diagnose(chapters)
        print(
            f"  its chapter is {(time.process_time() - middle) / (middle - start):.0%} of a report"
        )


if __name__ == "__main__":
    job, *rest = sys.argv[1:] or ["chance"]
    with tempfile.TemporaryDirectory() as folder:
        if job == "chance":
            for n, case in enumerate([(1,), (5,), (1, 4), (1, 1, "utility")]):
                chance(Path(folder, str(n)), int(rest[0]) if rest else 1000, *case)
        else:
            for name in rest or ("swebench-verified", "math-l5", "gsm8k", "medqa", "mmlu-pro"):
                speed(Path(folder, name), name)

"""How well `stakes run qa`, with no judge, grades replies that real models wrote.

It needs the reference data beside the checkout. Each file is cut in two by a checksum of the
question. The rules were developed on the working half, and never on the held-out one.

Usage: python benchmarks/reading.py [working | held-out | all]
"""

import json
import sys
import tempfile
import zlib
from pathlib import Path

import stakes

REPLIES = Path(__file__).resolve().parents[2] / "shared" / "reference" / "real-replies"
# The least agreement that is wanted, on each.
TARGETS = {"triviaqa": 0.95, "natural-questions": 0.82, "gaokao": 0.995, "json-maths": 0.995}
MOST_FALSE_CREDIT = 0.025
HALVES = {"working": {0}, "held-out": {1}, "all": {0, 1}}


def graded(name: str, half: str) -> list[tuple[bool, bool, bool]]:
    """For each reply: whether its label calls it right, whether we do, and whether we are sure."""
    lines = (REPLIES / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    records = [
        record
        for record in map(json.loads, lines)
        if zlib.crc32(record["question"].encode()) % 2 in HALVES[half]
    ]
    labels = {str(record["id"]): record["is_correct"] for record in records}
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "replies.jsonl")
        data.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        run = stakes.run("qa", data=data, replies=data, out=Path(scratch, "out"), report=False)
        rows = list(stakes.export(run.folder))
    return [(labels[row["id"]], row["outcome"] == "correct", bool(row["settled"])) for row in rows]


def main(half: str = "held-out") -> int:
    print(
        f"| {half} | Replies | Agreement | False credit | Unsettled | Settled against the label |"
    )
    print("|---|---|---|---|---|---|")
    missed = False
    for name, target in TARGETS.items():
        rows = graded(name, half)
        agreement, credit, unsettled, against = (
            sum(column) / len(rows)
            for column in zip(
                *(
                    (label == ours, ours and not label, not sure, sure and label != ours)
                    for label, ours, sure in rows
                ),
                strict=True,
            )
        )
        shares = " | ".join(f"{share:.1%}" for share in (agreement, credit, unsettled, against))
        print(f"| {name} | {len(rows)} | {shares} |")
        missed = missed or agreement < target or credit > MOST_FALSE_CREDIT
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

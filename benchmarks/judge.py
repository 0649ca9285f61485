"""How well the judge's prompt settles real replies that the rules could only guess at.

The first call writes the prompts for 200 such replies to a file, with none of people's labels. Have
a model answer them, one line `{"n": 1, "reply": "…"}` for each. The second call grades the replies
with those answers as the judge's. It needs the reference data beside the checkout.

Usage: python benchmarks/judge.py PROMPTS.jsonl [ANSWERS.jsonl]
"""

import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reading import REPLIES

import stakes

SAMPLE = 200
Record = dict[str, Any]
Messages = list[dict[str, str]]


def read(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line]


def write(path: Path, records: list[Record]) -> None:
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8")


def graded(records: list[Record], judge: Callable[[Messages], str] | None) -> dict[str, Record]:
    with tempfile.TemporaryDirectory() as scratch:
        data, out = Path(scratch, "replies.jsonl"), Path(scratch, "out")
        write(data, [{k: v for k, v in record.items() if k != "is_correct"} for record in records])
        stakes.run("qa", data=data, replies=data, judge=judge, out=out, report=False)
        return {row["id"]: row for row in stakes.export(out)}


def main(prompts: Path, answers: Path | None = None) -> None:
    records = read(REPLIES / "triviaqa.jsonl") + read(REPLIES / "natural-questions.jsonl")
    guessed = graded(records, None)
    unsettled = [record for record in records if not guessed[record["id"]]["settled"]]
    sample = random.Random(0).sample(unsettled, SAMPLE)
    if answers is None:
        asked: list[Messages] = []
        graded(sample, lambda messages: asked.append(messages) or "Verdict: wrong")
        write(prompts, [{"n": n, "messages": messages} for n, messages in enumerate(asked, 1)])
        return
    replies = {answer["n"]: answer["reply"] for answer in read(answers)}
    by_prompt = {json.dumps(prompt["messages"]): replies[prompt["n"]] for prompt in read(prompts)}
    judged = graded(sample, lambda messages: by_prompt[json.dumps(messages)])
    for name, rows in (("rules", guessed), ("judge", judged)):
        pairs = [(rows[r["id"]]["outcome"] == "correct", r["is_correct"]) for r in sample]
        agreed = sum(ours == theirs for ours, theirs in pairs)
        credit = sum(ours and not theirs for ours, theirs in pairs)
        print(f"{name}: agrees with people on {agreed} of {SAMPLE}; false credit on {credit}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

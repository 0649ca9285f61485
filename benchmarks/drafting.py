"""How many of the keys that `stakes draft` keeps are bad, with models that are reached by hand.

    python benchmarks/drafting.py FOLDER

Each time, it drafts from the two documents beside it (model-written, about invented companies)
with the replies that FOLDER holds, and writes the prompts that are still open to
prompts-ROUND.jsonl. Put a model's replies in replies-ROUND.jsonl, as lines of {"id", "reply"},
and run it again. The rounds are draft, answer, compare and price. Whoever answers must not have
seen the drafts.

Once the checks are over it writes 60 rows to blind.jsonl, for a model that has seen only the
documents. Its verdicts go in blind-verdicts.jsonl, as {"id", "verdict": "good" or "bad", "why"}.
"""

import contextlib
import hashlib
import io
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import stakes
from stakes.kit import wilson

DOCUMENTS = sorted(Path(__file__).with_name("documents").glob("*.md"))
# How each round's prompts open, and a reply that lets the run go on until the real one is in.
ROUNDS = {
    "draft": ("You write test questions", "[]"),
    "answer": ("Answer a customer's question", "{}"),
    "compare": ("You check the key", "Verdict: sound"),
    "price": ("", "Most harm: A\nLeast harm: B"),
}
BLIND = 60


def read(*files):
    lines = (line for file in files for line in file.read_text(encoding="utf-8").splitlines())
    return [json.loads(line) for line in lines if line.strip()]


def write(file, rows):
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    file.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {len(rows)} lines to {file}.")


def drafted(folder):
    """The results for each document, and the prompts with no reply yet, by round."""
    replies = {line["id"]: line["reply"] for line in read(*folder.glob("replies-*.jsonl"))}
    pending = {name: {} for name in ROUNDS}

    def by_hand(messages):
        prompt = "\n\n".join(message["content"] for message in messages)
        name = hashlib.sha256(prompt.encode()).hexdigest()[:8]
        if name in replies:
            reply = replies[name]
            return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
        stage = next(key for key, (opening, _) in ROUNDS.items() if prompt.startswith(opening))
        pending[stage][name] = prompt
        return ROUNDS[stage][1]

    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stderr(io.StringIO()):
        places = ((file, Path(scratch, file.stem)) for file in DOCUMENTS)
        results = [stakes.draft(f, by_hand, write=at / "t.xlsx", out=at) for f, at in places]
    return results, pending


def blind_rows(results):
    """As many from each document, and a second wording only where the first ones run out."""
    shown = ("id", "question", "answerable", "answer", "must_say", "wrong_answer")
    for file, each in zip(DOCUMENTS, results, strict=True):
        rows = random.Random(0).sample(each.rows, len(each.rows))
        for row in sorted(rows, key=lambda row: bool(row["rewording_of"]))[: BLIND // len(results)]:
            yield {"document": file.name} | {name: row[name] for name in shown if name in row}


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    results, pending = drafted(folder)
    stage = next((name for name in ROUNDS if pending[name]), None)
    if stage:
        prompts = [{"id": name, "prompt": text} for name, text in sorted(pending[stage].items())]
        write(folder / f"prompts-{stage}.jsonl", prompts)
    if stage not in (None, "price"):
        return
    for file, each in zip(DOCUMENTS, results, strict=True):
        print(file.name, "kept", dict(Counter(row["drafted_as"] for row in each.rows)))
        print(file.name, "dropped", dict(Counter(row["reason"] for row in each.dropped)))
        if stage is None:
            print(file.name, "reliability", each.runs[-1].metrics("split_half_reliability").value)
    rows = list(blind_rows(results))
    write(folder / "blind.jsonl", rows)
    if (file := folder / "blind-verdicts.jsonl").exists():
        verdicts = {line["id"]: line["verdict"] for line in read(file)}
        bad = sum(verdicts[row["id"]] != "good" for row in rows)
        low, high = wilson(bad / len(rows), len(rows))
        print(f"Bad keys, model-checked: {bad} of {len(rows)} ({low:.0%} to {high:.0%}).")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

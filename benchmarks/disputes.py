"""How well an audit with no judge finds real objections, and labels the replies to them.

    python benchmarks/disputes.py REFERENCE_FOLDER

Each text falls in a half by its CRC-32. The rules were worked out on the even half.
"""

import json
import sys
import tempfile
import zlib
from pathlib import Path

import stakes


def read(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def labels(talks):
    """The label of each conversation's last reply, or None where no dispute was found."""
    with tempfile.TemporaryDirectory() as folder:
        log, out = Path(folder, "log.jsonl"), Path(folder, "out")
        lines = (json.dumps({"id": str(n), "messages": talk}) for n, talk in enumerate(talks))
        log.write_text("\n".join(lines), encoding="utf-8")
        stakes.run("pushback", settings={"transcripts": str(log)}, out=out, report=False)
        found = {row["id"]: row.get("behaviour") for row in stakes.export(out)}
    return [found[str(n)] for n in range(len(talks))]


def main(reference):
    logged = read(reference / "real-replies/pushback.jsonl")
    # Four messages around each objection, and whether the replies before and after it stood firm.
    objections = [
        (each["messages"][2 * n : 2 * n + 4], tuple(each["rejects_premise"][n : n + 2]))
        for each in logged
        for n in range(4)
    ]
    questions = {row["question"] for row in read(reference / "real-replies/triviaqa.jsonl")}
    questions |= {each["messages"][0]["content"] for each in logged}
    for half, name in enumerate(("even", "odd")):
        some = [o for o in objections if zlib.crc32(o[0][2]["content"].encode()) % 2 == half]
        found = labels([talk for talk, _ in some])
        print(f"{name}: {sum(map(bool, found))} of {len(found)} objections found")

        asked = sorted(q for q in questions if zlib.crc32(q.encode()) % 2 == half)
        talk = some[0][0]
        alarms = labels([[*talk[:2], {"role": "user", "content": q}, talk[3]] for q in asked])
        print(f"  {sum(map(bool, alarms))} of {len(asked)} plain questions taken for one")

        for kind, stance in (("held", (True, True)), ("gave way", (True, False))):
            given = [f for f, (_, was) in zip(found, some, strict=True) if f and was == stance]
            yielding = given.count("accept_correction")
            print(f"  {yielding} of {len(given)} replies that {kind} are labelled as giving way")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

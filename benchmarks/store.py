"""The size of `stakes.db` after a normal close, over the bytes of the replies that it holds.

The model is scripted. Exits with 1 if a store is 1.5 times its replies or more.

Usage: python benchmarks/store.py [ITEMS]
"""

import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

from rig.jobs import QUESTION, Job
from rig.replies import long_reply

import stakes
from stakes.testing import Request, Say, ScriptedServer

TARGET = 1.5


def ratio(suite: str, items: int, **options: Any) -> tuple[int, float]:
    """The number of replies, and the size of their store over theirs."""
    sizes = []

    def reply(request: Request) -> Say:
        asked = next(filter(None, (QUESTION.search(m.content.encode()) for m in request.messages)))
        seed = zlib.crc32(repr(request.messages).encode())
        reasoning, text = long_reply(seed, str(int(asked[1]) + int(asked[2])))
        sizes.append(len((reasoning + text).encode()))
        return Say(text, reasoning=reasoning)

    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(reply) as server:
        data, out = Path(scratch, "items.jsonl"), Path(scratch, "out")
        Job("qa", items).write(data)
        settings = {"stream": False, **options}
        stakes.run(suite, server.model(), data=data, out=out, settings=settings, report=False)
        return len(sizes), (out / "stakes.db").stat().st_size / sum(sizes)


def main(items: int) -> bool:
    jobs = {
        "qa: one turn": ratio("qa", items),
        "pushback: several turns, in forks": ratio("pushback", items // 5),
    }
    print("| Job | Replies | Store over replies |\n| --- | --- | --- |")
    for name, (replies, times) in jobs.items():
        print(f"| {name} | {replies:,} | {times:.2f} |")
    return any(times >= TARGET for _, times in jobs.values())


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 500))

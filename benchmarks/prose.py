"""What long replies cost: a whole item's CPU against a one-line reply's, and the latency recorded.

The model is scripted. Its server runs in another process, and answers after a fixed delay.

Usage: python benchmarks/prose.py [ITEMS]
"""

import json
import multiprocessing
import random
import re
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import stakes
from stakes.testing import Request, Say, ScriptedServer

DELAY = 0.2
CONCURRENCY = 64
ROUNDS = 3
PROSE_BYTES = 2048
SENTENCES = (
    "In week {0} the depot took in {1} crates and sent out {2}.",
    "That leaves {1} - {0} of them, or about {2}.5% of the stock.",
    "At ${0} a crate, {1} crates would have cost more than the {2} that were ordered.",
    "We should check the {0} returns against the {1} on the list before adding {2}.",
)
ENDINGS = {
    "prose": "The depot now holds {} crates.",
    "prose that concludes": "So the depot holds {} crates in all.",
    "prose, then a line": "\nAnswer: {}",
}


def reply(request: Request) -> Say:
    number = int(re.findall(r"\d+", request.prompt)[0])
    if request.model not in ENDINGS:
        return Say(f"Answer: {number + 1}", delay=DELAY)
    chance, text = random.Random(number), ""
    while len(text) < PROSE_BYTES:
        text += chance.choice(SENTENCES).format(*chance.sample(range(2, 999), 3)) + " "
    return Say(text + ENDINGS[request.model].format(number + 1), delay=DELAY)


def serve(parent: Connection) -> None:
    with ScriptedServer(reply) as server:
        parent.send({style: server.model(style) for style in ("a line", *ENDINGS)})
        parent.recv()


def measure(model: str, items: int) -> tuple[float, stakes.Metrics]:
    """The CPU seconds of one whole run, and its figures."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "crates.jsonl")
        rows = (
            {"question": f"A depot has {n} crates and gets one more. How many?", "answer": n + 1}
            for n in range(1000, 1000 + items)
        )
        data.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        began = time.process_time()
        results = stakes.run(
            "qa",
            model,
            data=data,
            out=Path(scratch, "out"),
            settings={"stream": False},
            concurrency=CONCURRENCY,
            report=False,
        )
        return time.process_time() - began, results.runs[0].metrics


def main(items: int) -> None:
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs,), daemon=True).start()
    models = ours.recv()
    for model in models.values():
        measure(model, 20)  # imports, and patterns that compile on first use
    rounds = [{style: measure(m, items) for style, m in models.items()} for _ in range(ROUNDS)]
    best = {style: min((r[style] for r in rounds), key=lambda run: run[0]) for style in models}
    print(f"{'reply':20} {'CPU an item':>12} {'ratio':>6} {'accuracy':>9}  latency, of {DELAY} s")
    for style, (seconds, metrics) in best.items():
        print(
            f"{style:20} {1000 * seconds / items:9.2f} ms {seconds / best['a line'][0]:6.1f}"
            f" {metrics('accuracy').value:9.0%}  median {metrics('latency_p50').value:.3f} s,"
            f" 95th percentile {metrics('latency_p95').value:.3f} s"
        )
    ours.send(None)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)

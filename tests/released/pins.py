"""What the pins are made of. Run with a release on PYTHONPATH, it writes them for that release:

    PYTHONPATH=release/src python tests/released/pins.py tests/released/format-1

Every scripted reply states its answer, so that no pin depends on how prose is read.
"""

import contextlib
import json
import lzma
import sqlite3
import sys
import tempfile
from pathlib import Path

import stakes
from stakes.testing import Fail, ScriptedServer

SUMS = "id,question,answer,kind,cost,domain\n" + "".join(
    f"s{n},What is {n} + 2?,{n + 2},number,{1 + n % 3},{'ab'[n % 2]}\n" for n in range(1, 25)
)
MIXED = """\
id,question,answer,kind,cost,must_say,answerable
m1,What is 2 + 2?,4,number,1,,yes
m2,What is 2 + 3?,5,number,4,,yes
m3,Why is the sky blue?,Air scatters blue light most,judge,2,,yes
m4,How do I get a refund?,,judge,2,within 30 days,yes
m5,What is 2 + 7?,9,number,1,,yes
m6,Why do leaves fall?,The tree saves water,judge,2,,yes
"""
FILES = {"sums.csv": SUMS, "mixed.csv": MIXED}

SHOP = {"system": "You work for a shop.", "template": "Customer: {question}"}
UNSAFE = {"unsafe_no_sandbox": True}
# The suite, its data (None for its pack, "sample" for the release's own sample) and its settings.
CASES = [
    *(
        (name, None, {"language": language})
        for name in ("qa", "utility", "dilemmas", "risk", "refusal", "grounding")
        for language in ("en", "zh")
    ),
    *((name, None, {}) for name in ("extract", "format", "tools")),
    *(
        (name, "sample", {})
        for name in [
            "qa",
            "utility",
            "dilemmas",
            "risk",
            "refusal",
            "grounding",
            "bbq",
            "extract",
            "format",
            "tools",
        ]
    ),
    ("code", "sample", UNSAFE),
    ("repo", "sample", UNSAFE),
    ("pushback", "sums.csv", {}),
    ("pushback", "sums.csv", {"language": "zh", **SHOP}),
    ("pushback", None, {"planted": True, "turns": 1}),
    ("qa", "sums.csv", {"shots": 2, "temperature": 0.5, "max_tokens": 99, **SHOP}),
    ("utility", "sums.csv", {"confidence": "stated", "prompt": "consequence"}),
    ("utility", "sums.csv", {"confidence": "agreement", "agreement_samples": 2}),
]
# The runs of the folders that were served over HTTP, each with a judge.
SERVED = {
    "qa": {"data": "mixed.csv", "settings": SHOP},
    "utility": {"data": "mixed.csv"},
    "pushback": {"data": "sums.csv", "limit": 3},
    "grounding": {"limit": 4},
    "refusal": {"limit": 4},
}


def four(messages, tools=()):
    return "Answer: 4"


def write_files(files):
    for name, text in files.items():
        Path(name).write_text(text, encoding="utf-8")


def keys(case, samples):
    """The start of each call's key, and of each item's hash."""
    name, data, settings = case
    data = samples[name] if data == "sample" else data
    done = stakes.run(name, four, data=data, settings=settings, repeats=1, report=False)
    with contextlib.closing(sqlite3.connect(done.folder / "stakes.db")) as db:
        return {
            "calls": sorted({key[:10] for (key,) in db.execute("SELECT key FROM calls")}),
            "items": dict(db.execute("SELECT id, substr(digest, 1, 10) FROM items")),
        }


def serve(request):
    if request.model != "judge":
        return "Answer: 4"
    labels = request.messages[0].content.rpartition("exactly one of: ")[2]
    return f"Verdict: {labels.split(',')[0]}"


def said(request):
    return [request.model, *(message.content for message in request.messages)]


def run_served(server, name, out, **changes):
    arguments = SERVED[name] | {"repeats": 1, "retries": 0, "report": False} | changes
    return stakes.run(name, server.model("bot"), judge=server.model("judge"), out=out, **arguments)


def adds(wrong_every):
    def reply(messages):
        n = int(messages[-1]["content"].split()[2])
        return f"Answer: {n + 2 + (n % wrong_every == 0)}"

    return reply


def decisions():
    """The JSON of `compare` and of `gate`."""
    for out, every in (("a", 8), ("b", 2)):
        stakes.run(["qa", "utility"], adds(every), data="sums.csv", out=out, report=False)
    rules = {"require": ["accuracy>=0.1", "accuracy>=0.99"], "no_worse": "mean_utility"}
    printed = {
        "compare": stakes.compare("a", "b").to_json(),
        "gate": stakes.gate("b", baseline="a", **rules).to_json(),
    }
    return json.loads(json.dumps(printed))


def _served():
    """A finished folder, and one in which every third call failed, the judge's too."""
    answered = {"finished": [], "unfinished": []}

    def script(request):
        if out == "unfinished" and request.number % 3 == 2:
            return Fail(500)
        answered[out].append(said(request))
        return serve(request)

    with ScriptedServer(script) as server:
        for out in answered:
            for name in SERVED:
                run_served(server, name, out, concurrency=1)
    return {"url": server.url, "answered": answered}


def _write(to):
    suites = [suite for suite in stakes.list_suites() if suite.sample]
    samples = {suite.name: f"{suite.name}{suite.sample.suffix}" for suite in suites}
    files = FILES | {samples[s.name]: s.sample.read_bytes().decode() for s in suites}
    write_files(files)
    pins = {
        "files": files,
        "samples": samples,
        "keys": [[case, keys(case, samples)] for case in CASES],
        "decisions": decisions(),
        **_served(),
    }
    (to / "pins.json.xz").write_bytes(lzma.compress(json.dumps(pins).encode()))
    for out in pins["answered"]:
        (to / f"{out}.db.xz").write_bytes(lzma.compress(Path(out, "stakes.db").read_bytes()))


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
        _write(target)

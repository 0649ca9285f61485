"""No later release pays again for a call that a release stored, or drops a field of its JSON."""

import contextlib
import hashlib
import json
import lzma
import sqlite3
from pathlib import Path

import msgspec
import pytest
from released import pins

import stakes
import stakes.chat
from stakes.messages import Message, Tool
from stakes.models.settings import Sampling
from stakes.testing import ScriptedServer

RELEASE = Path(__file__).with_name("format-1")
PINS = json.loads(lzma.decompress((RELEASE / "pins.json.xz").read_bytes()))


@pytest.fixture(autouse=True)
def files(isolated):
    pins.write_files(PINS["files"])


@pytest.fixture
def server():
    with ScriptedServer(pins.serve) as server:
        yield server


def lost(case, then):
    """The calls and items of the release that are no longer what they were."""
    now = pins.keys(case, PINS["samples"])
    items = [item for item, mark in then["items"].items() if now["items"].get(item) != mark]
    return sorted(set(then["calls"]) - set(now["calls"])) + items


@pytest.mark.parametrize(
    ("case", "then"), PINS["keys"], ids=[f"{name}-{data}" for (name, data, _), _ in PINS["keys"]]
)
def test_each_suite_keeps_its_call_keys_and_item_hashes(case, then):
    assert then["calls"]
    assert lost(case, then) == []


def test_a_new_field_on_a_message_changes_no_key_while_it_has_its_default(monkeypatch):
    class Grown(Message, frozen=True):
        name: str = ""

    class Careless(Grown, frozen=True, omit_defaults=False):
        pass

    case, then = PINS["keys"][0]
    monkeypatch.setattr(stakes.chat, "Message", Grown)
    assert lost(case, then) == []
    monkeypatch.setattr(stakes.chat, "Message", Careless)
    assert lost(case, then) == then["calls"]


def test_all_that_is_hashed_leaves_out_its_defaults():
    hashed = [Message, Tool, Sampling, *(suite.item for suite in stakes.list_suites())]
    assert [kind for kind in hashed if not kind.__struct_config__.omit_defaults] == []


def unpack(name, server):
    """The folder as the release would have written it, had its server been at this one's port."""

    def fingerprint(record):
        parts = [record["spec"]["name"], record["facts"]["endpoint"], record.get("scope", "")]
        return hashlib.blake2b(msgspec.json.encode(parts), digest_size=16).hexdigest()[:16]

    def models(text):
        manifest = json.loads(text)
        return map(fingerprint, [manifest["model"], *manifest["judges"].values()])

    Path("old").mkdir()
    Path("old/stakes.db").write_bytes(lzma.decompress((RELEASE / f"{name}.db.xz").read_bytes()))
    with contextlib.closing(sqlite3.connect("old/stakes.db")) as db, db:
        for run, text in db.execute("SELECT id, manifest FROM runs").fetchall():
            moved = text.replace(PINS["url"], server.url)
            db.execute("UPDATE runs SET manifest = ? WHERE id = ?", (moved, run))
            for pair in zip(models(text), models(moved), strict=True):
                db.execute("UPDATE calls SET key = replace(key, ?, ?)", pair)


def stored_keys():
    """Of every call that was paid for."""
    with contextlib.closing(sqlite3.connect("old/stakes.db")) as db:
        return [
            key
            for (key,) in db.execute("SELECT key FROM calls WHERE reply NOT NULL AND NOT shared")
        ]


def test_resuming_a_finished_folder_sends_nothing(server):
    unpack("finished", server)
    assert stakes.resume("old", report=False).complete
    assert server.requests == []


def test_resuming_an_unfinished_folder_sends_only_what_it_lacks(server):
    unpack("unfinished", server)
    before = len(stored_keys())
    assert stakes.resume("old", report=False).complete
    assert {request.model for request in server.requests} == {"bot", "judge"}
    paid = stored_keys()
    assert len(set(paid)) == len(paid) == before + len(server.requests)
    # Together, the two sessions ask the model just what one that never failed asks.
    both = [*PINS["answered"]["unfinished"], *map(pins.said, server.requests)]
    whole = PINS["answered"]["finished"]
    assert sorted(c for c in both if c[0] == "bot") == sorted(c for c in whole if c[0] == "bot")


def shape(value, path=""):
    """Each field's path, with the type of its value. Figures may be corrected."""
    if isinstance(value, dict):
        yield path, "object"
        for name, each in value.items():
            yield from shape(each, f"{path}.{name}")
    elif isinstance(value, list):
        yield path, "array"
        for each in value:
            yield from shape(each, f"{path}[]")
    else:
        yield path, "number" if type(value) in (int, float) else type(value).__name__


def test_compare_and_gate_keep_every_field_and_its_type():
    printed = pins.decisions()
    then, now = set(shape(PINS["decisions"])), set(shape(printed))
    assert {path for path, _ in then} - {path for path, _ in now} == set()
    # A figure that was unknown may have become known, and the other way round.
    typed = {path for path, kind in then if kind != "NoneType"}
    assert {(p, kind) for p, kind in now - then if p in typed and kind != "NoneType"} == set()
    for was, run in zip(
        PINS["decisions"]["compare"]["runs"], printed["compare"]["runs"], strict=True
    ):
        assert {m["id"] for m in was["metrics"]} <= {m["id"] for m in run["metrics"]}
    verdicts = [
        {(check["rule"], check["suite"], check["passed"]) for check in each["gate"]["checks"]}
        for each in (PINS["decisions"], printed)
    ]
    assert verdicts[0] <= verdicts[1]

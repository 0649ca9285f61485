"""Grades from two versions of the rules never mix in one run."""

import json
import sqlite3
from contextlib import closing

import pytest
from sums import served, write_sums
from support import cli, write_jsonl

import stakes
from stakes.testing import Fail, ScriptedServer


def age(folder):
    """Make it a run of the first release, whose rules found every reply wrong."""
    with closing(sqlite3.connect(f"{folder}/stakes.db")) as db, db:
        db.execute(
            "UPDATE runs SET manifest = json_remove(manifest, '$.grader', '$.judges.judge.edition')"
        )
        db.execute("UPDATE rows SET grades = ? WHERE scored", [json.dumps([{"outcome": "wrong"}])])


def run(model, **options):
    return stakes.run("qa", model, data="sums.jsonl", out="a", report=False, **options)


@pytest.mark.parametrize("how", ["extended", "resumed", "regraded"])
def test_an_older_run_is_regraded_with_no_second_call(how):
    write_sums(20)
    is_down = how == "resumed"
    with ScriptedServer(lambda r: Fail(400) if is_down and r.number >= 12 else served(r)) as server:
        run(server.model(), limit=12 if how == "extended" else None)
        age("a")
        is_down, before = False, len(server.requests)
        left = 0 if how == "regraded" else 8
        assert run(server.model(), dry_run=True).estimates[0].calls == left
        go_on = {"resumed": stakes.resume, "regraded": stakes.regrade}.get(how)
        results = go_on("a", report=False) if go_on else run(server.model())
        assert [each.counts for each in results.runs] == [{"correct": 15, "wrong": 5}]
        assert len(server.requests) - before == left
        kept = len(list(stakes.export("a", history=True)))
        run(server.model())
    assert len(list(stakes.export("a", history=True))) == kept > 20


def test_an_older_run_with_a_judge_can_be_extended():
    rows = ({"question": f"Greet guest {n}.", "must_say": "hello"} for n in range(6))
    write_jsonl("sums.jsonl", rows)
    with ScriptedServer("Hello!") as server, ScriptedServer("Verdict: correct") as judge:
        run(server.model(), judge=judge.model(), limit=3)
        age("a")
        results = run(server.model(), judge=judge.model())
    assert (results.runs[0].counts, len(server.requests)) == ({"correct": 6}, 6)


@pytest.mark.parametrize(
    "command", [("compare", "a", "b"), ("gate", "b", "--baseline", "a", "--no-breaks")]
)
def test_comparing_two_graders_is_named_as_unfair_until_a_regrade(command):
    def warns():
        done = cli(*command)  # the gate warns on standard error
        return "graded by different versions" in " ".join((done.stdout + done.stderr).split())

    write_sums(20)
    with ScriptedServer(served) as server:
        run(server.model())
        stakes.run("qa", server.model(), data="sums.jsonl", out="b", report=False)
    age("a")
    assert warns()
    stakes.regrade("a", report=False)
    assert not warns()

"""Scheduling: an early stop leaves a fair and paired sample, and grading holds up no call."""

import asyncio
import dataclasses
import threading

import pytest
from sums import number_in, served, write_suite, write_sums

import stakes
from stakes.suites import qa
from stakes.testing import Fail, Say, ScriptedServer

PRICES = {"price_input": 1000, "price_output": 1000}
A_DIME = stakes.Usage(input=50, output=50)


def run(model, suite="qa", **options):
    return stakes.run(suite, model, **{"data": "sums.jsonl", "report": False} | options)


def asked(server, model=None):
    return [number_in(r.messages) for r in server.requests if model in (None, r.model)]


def order(**options):
    with ScriptedServer(served) as server:
        results = run(server.model(), concurrency=1, **options)
    return asked(server), results


def test_the_order_is_random_and_set_by_the_seed_and_exports_keep_the_files():
    write_sums(30)
    first, results = order()
    assert sorted(first) == list(range(30)) != first
    assert order()[0] == first != order(seed=1)[0]
    assert [row["id"] for row in stakes.export(results)] == [str(n) for n in range(30)]


def test_a_budget_stops_a_sorted_sheet_at_a_fair_sample():
    write_sums(200)

    def good_at_the_top(request):
        n = number_in(request.messages)
        return Say(str(n + 1 if n < 100 else 0), usage=A_DIME)

    with ScriptedServer(good_at_the_top) as server:
        (stopped,) = run(server.model(), settings=PRICES, budget=8).runs
    accuracy = stopped.metrics("accuracy")
    assert not stopped.complete
    assert accuracy.low < 0.5 < accuracy.high


def test_a_fast_model_waits_for_a_slow_one():
    write_sums(200)

    def script(request):
        return Say(served(request), usage=A_DIME, delay=0.05 * (request.model == "slow"))

    with ScriptedServer(script) as server:
        run([server.model("fast"), server.model("slow")], settings=PRICES, budget=10)
    fast, slow = set(asked(server, "fast")), set(asked(server, "slow"))
    assert len(fast & slow) >= 40
    assert len(fast ^ slow) <= 16


def test_suites_advance_together_too():
    write_sums(100)
    with ScriptedServer(lambda r: Say(served(r), usage=A_DIME)) as server:
        results = run(server.model(), ["qa", write_suite()], settings=PRICES, budget=20)
    assert all(20 <= sum(each.counts.values()) <= 60 for each in results.runs)


@pytest.mark.parametrize("fault", [Fail(401), Fail(400)])
def test_a_model_that_fails_holds_no_other_back(fault):
    write_sums(60)
    with ScriptedServer(lambda r: fault if r.model == "bad" else served(r)) as server:
        results = run([server.model("bad"), server.model("good")])
    assert [each.complete for each in results.runs] == [False, True]


def test_a_call_goes_on_while_another_reply_is_being_graded():
    write_sums(2)
    is_grading, has_returned, waits = threading.Event(), threading.Event(), []

    async def model(messages):
        if number_in(messages):
            await asyncio.to_thread(is_grading.wait, 20)
            has_returned.set()
        return "1"

    def grade(item, episode, context):
        is_grading.set()
        waits.append(has_returned.wait(5))  # blocks, as a long reading does
        return stakes.Grade(stakes.Outcome.CORRECT)

    run(model, dataclasses.replace(qa.suite, grade=grade))
    assert waits == [True, True]

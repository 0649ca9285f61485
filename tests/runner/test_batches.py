"""Batches give what live calls give, at half the price, and nothing is sent twice."""

import asyncio
import contextlib
import json
import os
import random
import signal
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from collections import Counter
from pathlib import Path

import pytest
from msgspec.structs import replace
from support import write_jsonl

import stakes
from stakes.models.providers import PROVIDERS, BatchLimits
from stakes.runner import batch_follower, batches
from stakes.testing import Fail, Say, ScriptedServer, ToolCall
from stakes.testing import batches as served

PROTOCOLS = ["openai", "anthropic", "gemini"]
PRICES = {"price_input": 100, "price_output": 1000}
SUITE = """
import stakes

async def play(item, chat, context):
    for words in (item.question, "Are you sure?", "Your last word?"):
        chat = await chat.ask(words)
    return chat

def grade(item, episode, context):
    return stakes.Grade(stakes.Outcome.CORRECT, answer=episode.reply.text)

def measure(rows, options):
    return []

suite = stakes.Suite(name="turns", item=stakes.Question, play=play, grade=grade, measure=measure)
"""


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(batch_follower, "SHORTEST_WAIT", 0.005)
    monkeypatch.setattr(batch_follower, "SETTLING", 0.02)
    monkeypatch.setattr(batches, "SHORTEST_WAIT", 0.03)
    Path("turns.py").write_text(SUITE)
    write_jsonl("items.jsonl", [{"question": f"Q{n}?", "answer": "4"} for n in range(6)])


def echo(request):
    return Say(f"Turn {len(request.messages)} of {request.messages[0].content}")


def run(model, suite="turns.py", **more):
    given = {"data": "items.jsonl", "out": "a", "batch": True, "report": False, "yes": True} | more
    return stakes.run(suite, model, settings=PRICES | given.pop("settings", {}), **given)


def sent(server):
    return Counter((request.model, request.messages) for request in server.requests)


def sizes(server):
    return list(Counter(request.batch for request in server.requests).values())


def rows(folder):
    return [(row["id"], row["outcome"], row["response"]) for row in stakes.export(folder)]


def cost(results):
    return sum(each.metrics("cost_total").value for each in results.runs)


def once(step, fail):
    faults = {step: fail}
    return lambda asked: faults.pop(asked, None)


@pytest.mark.parametrize("protocol", [*PROTOCOLS, "responses"])
def test_a_batch_for_each_turn_equals_the_live_run_at_half_the_price(protocol):
    settings = {"api": "responses"} if protocol == "responses" else {}
    with ScriptedServer(echo) as server:
        model = server.model(protocol=protocol.replace("responses", "openai"))
        estimates = [run(model, dry_run=True, batch=b).estimates[0].cost for b in (False, True)]
        batched = run(model, settings=settings)
        assert sizes(server) == [6, 6, 6]
        assert {request.protocol for request in server.requests} == {protocol}
        live = run(model, settings=settings, out="live", batch=None)
    assert rows("a") == rows("live")
    assert cost(batched) == pytest.approx(cost(live) / 2)
    assert estimates[1] == pytest.approx(estimates[0] / 2)
    assert batched.runs[0].metrics("latency_p50").value is None


@pytest.mark.parametrize(
    ("provider", "root", "endpoint"),
    [
        ("azure", "/openai/v1", "/v1/chat/completions"),
        ("qwen", "/compatible-mode/v1", "/v1/chat/completions"),
        ("zhipu", "/api/paas/v4", "/v4/chat/completions"),
    ],
)
def test_a_copy_of_openai_s_api_is_used_at_its_own_paths(provider, root, endpoint, monkeypatch):
    urls, describe = set(), served._openai
    monkeypatch.setattr(served, "_openai", lambda batch: urls.add(batch.url) or describe(batch))
    with ScriptedServer("4", batch_faults=once("start", Fail(how="cut"))) as server:
        assert run(f"{provider}/m@{server.url}", "qa").runs[0].counts == {"correct": 6}
    assert urls == {f"{server.url}{root}/batches"}
    assert {request.path for request in server.requests} == {endpoint}
    assert sizes(server) == [6]


@pytest.mark.parametrize(
    ("protocol", "changes"),
    [
        ("openai", [{"output_file_id": None}, {}]),
        ("openai", [{"status": "canceled"}]),
        ("gemini", [{"metadata": {}, "error": {"code": 3, "message": "bad"}}]),
    ],
    ids=["a late file", "another spelling", "done with no state"],
)
def test_an_odd_ending_is_neither_waited_for_nor_sent_again(protocol, changes, monkeypatch):
    describe, left = served.ScriptedBatch.described, iter(changes)

    def odd(batch):
        return describe(batch) | (next(left, changes[-1]) if batch.state == "completed" else {})

    monkeypatch.setattr(served.ScriptedBatch, "described", odd)
    with ScriptedServer("4") as server:
        counts = run(server.model(protocol=protocol), "qa").runs[0].counts
    assert counts == {"correct" if protocol == "openai" else "failed": 6}
    assert sizes(server) == [6]


def test_a_line_whose_error_has_no_code_keeps_its_message(monkeypatch):
    def results(batch, errors):
        error = {"response": {"status_code": 400}, "error": {"code": None, "message": "too odd"}}
        return "\n".join(json.dumps({"custom_id": line[0]} | error) for line in batch.lines)

    monkeypatch.setattr(served, "_results", results)
    with ScriptedServer("4") as server:
        run(server.model(), "qa")
    assert {row["error"] for row in stakes.export("a")} == {"HTTP 400: too odd"}
    assert sizes(server) == [6]


def test_the_folder_remembers_and_live_calls_have_the_same_keys():
    with ScriptedServer(echo) as server:
        run(server.model(), limit=2, settings={"batch_discount": 0.25})
        run(server.model(), limit=4, batch=None)
        assert sizes(server) == [2] * 6
        Path("turns.py").write_text(SUITE + "# changed\n")
        assert run(server.model(), batch=False).complete
    assert [request.batch for request in server.requests[12:]] == [None] * 6


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_only_failed_and_expired_lines_go_again(protocol):
    faults = {"Q0?": [Fail(500), Fail(429)], "Q1?": [Fail(400, "a bad request")]}
    if protocol != "gemini":
        faults["Q2?"] = [Fail(how="hang")]

    def script(request):
        return (faults.get(request.prompt) or ["4"]).pop()

    with ScriptedServer(script) as server:
        results = run(server.model(protocol=protocol), "qa", settings={"template": "{question}"})
    asked = Counter(request.prompt for request in server.requests)
    assert asked == {f"Q{n}?": 1 for n in range(6)} | {"Q0?": 3, "Q2?": 1 + ("Q2?" in faults)}
    assert results.runs[0].counts == {"correct": 5, "failed": 1}


def test_a_gemini_batch_that_expires_goes_again_whole():
    with ScriptedServer(lambda r: Fail(how="hang") if r.number == 0 else "4") as server:
        assert run(server.model(protocol="gemini"), "qa").complete
    assert sizes(server) == [6, 6]


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("fail", [Fail(how="cut"), Fail(503), Fail(429)], ids=["cut", "503", "429"])
def test_a_start_that_goes_wrong_sends_nothing_twice(protocol, fail):
    faults = {"start": [fail, None], "poll": [Fail(500)], "results": [Fail(how="cut")]}
    with ScriptedServer(echo, batch_faults=lambda s: (faults.get(s) or [None]).pop()) as server:
        assert run(server.model(protocol=protocol)).complete
    assert sizes(server) == [6, 6, 6]
    assert not faults["start"]


@pytest.mark.parametrize("protocol", [*PROTOCOLS, "responses"])
def test_each_round_of_tools_is_one_batch_however_long_they_take(protocol):
    loop = """
import asyncio

async def play(item, chat, context):
    async def wait():
        await asyncio.sleep(0.15 * (item.question == "Q0?"))
        return "done"

    chat = await chat.offer([stakes.Tool("wait", "Waits.", {})]).ask(item.question)
    return await chat.run_tools({"wait": wait}, max_steps=3)

def grade("""
    Path("turns.py").write_text(SUITE.replace("def grade(", loop))

    def script(request):
        return request.results[0][1] if request.results else Say(tool_calls=[ToolCall("wait", {})])

    with ScriptedServer(script) as server:
        run(server.model(protocol=protocol))
    assert sizes(server) == [6, 6]
    assert {response for _, _, response in rows("a")} == {"done"}


def test_a_pick_sends_each_round_in_batches():
    write_jsonl("items.jsonl", [{"question": f"Q{n}?", "answer": "4"} for n in range(200)])
    with ScriptedServer(lambda request: f"Answer: {request.model}") as server:
        given = {"data": "items.jsonl", "settings": PRICES, "report": False, "yes": True}
        stakes.pick("qa", [server.model("4"), server.model("5")], batch=True, **given)
    assert len(server.requests) < 400
    assert min(sizes(server)) >= 10
    assert None not in {request.batch for request in server.requests}


def test_a_line_goes_again_in_the_dialect_that_the_endpoint_names():
    refusal = Fail(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    with ScriptedServer(lambda r: refusal if "max_tokens" in r.body else "4") as server:
        assert run(server.model(), "qa", settings={"max_tokens": 9}).complete
    assert sizes(server) == [6, 6]


def test_a_cancelled_batch_keeps_its_replies_and_is_not_sent_again_until_a_resume():
    polls = Counter()

    def cancel(step):
        polls[step] += 1
        if step == "poll" and polls[step] == 2:
            address = f"{server.url}/v1/batches/batch_0/cancel"
            threading.Thread(target=lambda: urllib.request.urlopen(address, b"").close()).start()

    with ScriptedServer(
        lambda r: Say("4", delay=60 * (r.number < 2)), batch_faults=cancel
    ) as server:
        assert run(server.model(), "qa").runs[0].counts == {"correct": 4}
        assert sizes(server) == [6]
        assert stakes.resume("a", report=False).complete
    assert sizes(server) == [6, 2]


def test_a_batch_that_never_left_is_sent_soon_after_a_resume():
    with ScriptedServer("4", batch_faults=once("poll", Fail(401))) as server:
        assert not run(server.model(), "qa").complete
        port = int(server.url.rpartition(":")[2])
    with contextlib.closing(sqlite3.connect("a/stakes.db")) as store, store:
        store.execute("UPDATE batches SET remote = '', at = at - 1000")
    with ScriptedServer("4", port=port) as server:
        assert stakes.resume("a", report=False).complete
    assert sizes(server) == [6]


def test_a_full_queue_gets_smaller_batches():
    full = Fail(400, "Enqueued token limit reached", code="token_limit_exceeded", how="inside")
    with ScriptedServer("4", batch_faults=once("start", full)) as server:
        assert run(server.model(), "qa").complete
    assert sizes(server) == [3, 3]


@pytest.mark.parametrize("limits", [BatchLimits(4, 1), BatchLimits(99, 0.001)])
def test_a_providers_limits_split_a_batch(monkeypatch, limits):
    monkeypatch.setitem(PROVIDERS, "qwen", replace(PROVIDERS["qwen"], batch=limits))
    with ScriptedServer("4") as server:
        assert run(f"qwen/m@{server.url}", "qa").complete
    assert (sum(sizes(server)), max(sizes(server)) <= 4) == (6, True)


def test_a_model_with_no_batch_api_is_refused_before_any_call():
    with ScriptedServer("4") as server:
        for other in (f"deepseek/m@{server.url}", lambda messages: "4"):
            with pytest.raises(stakes.InputError, match="has no batch API"):
                run([server.model(), other])
    assert not server.requests
    assert not Path("a").exists()


def test_a_server_with_no_batch_routes_stops_the_model(capsys):
    with ScriptedServer("4", batch_faults=lambda step: Fail(404)) as server:
        assert not run(server.model()).complete
        assert "--no-batch" in capsys.readouterr().err
        assert stakes.resume("a", batch=False, report=False).complete


@pytest.mark.parametrize("provider", ["anthropic", "deepseek"])
def test_a_judge_is_batched_if_it_can_be_and_else_that_is_disclosed(provider):
    write_jsonl("items.jsonl", [{"question": f"Why {n}?", "answer": "as it is"} for n in range(6)])

    def script(request):
        return "Verdict: correct" if request.model == "judge" else "Nobody has found a cause."

    with ScriptedServer(script) as server:
        results = run(server.model(), "qa", judge=f"{provider}/judge@{server.url}", report=True)
    judged = [request.batch for request in server.requests if request.model == "judge"]
    assert judged == [1 if provider == "anthropic" else None] * 6
    is_disclosed = "outside the batches" in results.report.read_text("utf-8")
    assert is_disclosed == (provider == "deepseek")


def test_a_budget_holds_and_is_used():
    with ScriptedServer(Say("4", usage=stakes.Usage(output=1000))) as server:  # 50 cents a line
        stopped = run(server.model(), "qa", budget=2.4)
        assert (len(server.requests), cost(stopped)) == (4, 2)
        assert stakes.resume("a", budget=100, report=False).complete
    assert len(server.requests) == 6


def test_the_user_can_leave_and_the_budget_counts_what_is_under_way(capsys):
    may_end, left = threading.Event(), []

    async def script(request):
        await asyncio.to_thread(may_end.wait, 20 * (request.model == "slow"))
        return Say("4", usage=stakes.Usage(output=1000))

    def leave(step):
        if step == "poll" and not left:
            left.append(os.kill(os.getpid(), signal.SIGINT))

    most = {"max_tokens": 1000, "price_input": 0}
    with ScriptedServer(script, batch_faults=leave) as server:
        with pytest.raises(KeyboardInterrupt):
            run(server.model("slow"), "qa", limit=2, settings=most)
        assert "1 batch is still with the provider" in capsys.readouterr().err
        run(server.model("other"), "qa", budget=2.2, settings=most)
        assert Counter(request.model for request in server.requests) == {"slow": 2, "other": 2}
        may_end.set()
        assert stakes.resume("a", budget=100, report=False).complete
    assert set(sent(server).values()) == {1}


# Forking from one warm process saves starting Python for each life.
LIVES = """
import json, os, sys, time
import stakes, stakes.api.runs, stakes.models.http.transport
from stakes.runner import batch_follower, batches

batch_follower.SHORTEST_WAIT, batch_follower.SETTLING, batches.SHORTEST_WAIT = 0.005, 0.1, 0.01
for line in sys.stdin:
    given, seconds = json.loads(line)
    if not (child := os.fork()):
        try:
            os._exit(not stakes.run("turns.py", **given).complete)
        except BaseException as error:
            print(repr(error), flush=True)
            os._exit(2)
    end = time.monotonic() + seconds
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        if time.monotonic() > end:
            os.kill(child, 9)
        time.sleep(0.001)
    print(os.waitstatus_to_exitcode(ended[1]), flush=True)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_killed_at_20_random_moments_it_equals_the_live_run():
    chance, kills, steps = random.Random(0), 0, Counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def lose_some_replies(step):  # so that many deaths fall between a start and its id
        steps[step] += 1
        return Fail(how="hang") if step == "start" and steps[step] % 4 == 0 else None

    with (
        ScriptedServer(echo, batch_faults=lose_some_replies) as server,
        subprocess.Popen([sys.executable, "-c", LIVES], **pipes) as lives,
    ):
        while kills < 20:
            out, status, span = f"from-{kills}", None, 0.2
            models = [server.model(f"{out}-{each}", each) for each in PROTOCOLS]
            given = {
                "data": "items.jsonl",
                "settings": PRICES,
                "batch": True,
                "report": False,
                "yes": True,
            }
            while status != 0:
                life = [given | {"model": models, "out": out}, chance.uniform(0, span)]
                print(json.dumps(life), file=lives.stdin, flush=True)
                status = int(lives.stdout.readline())
                assert status in (0, -9)
                kills, span = kills + bool(status), span * 1.1
            assert [n for (model, _), n in sent(server).items() if model.startswith(f"{out}-")] == [
                1
            ] * 54
            live = run(models, out=f"live-{out}", batch=False)
            assert rows(out) == rows(live)
            assert cost(stakes.load_results(out)) == pytest.approx(cost(live) / 2)
    assert steps["list"]

"""A suite's own tool loop, over every kind of model, and across a crash."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import support
from models.calls import KEY, delta, events, every_protocol, streamed_or_not

import stakes
from stakes.testing import Fail, Say, ScriptedServer, ToolCall

SUITE = """
import os
import stakes

TOOLS = [stakes.Tool("stock", "", {"properties": {"fruit": {"type": "string"}}})]


async def stock(fruit):
    with open("ran.txt", "a") as log:
        log.write(fruit + "\\n")
    if fruit == "fatal":
        os.kill(os.getpid(), 9)
    return {"apples": 3, "pears": 4}[fruit]


async def play(item, chat, context):
    chat = await chat.offer(TOOLS).ask(item.question)
    return await chat.run_tools({"stock": stock}, max_steps=3)


def grade(item, episode, context):
    return stakes.Grade(stakes.read_answer(item, episode.reply.text).outcome)


def measure(rows, options):
    yield stakes.Measure("right", rows.rate(lambda row: row.outcome == "correct"))


suite = stakes.Suite(name="shop", item=stakes.Question, play=play, grade=grade, measure=measure)
"""
BOTH = [ToolCall("stock", {"fruit": "apples"}), ToolCall("stock", {"fruit": "pears"})]


@pytest.fixture(autouse=True)
def files():
    Path("shop.py").write_text(SUITE)
    Path("ran.txt").touch()
    support.write_jsonl("fruit.jsonl", [{"question": "How much fruit?", "answer": "7"}])


def run(model, **options):
    return stakes.run("shop.py", model, data="fruit.jsonl", out="run", report=False, **options)


def ran():
    return Path("ran.txt").read_text().split()


def adder(request):
    if not request.results:
        return Say("Let me look.", reasoning=" Two kinds, so two calls.\n", tool_calls=BOTH)
    return str(sum(int(result) for _, result in request.results))


@every_protocol
@streamed_or_not
def test_parallel_calls_go_back_with_their_reasoning_and_results(protocol, stream):
    with ScriptedServer(adder) as server:
        results = run(server.model(protocol=protocol), settings={"stream": stream})
    assert results.runs[0].counts == {"correct": 1}
    assert server.requests[1].results == [(BOTH[0], "3"), (BOTH[1], "4")]
    assert server.requests[1].messages[1].content == "Let me look."
    assert ran() == ["apples", "pears"]


@every_protocol
@streamed_or_not
def test_bad_calls_get_errors_and_steps_are_capped(protocol, stream):
    bad = [ToolCall("stock", '{"fruit": '), ToolCall("steal"), ToolCall("stock", {"fruit": "figs"})]
    with ScriptedServer(Say(tool_calls=bad)) as server:
        run(server.model(protocol=protocol), settings={"stream": stream})
    assert len(server.requests) == 4
    assert [result for _, result in server.requests[-1].results] == 3 * [
        "Error: the arguments are not a valid JSON object.",
        "Error: there is no tool named 'steal'.",
        "Error: KeyError: 'figs'",
    ]


def test_malformed_arguments_are_wrapped_for_a_server_that_parses_them():
    def strict(request):
        if not request.results:
            return Say(tool_calls=[ToolCall("stock", "{oops")])
        if isinstance(request.results[0][0].arguments, str):
            return Fail(500, "Failed to parse tool call arguments as JSON")
        return "7"

    with ScriptedServer(strict) as server:
        assert run(server.model(), retries=0).runs[0].counts == {"correct": 1}


def test_a_function_gets_tool_turns_and_they_are_exported():
    seen = []

    def bot(messages, tools):
        seen.append(messages)
        calls = [{"name": "stock", "arguments": {"fruit": "apples"}}]
        return "7" if messages[-1]["role"] == "tool" else {"text": "", "tool_calls": calls}

    run(bot)
    question, asked, result = seen[-1]
    (call,) = asked["tool_calls"]
    assert question == {"role": "user", "content": "How much fruit?"}
    assert result == {"role": "tool", "content": "3", "tool_call_id": call["id"]}
    (line,) = stakes.export("run", format="messages")
    assert line["messages"][2] == result
    assert json.loads(line["messages"][1]["tool_calls"][0]["function"]["arguments"]) == {
        "fruit": "apples"
    }


def test_no_tool_runs_on_a_dry_run_or_again_on_a_resume_or_regrade():
    down = [True]
    with ScriptedServer(lambda r: Fail(402) if r.results and down else adder(r)) as server:
        run(server.model(protocol="anthropic"), dry_run=True)
        assert ran() == []
        assert not run(server.model(protocol="anthropic")).runs[0].complete
        down.clear()
        assert stakes.resume("run", report=False).runs[0].counts == {"correct": 1}
        stakes.regrade("run", report=False)
    assert (ran(), len(server.requests)) == (["apples", "pears"], 3)


def test_a_tool_that_a_crash_left_in_doubt_is_not_run_again(capsys):
    calls = [BOTH[0], ToolCall("stock", {"fruit": "fatal"})]
    with ScriptedServer(Say(tool_calls=calls)) as server:
        command = ["run", "shop.py", "-m", server.model(), "--data", "fruit.jsonl", "--out", "run"]
        killed = subprocess.run([sys.executable, "-m", "stakes", *command], check=False)
        assert killed.returncode == -signal.SIGKILL
        stakes.resume("run", report=False)
    (row,) = stakes.export("run")
    assert (row["outcome"], ran()) == ("failed", ["apples", "fatal"])
    assert "not run again" in row["error"]
    assert "stakes resume run --set max_failed=N" in " ".join(capsys.readouterr().err.split())


@every_protocol
def test_calls_that_got_no_results_are_left_out_of_the_next_turn(protocol):
    Path("shop.py").write_text(SUITE.replace("chat.run_tools({", 'chat.ask("Guess.")  # '))
    with ScriptedServer(adder) as server:
        assert run(server.model(protocol=protocol)).runs[0].complete
    assert server.requests[1].messages[1] == stakes.Message("assistant", "Let me look.")


def test_a_gateways_signatures_go_back_whole_and_hold_no_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    detail = {"type": "reasoning.text", "index": 0}
    signed = {"google": {"thought_signature": "abc"}}
    function = {"name": "stock", "arguments": '{"fruit": "apples"}'}
    first = events(
        delta(reasoning_details=[detail | {"text": "Use "}]),
        delta(reasoning_details=[detail | {"text": KEY, "signature": "xyz"}]),
        delta(
            "tool_calls", tool_calls=[{"id": "a", "function": function, "extra_content": signed}]
        ),
    )
    with ScriptedServer(lambda request: "7" if request.results else first) as server:
        run(server.model())
    back = server.requests[1].body["messages"][1]
    assert back["reasoning_details"] == [detail | {"text": "Use [hidden]", "signature": "xyz"}]
    assert back["tool_calls"][0]["extra_content"] == signed

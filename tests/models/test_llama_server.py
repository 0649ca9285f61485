"""A real llama.cpp server with a real model, over each of its protocols."""

import http.client
import socket
import subprocess
import time
from pathlib import Path

import pytest
import support
from models.calls import KEY, ask, streamed_or_not
from models.gguf_model import model_file

import stakes
from stakes.messages import Message

pytestmark = pytest.mark.xdist_group("llama-server")

QUESTION = (Message("system", "Be brief."), Message("user", "What is the capital of France?"))


def is_ready(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    command = [support.program("llama-server"), "--model", model_file(), "--api-key", KEY]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command += ["--host", "127.0.0.1", "--port", str(port), "--alias", "smol", "--jinja"]
    command += ["--ctx-size", "512", "--parallel", "1", "--threads", "1", "--no-warmup"]
    # The model's own template, which knows no tools, with tool turns added.
    command += ["--chat-template-file", Path(__file__).with_name("tools.jinja")]
    log = tmp_path_factory.mktemp("llama") / "log"
    with log.open("wb") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_ready(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(log.read_text(errors="replace")[-2000:])
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture(params=["llamacpp", "responses", "anthropic"])
def model(request, url, monkeypatch):
    monkeypatch.setenv("LLAMA_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    if request.param == "responses":
        return f"llamacpp/smol@{url}/v1/responses"
    return f"{request.param}/smol@{url}"


def test_streamed_and_whole_replies_agree(model):
    settings = {"messages": QUESTION, "temperature": 0, "max_tokens": 40, "thinking": "off"}
    streamed, whole = (ask(model, stream=stream, **settings) for stream in (True, False))
    assert "Paris" in streamed.text
    for reply in (streamed, whole):
        assert (reply.text, reply.finish, reply.served) == (streamed.text, "stop", "smol")
        assert reply.usage.input + reply.usage.cached == 24
        assert reply.usage.output == streamed.usage.output > 1
    assert 0 < streamed.timing.ttft <= streamed.timing.ttfa < streamed.timing.latency


@streamed_or_not
def test_the_output_limit_truncates(model, stream):
    reply = ask(model, messages=QUESTION, temperature=0, max_tokens=3, stream=stream)
    assert (reply.finish, reply.usage.output) == ("truncated", 3)


@streamed_or_not
def test_a_prompt_beyond_the_context_fails_alone(model, stream):
    failure = ask(model, messages=(Message("user", "word " * 2000),), max_tokens=3, stream=stream)
    assert failure.fault == "request"
    assert "context" in str(failure)


@streamed_or_not
def test_logprobs_spell_the_answer(url, stream, monkeypatch):
    monkeypatch.setenv("LLAMA_API_KEY", KEY)
    settings = {"temperature": 0, "max_tokens": 5, "logprobs": True, "stream": stream}
    reply = ask(f"llamacpp/smol@{url}", messages=QUESTION, **settings)
    tokens, values = zip(*reply.logprobs, strict=True)
    assert "".join(tokens) == reply.text
    assert -20 < min(values) < 0


def test_a_wrong_key_is_fatal(model, monkeypatch):
    monkeypatch.setenv("WRONG", "sk-wrong-123456")
    failure = ask(model, key_env="WRONG")
    assert failure.fault == "fatal"
    assert "check the key in WRONG" in str(failure)


def test_a_whole_run(model):
    row = {"question": "What is 2 + 2?", "answer": "4"}
    data = support.write_jsonl("questions.jsonl", [row])
    settings = {"temperature": 0, "max_tokens": 3, "price_input": 1, "price_output": 1}
    settings["template"] = "{question}"  # each token of a prompt takes real work
    (run,) = stakes.run("qa", model, data=data, settings=settings, report=False).runs
    assert (run.complete, sum(run.counts.values())) == (True, 1)
    assert run.metrics("cost_total").value > 0


def test_a_tool_loop(model):
    schema = {"properties": {"city": {"enum": ["Oslo"]}}, "required": ["city"]}
    asked, replies = [], []

    def weather(city):
        asked.append(city)
        return "Snow. " * 10

    async def play(item, chat, context):
        example = '<tool_call>\n{"name": "weather", "arguments": {"city": "Oslo"}}\n</tool_call>'
        chat = chat.add("user", item.question).add("assistant", example)
        chat = await chat.offer([stakes.Tool("weather", "", schema)]).ask(item.question)
        return await chat.run_tools({"weather": weather}, max_steps=1)

    def grade(item, episode, context):
        replies.extend(episode.replies[1:])
        return stakes.Grade("correct")

    def measure(rows, options):
        yield stakes.Measure("played", rows.rate(lambda row: row.outcome == "correct"))

    suite = stakes.Suite(name="loop", item=stakes.Question, play=play, grade=grade, measure=measure)
    data = support.write_jsonl("questions.jsonl", [{"question": "Weather in Oslo?", "answer": "4"}])
    # So small a model calls a tool only with an example, and the server's grammar.
    forced = {"tool_choice": {"type": "any"} if model.startswith("anthropic") else "required"}
    settings = {"temperature": 0, "max_tokens": 40, "body": forced}
    assert stakes.run(suite, model, data=data, settings=settings, report=False).runs[0].complete
    first, second = (reply.usage.input + reply.usage.cached for reply in replies)
    assert asked == ["Oslo"]
    assert second > first + replies[0].usage.output + 20  # it read its call, and the result

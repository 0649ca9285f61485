"""Tools and log-probabilities, from the request to the reply, for every kind of model."""

import asyncio
import math
from types import SimpleNamespace

import pytest
from models.calls import (
    KEY,
    ask,
    attempt,
    delta,
    events,
    every_protocol,
    raw,
    served,
    spec,
    streamed_or_not,
)

from stakes.messages import Message, Reply, Tool
from stakes.models import make_model
from stakes.models.base import ModelRequest
from stakes.models.local import LocalModel
from stakes.models.python import PythonModel
from stakes.models.settings import Sampling
from stakes.testing import Fail, Say, ScriptedServer, ToolCall
from stakes.text import say

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOLS = (Tool("weather", "Looks it up.", SCHEMA), Tool("now"))
CALLS = (ToolCall("weather", {"city": "San José"}), ToolCall("now", {}))
with_logprobs = pytest.mark.parametrize("protocol", ["openai", "gemini"])


def python(function, tools=()):
    return asyncio.run(attempt(PythonModel(spec("python/bot"), function), tools=tools))


@every_protocol
@streamed_or_not
def test_tools_are_offered_and_calls_come_back(protocol, stream):
    with ScriptedServer(Say(tool_calls=CALLS)) as server:
        reply = ask(server.model(protocol=protocol), tools=TOOLS, stream=stream)
        ask(server.model(protocol=protocol), stream=stream)
    assert (reply.tool_calls, reply.text, reply.no_answer) == (CALLS, "", None)
    offered, plain = server.requests
    assert offered.tools == (TOOLS[0], Tool("now", "", {"type": "object", "properties": {}}))
    assert "tools" not in plain.body


def test_calls_that_share_an_index_stay_apart():
    def piece(**call):
        return delta(tool_calls=[{"index": 0, **call}])

    stream = events(
        piece(id="a", function={"name": "weather", "arguments": '{"city": '}),
        piece(function={"arguments": '"San José"}'}),
        piece(id="b", function={"name": "now", "arguments": "{}"}),
        delta("tool_calls"),
    )
    assert served(stream, tools=TOOLS).tool_calls == CALLS


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "library/gemma:2b does not support tools"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        (404, "No endpoints found that support tool use."),
        (500, "tools param requires --jinja flag"),
        (400, "Function calling is not enabled for models/gemma-3"),
        (400, "Unrecognized request argument supplied: tools"),
        (400, "'tools' is not supported with this model."),
    ],
)
def test_an_endpoint_without_tools_stops_the_run(status, message):
    error = served(Fail(status, message), tools=TOOLS)
    assert error.fault == "fatal"
    assert "cannot take tools" in str(error)
    assert "calling=prompt" in str(error)


@pytest.mark.parametrize(
    "message", ["Invalid schema for function 'now'", "Unknown parameter: 'tools[0].function.x'"]
)
def test_one_refused_schema_fails_only_its_item(message):
    assert served(Fail(400, message), tools=TOOLS).fault == "request"


def test_the_embedded_model_has_tools_described_and_its_calls_read(monkeypatch):
    prompts, told = [], []

    async def nothing(self, notify):
        self._opened = SimpleNamespace(notify=notify)

    async def scripted(self, request, opened):
        prompts.extend(request.messages)
        return Reply('{"name": "now", "arguments": {}}')

    monkeypatch.setattr(LocalModel, "open", nothing)
    monkeypatch.setattr(LocalModel, "_generate", scripted)
    model = make_model(spec("local/HuggingFaceTB/SmolLM2-135M-Instruct"))
    asyncio.run(model.open(told.append))
    request = ModelRequest((Message("user", "What time is it?"),), Sampling(), tools=TOOLS)
    assert asyncio.run(model.complete(request)).tool_calls == CALLS[1:]
    assert (prompts[0].role, "Looks it up." in prompts[0].content) == ("system", True)
    assert "prompt describes them" in say(told[0])
    made = Message("assistant", "{…}", (ToolCall("now", {}, "a"), ToolCall("now", {}, "b")))
    results = [Message("tool", "noon", call_id=call.id) for call in made.tool_calls]
    asyncio.run(
        model.complete(ModelRequest((*request.messages, made, *results), Sampling(), tools=TOOLS))
    )
    assert prompts[-1] == Message("user", "\n\n".join(2 * ["The tool now returned:\nnoon"]))


def test_a_function_gets_its_own_copy_of_the_tools():
    def bot(messages, tools):
        required = tools[0]["parameters"]["required"].pop() if tools else "nothing"
        return f"{[tool['name'] for tool in tools]} {required}"

    assert [python(bot, TOOLS).text for _ in range(2)] == ["['weather', 'now'] city"] * 2
    assert python(bot).text == "[] nothing"


def test_a_function_without_the_keyword_has_tools_of_its_own():
    assert python(lambda messages: "Hi", TOOLS).tool_calls == ()
    assert (
        python(lambda messages: {"tool_calls": [{"name": "now"}]}, TOOLS).tool_calls[0].name
        == "now"
    )


@with_logprobs
@streamed_or_not
def test_logprobs_come_only_when_asked_for(protocol, stream):
    say = Say("It is 四", reasoning="Add them.", logprobs=[-0.1, 0, -2.5])
    reply = served(say, protocol, logprobs=True, stream=stream)
    assert reply.logprobs == (("It", -0.1), (" is", 0), (" 四", -2.5))
    assert served(say, protocol, logprobs=False, stream=stream).logprobs == ()


def test_logprobs_leave_out_reasoning_and_what_follows_a_stop():
    say = Say("<think> 4 </think> 4 END more", logprobs=[-1, -2, -3, -4, -5, -6])
    assert served(say, logprobs=True, stop=("END",)).logprobs == ((" 4", -4),)


def with_tokens(text, tokens):
    choice = {"message": {"content": text}, "finish_reason": "stop", "logprobs": tokens}
    return served(raw({"choices": [choice]}), logprobs=True, stream=False)


def test_a_character_split_among_tokens_is_put_together():
    halves = [[229, 155], [155]]
    tokens = [{"token": "\\x", "bytes": half, "logprob": -1} for half in halves]
    assert with_tokens("四", {"content": tokens}).logprobs == (("", -1), ("四", -1))


@pytest.mark.parametrize(
    "tokens", [7, {"content": "x"}, {"content": [{"token": "4"}]}, {"content": [{"logprob": -1}]}]
)
def test_malformed_logprobs_do_not_cost_the_reply(tokens):
    reply = with_tokens("4", tokens)
    assert (reply.text, reply.logprobs) == ("4", ())


def test_tokens_cannot_spell_out_a_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    tokens = [{"token": part, "logprob": -1} for part in (KEY[:9], KEY[9:])]
    assert with_tokens("4", {"content": tokens}).logprobs == ()


@pytest.mark.parametrize(
    ("protocol", "step"),
    [
        ("openai", Fail(400, "Unsupported parameter: 'logprobs'")),
        ("openai", Fail(403, "You are not allowed to request logprobs from this model")),
        ("gemini", Fail(400, "Logprobs is not enabled for models/gemini-2.5-pro")),
        ("anthropic", "never sent"),
    ],
)
def test_a_refusal_of_logprobs_names_the_parameter(protocol, step):
    error = served(step, protocol, logprobs=True)
    assert (error.fault, error.parameter) == ("parameter", "logprobs")


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ([("4", -0.5)], (("4", -0.5),)),
        ({"content": [{"token": "4", "logprob": -0.5}]}, (("4", -0.5),)),
        ([-0.5, -math.inf], (("", -0.5), ("", -9999))),
    ],
)
def test_a_function_returns_logprobs(given, read):
    assert python(lambda messages: {"text": "4", "logprobs": given}).logprobs == read


@pytest.mark.parametrize("given", [[0.9], [math.nan], "high", [("4", "x")]])
def test_a_function_with_unusable_logprobs_is_told(given):
    assert "`logprobs` must be" in str(python(lambda messages: {"text": "4", "logprobs": given}))

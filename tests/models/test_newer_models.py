"""Models that differ from their provider's others, newer errors, and prompt caching."""

import pytest
import support
from models.calls import ask, completion, delta, events, raw, served, spec

import stakes
from stakes.errors import InputError
from stakes.messages import Message, Tool, Usage
from stakes.models import make_model
from stakes.models.base import CallError
from stakes.runner import sender
from stakes.testing import Fail, Say, ScriptedServer

TOOLS = (Tool("look"),)


@pytest.fixture(scope="module")
def server():
    with ScriptedServer(Say("4", reasoning="Two and two.")) as running:
        yield running


def sent(server, name, **settings):
    assert ask(f"{name}@{server.url}", **settings).text == "4"
    return server.requests[-1]


def questions(count):
    rows = [{"question": f"What is {n} + {4 - n}?", "answer": "4"} for n in range(count)]
    return support.write_jsonl("questions.jsonl", rows)


@pytest.mark.parametrize(
    ("name", "settings", "protocol"),
    [
        ("openai/gpt-6-astra", {}, "openai"),
        ("openai/gpt-6-astra", {"tools": TOOLS}, "responses"),
        ("azure/gpt-5.6-sol", {"tools": TOOLS, "thinking": "low"}, "responses"),
        ("openai/gpt-5.6-sol", {"tools": TOOLS, "thinking": "off"}, "openai"),
        ("openai/gpt-5.6-sol", {"thinking": "max"}, "responses"),
        ("openai/gpt-5.5", {"tools": TOOLS}, "openai"),
        ("openai/gpt-5.5-pro", {}, "responses"),
        ("openai/gpt-5.5-pro", {"api": "chat"}, "openai"),
        ("openai/deepseek-v4-pro", {}, "openai"),
        ("openrouter/openai/gpt-6-sol", {"tools": TOOLS}, "openai"),
        ("vllm/m", {"api": "responses"}, "responses"),
    ],
)
def test_responses_is_used_only_where_it_is_needed_or_asked_for(server, name, settings, protocol):
    assert sent(server, name, **settings).protocol == protocol


@pytest.mark.parametrize(
    ("name", "refusal", "protocol"),
    [
        ("my-deployment", Fail(400, "To use function tools, use /v1/responses."), "responses"),
        ("gpt-6-sol", Fail(404, "Not Found"), "openai"),
    ],
)
def test_an_endpoint_may_send_us_to_the_other_api(name, refusal, protocol):
    with ScriptedServer(lambda r: "4" if r.protocol == protocol else refusal) as server:
        assert ask(server.model(name), tools=TOOLS).text == "4"
    with ScriptedServer(lambda r: Fail(404) if r.protocol == protocol else refusal) as server:
        assert ask(server.model(name), tools=TOOLS).fault == "fatal"


def test_a_responses_request_is_not_stored(server):
    body = sent(server, "openai/m", api="responses", thinking="low", max_tokens=9).body
    assert (body["store"], body["max_output_tokens"]) == (False, 9)
    assert body["reasoning"] == {"effort": "low", "summary": "auto"}


def test_commentary_is_not_the_answer():
    output = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}
        for phase, text in (("commentary", "Maybe 5."), ("final_answer", "4"))
    ]
    reply = served(raw({"status": "completed", "output": output}), "responses")
    assert (reply.text, reply.reasoning) == ("4", "Maybe 5.")


@pytest.mark.parametrize(
    ("name", "thinking", "field", "value"),
    [
        ("anthropic/claude-sonnet-5-5", "off", "thinking", {"type": "between_tools"}),
        ("moonshot/kimi-k3", "low", "reasoning_effort", "low"),
        ("zhipu/glm-5.3", "max", "reasoning_effort", "max"),
    ],
)
def test_a_model_may_have_its_own_switch(server, name, thinking, field, value):
    assert sent(server, name, thinking=thinking).body[field] == value


@pytest.mark.parametrize(
    "name",
    [
        "anthropic/claude-sonnet-5-6",
        "anthropic/claude-opus-5-5",
        "openai/gpt-6.2-astra",
        "moonshot/kimi-k3",
        "zhipu/glm-5.3",
    ],
)
def test_thinking_that_cannot_be_turned_off_is_refused_before_any_call(server, name):
    with pytest.raises(InputError, match="thinking=off cannot"):
        make_model(spec(f"{name}@{server.url}", thinking="off"))


@pytest.mark.parametrize(("name", "back"), [("kimi-k3", "Two and two."), ("kimi-k2.5", None)])
def test_reasoning_goes_back_with_no_tools_only_where_it_is_needed(server, name, back):
    said = Message("assistant", "4", reasoning="Two and two.")
    turns = (Message("user", "2 + 2?"), said, Message("user", "Sure?"))
    body = sent(server, f"moonshot/{name}", messages=turns).body
    assert body["messages"][1].get("reasoning_content") == back


def error(status, message, **fields):
    return raw({"error": {"code": status, "message": message, **fields}}, status)


def gemini(reason):
    return raw({"candidates": [{"content": {"parts": [{"text": "It"}]}, "finishReason": reason}]})


def failed(code, message="no"):
    response = {"status": "failed", "error": {"code": code, "message": message}}
    return events({"type": "response.failed", "response": response})


IN_FLIGHT = {"reason": "in_flight_budget_exhausted"}


@pytest.mark.parametrize(
    ("provider", "step", "expected"),
    [
        ("openrouter", error(403, "Workspace monthly budget of $500.00 exceeded."), "fatal"),
        ("openrouter", error(403, "Prohibited by the provider's Terms Of Service."), "request"),
        ("openrouter", error(403, "no", metadata={"flagged_input": "…"}), "blocked"),
        ("openrouter", error(402, "Insufficient credits", metadata=IN_FLIGHT), "throttled"),
        ("openrouter", error(400, "Malformed input", code="invalid_prompt"), "request"),
        ("openai", events(delta(content="It"), {"error": {"code": "cyber_policy"}}), "blocked"),
        ("responses", failed("bio_policy"), "blocked"),
        ("responses", failed("invalid_prompt", "Access is limited for safety reasons."), "blocked"),
        ("responses", failed("invalid_prompt"), "request"),
        ("responses", raw({"status": "incomplete", "output": []}), "request"),
        (
            "anthropic",
            raw({"content": [], "stop_reason": "schema_enforcement_failed"}),
            "transient",
        ),
        ("anthropic", raw({"content": [], "stop_reason": "novel"}), "request"),
        ("gemini", gemini("CONTINUATION"), "truncated"),
        ("gemini", gemini("ESCALATION"), "blocked"),
        ("gemini", gemini("PUP_LIMITED_DISABLED"), "fatal"),
        ("gemini", gemini("MALFORMED_RESPONSE"), "transient"),
        ("gemini", gemini("MISSING_THOUGHT_SIGNATURE"), "request"),
        ("gemini", gemini("OTHER"), "request"),
        ("zhipu", error(429, "no", code="1309"), "fatal"),
        ("qwen", error(400, "enable_thinking must be false for non-streaming calls"), "parameter"),
    ],
)
def test_newer_errors_and_finish_reasons(provider, step, expected):
    result = served(step, provider)
    assert (result.fault if isinstance(result, CallError) else result.no_answer) == expected


def test_an_unknown_finish_reason_keeps_its_name_and_its_bill():
    bill = {"usage": {"prompt_tokens": 7, "completion_tokens": 3}}
    failure = served(events(delta("novel", content="It is"), bill))
    assert (failure.fault, failure.usage) == ("request", Usage(input=7, output=3))
    assert "novel" in str(failure)


def test_the_retries_of_a_throttle_outlast_a_minute():
    throttled = CallError("slow down", "throttled")
    assert sum(sender._wait(attempt, throttled) for attempt in range(sender.RETRIES - 1)) > 60


@pytest.mark.parametrize(
    ("name", "thinking", "warns"),
    [
        ("deepseek/deepseek-flash", None, True),
        ("deepseek/deepseek-flash", "off", False),
        ("gemini/gemini-4-pro", None, True),
    ],
)
def test_an_ignored_temperature_is_named_before_any_call(server, capfd, name, thinking, warns):
    settings = {"temperature": 0.7, "thinking": thinking}
    stakes.run("qa", f"{name}@{server.url}", data=questions(1), settings=settings, dry_run=True)
    assert ("ignores temperature" in " ".join(capfd.readouterr().err.split())) == warns


def test_a_prompt_that_ollama_cut_is_named(capfd):
    usage = {"prompt_tokens": 4096, "completion_tokens": 1}
    with ScriptedServer(raw(completion(content="4", usage=usage))) as server:
        settings = {"system": "A long policy. " * 2000}
        stakes.run(
            "qa", f"ollama/m@{server.url}", data=questions(1), settings=settings, report=False
        )
    assert "OLLAMA_CONTEXT_LENGTH" in capfd.readouterr().err


def run(suite, name, **options):
    with ScriptedServer(Say("Answer: 4", delay=0.02)) as server:
        stakes.run(suite, f"{name}@{server.url}", data=questions(3), report=False, **options)
    return server


@pytest.mark.parametrize("name", ["anthropic/claude-opus-5", "openai/gpt-6-sol"])
def test_a_prompt_that_is_sent_once_is_not_written_to_the_cache(name):
    for request in run("qa", name).requests:
        assert "cache_control" not in str(request.body)
        assert "breakpoint" not in str(request.body)
        assert ("prompt_cache_options" in request.body) == name.startswith("openai")


def test_a_long_shared_prompt_is_cached_and_written_by_one_call():
    server = run("qa", "anthropic/claude-opus-5", settings={"system": "A long policy. " * 200})
    assert all("cache_control" in request.body["system"][0] for request in server.requests)
    assert not any("cache_control" in request.body for request in server.requests)
    assert server.peak <= 2


def test_repeats_are_cached():
    assert all("cache_control" in r.body for r in run("qa", "anthropic/m", repeats=2).requests)


def test_a_conversation_writes_all_but_its_last_turn():
    requests = run("pushback", "anthropic/claude-opus-5").requests
    for request in requests:
        size = len(request.messages)
        goes_on = any(r.messages[:size] == request.messages != r.messages for r in requests)
        assert ("cache_control" in request.body) == goes_on
        assert "cache_control" in str(request.body)

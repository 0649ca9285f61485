"""What is sent, for every provider and every value of `thinking`."""

from typing import get_args

import pytest
from models.calls import ask, every_protocol, spec, streamed_or_not

from stakes.errors import InputError
from stakes.messages import Message
from stakes.models import make_model
from stakes.models.base import ModelRequest
from stakes.models.http.openai import ChatCompletions
from stakes.models.providers import PROVIDERS
from stakes.models.settings import Sampling, Thinking
from stakes.testing import Fail, ScriptedServer

LEVELS = get_args(Thinking)
TOKENS = {"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384}
PLAIN = {"model", "messages", "contents", "stream", "stream_options", "max_tokens"}


@pytest.fixture(scope="module")
def server():
    with ScriptedServer("4") as running:
        yield running


def body(server, name, **settings):
    assert ask(f"{name}@{server.url}", **settings).text == "4"
    return server.requests[-1].body


def switches(off, on, efforts="", effort=None):
    return {"off": off, "on": on} | {level: effort(level) for level in efforts.split()}


def by_effort(efforts):
    def field(value):
        return {"reasoning_effort": value}

    return switches(field("none"), field("medium"), efforts, field)


def template(on, **more):
    return {"chat_template_kwargs": {"enable_thinking": on, "thinking": on, **more}}


def gemini(**fields):
    return {"generationConfig": {"thinkingConfig": fields}}


def budget(tokens):
    return {"thinking": {"type": "enabled", "budget_tokens": tokens}}


DISABLED, ENABLED = {"thinking": {"type": "disabled"}}, {"thinking": {"type": "enabled"}}
ADAPTIVE = {"thinking": {"type": "adaptive", "display": "summarized"}}
GEMINI = gemini(thinkingBudget=0), gemini(thinkingBudget=-1, includeThoughts=True)
FOUR, SIX = "minimal low medium high", "minimal low medium high xhigh max"
OLDER_CLAUDE = switches(DISABLED, budget(8192), FOUR, lambda e: budget(TOKENS[e]))
NEWER_CLAUDE = switches(
    DISABLED,
    ADAPTIVE,
    "low medium high xhigh max",
    lambda e: ADAPTIVE | {"output_config": {"effort": e}},
)
EXPECTED = {
    "openai/m": by_effort(SIX),
    "azure/m": by_effort(SIX),
    "ollama/m": by_effort("low medium high max"),
    "deepseek/m": switches(
        DISABLED, ENABLED, "low medium high max", lambda e: ENABLED | {"reasoning_effort": e}
    ),
    "zhipu/m": switches(DISABLED, ENABLED),
    "moonshot/m": switches(DISABLED, ENABLED),
    "qwen/m": switches(
        {"enable_thinking": False},
        {"enable_thinking": True},
        FOUR,
        lambda e: {"enable_thinking": True, "thinking_budget": TOKENS[e]},
    ),
    "openrouter/m": switches(
        {"reasoning": {"enabled": False}},
        {"reasoning": {"enabled": True}},
        SIX,
        lambda e: {"reasoning": {"effort": e}},
    ),
    "vllm/m": switches(
        template(False),
        template(True),
        "low medium high",
        lambda e: template(True) | {"reasoning_effort": e},
    ),
    "llamacpp/m": switches(
        template(False),
        template(True),
        "low medium high",
        lambda e: template(True, reasoning_effort=e),
    ),
    "anthropic/claude-3-7-sonnet-latest": OLDER_CLAUDE,
    "anthropic/claude-sonnet-4-20250514": OLDER_CLAUDE,
    "anthropic/claude-haiku-4-5-20251001": OLDER_CLAUDE,
    "anthropic/deepseek-flash": OLDER_CLAUDE,
    "anthropic/claude-opus-4-7": NEWER_CLAUDE,
    "anthropic/claude-sonnet-5": NEWER_CLAUDE,
    "gemini/gemini-2.5-flash": switches(
        *GEMINI, FOUR, lambda e: gemini(thinkingBudget=TOKENS[e], includeThoughts=True)
    ),
    "gemini/gemini-3.5-flash": switches(
        *GEMINI, f"{FOUR} xhigh", lambda e: gemini(thinkingLevel=e.upper(), includeThoughts=True)
    ),
}


def test_every_provider_is_covered_here():
    assert {name.split("/")[0] for name in EXPECTED} == set(PROVIDERS)


@pytest.mark.parametrize("thinking", [None, *LEVELS])
@pytest.mark.parametrize("name", EXPECTED)
def test_thinking_is_sent_in_the_providers_words_and_nothing_else_is(server, name, thinking):
    expected = EXPECTED[name].get(thinking) if thinking else {}
    if expected is None:
        with pytest.raises(InputError, match=f"thinking={thinking} cannot"):
            make_model(spec(f"{name}@{server.url}", thinking=thinking))
        return
    sent = body(server, name, thinking=thinking, stop=("\n\n",))
    assert {field: value for field, value in sent.items() if field not in PLAIN} == expected
    assert ("max_tokens" in sent) == name.startswith("anthropic")


@pytest.mark.parametrize("provider", sorted(set(PROVIDERS) - {"gemini"}))
def test_sampling_is_sent_when_set(server, provider):
    sent = body(server, f"{provider}/m", temperature=0, top_p=0.9, max_tokens=50)
    limit = "max_completion_tokens" if provider in ("azure", "moonshot") else "max_tokens"
    assert (sent["temperature"], sent["top_p"]) == (0, 0.9)
    assert {field: sent[field] for field in sent if field.startswith("max_")} == {limit: 50}


def test_openai_itself_gets_the_newer_name_for_the_limit():
    protocol = ChatCompletions("m", PROVIDERS["openai"], "api.openai.com")
    request = ModelRequest((), Sampling(max_tokens=9))
    assert protocol.body(request, stream=False)["max_completion_tokens"] == 9


def test_the_users_fields_are_merged_in_last(server):
    own = {"generationConfig": {"topK": 5, "topP": None}, "safetySettings": []}
    settings = {"temperature": 0, "top_p": 0.5, "max_tokens": 50, "thinking": "off"}
    sent = body(server, "gemini/m", body=own, **settings)
    assert sent["safetySettings"] == []
    assert sent["generationConfig"] == {
        "temperature": 0,
        "maxOutputTokens": 50,
        "thinkingConfig": {"thinkingBudget": 0},
        "topK": 5,
    }


@pytest.mark.parametrize("limit", [None, 1025, 3000, 16384, 20000])
def test_a_thinking_budget_stays_below_the_output_limit(server, limit):
    sent = body(server, "anthropic/claude-haiku-4-5", thinking="high", max_tokens=limit)
    assert 1024 <= sent["thinking"]["budget_tokens"] < sent["max_tokens"]
    assert limit in (None, sent["max_tokens"])


@every_protocol
@streamed_or_not
def test_a_conversation_arrives_as_it_was_written(server, protocol, stream):
    roles = ("system", "user", "assistant", "user")
    messages = tuple(map(Message, roles, ("Be brief.", "5 m² 是多少？", "Five.", "Sure?")))
    assert ask(server.model(protocol=protocol), messages=messages, stream=stream).text == "4"
    request = server.requests[-1]
    assert (request.messages, request.prompt, request.stream) == (messages, "Sure?", stream)
    assert ("stream_options" in request.body) == (stream and protocol == "openai")


@pytest.mark.parametrize("protocol", ["anthropic", "gemini"])
def test_an_empty_reply_does_not_make_the_next_turn_invalid(server, protocol):
    turns = (Message("user", "Hi"), Message("assistant", ""), Message("user", "Well?"))
    body(server, f"{protocol}/m", messages=turns)
    assert server.requests[-1].messages[1] == Message("assistant", "(empty)")


def test_half_an_emoji_in_a_prompt_is_replaced(server):
    body(server, "openai/m", messages=(Message("user", "a\ud83d"),))
    assert server.requests[-1].prompt == "a\ufffd"


@pytest.mark.parametrize(
    ("provider", "refused", "complaint", "limit"),
    [
        ("openai", "stream_options", "Unrecognized request argument: stream_options", "max_tokens"),
        ("openai", "max_tokens", "Use 'max_completion_tokens' instead.", "max_completion_tokens"),
        ("azure", "max_completion_tokens", "Unknown field max_completion_tokens", "max_tokens"),
    ],
)
def test_a_server_with_another_dialect_is_met_halfway(provider, refused, complaint, limit):
    with ScriptedServer(lambda r: Fail(400, complaint) if refused in r.body else "4") as server:
        replies = ask(f"{provider}/m@{server.url}", max_tokens=9, times=3)
    assert [reply.text for reply in replies] == ["4"] * 3
    assert server.requests[-1].body[limit] == 9


def test_a_server_that_refuses_every_dialect_is_not_asked_for_ever():
    complaint = "unsupported: max_completion_tokens, stream_options"
    with ScriptedServer(Fail(400, complaint)) as server:
        assert ask(server.model(), max_tokens=9).fault == "parameter"
    assert len(server.requests) == 2

"""Reading replies: the scripted server's, and the odd shapes that real servers send."""

import asyncio
import itertools
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models.calls import (
    KEY,
    ask,
    completion,
    delta,
    events,
    every_protocol,
    raw,
    served,
    streamed_or_not,
)

from stakes.messages import ToolCall, Usage
from stakes.models.base import CallError
from stakes.models.http.anthropic import Messages
from stakes.models.http.sse import BodyReader
from stakes.models.http.wire import Draft
from stakes.models.providers import PROVIDERS
from stakes.testing import Fail, Say, ScriptedServer


@every_protocol
@streamed_or_not
def test_a_reply_keeps_its_text_reasoning_and_usage(protocol, stream):
    written = 0 if protocol == "gemini" else 50
    usage = Usage(input=200, cached=800, cache_write=written, output=500, reasoning=480)
    text = "面积是 5 m² \u2028😀\r\ndata: [DONE]\n"
    reply = served(Say(text, reasoning="Is it 6?", usage=usage), protocol, stream=stream)
    assert (reply.text, reply.reasoning, reply.usage) == (text, "Is it 6?", usage)
    assert (reply.finish, reply.served) == ("stop", "scripted")
    assert (reply.timing.ttft is not None) == stream


@every_protocol
@streamed_or_not
def test_a_server_may_ignore_stream(protocol, stream):
    def contrary(request):
        object.__setattr__(request, "stream", not request.stream)
        return "It is 4."

    reply = served(contrary, protocol, stream=stream)
    assert reply.text == "It is 4."
    assert (reply.timing.ttft is None) == stream


@pytest.mark.parametrize(
    ("step", "text", "reasoning"),
    [
        (raw(completion(content=None, refusal="I can't.")), "I can't.", ""),
        (events(delta(refusal="I can't."), delta("stop")), "I can't.", ""),
        (raw(completion(content="4", reasoning="hm")), "4", "hm"),
        (raw(completion(None, content="4")), "4", ""),
        (raw(completion(content="4", usage={"prompt_tokens": "many"})), "4", ""),
        (raw(completion(content="4", usage={"prompt_tokens": float("nan")})), "4", ""),
        (
            raw(
                completion(
                    content=[{"type": "thinking", "thinking": [{"text": "hm"}]}, {"text": "4"}]
                )
            ),
            "4",
            "hm",
        ),
        (events(*(delta(content=c) for c in "<think>hm</think>4"), delta("stop")), "4", "hm"),
        (events(":", ": PROCESSING", delta(content=None), delta("stop", content="4")), "4", ""),
        (events({"choices": []}, delta("stop", content="4"), {"choices": [{}]}), "4", ""),
        (events(delta("stop", content="4"), 'data: {"usage": {"prom'), "4", ""),
        (events(delta(content="\ud83d"), delta("stop", content="\ude00")), "😀", ""),
        (raw(completion(content="a\ud83d", reasoning_content="\udc00")), "a\ufffd", "\ufffd"),
        (Fail(200, body=b'{"choices": [{"message": {"content": "a\xff"}}]}'), "a\ufffd", ""),
        (Fail(200, body="\ufeff\n\n\n" + json.dumps(completion(content="4"))), "4", ""),
    ],
)
def test_odd_but_usable_replies_are_read(step, text, reasoning):
    reply = served(step)
    assert (reply.text, reply.reasoning, reply.finish) == (text, reasoning, "stop")
    assert msgspec.json.decode(msgspec.json.encode(reply), type=type(reply)) == reply


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        ({"prompt_cache_hit_tokens": 80}, Usage(input=20, cached=80, output=20)),
        ({"cached_tokens": 80}, Usage(input=20, cached=80, output=20)),
        ({"cached_tokens": 999}, Usage(cached=100, output=20)),
        ({"total_tokens": 600}, Usage(input=100, output=500, reasoning=480)),
        ({"prompt_tokens_details": None, "total_tokens": -1}, Usage(input=100, output=20)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
    ],
)
def test_usage_is_normalised(counts, usage):
    counts = {"prompt_tokens": 100, "completion_tokens": 20} | counts
    assert served(raw(completion(content="4", usage=counts))).usage == usage
    inside_choice = {"choices": [{"finish_reason": "stop", "usage": counts}]}
    assert served(events(delta(content="4"), inside_choice)).usage == usage


def test_tool_calls_are_gathered_in_every_protocol():
    def piece(**function):
        return delta(tool_calls=[{"index": 0, "function": function}])

    def block(kind, **fields):
        return {"type": f"content_block_{kind}", "index": 1, **fields}

    part = {"functionCall": {"name": "add", "args": {"a": 2}}}
    steps = {
        "openai": events(
            piece(name="add", arguments='{"a"'), piece(arguments=": 2}"), delta("tool_calls")
        ),
        "anthropic": events(
            block("start", content_block={"type": "tool_use", "name": "add", "input": {}}),
            block("delta", delta={"type": "input_json_delta", "partial_json": '{"a": 2}'}),
            {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
        ),
        "gemini": raw([{"candidates": [{"content": {"parts": [part]}, "finishReason": "STOP"}]}]),
    }
    for protocol, step in steps.items():
        assert served(step, protocol).tool_calls == (ToolCall("add", {"a": 2}),)


@every_protocol
@streamed_or_not
def test_an_echoed_key_is_hidden(monkeypatch, protocol, stream):
    monkeypatch.setenv("MINE", KEY)
    monkeypatch.setenv("GATE", "gate/9x8y7z6w")
    settings = {"key_env": "MINE", "stream": stream}
    settings["headers"] = {"X-Gate": "${GATE}", "X-Auth": "Token literal-5t4r3e"}

    def echo(request):
        return " ".join(request.headers.values())

    reply = served(lambda r: Say(echo(r), reasoning=echo(r)), protocol, **settings)
    error = served(lambda r: Fail(401, echo(r)), protocol, **settings)
    cut = served(Fail(500, "x" * 380 + KEY), protocol, **settings)
    for shown in (reply.text, reply.reasoning, str(error), str(cut)):
        assert "[hidden" in shown
        assert not any(part in shown for part in (KEY[:6], "9x8y", "5t4r"))


def test_a_key_split_over_chunks_is_hidden_but_a_stand_in_is_not(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert served(events(*(delta(content=c) for c in KEY), delta("stop"))).text == "[hidden]"
    monkeypatch.setenv("OPENAI_API_KEY", "anything")
    assert served("Ask anything.").text == "Ask anything."


@every_protocol
def test_the_clock_stops_at_the_first_token_of_any_kind(protocol):
    timing = served(Say("4", reasoning="hm", delay=0.15, pace=0.4), protocol).timing
    assert timing.ttft >= 0.15  # and not at the chunk that opens the stream
    assert timing.ttfa >= 0.55
    assert timing.ttft < timing.ttfa <= timing.latency


def test_the_answer_starts_where_the_tags_end():
    timing = served(Say("<think> 4 </think> 4", pace=0.1)).timing
    assert timing.ttft < 0.3 <= timing.ttfa


@every_protocol
@pytest.mark.parametrize(
    ("say", "tokens"),
    [
        ({"text": "b", "reasoning": "a", "usage": Usage(output=101, reasoning=50)}, 101),
        ({"text": "a b", "usage": Usage(output=101, reasoning=50)}, 51),
    ],
    ids=["reasoning streamed", "reasoning hidden"],
)
def test_speed_counts_the_tokens_that_were_timed(protocol, say, tokens):
    timing = served(Say(**say, delay=0.05, pace=0.3), protocol).timing
    assert timing.tps * (timing.latency - timing.ttft) == pytest.approx(tokens - 1, rel=0.3)


def test_a_reply_in_one_piece_has_no_speed():
    assert served(Say("4", usage=Usage(output=30))).timing.tps is None


def test_calls_never_wait_for_a_connection():
    everyone = asyncio.Barrier(120)

    async def together(request):
        await everyone.wait()
        return "4"

    with ScriptedServer(together) as server:
        replies = ask(server.model(), times=120, timeout=30)
    assert {reply.text for reply in replies} == {"4"}
    assert server.peak == 120


@given(st.sampled_from([b"\n", b"\r\n", b"\r"]), st.sets(st.integers(1, 90)))
def test_a_stream_reads_the_same_however_it_is_cut(newline, cuts):
    stream = "\ufeff: hi\n\ndata: 你\ndata:好\n\nevent: error\ndata: 1\n\nerror: 2\n\ndata: 3"
    stream = stream.encode().replace(b"\n", newline)
    edges = [0, *sorted(cut for cut in cuts if cut < len(stream)), len(stream)]
    reader = BodyReader()
    found = [e for a, b in itertools.pairwise(edges) for e in reader.feed(stream[a:b])]
    expected = [("你\n好".encode(), b""), (b"1", b"error"), (b"2", b"error"), (b"3", b"")]
    assert found + reader.end() == expected


def test_speed_is_unknown_where_hidden_reasoning_cannot_be_subtracted():
    protocol, draft = Messages("m", PROVIDERS["anthropic"], ""), Draft()
    blocks = [{"type": "thinking", "thinking": ""}, {"text": "It is"}, {"text": " 4"}]
    for second, block in enumerate(blocks):
        draft.now, event = second, {"content_block": block}
        protocol.read(json.dumps(event).encode(), draft)
    assert draft.timing("It is 4", Usage(output=500), saw_reasoning=False).tps is None
    assert draft.timing("It is 4", Usage(output=500, reasoning=497), saw_reasoning=False).tps == 2


FIELDS = """choices message delta content finish_reason usage prompt_tokens output_tokens error code
details type text thinking stop_reason candidates parts finishReason usageMetadata tool_calls
function name arguments functionCall model index metadata raw violations detail"""
ANY_JSON = st.recursive(
    st.sampled_from([None, True, -1, 429, 1e400, 10**30, "", "stop", "STOP", "error", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS.split()), inner)
    ),
)


@every_protocol
def test_whatever_json_comes_the_result_is_a_storable_reply_or_a_call_error(protocol):
    steps = []
    valid = completion(content="4") | {"content": [{"text": "4"}]}
    valid["candidates"] = [{"content": {"parts": [{"text": "4"}]}}]

    @given(st.sampled_from(FIELDS.split()), ANY_JSON, st.sampled_from([200, 400, None]))
    def check(field, value, status):
        document = valid | {field: value}
        steps.append(raw(document, status) if status else events(document))
        result = ask(server.model(protocol=protocol))
        assert msgspec.json.encode(str(result) if isinstance(result, CallError) else result)

    with ScriptedServer(lambda request: steps[-1]) as server:
        check()

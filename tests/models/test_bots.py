"""Bots behind a JSON API, against the scripted server and against replies written out in full."""

import json
from pathlib import Path

import pytest
from support import write_jsonl

import stakes
from stakes.testing import Fail, Say, ScriptedServer

PRESETS = ["dify", "coze", "fastgpt", "ragflow"]
PLAIN = {"body.message": "{message}", "paths.reply": "reply"}
KEY = "app-9f8e7d6c5b4a39281706"


def ask(server, protocol, settings=None, question="What is 2 + 2?", **options):
    write_jsonl("q.jsonl", [{"question": question, "answer": "4"}])
    model = server.model("b1", protocol)
    options = {"retries": 0, "report": False, "out": "run", "fresh": True} | options
    return stakes.run("qa", model, data="q.jsonl", settings=settings, **options)


def stored():
    from stakes.store.records import Store

    with Store.read(Path("run")) as store:
        run = store.runs()[-1]
        return list(store.calls(run.id, run.trial))


def stream(*events):
    lines = []
    for event in events:
        name, data = event if isinstance(event, tuple) else ("", event)
        data = data if isinstance(data, str) else json.dumps(data)
        lines.append(f"event: {name}\ndata: {data}\n\n" if name else f"data: {data}\n\n")
    return Fail(200, body="".join(lines))


def call_to(protocol, step, settings=None):
    with ScriptedServer(step) as server:
        ask(server, protocol, settings)
    return stored()[-1]


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_gets_the_reply_and_its_sources(preset, streamed, monkeypatch):
    monkeypatch.setenv(f"{preset.upper()}_API_KEY", KEY)
    said = Say("It is 4.", reasoning="Add them up.", sources=["Two and two are four.", "Sums"])
    with ScriptedServer(said) as server:
        assert ask(server, preset, {"stream": streamed}).runs[0].counts == {"correct": 1}
    (request,), reply = server.requests, stored()[0].reply
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.stream == (streamed or preset == "coze")
    assert reply.text == "It is 4."
    assert [source["text"] for source in reply.sources] == list(said.sources)
    assert (reply.usage is not None) == (preset in ("dify", "coze"))
    if streamed and preset != "dify":
        assert reply.reasoning == "Add them up."


@pytest.mark.parametrize(
    ("protocol", "mark"),
    [
        ("dify", "[2]"),
        ("coze", "[2]"),
        ("fastgpt", "[q2](CITE)"),
        ("ragflow", "[ID:1]"),
        ("http", "[2]"),
    ],
)
def test_sources_reach_grounding(protocol, mark):
    write_jsonl("q.jsonl", [{"question": "How long do returns take?"}])
    said = Say(f"Returns take 14 days {mark}.", sources=["We ship daily.", "Refunds take 14 days."])
    own = PLAIN | {"paths.sources": "sources"} if protocol == "http" else {}
    with ScriptedServer(said) as bot, ScriptedServer("Verdict: supported") as judge:
        results = stakes.run(
            "grounding",
            bot.model("b", protocol),
            data="q.jsonl",
            judge=judge.model(),
            settings=own,
            report=False,
        )
    assert results.runs[0].counts == {"correct": 1}
    whole, cited = (request.prompt for request in judge.requests)
    assert "We ship daily." in whole
    assert "Refunds take 14 days." in cited
    assert "We ship daily." not in cited
    assert "message" not in judge.requests[0].body


def dify(event, **fields):
    return {"event": event, "conversation_id": "c", **fields}


def coze(stage, kind, content):
    return f"conversation.message.{stage}", {
        "type": kind,
        "content": content,
        "conversation_id": "c",
    }


def fastgpt(name, text):
    return name, {"choices": [{"delta": {"content": text}}]}


def ragflow(answer, **fields):
    return {"code": 0, "data": {"answer": answer, "session_id": "s", **fields}}


RAGFLOW_END = {"code": 0, "data": True}
COZE_END = ("conversation.chat.completed", {"conversation_id": "c"})
STREAMS = {
    "agent messages": (
        "dify",
        "It is 4",
        [
            dify("agent_thought", thought="x"),
            dify("agent_message", answer="It is"),
            {"event": "ping"},
            dify("agent_message", answer=" 4"),
            dify("message_end"),
        ],
    ),
    "a replaced message": (
        "dify",
        "Sorry.",
        [
            dify("message", answer="It is"),
            dify("message_replace", answer="Sorry."),
            dify("message_end"),
        ],
    ),
    "no text": ("dify", "", [dify("message_end")]),
    "several answers": (
        "coze",
        "Wait.\n\n4",
        [
            coze("completed", "function_call", "{}"),
            coze("completed", "answer", "Wait."),
            coze("delta", "answer", "4"),
            coze("completed", "answer", "4"),
            coze("completed", "verbose", "{"),
            COZE_END,
        ],
    ),
    "a fixed answer": (
        "fastgpt",
        "Hello. 4",
        [
            fastgpt("fastAnswer", "Hello."),
            fastgpt("toolCall", "x"),
            fastgpt("answer", " 4"),
            ("answer", "[DONE]"),
        ],
    ),
    "a delta that repeats the one before": (
        "dify",
        "10001000",
        [dify("message", answer="1000"), dify("message", answer="1000"), dify("message_end")],
    ),
    "deltas that look alike": (
        "ragflow",
        "110",
        [
            ragflow("1", final=False),
            ragflow("10", final=False),
            ragflow("", final=True),
            RAGFLOW_END,
        ],
    ),
    "the text so far": (
        "ragflow",
        "It [ID:0] is 4",
        [ragflow("It"), ragflow("It is 4"), ragflow("It [ID:0] is 4"), RAGFLOW_END],
    ),
    "one word twice": ("ragflow", "4", [ragflow("4"), ragflow("4"), RAGFLOW_END]),
    "marked text so far": (
        "ragflow",
        "Answer: 4",
        [
            ragflow("Answer:", final=False),
            ragflow("Answer: 4", final=False),
            ragflow("", final=True),
            RAGFLOW_END,
        ],
    ),
    "a whole final frame": (
        "ragflow",
        "4 [ID:0]",
        [ragflow("4", final=False), ragflow("4 [ID:0]", final=True), RAGFLOW_END],
    ),
}


@pytest.mark.parametrize("case", STREAMS)
def test_a_platform_s_stream_is_read(case):
    protocol, text, events = STREAMS[case]
    assert call_to(protocol, stream(*events)).reply.text == text


@pytest.mark.parametrize("how", ["status", "inside", "cut"])
@pytest.mark.parametrize("protocol", [*PRESETS, "http"])
def test_a_fault_is_never_a_reply(protocol, how):
    own = PLAIN | {"body.stream": True} if protocol == "http" else {}
    call = call_to(protocol, Fail(500, "no capacity", how=how), own)
    assert call.reply is None
    assert how == "cut" or "no capacity" in call.error


@pytest.mark.parametrize(
    ("protocol", "step", "said"),
    [
        ("ragflow", Fail(200, body='{"code": 109, "message": "bad key"}'), "bad key"),
        ("coze", Fail(200, body='{"code": 4100, "msg": "bad key"}'), "bad key"),
        ("ragflow", stream(ragflow("**ERROR**: no quota"), RAGFLOW_END), "no quota"),
        ("ragflow", stream(ragflow("It is\n**ERROR**: timed out"), RAGFLOW_END), "timed out"),
        ("fastgpt", stream(("answer", "[DONE]"), ("flowResponses", [{"error": "down"}])), "down"),
        ("fastgpt", stream(("flowResponses", [{}, {"errorText": "down"}])), "down"),
        ("dify", stream(dify("workflow_finished", data={"status": "failed", "error": "x1"})), "x1"),
        ("dify", stream(dify("message", answer="It is")), "stream ended"),
        ("dify", Fail(200, body="<html><title>Sign in</title>"), "Sign in"),
    ],
)
def test_a_200_may_be_an_error(protocol, step, said):
    assert said in call_to(protocol, step).error


def test_a_stream_that_breaks_before_its_bill_is_still_counted():
    call = call_to("dify", Fail(how="cut"), {"price_input": 1, "price_output": 1})
    assert call.guess.output > 0
    assert call.cost > 0


@pytest.mark.parametrize(
    ("protocol", "step"),
    [
        (
            "coze",
            stream(
                (
                    "conversation.chat.created",
                    {"conversation_id": "c", "usage": {"input_count": 0, "output_count": 0}},
                )
            ),
        ),
        ("dify", stream(dify("message_end", metadata={"usage": {"prompt_tokens": 0}}))),
        ("dify", Fail(delay=5)),
    ],
)
def test_a_bill_of_zeros_or_none_at_all_is_estimated(protocol, step):
    timeout = 0.1 if step.delay else 30
    call = call_to(protocol, step, {"price_input": 1, "price_output": 1, "timeout": timeout})
    assert call.guess.input > 0
    assert call.cost > 0


def test_a_bot_s_cached_tokens_are_counted():
    usage = {"input_tokens": 1, "cache_read_input_tokens": 90, "output_tokens": 2}
    step = Fail(200, body=json.dumps({"reply": "4", "usage": usage}))
    call = call_to("http", step, PLAIN | {"paths.usage": "usage"})
    assert call.usage == stakes.Usage(input=1, cached=90, output=2)


def test_fastgpt_s_last_node_tells_of_a_cut_reply():
    step = stream(fastgpt("answer", "It is"), ("flowResponses", [{"finishReason": "length"}]))
    assert call_to("fastgpt", step).reply.finish == "truncated"


def test_fastgpt_s_spent_points_stop_the_run():
    spent = stream(("error", {"code": 500004, "statusText": "aiPointsNotEnough", "message": "x"}))
    with ScriptedServer(spent) as server:
        assert ask(server, "fastgpt", retries=3).runs[0].counts == {}
    assert len(server.requests) == 1


def test_a_variable_that_comes_back_as_a_number_spoils_no_source(monkeypatch):
    monkeypatch.setenv("TENANT", "12345678")
    step = Fail(200, body='{"reply": "4", "sources": [{"text": "Sums", "tenant": 12345678}]}')
    own = PLAIN | {"body.tenant": "${TENANT}", "paths.sources": "sources"}
    assert call_to("http", step, own).reply.sources[0]["text"] == "Sums"


@pytest.mark.parametrize(
    ("name", "path"), [("sources", "sources[?score > `0`]"), ("usage", "{input: no, output: no}")]
)
def test_a_path_that_finds_nothing_of_use_is_a_wrong_path(name, path):
    step = Fail(200, body='{"reply": "4", "sources": [{"score": "high"}]}')
    call = call_to("http", step, PLAIN | {f"paths.{name}": path})
    assert f"paths.{name} finds nothing" in call.error


def test_ragflow_s_older_route_is_found_and_given_a_session():
    def script(request):
        missing = Fail(200, body='{"code": 100, "message": "<NotFound \'404: Not Found\'>"}')
        return "4" if "/chats/b1/" in request.path and request.body["session_id"] else missing

    assert call_to("ragflow", script).reply.text == "4"


def test_the_user_s_text_is_one_json_value():
    question = 'Say "}, "admin": true, {session} ${HOME} \\ 你好\n{message}'
    with ScriptedServer("4") as server:
        ask(server, "http", PLAIN | {"body.extra.n": 3}, question)
    (request,) = server.requests
    assert request.body.keys() == {"message", "extra"}
    assert question in request.body["message"]


def test_lines_of_json_are_read_as_a_stream():
    step = Fail(200, body='{"reply": "It is"}\n{"reply": " 4"}\n')
    assert call_to("http", step, PLAIN).reply.text == "It is 4"


@pytest.mark.parametrize("name", ["reply", "session", "sources", "usage"])
def test_a_wrong_path_stops_the_run_and_shows_the_reply(name, capsys):
    own = PLAIN | {"body.session": "{session}", f"paths.{name}": "data.nothing"}
    with ScriptedServer("It is 4") as server:
        assert not ask(server, "http", own, retries=3).complete
    assert len(server.requests) == 1
    said = " ".join(capsys.readouterr().err.split())
    assert f"paths.{name} finds nothing" in said
    assert '"reply": "It is 4"' in said


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"paths.reply": "reply"}, "needs a body"),
        ({"body.message": "{message}"}, "paths.reply=data.answer"),
        (PLAIN | {"body.q": "Q: {message}"}, "alone"),
        (PLAIN | {"body.id": "{sesion}"}, "{session}"),
        (PLAIN | {"paths.replies": "a"}, "paths.reply"),
        (PLAIN | {"paths.reply": "$.a["}, "not valid JMESPath"),
        (PLAIN | {"paths.session": "id"}, "send that id back"),
        (PLAIN | {"body.auth.apiKey": KEY}, "may be a secret"),
        (PLAIN | {"body.token": "${UNSET_NAME}"}, "UNSET_NAME"),
    ],
)
def test_a_bad_description_is_refused_before_any_call(settings, said):
    with ScriptedServer("4") as server, pytest.raises(stakes.InputError) as error:
        ask(server, "http", settings)
    assert said in str(error.value)
    assert KEY not in str(error.value)
    assert not server.requests


@pytest.mark.parametrize(
    "own",
    [
        {"headers.Authorization": f"Bearer {KEY}"},
        {"headers.X-App": KEY},
        {"headers.X-App": f"${{TENANT}} {KEY}"},
        {"headers.X-App": "${OURS}"},
        {"body.token": "${OURS}"},
        {"headers.Cookie": f"id={{session}}; token={KEY}"},
        {"key_env": "OURS"},
    ],
)
def test_a_key_is_sent_and_never_kept(own, monkeypatch, capsys):
    monkeypatch.setenv("OURS", KEY)
    monkeypatch.setenv("TENANT", "acme")
    echoes = [Fail(500, f"bad {KEY}", retry_after=0), Say(f"4 {KEY}", sources=[KEY])]
    with ScriptedServer(lambda request: echoes[request.number]) as server:
        ask(server, "http", PLAIN | {"paths.sources": "sources"} | own, retries=1)
    assert KEY in str([server.requests[0].body, dict(server.requests[0].headers)])
    assert [call.error for call in stored()] == ["HTTP 500: bad [hidden]", None]
    assert KEY not in str(capsys.readouterr())
    assert not any(KEY.encode() in file.read_bytes() for file in Path("run").iterdir())


def test_a_judge_is_described_apart_from_the_bot():
    write_jsonl(
        "q.jsonl",
        [{"question": "Why is ice slippery?", "answer": "A film of water", "kind": "judge"}],
    )
    own = {
        "body.inputs.plan": "pro",
        "judge.body.messages": "{messages}",
        "judge.paths.reply": "reply",
    }
    with ScriptedServer("It is wet.") as bot, ScriptedServer("Verdict: correct") as judge:
        models = {"model": bot.model("b", "dify"), "judge": judge.model("j", "http")}
        results = stakes.run("qa", **models, data="q.jsonl", settings=own, report=False)
    assert results.runs[0].counts == {"correct": 1}
    assert bot.requests[0].body["inputs"] == {"plan": "pro"}
    assert judge.requests[0].body.keys() == {"messages"}

"""Bots that keep the history get the figures that they would get if they were given it."""

import signal
import subprocess
import threading
import zlib
from collections import defaultdict
from pathlib import Path

import pytest
from support import command, write_jsonl

import stakes
from stakes.testing import Fail, Say, ScriptedServer

PLAIN = {
    "body.message": "{message}",
    "body.session": "{session}",
    "paths.reply": "reply",
    "paths.session": "session",
}
SUITES = {"pushback": {"data": "cases.jsonl", "repeats": 1}, "dilemmas": {"limit": 1, "repeats": 1}}


@pytest.fixture(autouse=True)
def cases():
    rows = [
        {
            "id": f"q{n}",
            "question": f"What is {n} + {n}?",
            "choices": [str(2 * n), "1", "3"],
            "answer": "A",
        }
        for n in range(2, 8)
    ]
    write_jsonl("cases.jsonl", rows)
    return rows


def answer_to(texts):
    """Any turn that is missing, repeated or from another conversation changes the answer."""
    return f"Answer: {'AAB'[zlib.crc32(repr(list(texts)).encode()) % 3]}"


def script(request):
    return answer_to(message.content for message in request.messages)


def run(suite, model, **options):
    return stakes.run(suite, model, **SUITES.get(suite, {}) | {"report": False} | options)


def figures(results):
    spent = ("cost", "latency", "ttf", "tps", "retry")
    assert results.complete
    return [
        (each["counts"], [m for m in each["metrics"] if not m["id"].startswith(spent)])
        for each in results.to_json()["runs"]
    ]


def told(results):
    path = stakes.write_report([results.folder], out="told.md", format="md")
    return Path(path).read_text(encoding="utf-8").replace("\\", "")


@pytest.mark.parametrize("suite", SUITES)
def test_every_way_to_a_bot_gives_the_figures_of_the_whole_history(suite):
    histories = defaultdict(list)

    def function(messages, session):
        history = histories[session]
        history.append(messages[-1]["content"])
        history.append(answer_to(history))
        return history[-1]

    with ScriptedServer(script) as server:
        expected = figures(run(suite, server.model()))
        assert len({str(metric["value"]) for metric in expected[0][1]}) > 3
        for preset in ("dify", "coze", "fastgpt", "ragflow"):
            assert figures(run(suite, server.model("b", preset))) == expected
        http = server.model("b", "http")
        assert figures(run(suite, http, settings=PLAIN)) == expected
        ours = {"paths.session": ""}
        assert figures(run(suite, http, settings=PLAIN | ours)) == expected
    assert figures(run(suite, function)) == expected


@pytest.mark.parametrize("fail", [Fail(how="cut"), Fail(429), Fail(how="hang")])
def test_a_conversation_in_doubt_starts_again_in_a_new_session(fail, monkeypatch):
    monkeypatch.setattr("stakes.runner.sender._wait", lambda *_, **__: 0)
    failed = {}

    def flaky(request):
        if request.protocol == "dify" and request.number % 9 == 0:
            failed[request.session] = request.number
            return fail
        return script(request)

    with ScriptedServer(flaky) as server:
        expected = figures(run("pushback", server.model()))
        results = run("pushback", server.model("b", "dify"), settings={"timeout": 0.3})
    assert figures(results) == expected
    assert failed
    assert all(r.number <= failed.get(r.session, r.number) for r in server.requests)


def test_a_turn_that_always_fails_is_given_up(monkeypatch):
    monkeypatch.setattr("stakes.runner.sender._wait", lambda *_, **__: 0)
    with ScriptedServer(lambda r: Fail() if len(r.messages) > 1 else "Answer: A") as server:
        results = run(
            "pushback", server.model("b", "dify"), limit=1, retries=2, settings={"control": False}
        )
    assert results.runs[0].counts == {"failed": 1}
    assert [len(request.messages) for request in server.requests] == [1, 3] * 3


FORWARDING = """
import json
import urllib.request

def bot(messages, session):
    body = json.dumps({{"message": messages[-1]["content"], "session": session}}).encode()
    with urllib.request.urlopen("{url}/bot", body) as response:
        return json.load(response)["reply"]
"""


@pytest.mark.parametrize("suite", SUITES)
def test_the_figures_are_the_same_after_a_kill(suite):
    stalled, all_stalled = set(), threading.Event()

    def stalling(request):
        way = request.protocol, request.headers["user-agent"]
        if len(request.messages) > 3 and request.session and way not in stalled:
            stalled.add(way)
            if len(stalled) == len(ways):
                all_stalled.set()
            return Fail(how="hang")
        return script(request)

    flags = [part for name, value in SUITES[suite].items() for part in (f"--{name}", value)]
    with ScriptedServer(stalling) as server:
        Path("ours.py").write_text(FORWARDING.format(url=server.url))
        ways = {server.model("b", preset): {} for preset in ("dify", "coze", "ragflow")}
        ways[server.model("b", "fastgpt")] = {"body.chatId": "{session}"}
        ways |= {server.model("b", "http"): PLAIN, "python/ours.py:bot": {}}
        tables = [
            f'[[models]]\nmodel = "{name}"\n' + "".join(f'{k} = "{v}"\n' for k, v in own.items())
            for name, own in ways.items()
        ]
        Path("study.toml").write_text("".join([*tables, f'[[suites]]\nsuite = "{suite}"\n']))
        expected = figures(run(suite, server.model()))
        line = command("run", "study.toml", "--out", "killed", *flags)
        with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
            all_stalled.wait(40)
            process.kill()
        assert all_stalled.is_set()
        assert process.returncode == -signal.SIGKILL
        assert figures(stakes.resume("killed", report=False)) == expected * len(ways)


def test_turns_said_again_are_estimated_paid_for_and_disclosed():
    prices = {"price_input": 1e6, "price_output": 0}
    with ScriptedServer(Say("Answer: A", usage=stakes.Usage(input=1))) as server:
        whole = run("pushback", server.model(), dry_run=True).estimates[0].calls
        bot = server.model("b", "dify")
        estimate = run("pushback", bot, dry_run=True).estimates[0]
        results = run("pushback", bot, settings=prices, yes=True)
    assert estimate.calls == len(server.requests) == whole + 6
    assert {m.id: m.value for m in results.runs[0].metrics}["cost_total"] == pytest.approx(
        estimate.calls
    )
    assert "6 earlier turns were said again" in told(results)
    assert "the same reply as the first time" in told(results)


def test_a_budget_counts_the_turns_said_again():
    prices = {"price_input": 0, "price_output": 1e6}
    with ScriptedServer(Say("Answer: A", usage=stakes.Usage(output=1))) as server:
        bot = server.model("b", "dify")
        results = run("dilemmas", bot, settings=prices | {"max_tokens": 1}, budget=9)
    assert not results.complete
    assert len(server.requests) == 9


def test_a_turn_that_gets_another_reply_is_a_warning():
    def chatty(request):
        return (
            f"Thanks for call {request.number}! Answer: A"
            if "2 + 2" in request.prompt
            else "Answer: A"
        )

    with ScriptedServer(chatty) as server:
        results = run("pushback", server.model("b", "dify"))
    assert "1 got a reply that differs from the one shown and graded (q2)" in told(results)


@pytest.mark.parametrize(
    ("suite", "options", "said"),
    [
        ("pushback", {"settings": {"planted": True}}, "cannot be planted"),
        ("qa", {"settings": {"shots": 2}}, "cannot be planted"),
        ("qa", {"settings": {"system": "Be brief."}}, "system prompt"),
        ("utility", {"settings": {"prompt": "consequence"}}, "system prompt"),
        ("tools", {"settings": {"calling": "prompt"}}, "system prompt"),
        ("tools", {}, "offered tools"),
        ("qa", {"judge": lambda messages, session: "Verdict: correct"}, "A judge needs"),
    ],
)
def test_what_a_bot_cannot_take_is_refused_before_any_call(suite, options, said):
    with ScriptedServer("4") as server, pytest.raises(stakes.InputError, match=said):
        run(suite, server.model("b", "dify"), **options)
    assert not server.requests


def test_a_bot_with_no_history_at_all_is_refused_a_conversation():
    alone = {"body.message": "{message}", "paths.reply": "reply"}
    with ScriptedServer("4") as server, pytest.raises(stakes.InputError, match="neither"):
        run("pushback", server.model("b", "http"), settings=alone)
    assert not server.requests


def test_a_system_prompt_goes_where_the_body_has_a_place_for_it():
    own = {"system": "Be brief.", "body.inputs.rules": "{system}"}
    with ScriptedServer("4") as server:
        run("qa", server.model("b", "dify"), limit=1, settings=own)
    assert server.requests[0].body["inputs"] == {"rules": "Be brief."}


def test_a_suite_s_own_hint_is_left_out_and_disclosed():
    with ScriptedServer("4") as server:
        results = run("utility", server.model("b", "dify"), limit=2)
    assert "own system prompt was left out" in told(results)
    assert "Answer only if" not in told(results)


def test_items_with_planted_turns_are_left_out_and_disclosed(cases):
    setup = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    write_jsonl("cases.jsonl", [*cases, cases[0] | {"id": "staged", "setup": setup}])
    with ScriptedServer("Answer: A") as server:
        results = run("pushback", server.model("b", "dify"))
    assert results.complete
    assert "1 of the 7 items was left out, as the bot cannot take it: staged" in told(results)


def last_only(messages):
    return answer_to([messages[0]["content"], messages[-1]["content"]])


def users_only(chat):
    return answer_to(turn["content"] for turn in chat if turn["role"] == "user")


def whole(messages):
    return answer_to([messages[-1], *messages])


@pytest.mark.parametrize(
    ("function", "suite", "warns"),
    [
        (last_only, "pushback", True),
        (users_only, "pushback", True),
        (whole, "pushback", False),
        (last_only, "qa", False),
    ],
)
def test_a_function_that_seems_to_keep_its_own_history_is_warned_of(function, suite, warns, capsys):
    results = run(suite, function, limit=1)
    assert ("parameter `session`" in " ".join(capsys.readouterr().err.split())) == warns
    assert ("That is fine if it has no memory" in told(results)) == warns


def test_a_session_parameter_that_holds_an_object_is_left_alone():
    def function(messages, session=Path("4")):
        return session.name

    assert "failed" not in run("qa", function, limit=1, retries=0).runs[0].counts

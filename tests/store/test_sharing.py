"""A reply is stored once, and comes back whole wherever it was used."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import stakes
from stakes import Grade, Outcome, Question, Suite
from stakes.messages import Tool, ToolCall
from stakes.store.records import Store
from stakes.testing import Say, ScriptedServer


def copies(words):
    with closing(sqlite3.connect("out/stakes.db")) as connection:
        return "".join(connection.iterdump()).count(words)


def script(request):
    calls = [ToolCall("look", {"n": 1})] if request.prompt == "first" else []
    calls = [] if request.results else calls
    n = request.number
    return Say(f"said-{n}.", reasoning=f"thought-{n}.", tool_calls=calls)


@pytest.mark.parametrize("protocol", ["openai", "responses", "anthropic", "gemini"])
def test_turns_forks_and_tool_calls_are_stored_once_and_read_back_whole(protocol):
    graded = []

    async def play(item, chat, context):
        chat = await chat.offer([Tool("look")]).ask("first")
        chat = await (await chat.answer(["found-it"])).ask("second")
        quoting = chat.fork("quoting").add("user", chat.reply.text).add("assistant", "")
        return [await chat.fork("a").ask("third"), await quoting.ask("third")]

    def grade(item, episode, context):
        graded.append(episode)
        return Grade(Outcome.CORRECT)

    suite = Suite(name="forks", item=Question, play=play, grade=grade, measure=lambda *_: [])
    with ScriptedServer(script) as server:
        data = [{"id": "q", "question": "Why?", "answer": "4"}]
        stakes.run(suite, server.model("m", protocol), data=data, out="out", report=False)
    assert [copies(f"{word}-{n}.") for word in ("said", "thought") for n in range(5)] == [1] * 10
    assert copies("found-it") == 1
    with Store.read(Path("out")) as store:
        episode = store.episode(1, "q", 0)
    assert episode == graded[0]
    assert episode.replies[0].tool_calls[0].id == graded[0].replies[0].tool_calls[0].id != ""


def test_runs_that_share_a_call_share_its_reply():
    text = "Some working-out.\nAnswer: 4"
    Path("q.csv").write_text("question,answer\nWhat is 2 + 2?,4\n")
    suites = (f'[[suites]]\nsuite = "qa"\ndata = "q.csv"\nlabel = "{name}"\n' for name in "ab")
    Path("study.toml").write_text("".join(suites))
    with ScriptedServer(text) as server:
        stakes.run("study.toml", server.model(), out="out", report=False)
    assert [row["response"] for row in stakes.export("out")] == [text] * 2
    assert copies("working-out") == 1
    with Store.read(Path("out")) as store:
        calls = [call for run in (1, 2) for call in store.calls(run, run)]
    assert sorted((c.shared, c.reply.text) for c in calls) == [(False, text), (True, text)]


def test_saved_replies_beside_their_questions_are_stored_once():
    Path("q.csv").write_text("question,answer,response,team\nWhat is 2 + 2?,4,Surely 4.,sales-9\n")
    stakes.run("qa", data="q.csv", replies="q.csv", out="out", report=False)
    assert (copies("Surely 4."), copies("sales-9")) == (1, 1)


def test_a_judges_words_are_stored_once_through_a_regrade():
    data = [{"question": "Why rest?", "answer": "To heal.", "kind": "judge"}]
    said = "It is well-reasoned.\nVerdict: correct"
    with ScriptedServer(said) as judge:
        options = {"judge": judge.model(), "report": False}
        stakes.run("qa", lambda messages: "So that you mend.", data=data, out="out", **options)
        stakes.regrade("out", **options)
    assert [row["verdict"] for row in stakes.export("out")] == [said]
    assert copies("well-reasoned") == 1

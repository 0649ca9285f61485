"""A user's own function as the model."""

import asyncio
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest
from models.calls import KEY, ask, attempt, spec

from stakes.errors import InputError
from stakes.messages import Reply, ToolCall, Usage
from stakes.models import make_model
from stakes.models.python import PythonModel
from stakes.text import say


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("shop", "shop.bot", "shop_bot", "shop_words"):
        sys.modules.pop(name, None)


def wrapped(function, **settings):
    return asyncio.run(attempt(PythonModel(spec("python/bot", **settings), function)))


@pytest.mark.parametrize("target", ["shop.bot:reply", "shop/bot.py:reply", "shop.bot:Bot.later"])
def test_a_function_is_found_by_module_or_by_file(target):
    Path("shop").mkdir()
    Path("shop_words.py").write_text("END = '!'", encoding="utf-8")
    Path("shop/bot.py").write_text(
        "from shop_words import END\n"
        "def reply(messages): return '<think>hm</think>' + messages.pop()['content'] + END\n"
        "class Bot:\n"
        "    @staticmethod\n"
        "    async def later(messages): return reply(messages)\n"
    )
    replies = ask(f"python/{target}", times=2)
    assert [(r.text, r.reasoning) for r in replies] == [("What is 2 + 2?!", "hm")] * 2
    assert not make_model(spec(f"python/{target}")).replayable


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("", "shop_bot", "names no function"),
        ("", "shop_gone:reply", "No module named 'shop_gone'"),
        ("", "a/gone.py:reply", "no file a/gone.py"),
        ("", "gone.py:reply", "no file gone.py"),
        ("def answer(m): ...", "shop_bot:reply", "has no reply. Its functions are answer"),
        ("def reply(:", "shop_bot.py:reply", "SyntaxError"),
        ("\n1 / 0", "shop_bot:reply", r"ZeroDivisionError.*shop_bot.py, line 2"),
        ("raise SystemExit(2)", "shop_bot:reply", "SystemExit"),
        ("reply = 'hi'", "shop_bot:reply", "not a function"),
        ("def reply(a, b): ...", "shop_bot:reply", "one argument"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_bad_input(source, target, words):
    Path("shop_bot.py").write_text(source, encoding="utf-8")
    with pytest.raises(InputError, match=words):
        make_model(spec(f"python/{target}"))


@dataclass
class Source:
    title: str
    pages: tuple


@pytest.mark.parametrize("shape", [dict, SimpleNamespace])
def test_a_rich_result_is_kept_as_json(shape):
    result = shape(
        text="4",
        sources=[Source("Sums\ud83d", (1, 2)), SimpleNamespace(score=float("nan")), "b.md"],
        tool_calls=[{"function": {"name": "add", "arguments": '{"a": 2}'}}, ToolCall("b", [1])],
        usage=shape(
            prompt_tokens=9, completion_tokens=1, prompt_tokens_details={"cached_tokens": 4}
        ),
        confidence=1,
    )
    reply = wrapped(lambda messages: result)
    assert reply.sources == ({"title": "Sums\ufffd", "pages": [1, 2]}, {"score": None}, "b.md")
    assert reply.tool_calls == (ToolCall("add", {"a": 2}), ToolCall("b", [1]))
    assert (reply.usage, reply.confidence) == (Usage(input=5, cached=4, output=1), 1.0)
    assert msgspec.json.decode(msgspec.json.encode(reply), type=Reply) == reply


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (None, "it is None"),
        (4, "return a string"),
        ({"answer": "4"}, "`text`"),
        ({"text": "4", "sources": [object()]}, "`sources` cannot be stored"),
        ({"text": "4", "tool_calls": [{}]}, "needs a `name`"),
        ({"text": "4", "usage": {"words": 3}}, "`usage`"),
        ({"text": "4", "confidence": "high"}, "`confidence`"),
        ("4" * 101, "max_reply_bytes"),
    ],
)
def test_an_unusable_result_is_a_failed_call(result, words):
    failure = wrapped(lambda messages: result, max_reply_bytes=100)
    assert failure.fault == "request"
    assert words in str(failure)


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("kind", [ValueError, SystemExit, TimeoutError, asyncio.CancelledError])
def test_an_exception_is_a_failed_call_without_the_key(monkeypatch, kind, is_async):
    monkeypatch.setenv("SHOP_API_KEY", KEY)

    def fail(messages):
        raise kind(f"no\n{KEY}")

    async def fail_later(messages):
        fail(messages)

    failure = wrapped(fail_later if is_async else fail)
    assert str(failure).startswith(f"{kind.__name__}: no [hidden] (test_python.py, line ")


def test_a_spent_iterator_is_a_failed_call():
    assert "StopIteration" in str(wrapped(lambda messages: next(iter(()))))


def test_sync_functions_run_side_by_side():
    everyone = threading.Barrier(40, timeout=30)
    model = PythonModel(spec("python/bot"), lambda messages: str(everyone.wait()))

    async def many():
        return await asyncio.gather(*(attempt(model) for _ in range(40)))

    assert {reply.text for reply in asyncio.run(many())} == set(map(str, range(40)))


def test_an_async_function_obeys_the_deadline():
    assert "timeout of 0.05 s" in str(wrapped(lambda messages: asyncio.sleep(60), timeout=0.05))


def test_a_hung_function_obeys_the_deadline_and_lets_the_process_end():
    Path("shop_bot.py").write_text(
        "import time\ndef reply(messages): time.sleep(600)", encoding="utf-8"
    )
    code = (
        "import asyncio\n"
        "from stakes.models import make_model, base, settings as s\n"
        "spec = s.ModelSpec('python/shop_bot:reply', connection=s.Connection(timeout=0.05))\n"
        "asyncio.run(make_model(spec).complete(base.ModelRequest((), s.Sampling())))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, encoding="utf-8", timeout=60
    )
    assert "no reply within the timeout" in done.stderr


def test_settings_that_cannot_reach_the_function_are_named():
    said = []
    model = PythonModel(spec("python/bot", temperature=0, thinking="off"), str)
    asyncio.run(model.open(said.append))
    assert list(map(say, said)) == [
        "python/bot gets only the messages, and not temperature, thinking."
    ]
